#include "bake/json_writer.hpp"

#include "base/internal/utf8.hpp"

namespace drft::bake_detail {

JsonValue::JsonValue(std::string_view text) : text_("\"") {
    while (!text.empty()) {
        const Utf8Step step = decode_utf8(text);
        const char32_t code = step.code_point;
        if (code == '"' || code == '\\') text_ += '\\';
        if (code < 0x20)
            text_ += {'\\', 'u', '0', '0', "01"[code / 16], "0123456789abcdef"[code % 16]};
        else
            text_ += step.valid ? text.substr(0, step.length) : "\xEF\xBF\xBD";
        text.remove_prefix(step.length);
    }
    text_ += '"';
}

JsonValue JsonValue::object(Members members) {
    std::string json = "{";
    for (const auto& [key, value] : members) {
        if (!value) continue;
        if (json.size() > 1) json += ',';
        json.append(JsonValue(key).text_).append(":").append(value.text_);
    }
    return verbatim(std::move(json) + '}');
}

JsonValue JsonValue::list(const std::vector<JsonValue>& items, bool even_empty) {
    std::string json = "[";
    for (const JsonValue& item : items) {
        if (item && json.size() > 1) json += ',';
        json += item.text_;
    }
    return json.size() > 1 || even_empty ? verbatim(std::move(json) + ']') : JsonValue();
}

JsonValue JsonValue::verbatim(std::string json) {
    JsonValue value;
    value.text_ = std::move(json);
    return value;
}

} // namespace drft::bake_detail
