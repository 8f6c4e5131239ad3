#pragma once

#include "format/internal/compression.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

// Lattices of floats: the multiples of a power of two.

namespace drft::bake_detail {

/// The largest power of two that is at most `length`, within what the codecs take.
inline std::int32_t exponent_below(double length) {
    return std::clamp(length > 0 ? std::ilogb(length) : INT32_MIN, format_detail::least_exponent,
                      format_detail::most_exponent);
}

/// The nearest multiple of 2^exponent, with ties upward, and never -0.
inline float round_to_lattice(float value, std::int32_t exponent) {
    const double step = format_detail::power_of_two(exponent);
    return static_cast<float>(std::floor(value / step + 0.5) * step) + 0.0F;
}

/// Of the lowest bit that is set in it, or `most_exponent` for 0.
inline std::int32_t lowest_exponent(float value) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    if (bits == 0) return format_detail::most_exponent;
    return std::min(static_cast<std::int32_t>(bits >> 23 & 255) - 150 + std::countr_zero(bits | 1U << 23),
                    format_detail::most_exponent);
}

/// The nearest multiple, or 0 if that is too large to be a code.
inline std::uint32_t nearest_multiple(double value, std::int32_t exponent) {
    const double multiple = std::floor(value / format_detail::power_of_two(exponent) + 0.5);
    return std::fabs(multiple) < 0x1p29 ? static_cast<std::uint32_t>(static_cast<std::int32_t>(multiple)) : 0;
}

inline bool has_same_bits(float a, float b) {
    return std::bit_cast<std::uint32_t>(a) == std::bit_cast<std::uint32_t>(b);
}

/// The coarsest lattice whose codes give all these floats back, bit for bit.
inline std::optional<std::int32_t> common_lattice(std::span<const float> values) {
    std::int32_t exponent = format_detail::most_exponent;
    for (const float value : values) exponent = std::min(exponent, lowest_exponent(value));
    if (exponent < format_detail::least_exponent) return {};
    for (const float value : values)
        if (!has_same_bits(value, format_detail::scaled_value(nearest_multiple(value, exponent),
                                                              format_detail::power_of_two(exponent))))
            return {};
    return exponent;
}

} // namespace drft::bake_detail
