#pragma once

#include <cstddef>
#include <string_view>

namespace drft {

struct Utf8Step {
    char32_t code_point; ///< U+FFFD where not `valid`.
    std::size_t length;  ///< Bytes used: at least 1, and for an invalid sequence its longest valid beginning.
    bool valid;
};

/// Decodes the first character of non-empty text, by the WHATWG rules.
Utf8Step decode_utf8(std::string_view text);

} // namespace drft
