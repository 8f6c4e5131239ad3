#pragma once

#include <drft/base/array.hpp>
#include <drft/base/result.hpp>

#include <cstdint>
#include <span>
#include <string_view>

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

/// Builds text as JSON.stringify does. The first failure is kept for `status`.
class JsonWriter {
public:
    /// With `exact`, -0 and numbers too large for a double read back as they are; without, the first loses its sign and
    /// the second is an error.
    explicit JsonWriter(Allocator* allocator, bool exact = false) : text_(allocator), exact_(exact) {}

    std::string_view text() const { return {text_.data(), text_.size()}; }
    const Status& status() const { return status_; }
    void clear() { text_.clear(); }

    void put_raw(std::string_view text);
    void put_string(std::string_view text);
    void put_number(double number);
    void put(Json value);

private:
    void put_scalar(Json value);

    Array<char> text_;
    bool exact_;
    Status status_;
};

} // namespace drft::format_detail
