#pragma once

#include <drft/base/array.hpp>
#include <drft/base/function_ref.hpp>
#include <drft/base/result.hpp>

#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

// JSON as JavaScript reads and writes it, which is what the container's embedded text must match. Nothing recurses.

namespace drft::format_detail {

enum class JsonKind : std::uint8_t { absent, null, boolean, number, string, array, object };

class JsonDocument;
struct JsonMember;

/// A value in a document that has not moved. What is asked of a value of another kind is absent, empty or zero.
class Json {
public:
    Json() = default;

    JsonKind kind() const;
    bool is(JsonKind wanted) const { return kind() == wanted; }
    explicit operator bool() const { return document_ != nullptr; }

    bool boolean() const;
    /// Infinite if the text is too large for a double.
    double number() const;
    bool is_integer(double least, double most) const;
    /// UTF-8, except that an unpaired surrogate is encoded like a character: see `replace_surrogates`.
    std::string_view string() const;
    /// An array's or object's own text.
    std::string_view source() const;

    /// Elements or members.
    std::size_t size() const;
    Json operator[](std::string_view key) const;
    /// Keys that are array indices come first, in numeric order. A repeated key has its first place and last value.
    JsonMember member(std::size_t index) const;

    /// Over an array's elements.
    struct Iterator {
        Json operator*() const { return {document, node}; }
        void operator++();
        bool operator==(const Iterator&) const = default;
        const JsonDocument* document;
        std::uint32_t node;
    };
    Iterator begin() const;
    Iterator end() const;

private:
    friend class JsonDocument;
    Json(const JsonDocument* document, std::uint32_t node) : document_(document), node_(node) {}

    const JsonDocument* document_ = nullptr;
    std::uint32_t node_ = 0;
};

struct JsonMember {
    std::string_view key;
    Json value;
};

class JsonDocument {
public:
    /// RFC 8259, under 4 GiB, with any byte-order mark dropped and malformed UTF-8 read as U+FFFD. It borrows the text.
    static Result<JsonDocument> parse(std::string_view text, std::uint32_t max_depth, Allocator* allocator);

    Json root() const { return {this, 0}; }

private:
    friend class Json;
    class Parser;
    struct Extent {
        std::uint32_t begin, end;
    };
    /// Values lie in the order of the text, each followed by all that it holds.
    struct Node {
        JsonKind kind;
        std::uint32_t size;  ///< Of a string, array or object; or a boolean's value.
        std::uint32_t first; ///< In `strings_` or `members_`.
        std::uint32_t next;  ///< The node after this one's contents.
        union {
            double number;
            Extent source;
        };
    };
    struct Member {
        std::uint32_t key, value;
    };

    explicit JsonDocument(Allocator* allocator) : nodes_(allocator), members_(allocator), strings_(allocator) {}

    std::string_view text_;
    Array<Node> nodes_;
    Array<Member> members_;
    Array<char> strings_;
};

/// Makes a parsed string valid UTF-8, by turning each unpaired surrogate into U+FFFD.
void replace_surrogates(std::span<char> text);

/// How numbers and strings are spelt.
enum class JsonStyle : std::uint8_t {
    /// As JSON.stringify does: -0 loses its sign, and a number too large for a double is an error.
    javascript,
    /// Likewise, but those two read back as they are.
    exact,
    /// Numbers as std::to_chars spells their own type, and 0 if they are not finite. Every control character is \u00XX,
    /// and all that is not UTF-8, surrogates included, is U+FFFD.
    native,
};

/// Builds text without white space. The first failure is kept for `status`.
class JsonWriter {
public:
    /// Writes a container's members or elements.
    using Contents = FunctionRef<void()>;

    explicit JsonWriter(Allocator* allocator, JsonStyle style = JsonStyle::javascript)
        : text_(allocator), style_(style) {}

    std::string_view text() const { return {text_.data(), text_.size()}; }
    const Status& status() const { return status_; }
    void clear() { text_.clear(); }

    // Tokens, for a caller that does its own punctuation.
    void put_raw(std::string_view text);
    void put_string(std::string_view text);
    void put_number(double number);
    void put(Json value);

    // Structure. Each of these puts a comma before itself where one is due.

    /// A boolean, a number or a string; or a vector or quaternion, as an array.
    template <class Value>
    void value(const Value& given) {
        separate();
        if constexpr (std::is_same_v<Value, bool>) {
            put_raw(given ? "true" : "false");
        } else if constexpr (std::is_integral_v<Value>) {
            put_integer(static_cast<std::int64_t>(given));
        } else if constexpr (std::is_same_v<Value, float>) {
            put_float(given);
        } else if constexpr (std::is_same_v<Value, double>) {
            put_number(given);
        } else if constexpr (requires { given.z; }) {
            put_raw("[");
            for (const auto component : {given.x, given.y, given.z}) value(component);
            if constexpr (requires { given.w; }) value(given.w);
            put_raw("]");
        } else {
            put_string(given);
        }
    }
    /// All that another writer holds, and its failure.
    void value(const JsonWriter& other);
    void key(std::string_view name);
    template <class Value>
    void member(std::string_view name, const Value& given) {
        key(name);
        value(given);
    }
    void object(Contents members) { enclose("{}", members); }
    void object(std::string_view name, Contents members) { enclose_member(name, "{}", members, true); }
    void array(std::string_view name, Contents elements) { enclose_member(name, "[]", elements, true); }
    /// These leave the member out if it would be empty.
    void object_if_any(std::string_view name, Contents members) { enclose_member(name, "{}", members, false); }
    void array_if_any(std::string_view name, Contents elements) { enclose_member(name, "[]", elements, false); }

private:
    void put_integer(std::int64_t number);
    void put_float(float number);
    void put_scalar(Json value);
    void separate();
    /// Returns whether there were any contents.
    bool enclose(std::string_view brackets, Contents contents);
    void enclose_member(std::string_view name, std::string_view brackets, Contents contents, bool even_empty);

    Array<char> text_;
    JsonStyle style_;
    Status status_;
};

} // namespace drft::format_detail
