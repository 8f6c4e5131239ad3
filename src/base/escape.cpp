#include "base/internal/escape.hpp"

#include "base/internal/utf8.hpp"

#include <cstdio>

namespace drft {
namespace {

bool disturbs_a_terminal(char32_t c) {
    return c < 0x20 || (c >= 0x7F && c <= 0x9F) || (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
}

char short_escape(char32_t c) {
    switch (c) {
    case '"': return '"';
    case '\\': return '\\';
    case '\n': return 'n';
    case '\r': return 'r';
    case '\t': return 't';
    default: return 0;
    }
}

} // namespace

Escaped escape_first(std::string_view text) {
    const Utf8Step step = decode_utf8(text);
    Escaped out = {.text = {}, .size = 0, .used = step.valid ? step.length : 1};
    int size = 0;
    if (!step.valid)
        size = std::snprintf(out.text, sizeof out.text, "\\x%02x", static_cast<unsigned char>(text[0]));
    else if (const char letter = short_escape(step.code_point))
        size = std::snprintf(out.text, sizeof out.text, "\\%c", letter);
    else if (disturbs_a_terminal(step.code_point))
        size = std::snprintf(out.text, sizeof out.text, "\\u%04x", static_cast<unsigned>(step.code_point));
    else
        size = static_cast<int>(text.copy(out.text, step.length));
    out.size = static_cast<std::size_t>(size);
    return out;
}

} // namespace drft
