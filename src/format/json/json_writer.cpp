#include "format/container/refusal.hpp"
#include "format/container/text.hpp"
#include "format/internal/json.hpp"

#include <charconv>
#include <cmath>
#include <cstdio>

namespace drft::format_detail {
namespace {

/// The surrogate that the text starts with, or 0.
unsigned leading_surrogate(std::string_view text) {
    if (text.size() < 3 || text[0] != '\xED' || (text[1] & 0xE0) != 0xA0 || (text[2] & 0xC0) != 0x80) return 0;
    return static_cast<unsigned>(0xD000 | (text[1] & 0x3F) << 6 | (text[2] & 0x3F));
}

} // namespace

void replace_surrogates(std::span<char> text) {
    for (std::size_t i = 0; i < text.size(); ++i)
        if (leading_surrogate({&text[i], text.size() - i}) != 0) replacement_character.copy(&text[i], 3);
}

void JsonWriter::put_raw(std::string_view text) {
    if (status_ && !text_.append(text)) status_ = out_of_memory("JSON text");
}

void JsonWriter::put_string(std::string_view text) {
    constexpr std::string_view meanings = "\"\\\b\f\n\r\t", letters = "\"\\bfnrt";
    put_raw("\"");
    while (!text.empty()) {
        const Utf8Step step = decode_utf8(text);
        const unsigned surrogate = leading_surrogate(text);
        char escape[8];
        if (const std::size_t which = meanings.find(text[0]); which != meanings.npos) {
            put_raw("\\");
            put_raw(letters.substr(which, 1));
        } else if (step.code_point < 0x20 || surrogate != 0) {
            std::snprintf(escape, sizeof escape, "\\u%04x", (surrogate != 0 ? surrogate : step.code_point) & 0xFFFF);
            put_raw(escape);
        } else {
            put_raw(step.valid ? text.substr(0, step.length) : replacement_character);
        }
        text.remove_prefix(surrogate != 0 ? 3 : step.length);
    }
    put_raw("\"");
}

void JsonWriter::put_number(double number) {
    if (!std::isfinite(number)) {
        if (!exact_ && status_) status_ = malformed("it holds a number too large for a double");
        return put_raw(number < 0 ? "-1e999" : "1e999");
    }
    if (number == 0) return put_raw(exact_ && std::signbit(number) ? "-0.0" : "0");
    if (number < 0) put_raw("-");

    // The fewest digits, as "d.ddde+XX", then laid out by ECMAScript's Number::toString.
    char buffer[32];
    const std::string_view shortest(
        buffer, std::to_chars(buffer, std::end(buffer), std::abs(number), std::chars_format::scientific).ptr);
    const std::size_t exponent_at = shortest.find('e');
    const bool small = shortest[exponent_at + 1] == '-';
    std::size_t exponent = 0;
    std::from_chars(&shortest[exponent_at + 2], shortest.data() + shortest.size(), exponent);
    const std::string_view first = shortest.substr(0, 1),
                           rest = exponent_at > 1 ? shortest.substr(2, exponent_at - 2) : "";
    constexpr std::string_view zeros = "00000000000000000000";

    if (exponent > (small ? 6 : 20)) {
        put_raw(shortest.substr(0, exponent_at + 2));
        put_raw(shortest.substr(exponent_at + (exponent < 10 ? 3 : 2)));
    } else if (small) {
        for (const std::string_view part : {std::string_view("0."), zeros.substr(0, exponent - 1), first, rest})
            put_raw(part);
    } else {
        put_raw(first);
        put_raw(rest.substr(0, exponent));
        if (rest.size() <= exponent) return put_raw(zeros.substr(0, exponent - rest.size()));
        put_raw(".");
        put_raw(rest.substr(exponent));
    }
}

void JsonWriter::put_scalar(Json value) {
    if (value.is(JsonKind::number)) return put_number(value.number());
    if (value.is(JsonKind::string)) return put_string(value.string());
    put_raw(!value.is(JsonKind::boolean) ? "null" : value.boolean() ? "true" : "false");
}

void JsonWriter::put(Json value) {
    struct Open {
        Json container;
        Json::Iterator element;
        std::size_t done;
    };
    Array<Open> open(text_.allocator());
    while (status_) {
        if (value.kind() < JsonKind::array) {
            put_scalar(value);
        } else {
            put_raw(value.is(JsonKind::array) ? "[" : "{");
            if (!open.push_back({value, value.begin(), 0})) status_ = out_of_memory("JSON text");
        }
        for (; !open.empty() && open.back().done == open.back().container.size(); open.pop_back())
            put_raw(open.back().container.is(JsonKind::array) ? "]" : "}");
        if (open.empty()) return;

        Open& parent = open.back();
        if (parent.done != 0) put_raw(",");
        if (parent.container.is(JsonKind::array)) {
            value = *parent.element;
            ++parent.element;
        } else {
            const JsonMember member = parent.container.member(parent.done);
            put_string(member.key);
            put_raw(":");
            value = member.value;
        }
        ++parent.done;
    }
}

} // namespace drft::format_detail
