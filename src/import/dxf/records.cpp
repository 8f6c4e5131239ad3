#include "import/dxf/records.hpp"

#include "base/internal/try.hpp"

#include <algorithm>
#include <cmath>

namespace drft::import_detail::dxf {
namespace {

constexpr std::string_view binary_mark = "AutoCAD Binary DXF";
constexpr std::size_t binary_heading_bytes = 22;

enum class ValueType : std::uint8_t { text, blob, real, int8, int16, int32, int64 };

ValueType type_of(int code) {
    using enum ValueType;
    // Each holds from its code up to the next one's.
    static constexpr std::pair<int, ValueType> ranges[] = {
        {10, real},  {60, int16},  {90, int32},  {100, text},  {110, real},   {160, int64},  {170, int16},
        {210, real}, {270, int16}, {290, int8},  {300, text},  {310, blob},   {320, text},   {370, int16},
        {390, text}, {400, int16}, {410, text},  {420, int32}, {430, text},   {440, int32},  {460, real},
        {470, text}, {1004, blob}, {1005, text}, {1010, real}, {1060, int16}, {1071, int32}, {1072, text}};
    const auto* const after = std::ranges::upper_bound(ranges, code, {}, &std::pair<int, ValueType>::first);
    return after == ranges ? text : after[-1].second;
}

} // namespace

int to_integer(double number) {
    return std::fabs(number) < 0x1p31 ? static_cast<int>(number) : 0;
}

double Record::number(int code, double absent) const {
    const auto found = std::ranges::find(groups, code, &Group::code);
    return found == groups.end() ? absent : found->number;
}

int Record::integer(int code, int absent) const {
    return to_integer(number(code, absent));
}

std::string_view Record::text(int code) const {
    const auto found = std::ranges::find(groups, code, &Group::code);
    return found == groups.end() ? std::string_view() : found->text;
}

DVec3 Record::point(int code, DVec3 absent) const {
    return {number(code, absent.x), number(code + 10, absent.y), number(code + 20, absent.z)};
}

RecordReader::RecordReader(const SourceFile& file)
    : is_binary_(as_text(file.data.bytes).starts_with(binary_mark)), file_(is_binary_ ? file : to_utf8(file)),
      lines_(as_text(file_.data.bytes)), cursor_(file_.data.bytes) {
    if (!is_binary_) return;
    cursor_.take(binary_heading_bytes);
    // The first code is 0, which took one byte until release 13 and takes two since.
    has_wide_codes_ = cursor_.rest().size() > 1 && cursor_.rest()[1] == std::byte{0};
}

Result<bool> RecordReader::read_text_group(Group& group) {
    if (lines_.peek().empty()) return false;
    const Tokenizer at_code = lines_;
    const std::optional<double> code = number_in(lines_.line());
    if (!code) return at_code.expected("a group code");
    const Tokenizer at_value = lines_;
    group = {.code = to_integer(*code), .text = lines_.line()};
    if (type_of(group.code) < ValueType::real || group.text.empty()) return true;
    const std::optional<double> value = number_in(group.text);
    if (!value) return at_value.expected("a number");
    group.number = *value;
    return true;
}

bool RecordReader::read_binary_group(Group& group) {
    group = {.code = has_wide_codes_ ? int{cursor_.read<std::uint16_t>()} : int{cursor_.read<std::uint8_t>()}};
    if (!has_wide_codes_ && group.code == 255) group.code = cursor_.read<std::uint16_t>();
    switch (type_of(group.code)) {
    case ValueType::text:
        group.text = as_text(cursor_.take(as_text(cursor_.rest()).find('\0')));
        cursor_.take(1);
        break;
    case ValueType::blob: cursor_.take(cursor_.read<std::uint8_t>()); break;
    case ValueType::real: group.number = cursor_.read<double>(); break;
    case ValueType::int8: group.number = cursor_.read<std::uint8_t>(); break;
    case ValueType::int16: group.number = cursor_.read<std::int16_t>(); break;
    case ValueType::int32: group.number = cursor_.read<std::int32_t>(); break;
    case ValueType::int64: group.number = static_cast<double>(cursor_.read<std::int64_t>()); break;
    }
    return !cursor_.overran();
}

Status RecordReader::next(Record& record) {
    record.type = std::exchange(next_type_, {});
    record.groups.clear();
    // Whatever follows the end is not ours to read.
    while (record.type != "EOF") {
        Group group;
        DRFT_TRY_ASSIGN(const bool more, is_binary_ ? Result<bool>(read_binary_group(group)) : read_text_group(group));
        if (!more) break;
        if (group.code != 0) {
            record.groups.push_back(group);
        } else if (record.type.empty()) {
            record.type = group.text;
        } else {
            next_type_ = group.text;
            break;
        }
    }
    return {};
}

} // namespace drft::import_detail::dxf
