#pragma once

#include <cstddef>
#include <string_view>

namespace drft {

/// One character as it can be shown between double quotes on a terminal.
struct Escaped {
    char text[16];
    std::size_t size; ///< Of `text`.
    std::size_t used; ///< Bytes of the input that it stands for.
};

/// Escapes the first character of non-empty text: quotes, backslashes, control characters, characters that reorder
/// or break a line, and invalid UTF-8.
Escaped escape_first(std::string_view text);

} // namespace drft
