#include "format/container/text.hpp"
#include "format/internal/errors.hpp"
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

template <class Number>
void put_shortest(JsonWriter& writer, Number number) {
    char digits[32];
    writer.put_raw({digits, std::to_chars(digits, std::end(digits), std::isfinite(number) ? number : 0).ptr});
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
    const bool native = style_ == JsonStyle::native;
    const std::string_view meanings = native ? "\"\\" : "\"\\\b\f\n\r\t", letters = "\"\\bfnrt";
    put_raw("\"");
    while (!text.empty()) {
        const Utf8Step step = decode_utf8(text);
        const unsigned surrogate = native ? 0 : leading_surrogate(text);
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
    if (style_ == JsonStyle::native) return put_shortest(*this, number);
    const bool exact = style_ == JsonStyle::exact;
    if (!std::isfinite(number)) {
        if (!exact && status_) status_ = malformed("it holds a number too large for a double");
        return put_raw(number < 0 ? "-1e999" : "1e999");
    }
    if (number == 0) return put_raw(exact && std::signbit(number) ? "-0.0" : "0");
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

void JsonWriter::put_integer(std::int64_t number) {
    put_shortest(*this, number);
}

void JsonWriter::put_float(float number) {
    if (style_ == JsonStyle::native) return put_shortest(*this, number);
    put_number(number);
}

void JsonWriter::separate() {
    if (!text_.empty() && std::string_view("{[:,").find(text_.back()) == std::string_view::npos) put_raw(",");
}

void JsonWriter::value(const JsonWriter& other) {
    if (status_) status_ = other.status_;
    if (!other.text_.empty()) separate();
    put_raw(other.text());
}

void JsonWriter::key(std::string_view name) {
    value(name);
    put_raw(":");
}

bool JsonWriter::enclose(std::string_view brackets, Contents contents) {
    separate();
    put_raw(brackets.substr(0, 1));
    const std::size_t opened = text_.size();
    contents();
    const bool any = text_.size() != opened;
    put_raw(brackets.substr(1));
    return any;
}

void JsonWriter::enclose_member(std::string_view name, std::string_view brackets, Contents contents, bool even_empty) {
    const std::size_t before = text_.size();
    key(name);
    if (!enclose(brackets, contents) && !even_empty) text_.truncate(before);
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
