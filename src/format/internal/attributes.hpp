#pragma once

#include <drft/format/mesh.hpp>

#include <bit>

namespace drft::format_detail {

inline constexpr AttributeBits known_attribute_bits = 0x1FFF;

/// For a range loop: the four attributes that are always present, then those of a set, in stored order.
class Attributes {
public:
    explicit Attributes(AttributeBits bits = known_attribute_bits) : left_((bits & known_attribute_bits) << 4 | 15) {}

    Attributes begin() const { return *this; }
    static std::nullptr_t end() { return nullptr; }
    bool operator==(std::nullptr_t) const { return left_ == 0; }
    Attribute operator*() const { return static_cast<Attribute>(std::countr_zero(left_)); }
    void operator++() { left_ &= left_ - 1; }

private:
    std::uint32_t left_;
};

/// The same memory as whole values of another type, for which it must be aligned.
template <class To, class From>
std::span<const To> view_as(std::span<From> values) {
    return {reinterpret_cast<const To*>(values.data()), values.size_bytes() / sizeof(To)};
}

} // namespace drft::format_detail
