#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace drft {

/// 64-bit FNV-1a.
class Fnv1a {
public:
    void add(std::span<const std::byte> bytes) {
        for (const std::byte byte : bytes) state_ = (state_ ^ static_cast<std::uint64_t>(byte)) * 0x100000001B3;
    }
    /// The value must have no padding.
    template <class T>
    void add_value(const T& value) {
        add(std::as_bytes(std::span<const T, 1>(&value, 1)));
    }
    std::uint64_t value() const { return state_; }

private:
    std::uint64_t state_ = 0xCBF29CE484222325;
};

/// SplitMix64's finaliser: a bijection in which each input bit reaches every output bit.
constexpr std::uint64_t mix_bits(std::uint64_t z) {
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
}

} // namespace drft
