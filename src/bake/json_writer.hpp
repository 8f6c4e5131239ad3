#pragma once

#include <drft/base/math.hpp>

#include <charconv>
#include <cmath>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace drft::bake_detail {

/// The text of one JSON value, without white space. A default one is absent: objects and lists leave it out.
class JsonValue {
public:
    using Members = std::initializer_list<std::pair<std::string_view, JsonValue>>;

    JsonValue() = default;
    /// Bytes that are not UTF-8 become U+FFFD.
    JsonValue(std::string_view text);
    JsonValue(const char* text) : JsonValue(std::string_view(text)) {}
    JsonValue(const std::string& text) : JsonValue(std::string_view(text)) {}
    JsonValue(bool flag) : text_(flag ? "true" : "false") {}
    /// The shortest that reads back the same; 0 if it is not finite.
    template <class Number>
    requires std::is_arithmetic_v<Number>
    JsonValue(Number number) {
        char digits[32];
        text_.assign(digits, std::to_chars(digits, std::end(digits), std::isfinite(number) ? number : 0).ptr);
    }
    template <class Number>
    JsonValue(Vector3<Number> v) : JsonValue(list({v.x, v.y, v.z})) {}

    static JsonValue object(Members members);
    /// Absent if there are no items, unless `even_empty`.
    static JsonValue list(const std::vector<JsonValue>& items, bool even_empty = false);
    /// Text that is JSON already.
    static JsonValue verbatim(std::string json);

    explicit operator bool() const { return !text_.empty(); }
    const std::string& text() const { return text_; }

private:
    std::string text_;
};

inline JsonValue only_if(bool condition, const JsonValue& value) {
    return condition ? value : JsonValue();
}

} // namespace drft::bake_detail
