#pragma once

#include <drft/base/math.hpp>

#include <array>
#include <limits>

// The point of a triangle that is closest to a point p. Seen along the normal n, p is either within every edge, and
// projects onto the face at the squared distance (n . (p - a))^2 / (n . n); or it is beyond one or two, and the
// closest point is on the nearer of those: a + t (b - a), with t = clamp((p - a) . (b - a) / |b - a|^2, 0, 1).

namespace drft::collide_detail {

struct TrianglePoint {
    static constexpr std::size_t on_face = 3;

    double squared_distance = std::numeric_limits<double>::infinity();
    DVec3 offset = {};          ///< From the closest point to p.
    std::size_t edge = on_face; ///< Edge i runs from corner i to the next.
    double along = 0;           ///< On that edge, from 0 to 1.
};

/// `normal` is (b - a) x (c - a). `is_beyond(i)` says whether the point is beyond edge i, which a caller often knows
/// already; it must say so of every edge if the triangle has no area.
template <class IsBeyond>
DRFT_INLINE TrianglePoint closest_on_triangle(const std::array<DVec3, 3>& corners, DVec3 normal, DVec3 point,
                                              const IsBeyond& is_beyond) {
    TrianglePoint best;
    for (std::size_t i = 0; i < 3; ++i) {
        if (!is_beyond(i)) continue;
        const DVec3 offset = point - corners[i], edge = corners[i == 2 ? 0 : i + 1] - corners[i];
        const double projection = dot(offset, edge), squared_length = dot(edge, edge);
        const double along = projection <= 0 ? 0 : projection >= squared_length ? 1 : projection / squared_length;
        const DVec3 gap = offset - edge * along;
        if (dot(gap, gap) < best.squared_distance) best = {dot(gap, gap), gap, i, along};
    }
    if (best.edge != TrianglePoint::on_face) return best;
    const double height = dot(normal, point - corners[0]), squared_normal = dot(normal, normal);
    return {height * height / squared_normal, normal * (height / squared_normal)};
}

/// A triangle with the planes of its edges, made ready for one point or many.
struct PreparedTriangle {
    explicit PreparedTriangle(const std::array<DVec3, 3>& triangle)
        : corners(triangle), normal(cross(triangle[1] - triangle[0], triangle[2] - triangle[0])) {
        for (std::size_t i = 0; i < 3; ++i) inward[i] = cross(normal, corners[i == 2 ? 0 : i + 1] - corners[i]);
    }

    /// Whether the point lies strictly within edge i, seen along the normal. None does if there is no area.
    bool is_inside(std::size_t i, DVec3 point) const { return dot(inward[i], point - corners[i]) > 0; }
    bool is_over(DVec3 point) const { return is_inside(0, point) && is_inside(1, point) && is_inside(2, point); }

    DVec3 closest_point(DVec3 point) const { return point - closest(point).offset; }
    double squared_distance(DVec3 point) const { return closest(point).squared_distance; }

    std::array<DVec3, 3> corners;
    DVec3 normal, inward[3]; ///< Not of unit length.

private:
    DRFT_INLINE TrianglePoint closest(DVec3 point) const {
        return closest_on_triangle(corners, normal, point, [&](std::size_t i) { return !is_inside(i, point); });
    }
};

} // namespace drft::collide_detail
