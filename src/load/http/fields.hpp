#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// The values of HTTP's header fields. Sections are those of RFC 9110.

namespace drft::load_detail {

bool starts_in_any_case(std::string_view text, std::string_view start);
bool equal_in_any_case(std::string_view a, std::string_view b);

/// Takes the next item off a list with commas (5.6.1), without the spaces round it. It may be empty.
std::string_view take_item(std::string_view& list);

/// Digits alone. One that 64 bits cannot hold is the largest that they can.
std::optional<std::uint64_t> parse_digits(std::string_view text);

/// Bytes `first` to `last` of a file, both included (14.4).
struct ContentRange {
    std::uint64_t first, last;
    std::optional<std::uint64_t> file_size;
};
std::optional<ContentRange> parse_content_range(std::string_view value);

/// Whether a Content-Encoding changes the bytes. "aws-chunked" tells how they were uploaded, and is stored with them.
bool names_real_coding(std::string_view value);

/// Whether a caller's line is "Name: value", and is none of the fields that decide which bytes come back.
bool is_allowed_header(std::string_view line);
/// Whether it has no line break, nor any other control character but a tab.
bool is_field_value(std::string_view text);

} // namespace drft::load_detail
