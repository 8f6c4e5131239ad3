#pragma once

#include "collide/internal/surface_access.hpp"
#include "collide/internal/view.hpp"
#include "collide/mesh/edges.hpp"

namespace drft::collide_detail {

/// A triangle as the narrow phase sees it: relative to a query's origin, with its normal.
struct Facet {
    /// Its normal is zero if it is degenerate.
    Facet(Vec3 a, Vec3 b, Vec3 c) : corners{a, b, c}, normal(to_float(face_normal(a, b, c))) {}

    /// As `back_of` a Triangle.
    Facet back() const {
        Facet turned = *this;
        std::swap(turned.corners[1], turned.corners[2]);
        turned.normal = -normal;
        return turned;
    }

    bool is_degenerate() const { return normal == Vec3{}; }
    ConvexView view() const { return triangle_view(corners[0], corners[1], corners[2]); }

    /// Whether the point lies over the triangle, on either side.
    bool covers(Vec3 point) const {
        const auto inside = [&](Vec3 from, Vec3 to) { return dot(cross(to - from, point - from), normal) >= 0; };
        return inside(corners[0], corners[1]) && inside(corners[1], corners[2]) && inside(corners[2], corners[0]);
    }

    /// The height of a point over the plane, from whichever side is the front.
    float height_of(Vec3 point) const {
        return static_cast<float>(dot(to_double(normal), to_double(point) - to_double(corners[0])));
    }

    Vec3 corners[3];
    Vec3 normal;
};

/// A shape in the space of a surface. Its view's origin, and that of the facets, is the shape's position.
struct ShapeOnSurface {
    /// The shape is not empty.
    ShapeOnSurface(const ConvexShape& shape, const Pose& pose, const Pose& surface_pose)
        : frame(surface_pose), origin(frame.local_point(pose.position)),
          view(view_of(shape, Placement{rotation_matrix(frame.local_rotation(pose.rotation)), {}})) {}

    Facet facet(const Triangle& triangle) const {
        const auto relative = [&](Vec3 corner) { return to_float(to_double(corner) - origin); };
        return {relative(triangle.corners[0]), relative(triangle.corners[1]), relative(triangle.corners[2])};
    }

    /// In the surface's space, grown by `margin` and by more than rounding.
    Aabb bounds(float margin) const {
        const DAabb box = to_double(bounds_of(view));
        const double reach = margin + 0x1p-22 * max_component(abs(origin) + max(abs(box.min), abs(box.max)));
        const DVec3 grown = {reach, reach, reach};
        const auto in_range = [](DVec3 point) {
            return to_float(min(max(point, {-1e30, -1e30, -1e30}), {1e30, 1e30, 1e30}));
        };
        return {in_range(origin + box.min - grown), in_range(origin + box.max + grown)};
    }

    PoseFrame frame;
    DVec3 origin;
    ConvexView view;
};

inline bool can_query(const ConvexShape& shape, const Pose& pose, const Pose& surface_pose) {
    return shape && is_finite(pose.position) && is_finite(pose.rotation) && is_finite(surface_pose.position) &&
           is_finite(surface_pose.rotation);
}

} // namespace drft::collide_detail
