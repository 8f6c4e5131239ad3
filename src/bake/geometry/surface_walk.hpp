#pragma once

#include "bake/geometry/triangle_bvh.hpp"

namespace drft::bake_detail {

/// A quick proof that a triangle lies near a surface, for where the surface is a height field over it.
class SurfaceWalk {
public:
    /// It borrows the hierarchy. `points` has three for each of its triangles, and is equal where they share a corner.
    SurfaceWalk(const TriangleBvh& surface, std::span<const std::uint32_t> points);

    /// If true, every point of the triangle is within `distance` of the surface. False proves nothing.
    bool lies_over(const Triangle3d& triangle, double distance);

private:
    const TriangleBvh& surface_;
    std::vector<std::uint32_t> neighbours_; ///< Across each edge of each triangle.
    std::vector<std::uint64_t> last_walk_;  ///< That met each triangle.
    std::uint64_t walk_ = 0;
    std::uint32_t seed_ = 0;
    std::vector<std::uint32_t> stack_;
};

} // namespace drft::bake_detail
