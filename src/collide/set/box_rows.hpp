#pragma once

#include <drft/base/math.hpp>

#include <bit>
#include <cstddef>
#include <cstdint>

// The node of both of a set's trees: boxes as seven rows of 32-bit words, so that one comparison covers many boxes.
// Rows 0 to 2 are the minima, 3 to 5 the maxima, and 6 says what each box stands for.

namespace drft::collide_detail {

inline constexpr std::uint32_t node_rows = 7;
inline constexpr std::uint32_t payload_row = 6;

/// `stride` is the length of a row.
DRFT_INLINE Aabb read_box(const std::uint32_t* rows, std::size_t stride, std::size_t lane) {
    const auto at = [&](std::size_t row) { return std::bit_cast<float>(rows[row * stride + lane]); };
    return {{at(0), at(1), at(2)}, {at(3), at(4), at(5)}};
}

DRFT_INLINE void write_box(std::uint32_t* rows, std::size_t stride, std::size_t lane, const Aabb& box) {
    const auto put = [&](std::size_t row, float value) {
        rows[row * stride + lane] = std::bit_cast<std::uint32_t>(value);
    };
    put(0, box.min.x), put(1, box.min.y), put(2, box.min.z);
    put(3, box.max.x), put(4, box.max.y), put(5, box.max.z);
}

} // namespace drft::collide_detail
