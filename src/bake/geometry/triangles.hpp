#pragma once

#include <drft/base/math.hpp>

#include <array>
#include <cstdint>
#include <span>

namespace drft::bake_detail {

using Triangle3f = std::array<Vec3, 3>;
using Triangle3d = std::array<DVec3, 3>;

inline Aabb bounds_of(const Triangle3f& corners) {
    return {min(min(corners[0], corners[1]), corners[2]), max(max(corners[0], corners[1]), corners[2])};
}

/// A view of any triangle soup. Its positions are finite and its indices in range.
struct IndexedTriangles {
    std::span<const Vec3> positions = {};
    std::span<const std::uint32_t> indices = {};
};

} // namespace drft::bake_detail
