#pragma once

#include "collide/convex/polytope_of.hpp"

#include <algorithm>

// The sizes of a shape that the tolerances of its contacts follow.

namespace drft::collide_detail {

/// A point well inside. The centre of a hull's bounds may lie on its surface, so there it is the mean of the corners.
inline Vec3 interior_point(const ConvexView& view) {
    const std::span<const Vec3> points = core_points(view);
    Vec3 sum;
    for (const Vec3 point : points) sum += point;
    return view.placement.apply(sum / static_cast<float>(points.size()));
}

/// The distance from `interior_point` to the surface: half the thickness of a plank.
inline float inner_radius(const ConvexView& view) {
    const Vec3 span = view.points[1] - view.points[0];
    switch (view.core) {
    case Core::box: return view.radius + std::min({span.x, span.y, span.z}) / 2;
    case Core::cylinder: return view.radius + std::min(view.side_radius, length(span) / 2);
    case Core::polytope: {
        const Vec3 inside = view.placement.undo(interior_point(view));
        float least = length(span);
        for (const Plane& plane : std::span(view.polytope->planes, view.polytope->face_count))
            least = std::min(least, plane.distance - dot(plane.normal, inside));
        return view.radius + std::max(least, 0.0F);
    }
    default: return view.radius;
    }
}

/// Roughly the shape's diameter.
inline float size_of(const ConvexView& view) {
    return core_size(view) + 2 * view.radius;
}

/// In the view's own frame, whose origin is the centre of its bounds. None is zero.
inline Vec3 own_half_extents(ConvexView view) {
    view.placement = {};
    const float least = 1e-3F * size_of(view) + 1e-9F;
    return max(extent(bounds_of(view)) * 0.5F, {least, least, least});
}

/// The axis on which a vector is greatest.
inline std::size_t greatest_axis(Vec3 v) {
    return v.x >= std::max(v.y, v.z) ? 0 : v.y >= v.z ? 1 : 2;
}

} // namespace drft::collide_detail
