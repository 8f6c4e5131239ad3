#pragma once

#include <optional>
#include <string>
#include <string_view>

// Turning bytes into UTF-8, and matching names. ICU does all of it, and nothing depends on the locale. These throw
// std::bad_alloc if ICU fails, which with its data linked in it does only for want of memory.

namespace drft::import_detail {

inline constexpr std::string_view utf8_mark = "\uFEFF";

struct TextEncoding {
    std::string_view name = "UTF-8"; ///< ICU's, such as "UTF-16LE". A zero byte follows it.
    std::size_t mark_bytes = 0;      ///< Of the byte-order mark that the text starts with.

    bool is_utf8() const { return name == "UTF-8"; }
};

/// By its byte-order mark. Text without one is UTF-8, unless its first characters show it to be UTF-16.
TextEncoding encoding_of(std::string_view text);

/// Nothing if the text is UTF-8 already. Byte-order marks are left out, and what is malformed becomes U+FFFD.
std::optional<std::string> convert_to_utf8(std::string_view text);

/// How many of the first bytes are valid UTF-8.
std::size_t valid_utf8_bytes(std::string_view text);
/// Valid UTF-8 is kept; any other byte is taken to be Windows-1252.
std::string repair_utf8(std::string_view text);

/// A key under which names match whatever their case. They need not be valid UTF-8.
std::string fold_case(std::string_view name);
/// Likewise, and whatever their accents and however those are composed: macOS stores é as two characters, and old
/// Windows programs as one byte.
std::string fold_case_and_accents(std::string_view name);

} // namespace drft::import_detail
