#include "import/ply/records.hpp"

#include "base/internal/try.hpp"

#include <algorithm>

namespace drft::import_detail::ply {
namespace {

constexpr std::size_t most_properties = 4096;
constexpr std::size_t type_sizes[] = {1, 1, 2, 2, 4, 4, 4, 8, 8, 8};

std::size_t size_of(Type type) {
    return type_sizes[static_cast<std::size_t>(type)];
}

std::optional<Type> type_named(std::string_view word) {
    constexpr std::string_view names[][2] = {
        {"char", "int8"},   {"uchar", "uint8"},   {"short", "int16"},    {"ushort", "uint16"}, {"int", "int32"},
        {"uint", "uint32"}, {"float", "float32"}, {"double", "float64"}, {"long", "int64"},    {"ulong", "uint64"}};
    for (std::size_t i = 0; i < std::size(names); ++i)
        if (equals_lower(word, names[i][0]) || equals_lower(word, names[i][1])) return static_cast<Type>(i);
    return {};
}

std::optional<std::size_t> place_of(const Element& element, std::initializer_list<std::string_view> names, bool list) {
    for (const std::string_view name : names)
        for (std::size_t i = 0; i < element.properties.size(); ++i)
            if (element.properties[i].name == name && element.properties[i].count_type.has_value() == list) return i;
    return {};
}

template <class T>
DRFT_INLINE double read_binary(Cursor& cursor, bool big_endian) {
    auto bytes = cursor.read<std::array<std::byte, sizeof(T)>>();
    if (big_endian) std::ranges::reverse(bytes);
    return static_cast<double>(std::bit_cast<T>(bytes));
}

} // namespace

std::optional<std::size_t> Element::find(std::initializer_list<std::string_view> names) const {
    return place_of(*this, names, false);
}

std::optional<std::size_t> Element::find_list(std::initializer_list<std::string_view> names) const {
    return place_of(*this, names, true);
}

std::vector<std::size_t> Element::find_all(std::initializer_list<std::string_view> names) const {
    std::vector<std::size_t> places;
    for (const std::string_view wanted : names) {
        const std::optional<std::size_t> place = find({wanted});
        if (!place) return {};
        places.push_back(*place);
    }
    return places;
}

Result<File> File::open(const SourceFile& source) {
    File file(to_utf8(source));
    DRFT_TRY(file.read_header());
    std::size_t left = file.bytes_left() + 1;
    for (Element& element : file.elements) {
        std::size_t least = 0;
        for (const Property& property : element.properties)
            least += file.encoding_ == Encoding::text ? 2 : size_of(property.count_type.value_or(property.type));
        if (least == 0) element.count = 0;
        if (least != 0 && element.count > left / least)
            return Error(ErrorCode::malformed, "it stops short of the %zu %s records that its header counts",
                         element.count, Quoted(element.name).c_str());
        left -= element.count * least;
    }
    return file;
}

Status File::read_header() {
    const std::string_view text = as_text(source_.data.bytes);
    if (!equals_lower(words_.next(), "ply")) return Error(ErrorCode::malformed, "it does not begin with \"ply\"");
    const bool carriage_returns = words_.rest().starts_with('\r');
    for (;;) {
        if (words_.done()) return Error(ErrorCode::malformed, "it stops short: its header has no \"end_header\"");
        const std::string_view line = words_.line();
        if (equals_lower(line, "end_header")) break;
        if (const Status status = read_header_line(line); !status)
            return status.error().within("line %zu", line_number(text, line.data()));
    }
    if (encoding_ == Encoding::unknown) return Error(ErrorCode::malformed, "its header has no \"format\" line");
    auto start = static_cast<std::size_t>(words_.rest().data() - text.data());
    // Where lines end in a lone carriage return, a line feed after the last one is the first byte of the data.
    if (carriage_returns && text.find("\r\n") == start - 2) --start;
    cursor_ = Cursor(source_.data.bytes.subspan(start));
    return {};
}

Status File::read_header_line(std::string_view line) {
    Tokenizer words(line);
    const std::string keyword = ascii_lower(words.next());
    const auto not_understood = [&] {
        return Error(ErrorCode::malformed, "%s is not understood", Quoted(line).c_str());
    };
    if (keyword == "format") {
        const std::string name = ascii_lower(words.next());
        encoding_ = name == "ascii"                  ? Encoding::text
                    : name == "binary_little_endian" ? Encoding::little_endian
                    : name == "binary_big_endian"    ? Encoding::big_endian
                                                     : Encoding::unknown;
        if (encoding_ == Encoding::unknown) return not_understood();
    } else if (keyword == "element") {
        const std::string_view name = words.next();
        const std::optional<std::uint64_t> count = count_in(words.next());
        if (!count) return not_understood();
        elements.push_back({ascii_lower(name), *count});
    } else if (keyword == "property") {
        const bool is_list = equals_lower(words.peek(), "list");
        if (is_list) words.next();
        const std::optional<Type> count_type = is_list ? type_named(words.next()) : std::nullopt;
        const std::optional<Type> type = type_named(words.next());
        if (!type || is_list != count_type.has_value() || elements.empty()) return not_understood();
        if (elements.back().properties.size() == most_properties)
            return Error(ErrorCode::limit_exceeded, "an element has more than %zu properties", most_properties);
        elements.back().properties.push_back({ascii_lower(words.next()), *type, count_type});
    } else if (keyword == "comment" && equals_lower(words.next(), "texturefile")) {
        texture_files.emplace_back(unquote(words.line()));
    } else if (keyword.find("element") != std::string::npos || keyword.find("property") != std::string::npos) {
        // Any other line is passed over, but without this one the records would be misread.
        return not_understood();
    }
    return {};
}

const Element* File::find(std::string_view name) const {
    const auto found = std::ranges::find(elements, name, &Element::name);
    return found == elements.end() ? nullptr : &*found;
}

std::size_t File::bytes_left() const {
    return encoding_ == Encoding::text ? words_.rest().size() : cursor_.rest().size();
}

DRFT_INLINE bool File::read_value(Type type, double& value) {
    if (encoding_ == Encoding::text) {
        const std::optional<double> number = words_.number();
        value = number.value_or(0);
        return number.has_value();
    }
    const bool big_endian = encoding_ == Encoding::big_endian;
    switch (type) {
    case Type::i8: value = read_binary<std::int8_t>(cursor_, big_endian); break;
    case Type::u8: value = read_binary<std::uint8_t>(cursor_, big_endian); break;
    case Type::i16: value = read_binary<std::int16_t>(cursor_, big_endian); break;
    case Type::u16: value = read_binary<std::uint16_t>(cursor_, big_endian); break;
    case Type::i32: value = read_binary<std::int32_t>(cursor_, big_endian); break;
    case Type::u32: value = read_binary<std::uint32_t>(cursor_, big_endian); break;
    case Type::f32: value = read_binary<float>(cursor_, big_endian); break;
    case Type::f64: value = read_binary<double>(cursor_, big_endian); break;
    case Type::i64: value = read_binary<std::int64_t>(cursor_, big_endian); break;
    case Type::u64: value = read_binary<std::uint64_t>(cursor_, big_endian); break;
    }
    return !cursor_.overran();
}

Status File::read(const Element& element, FunctionRef<Status(const Record&)> take) {
    const std::size_t width = element.properties.size(), size = source_.data.bytes.size();
    Record record = {std::vector<double>(width), std::vector<std::vector<double>>(width)};
    for (std::size_t index = 0; index < element.count; ++index) {
        const auto here = [&](const Error& error) {
            return error.within("%s record %zu", Quoted(element.name).c_str(), index);
        };
        const auto unreadable = [&] {
            return here(encoding_ == Encoding::text ? words_.expected("a number")
                                                    : Error(ErrorCode::malformed, "it stops short"));
        };
        const std::size_t start = size - bytes_left();
        for (std::size_t i = 0; i < width; ++i) {
            const Property& property = element.properties[i];
            double& value = record.values[i];
            if (!read_value(property.count_type.value_or(property.type), value)) return unreadable();
            if (!property.count_type) continue;
            if (!(value >= 0 && value <= static_cast<double>(bytes_left())))
                return here(Error(ErrorCode::malformed, "it stops short of the length that a list claims"));
            record.lists[i].resize(static_cast<std::size_t>(value));
            for (double& item : record.lists[i])
                if (!read_value(property.type, item)) return unreadable();
        }
        if (const Status status = take(record); !status) return here(status.error());
        release_behind(source_, start, size - bytes_left());
    }
    return {};
}

Status File::skip(const Element& element) {
    return read(element, [](const Record&) { return Status(); });
}

} // namespace drft::import_detail::ply
