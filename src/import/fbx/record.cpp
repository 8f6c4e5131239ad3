#include "import/fbx/record.hpp"

#include <algorithm>
#include <cmath>

namespace drft::import_detail::fbx {

const Record& Record::operator[](std::string_view child) const {
    static const Record absent;
    const auto found = std::ranges::find(children, child, &Record::name);
    return found == children.end() ? absent : *found;
}

double Record::number(double absent) const {
    const Value value = values().next();
    return value.is_number() && std::isfinite(value.number) ? value.number : absent;
}

std::vector<double> Record::numbers(Budget& budget) const {
    Values list = values();
    if (list.peek().kind == Value::Kind::array) return unpack_array(list.next(), encoding, budget);
    // A value takes at least two bytes.
    budget.charge(payload.size() / 2, sizeof(double), "an array");
    std::vector<double> all;
    while (const Value value = list.next()) {
        if (!value.is_number() && (encoding == Encoding::text || value.kind != Value::Kind::letter))
            throw Error(ErrorCode::malformed, "its %s holds %s, which is not a number", Quoted(name).c_str(),
                        Quoted(value.text).c_str());
        all.push_back(value.number);
    }
    if (stated_count && *stated_count != all.size())
        throw Error(ErrorCode::malformed, "its %s holds %zu numbers, but says that it holds %u", Quoted(name).c_str(),
                    all.size(), *stated_count);
    return all;
}

std::vector<std::int32_t> Record::integers(Budget& budget) const {
    const std::vector<double> wide = numbers(budget);
    std::vector<std::int32_t> all(wide.size());
    std::ranges::transform(wide, all.begin(), to_integer);
    return all;
}

std::int32_t to_integer(double number) {
    return std::isnan(number) ? -1 : static_cast<std::int32_t>(std::clamp<double>(number, INT32_MIN, INT32_MAX));
}

void refuse_if_old(std::uint32_t version) {
    if (version < 6100)
        throw Error(ErrorCode::unsupported,
                    "it is FBX %u.%u, which is too old to read; export it as FBX 2006 (6.1) or later, or as glTF",
                    version / 1000, version / 100 % 10);
}

} // namespace drft::import_detail::fbx
