#pragma once

#include "base/internal/utf8.hpp"

#include <string_view>

namespace drft::format_detail {

inline constexpr std::string_view replacement_character = "\xEF\xBF\xBD";

inline std::string_view without_byte_order_mark(std::string_view text) {
    return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

/// Hands `take` the text in runs, with U+FFFD in place of each malformed sequence. Valid text is one run.
template <class Take>
void for_each_repaired_run(std::string_view text, Take take) {
    std::size_t start = 0;
    for (std::size_t at = 0; at < text.size();) {
        const Utf8Step step =
            static_cast<unsigned char>(text[at]) < 0x80 ? Utf8Step{0, 1, true} : decode_utf8(text.substr(at));
        if (!step.valid) {
            take(text.substr(start, at - start));
            take(replacement_character);
            start = at + step.length;
        }
        at += step.length;
    }
    take(text.substr(start));
}

inline std::size_t repaired_size(std::string_view text) {
    std::size_t size = 0;
    for_each_repaired_run(text, [&](std::string_view run) { size += run.size(); });
    return size;
}

} // namespace drft::format_detail
