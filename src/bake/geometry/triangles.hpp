#pragma once

#include <drft/base/math.hpp>

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace drft::bake_detail {

using Triangle3f = std::array<Vec3, 3>;
using Triangle3d = std::array<DVec3, 3>;

inline Aabb bounds_of(const Triangle3f& corners) {
    return {min(min(corners[0], corners[1]), corners[2]), max(max(corners[0], corners[1]), corners[2])};
}
inline DAabb bounds_of(const Triangle3d& corners) {
    return {min(min(corners[0], corners[1]), corners[2]), max(max(corners[0], corners[1]), corners[2])};
}

/// Along its normal, and as long as twice its area.
inline DVec3 area_vector(const Triangle3d& triangle) {
    return cross(triangle[1] - triangle[0], triangle[2] - triangle[0]);
}

template <class Box>
std::size_t longest_axis(const Box& box) {
    const auto sides = extent(box);
    return sides.x >= sides.y && sides.x >= sides.z ? 0 : sides.y >= sides.z ? 1 : 2;
}

/// A view of any triangle soup. Its positions are finite and its indices in range.
struct IndexedTriangles {
    std::span<const Vec3> positions = {};
    std::span<const std::uint32_t> indices = {};

    std::size_t count() const { return indices.size() / 3; }
    Triangle3d placed(std::size_t triangle, const DMat4& placement) const {
        const auto corner = [&](std::size_t k) {
            return transform_point(placement, to_double(positions[indices[3 * triangle + k]]));
        };
        return {corner(0), corner(1), corner(2)};
    }
};

/// Triangles that stand at several places, each a rotation, a uniform scale and a translation.
struct InstancedTriangles {
    IndexedTriangles triangles;
    std::vector<DMat4> placements;
};

} // namespace drft::bake_detail
