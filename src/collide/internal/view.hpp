#pragma once

#include <drft/collide/convex_shape.hpp>

#include "collide/internal/placement.hpp"

#include <cstdint>

namespace drft::collide_detail {

/// Runs from `from` to `to` in the loop of face `left`, and the other way in that of `right`.
struct PolytopeEdge {
    std::uint8_t from, to, left, right;
};

/// A closed convex surface with no inner points. A flat one has two faces.
struct Polytope {
    static constexpr std::uint32_t max_points = ConvexShape::max_points;
    static constexpr std::uint32_t max_faces = 2 * max_points - 4, max_edges = 3 * max_points - 6;

    const Vec3* points;
    const Plane* planes;
    const PolytopeEdge* edges;
    /// Face f's corners are loops[loop_starts[f]] up to loops[loop_starts[f + 1]].
    const std::uint16_t* loop_starts;
    const std::uint8_t* loops;
    std::uint32_t point_count, face_count, edge_count;
};

/// What is left of a shape without its radius.
enum class Core : std::uint8_t { point, segment, cylinder, box, triangle, polytope };

/// A convex solid placed near the origin of a query, which all views of that query share. It is a plain value, and
/// borrows only from the ConvexShape that it was made from, if any.
struct ConvexView {
    Placement placement = {};
    /// In the view's own frame: the point; a segment's or cylinder's two ends; the min and max of a box or
    /// polytope; a triangle's corners.
    Vec3 points[3] = {};
    const Polytope* polytope = nullptr;
    float radius = 0;
    float side_radius = 0;
    Core core = Core::point;
};

/// A shape that is not empty, standing at `pose`, seen from `origin`. The view's own frame is at the centre of the
/// shape's bounds, so points that were given far from zero lose nothing.
ConvexView view_of(const ConvexShape& shape, const Pose& pose, DVec3 origin);
/// Likewise, for a shape whose own frame is at `placement` from the origin.
ConvexView view_of(const ConvexShape& shape, const Placement& placement = {});

inline ConvexView sphere_view(Vec3 centre, float radius) {
    return {.points = {centre}, .radius = radius, .core = Core::point};
}
inline ConvexView capsule_view(Vec3 from, Vec3 to, float radius) {
    return {.points = {from, to}, .radius = radius, .core = Core::segment};
}
/// Its faces keep their exact coordinates, however large it is.
inline ConvexView box_view(const Aabb& box) {
    return {.points = {box.min, box.max}, .core = Core::box};
}
/// It has two sides. It must have an area.
inline ConvexView triangle_view(Vec3 a, Vec3 b, Vec3 c) {
    return {.points = {a, b, c}, .core = Core::triangle};
}

/// The farthest point along a unit direction, with the radius counted.
Vec3 support(const ConvexView& view, Vec3 direction);
/// The tightest box, with the radius counted.
Aabb bounds_of(const ConvexView& view);

} // namespace drft::collide_detail
