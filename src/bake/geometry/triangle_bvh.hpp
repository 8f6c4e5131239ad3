#pragma once

#include "bake/geometry/grid.hpp"
#include "collide/internal/closest_point.hpp"

#include <cmath>

namespace drft::bake_detail {

using collide_detail::PreparedTriangle;

/// Nearest-triangle searches. It borrows the triangles, of which there is at least one.
class TriangleBvh {
public:
    /// Beyond `exact_within` a great many triangles may be nearly the nearest, and any within `tolerance` of it will
    /// do.
    explicit TriangleBvh(std::span<const Triangle3d> triangles, double exact_within = 0, double tolerance = 0);

    /// `nearest` comes in as a guess, and goes out as the triangle that was found. If none is nearer than `most`, it
    /// gives that.
    double distance(DVec3 point, std::uint32_t& nearest, double most = INFINITY) const;
    std::span<const Triangle3d> triangles() const { return triangles_; }

private:
    struct Item {
        Aabb box;
        std::uint32_t triangle;
        float sliver_length; ///< 0 unless it is far longer than it is wide.
    };
    struct OrientedBox {
        DVec3 axes[3];
        DAabb box; ///< Along those.

        DVec3 to_local(DVec3 point) const { return {dot(axes[0], point), dot(axes[1], point), dot(axes[2], point)}; }
    };
    struct Node {
        Aabb box;
        std::uint32_t first = 0, count = 0; ///< Its items, or with a count of 0 its two children.
        std::int32_t oriented = -1;
    };

    float squared_search_radius(double best) const;
    float squared_distance_to_node(const Node& node, DVec3 point, Vec3 rough) const;
    std::int32_t add_oriented_box(std::span<const Item> items, const Aabb& box);
    void build(std::size_t index, std::size_t first, std::size_t count);

    std::span<const Triangle3d> triangles_;
    double exact_within_, tolerance_;
    std::vector<Item> items_;
    std::vector<Node> nodes_;
    std::vector<OrientedBox> oriented_;
};

} // namespace drft::bake_detail
