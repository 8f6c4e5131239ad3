#pragma once

#include "bake/geometry/grid.hpp"

namespace drft::bake_detail {

/// A triangle made ready for the distances to several points.
struct PreparedTriangle {
    explicit PreparedTriangle(const Triangle3d& triangle)
        : corners(triangle), normal(cross(triangle[1] - triangle[0], triangle[2] - triangle[0])) {
        for (std::size_t i = 0; i < 3; ++i) inward[i] = cross(normal, edge(i));
    }

    DVec3 edge(std::size_t i) const { return corners[i == 2 ? 0 : i + 1] - corners[i]; }
    /// Whether the point lies strictly within edge i, seen along the normal. None does if there is no area.
    bool is_inside(std::size_t i, DVec3 point) const { return dot(inward[i], point - corners[i]) > 0; }
    bool is_over(DVec3 point) const { return is_inside(0, point) && is_inside(1, point) && is_inside(2, point); }

    double squared_distance(DVec3 point) const {
        double least = std::numeric_limits<double>::infinity();
        for (std::size_t i = 0; i < 3; ++i) {
            if (is_inside(i, point)) continue;
            const DVec3 offset = point - corners[i], along = edge(i);
            const double projection = dot(offset, along), whole = dot(along, along);
            const DVec3 separation = projection <= 0       ? offset
                                     : projection >= whole ? offset - along
                                                           : offset - along * (projection / whole);
            least = dot(separation, separation) < least ? dot(separation, separation) : least;
        }
        if (least != std::numeric_limits<double>::infinity()) return least;
        const double height = dot(normal, point - corners[0]);
        return height * height / dot(normal, normal);
    }

    Triangle3d corners;
    DVec3 normal, inward[3]; ///< Not of unit length.
};

/// Nearest-triangle searches. It borrows the triangles, of which there is at least one.
class TriangleBvh {
public:
    /// Beyond `exact_within` a great many triangles may be nearly the nearest, and any within `tolerance` of it will
    /// do.
    explicit TriangleBvh(std::span<const Triangle3d> triangles, double exact_within = 0, double tolerance = 0);

    /// `nearest` comes in as a guess, and goes out as the triangle that was found.
    double distance(DVec3 point, std::uint32_t& nearest) const;
    std::span<const Triangle3d> triangles() const { return triangles_; }

private:
    struct Item {
        Aabb box;
        std::uint32_t triangle;
    };
    struct Node {
        Aabb box;
        std::uint32_t first = 0, count = 0; ///< Its items, or with a count of 0 its two children.
    };

    float squared_search_radius(double best) const;
    void build(std::size_t index, std::size_t first, std::size_t count);

    std::span<const Triangle3d> triangles_;
    double exact_within_, tolerance_;
    std::vector<Item> items_;
    std::vector<Node> nodes_;
};

} // namespace drft::bake_detail
