#pragma once

#include <cstdint>

// IEEE 754 binary16.

namespace drft {

/// Exact. Every NaN becomes the one quiet NaN.
float half_to_float(std::uint16_t half);

enum class HalfTies { to_even, away_from_zero };

/// To nearest, in one rounding, with subnormals. Magnitudes from 65,520 become infinite, and NaN becomes 0x7E00.
std::uint16_t to_half(double value, HalfTies ties = HalfTies::to_even);

} // namespace drft
