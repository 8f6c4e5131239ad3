#include "load/http/fields.hpp"

#include <algorithm>
#include <charconv>
#include <strings.h>

namespace drft::load_detail {

bool starts_in_any_case(std::string_view text, std::string_view start) {
    return text.size() >= start.size() && (start.empty() || strncasecmp(text.data(), start.data(), start.size()) == 0);
}

bool equal_in_any_case(std::string_view a, std::string_view b) {
    return a.size() == b.size() && starts_in_any_case(a, b);
}

std::string_view take_item(std::string_view& list) {
    std::string_view item = list.substr(0, list.find(','));
    list.remove_prefix(std::min(item.size() + 1, list.size()));
    item.remove_prefix(std::min(item.find_first_not_of(" \t"), item.size()));
    return item.substr(0, item.find_last_not_of(" \t") + 1);
}

std::optional<std::uint64_t> parse_digits(std::string_view text) {
    if (text.empty() || text.find_first_not_of("0123456789") != text.npos) return std::nullopt;
    std::uint64_t number = UINT64_MAX;
    std::from_chars(text.data(), text.data() + text.size(), number);
    return number;
}

std::optional<ContentRange> parse_content_range(std::string_view value) {
    constexpr std::string_view unit = "bytes ";
    const std::size_t dash = value.find('-'), slash = value.find('/');
    if (!starts_in_any_case(value, unit) || slash == value.npos || dash > slash) return std::nullopt;
    const auto first = parse_digits(value.substr(unit.size(), dash - unit.size()));
    const auto last = parse_digits(value.substr(dash + 1, slash - dash - 1));
    const auto size = parse_digits(value.substr(slash + 1));
    if (!first || !last || *last < *first || *last >= size.value_or(UINT64_MAX)) return std::nullopt;
    if (!size && value.substr(slash + 1) != "*") return std::nullopt;
    return ContentRange{*first, *last, size};
}

bool names_real_coding(std::string_view value) {
    while (!value.empty())
        if (const std::string_view coding = take_item(value);
            !coding.empty() && !equal_in_any_case(coding, "identity") && !equal_in_any_case(coding, "aws-chunked"))
            return true;
    return false;
}

bool is_field_value(std::string_view text) {
    return std::ranges::none_of(text, [](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7F; });
}

bool is_allowed_header(std::string_view line) {
    constexpr std::string_view ours[] = {"Range", "If-Range", "Accept-Encoding"};
    const std::string_view name = line.substr(0, line.find(':'));
    return !name.empty() && name.size() < line.size() && is_field_value(line) &&
           name.find_first_of(" \t") == name.npos &&
           std::ranges::none_of(ours, [&](std::string_view own) { return equal_in_any_case(name, own); });
}

} // namespace drft::load_detail
