#pragma once

#include "bake/geometry/grid.hpp"

namespace drft::bake_detail {

/// The points with dot(normal, point) <= offset are behind it.
struct SplitPlane {
    DVec3 normal;
    double offset = 0;

    double height(DVec3 point) const { return dot(normal, point) - offset; }
    SplitPlane flipped() const { return {-normal, -offset}; }
};

/// A convex hull in a grid's space. That of points in line is empty.
struct ConvexHull {
    static constexpr std::size_t max_corners = 50;

    std::vector<DVec3> corners;
    std::vector<Triangle3d> faces;
    double volume = 0, area = 0;

    /// The volume with a thin skin, so that sheets count too.
    double padded_volume() const { return volume + 0.25 * area; }
    DAabb bounds() const;
    /// Calls `visit` with each cell whose centre it holds.
    void for_each_centre(const Grid& grid, FunctionRef<void(std::size_t)> visit) const;
};

/// Of those points that stand out most. A flat one is given a trace of thickness.
ConvexHull hull_of(std::span<const DVec3> points, std::size_t max_corners = ConvexHull::max_corners);

} // namespace drft::bake_detail
