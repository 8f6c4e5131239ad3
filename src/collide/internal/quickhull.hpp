#pragma once

#include "collide/internal/view.hpp"

#include <span>

namespace drft::collide_detail {

/// The first corners of a cloud's hull, each as far as can be from those before.
struct CloudFrame {
    /// 0 for a point, 1 for a line, 2 for a plane; `corners` holds one more than that.
    int dimension = 0;
    std::uint32_t corners[4] = {};
    Aabb bounds = {};
    /// How far from a line or plane a point may be and still be part of it.
    double flatness = 0;
    /// Of the first three corners.
    DVec3 normal = {};
};

CloudFrame find_frame(std::span<const Vec3> cloud);

/// Sets `corners` to those of a flat cloud's outline, counter-clockwise about the frame's normal, and returns how
/// many there are. If they do not all fit, it keeps those that stand out most.
std::size_t flat_outline(std::span<const Vec3> cloud, const CloudFrame& frame, double tolerance,
                         std::span<std::uint32_t> corners);

/// The hull of a solid cloud as triangles, grown one farthest point at a time. The points are snapped to a grid of
/// 2^30 steps, on which every test is exact, so coplanar and collinear points cannot break it.
class Quickhull {
public:
    static constexpr std::uint32_t end_of_list = 0xFFFFFFFF;

    struct Point {
        Vector3<std::int32_t> at;
        /// The next point that is outside the same triangle.
        std::uint32_t next;
    };
    struct Triangle {
        /// Indices into the cloud, counter-clockwise from outside.
        std::uint32_t corners[3];
        std::uint32_t first_outside, farthest;
        /// Twice the area, in grid steps.
        Vector3<std::int64_t> normal;
        DVec3 unit_normal;
        double farthest_height;
    };

    /// `workspace` has an item for each point of the cloud.
    Quickhull(std::span<const Vec3> cloud, const CloudFrame& frame, std::span<Point> workspace, std::size_t max_corners,
              double tolerance);

    std::span<const Triangle> triangles() const { return {triangles_, count_}; }

private:
    Triangle make_triangle(std::uint32_t a, std::uint32_t b, std::uint32_t c) const;
    bool is_above(const Triangle& triangle, std::uint32_t point) const;
    void assign(std::uint32_t point, std::size_t first_triangle);
    void add_corner(std::uint32_t corner);

    std::span<Point> points_;
    std::size_t count_ = 0;
    Triangle triangles_[Polytope::max_faces];
};

} // namespace drft::collide_detail
