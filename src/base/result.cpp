#include <drft/base/result.hpp>

#include "base/internal/escape.hpp"

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace drft {
namespace {

bool continues_a_character(char byte) {
    return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80;
}

/// Ends text that did not fit with an ellipsis, between two characters.
template <std::size_t Size>
void mark_if_cut(char (&text)[Size], int wanted) {
    if (wanted < static_cast<int>(Size)) return;
    std::size_t end = Size - sizeof "...";
    while (end > 0 && continues_a_character(text[end])) --end;
    std::memcpy(text + end, "...", sizeof "...");
}

/// Escapes whole characters from the front of `text` into [out, limit) while they fit.
void escape_while_room(std::string_view& text, char*& out, const char* limit) {
    while (!text.empty()) {
        const Escaped character = escape_first(text);
        if (character.size > static_cast<std::size_t>(limit - out)) return;
        std::memcpy(out, character.text, character.size);
        out += character.size;
        text.remove_prefix(character.used);
    }
}

} // namespace

void detail::assertion_failed(const char* condition, const char* file, int line) {
    std::fprintf(stderr, "%s:%d: drft: assertion failed: %s\n", file, line, condition);
    std::abort();
}

Error::Error(ErrorCode code, const char* format, ...) : code_(code) {
    va_list arguments;
    va_start(arguments, format);
    mark_if_cut(text_, std::vsnprintf(text_, sizeof text_, format, arguments));
    va_end(arguments);
}

Error Error::within(const char* place_format, ...) const {
    char place[256];
    va_list arguments;
    va_start(arguments, place_format);
    mark_if_cut(place, std::vsnprintf(place, sizeof place, place_format, arguments));
    va_end(arguments);
    return {code_, "%s: %s", place, text_};
}

Error out_of_memory(const char* purpose) {
    return {ErrorCode::out_of_memory, "out of memory for %s", purpose};
}

Quoted::Quoted(std::string_view text) {
    char* const first = text_ + 1;
    const char* const limit = text_ + sizeof text_ - sizeof "\"";
    char* out = first;
    text_[0] = '"';
    std::string_view rest = text;
    escape_while_room(rest, out, limit);
    if (!rest.empty()) {
        // Keep both ends: a path's last part says the most.
        out = first;
        escape_while_room(text, out, first + sizeof text_ / 3);
        for (int i = 0; i < 3; ++i) *out++ = '.';
        char* const tail = out;
        const auto room = static_cast<std::size_t>(limit - tail);
        if (text.size() > room) text.remove_prefix(text.size() - room);
        do {
            do text.remove_prefix(1);
            while (!text.empty() && continues_a_character(text[0]));
            out = tail;
            rest = text;
            escape_while_room(rest, out, limit);
        } while (!rest.empty());
    }
    std::memcpy(out, "\"", sizeof "\"");
}

} // namespace drft
