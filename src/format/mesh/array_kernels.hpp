#pragma once

#include "base/internal/dispatch.hpp"

#include <cstddef>
#include <cstdint>

namespace drft::format_detail {

/// The least and greatest of each component of an array, NaN passed over. The sign of a zero here is not defined.
struct ColumnRanges {
    float low[4], high[4];
    bool finite;
};

/// A code of MSHQ's range encoding is round((x - low) / divisor * scale).
struct RangeCoding {
    std::uint32_t width;
    double low[4], divisor[4], scale;
};

/// The loops over a mesh's arrays. Stored bytes may lie at any address, and `count` is in vertices or indices.
struct ArrayKernels {
    /// 0 if there are none.
    std::uint32_t (*largest_index)(const std::byte* indices, std::size_t count);
    std::uint32_t (*largest_short_index)(const std::byte* indices, std::size_t count);
    ColumnRanges (*column_ranges)(const float* values, std::size_t count, std::uint32_t width);

    void (*widen_indices)(const std::byte* indices, std::size_t count, std::uint32_t* out);
    void (*decode_range)(const std::byte* codes, std::size_t count, std::uint32_t width, const float* low,
                         const float* high, float* out);
    void (*decode_normals)(const std::byte* codes, std::size_t count, float* out);
    void (*decode_tangents)(const std::byte* codes, const std::byte* signs, std::size_t count, float* out);

    /// The values are finite and within the range.
    void (*encode_range)(const float* values, std::size_t count, const RangeCoding& coding, std::byte* out);
    /// The first three of each `width` floats are of about unit length.
    void (*encode_directions)(const float* values, std::size_t count, std::uint32_t width, std::byte* out);
};

DRFT_DECLARE_KERNEL(extern const ArrayKernels kernels);

inline const ArrayKernels& array_kernels(LaneType type = active_lane_type()) {
    return DRFT_KERNEL(type, kernels);
}

} // namespace drft::format_detail
