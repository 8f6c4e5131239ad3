#include "base/internal/half.hpp"

#include <bit>

namespace drft {

float half_to_float(std::uint16_t half) {
    const std::uint32_t sign = (half & 0x8000U) << 16, magnitude = half & 0x7FFFU;
    if (magnitude > 0x7C00) return std::bit_cast<float>(0x7FC00000U);
    if (magnitude == 0x7C00) return std::bit_cast<float>(sign | 0x7F800000U);
    if (magnitude >= 0x400) return std::bit_cast<float>(sign | ((magnitude << 13) + (112U << 23)));
    return std::bit_cast<float>(sign | std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F));
}

std::uint16_t to_half(double value, HalfTies ties) {
    if (value != value) return 0x7E00;
    const auto bits = std::bit_cast<std::uint64_t>(value);
    const std::uint64_t sign = bits >> 48 & 0x8000;
    const int exponent = static_cast<int>(bits >> 52 & 0x7FF) - 1023;
    if (exponent > 15) return static_cast<std::uint16_t>(sign | 0x7C00);
    if (exponent < -25) return static_cast<std::uint16_t>(sign);

    // The leading one lands on the exponent's lowest bit, and a carry out of the fraction raises the exponent.
    const std::uint64_t significand = (bits & 0xFFFFFFFFFFFFF) | std::uint64_t{1} << 52;
    const int dropped = exponent < -14 ? 28 - exponent : 42;
    const std::uint64_t base = exponent < -14 ? 0 : static_cast<std::uint64_t>(exponent + 14) << 10;
    const std::uint64_t tie_goes_up = ties == HalfTies::away_from_zero ? 1 : significand >> dropped & 1;
    const std::uint64_t rounded = (significand + (std::uint64_t{1} << (dropped - 1)) - 1 + tie_goes_up) >> dropped;
    return static_cast<std::uint16_t>(sign | (base + rounded));
}

} // namespace drft
