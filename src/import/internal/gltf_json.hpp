#pragma once

#include <drft/base/result.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Nearly every line of the glTF reader can meet a fault in the file, so inside this folder an `Error` is thrown, and
// `read_gltf` turns it back into a value.

namespace drft::import_detail::gltf {

/// Runs `work`, and puts "<kind> <index>: " in front of any fault.
template <class Work>
auto within(const char* kind, std::size_t index, const Work& work) {
    try {
        return work();
    } catch (const Error& error) {
        throw error.within("%s %zu", kind, index);
    }
}

template <class T>
T or_throw(Result<T> result) {
    if (!result) throw Error(result.error());
    if constexpr (!std::is_void_v<T>) return std::move(*result);
}

/// A value of a `JsonText`, or the absence of one, which null counts as. Asking for the wrong type is a fault that
/// names the key.
class Json {
public:
    explicit operator bool() const { return present_; }
    std::string_view key() const { return key_; }

    /// Absent if this is.
    Json operator[](std::string_view key) const;
    std::vector<Json> items() const;
    /// An object's values, each with its `key`.
    std::vector<Json> members() const;
    bool is_object() const;
    bool is_text() const;
    bool is_array() const;

    std::string_view text() const;
    bool flag() const;
    double number(double absent) const;
    /// Finite.
    float real(float absent) const;
    /// A whole number that is not negative. It must be there.
    std::size_t size() const;
    std::size_t size(std::size_t absent) const { return present_ ? size() : absent; }
    /// A place in a list of `count` things. It must be there.
    std::size_t index(std::size_t count) const;
    /// Leaves `out` alone if absent.
    void numbers(std::span<double> out) const;
    void numbers(std::span<float> out) const;
    /// Without white space; empty if absent.
    std::string serialised() const;

    /// Throws "<key> <complaint>".
    [[noreturn]] void refuse(const char* complaint) const;

private:
    friend struct JsonAccess;

    alignas(void*) std::byte element_[2 * sizeof(void*)] = {};
    std::string_view key_;
    bool present_ = false;
};

class JsonText {
public:
    JsonText(std::string_view text, std::uint32_t max_depth);
    ~JsonText();

    Json root() const { return root_; }

private:
    struct Parsed;
    std::unique_ptr<Parsed> parsed_;
    Json root_;
};

} // namespace drft::import_detail::gltf
