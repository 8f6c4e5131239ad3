#include "import/internal/gltf_json.hpp"

#include "import/io/text.hpp"

#include <simdjson.h>

#include <cfloat>
#include <cmath>
#include <cstring>

namespace drft::import_detail::gltf {

using Element = simdjson::dom::element;

struct JsonAccess {
    static_assert(sizeof(Element) == sizeof(Json::element_) && std::is_trivially_copyable_v<Element>);

    static Json absent(std::string_view key) {
        Json json;
        json.key_ = key;
        return json;
    }
    static Json wrap(Element element, std::string_view key) {
        Json json = absent(key);
        std::memcpy(json.element_, &element, sizeof element);
        json.present_ = !element.is_null();
        return json;
    }
    static Element element(const Json& json) {
        Element element;
        std::memcpy(static_cast<void*>(&element), json.element_, sizeof element);
        return element;
    }
    template <class T>
    static T as(const Json& json, const char* complaint) {
        if (!json) json.refuse("is missing");
        T value = {};
        if (element(json).get(value) != simdjson::SUCCESS) json.refuse(complaint);
        return value;
    }
};

namespace {

template <class T, class Read>
void read_numbers(const Json& json, std::span<T> out, Read read) {
    if (!json) return;
    const std::vector<Json> items = json.items();
    if (items.size() != out.size())
        throw Error(ErrorCode::malformed, "%s has %zu numbers, not %zu", Quoted(json.key()).c_str(), items.size(),
                    out.size());
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = (items[i].*read)(out[i]);
}

} // namespace

void Json::refuse(const char* complaint) const {
    throw Error(ErrorCode::malformed, "%s %s", Quoted(key_).c_str(), complaint);
}

Json Json::operator[](std::string_view key) const {
    Element found;
    if (!present_ || JsonAccess::as<simdjson::dom::object>(*this, "is not an object").at_key(key).get(found) != 0)
        return JsonAccess::absent(key);
    return JsonAccess::wrap(found, key);
}

std::vector<Json> Json::items() const {
    std::vector<Json> items;
    if (!present_) return items;
    const auto array = JsonAccess::as<simdjson::dom::array>(*this, "is not a list");
    items.reserve(array.size());
    for (const Element item : array) items.push_back(JsonAccess::wrap(item, key_));
    return items;
}

std::vector<Json> Json::members() const {
    std::vector<Json> members;
    if (!present_) return members;
    for (const auto member : JsonAccess::as<simdjson::dom::object>(*this, "is not an object"))
        members.push_back(JsonAccess::wrap(member.value, member.key));
    return members;
}

bool Json::is_object() const {
    return present_ && JsonAccess::element(*this).is_object();
}

bool Json::is_text() const {
    return present_ && JsonAccess::element(*this).is_string();
}

bool Json::is_array() const {
    return present_ && JsonAccess::element(*this).is_array();
}

std::string_view Json::text() const {
    return present_ ? JsonAccess::as<std::string_view>(*this, "is not text") : "";
}

bool Json::flag() const {
    return present_ && JsonAccess::as<bool>(*this, "is not true or false");
}

double Json::number(double absent) const {
    return present_ ? JsonAccess::as<double>(*this, "is not a number") : absent;
}

float Json::real(float absent) const {
    const double value = number(absent);
    return static_cast<float>(std::fmin(std::fmax(value, -FLT_MAX), FLT_MAX));
}

std::size_t Json::size() const {
    const auto value = JsonAccess::as<double>(*this, "is not a number");
    if (value < 0 || value > 0x1p48 || value != std::floor(value)) refuse("is not a whole number from 0 to 2^48");
    return static_cast<std::size_t>(value);
}

std::size_t Json::index(std::size_t count) const {
    const std::size_t value = size();
    if (value >= count)
        throw Error(ErrorCode::malformed, "%s is %zu, but there are only %zu", Quoted(key_).c_str(), value, count);
    return value;
}

void Json::numbers(std::span<double> out) const {
    read_numbers(*this, out, &Json::number);
}

void Json::numbers(std::span<float> out) const {
    read_numbers(*this, out, &Json::real);
}

std::string Json::serialised() const {
    return present_ ? simdjson::minify(JsonAccess::element(*this)) : "";
}

struct JsonText::Parsed {
    simdjson::dom::document document;
};

JsonText::JsonText(std::string_view text, std::uint32_t max_depth) : parsed_(std::make_unique<Parsed>()) {
    text = text.substr(0, text.find_last_not_of('\0') + 1); // Some GLB writers pad with zeros.
    if (text.empty()) throw Error(ErrorCode::malformed, "its JSON is empty");
    simdjson::dom::parser parser;
    Element root;
    const auto parse = [&](std::string_view source) {
        const simdjson::error_code failure = parser.allocate(source.size(), max_depth);
        if (failure != simdjson::SUCCESS) return failure;
        return parser.parse_into_document(parsed_->document, source.data(), source.size()).get(root);
    };
    simdjson::error_code failure = parse(text);
    if (failure == simdjson::UTF8_ERROR) failure = parse(repair_utf8(text));

    if (failure == simdjson::MEMALLOC) throw out_of_memory("its JSON");
    if (failure == simdjson::DEPTH_ERROR)
        throw Error(ErrorCode::limit_exceeded, "its JSON nests deeper than max_json_depth, %u", max_depth);
    if (failure == simdjson::NUMBER_ERROR) throw Error(ErrorCode::malformed, "its JSON has a number that is not valid");
    if (failure != simdjson::SUCCESS) throw Error(ErrorCode::malformed, "its JSON is damaged or cut short");
    root_ = JsonAccess::wrap(root, "the JSON");
}

JsonText::~JsonText() = default;

} // namespace drft::import_detail::gltf
