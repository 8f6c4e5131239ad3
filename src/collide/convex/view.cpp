#include "collide/internal/view.hpp"

#include "collide/convex/gjk.hpp"
#include "collide/convex/polytope_of.hpp"
#include "collide/convex/shape_data.hpp"

namespace drft::collide_detail {

namespace {

constexpr std::uint16_t triangle_loop_starts[3] = {0, 3, 6};
constexpr std::uint8_t triangle_loops[6] = {0, 1, 2, 0, 2, 1};
constexpr PolytopeEdge triangle_edges[3] = {{0, 1, 0, 1}, {1, 2, 0, 1}, {2, 0, 0, 1}};

ConvexView placed(const ShapeData& data, const Mat3& rotation, Vec3 translation) {
    return {.placement = {rotation, translation},
            .points = {data.ends[0], data.ends[1]},
            .polytope = &data.polytope,
            .radius = static_cast<float>(data.radius),
            .side_radius = static_cast<float>(data.side_radius),
            .core = data.core};
}

} // namespace

ConvexView view_of(const ConvexShape& shape, const Pose& pose, DVec3 origin) {
    const ShapeData& data = ShapeAccess::data(shape);
    DVec3 translation = pose.position - origin;
    if (data.centre != Vec3{}) translation += rotation_matrix(to_double(pose.rotation)) * to_double(data.centre);
    return placed(data, rotation_matrix(pose.rotation), to_float(translation));
}

ConvexView view_of(const ConvexShape& shape, const Placement& placement) {
    const ShapeData& data = ShapeAccess::data(shape);
    return placed(data, placement.rotation, placement.apply(data.centre));
}

Vec3 support(const ConvexView& view, Vec3 direction) {
    return to_float(CoreSupport(view)(to_double(direction))) + direction * view.radius;
}

Aabb bounds_of(const ConvexView& view) {
    const Placement& at = view.placement;
    Aabb box;
    Vec3 growth = {view.radius, view.radius, view.radius};
    if (view.core == Core::box) {
        const auto spread = [&](Vec3 axis, float low, float high) {
            box = {box.min + min(axis * low, axis * high), box.max + max(axis * low, axis * high)};
        };
        box = {at.translation, at.translation};
        spread(at.rotation.x, view.points[0].x, view.points[1].x);
        spread(at.rotation.y, view.points[0].y, view.points[1].y);
        spread(at.rotation.z, view.points[0].z, view.points[1].z);
    } else {
        const std::span<const Vec3> points = core_points(view);
        for (const Vec3 point : points) box = merge(box, at.apply(point));
        if (view.core == Core::cylinder)
            growth += disc_extent(normalize(at.rotation * (points[1] - points[0]))) * view.side_radius;
    }
    return {box.min - growth, box.max + growth};
}

PolytopeOf::PolytopeOf(const ConvexView& view) {
    Polytope& self = *this;
    const Vec3* given = view.points;
    switch (view.core) {
    case Core::polytope: self = *view.polytope; break;
    case Core::box:
        for (unsigned i = 0; i < 8; ++i) corners_[i] = box_corner(given[0], given[1], i);
        for (std::size_t i = 0; i < 6; ++i) planes_[i] = box_plane(given[0], given[1], i);
        self = {corners_, planes_, box_edges, box_loop_starts, box_loops, 8, 6, 12};
        break;
    case Core::triangle: {
        const Vec3 normal = triangle_normal(given[0], given[1], given[2]);
        planes_[0] = {normal, dot(normal, given[0])};
        planes_[1] = {-normal, -planes_[0].distance};
        self = {given, planes_, triangle_edges, triangle_loop_starts, triangle_loops, 3, 2, 3};
        break;
    }
    default:
        const std::uint32_t edges_here = view.core == Core::point ? 0 : 1;
        planes_[0] = planes_[1] = {};
        self = {given, planes_, triangle_edges, nullptr, nullptr, edges_here + 1, 0, edges_here};
    }
}

} // namespace drft::collide_detail
