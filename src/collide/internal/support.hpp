#pragma once

#include "collide/internal/view.hpp"

#include <algorithm>
#include <span>

// Support functions in single precision, for tests that are made many times a step. Directions may have any length.

namespace drft::collide_detail {

/// The greatest way . p over the core's points p, all in the view's own frame.
inline float own_extent(const ConvexView& view, Vec3 way) {
    const Vec3* points = view.points;
    switch (view.core) {
    case Core::point: return dot(way, points[0]);
    case Core::segment: return std::max(dot(way, points[0]), dot(way, points[1]));
    case Core::box: {
        const Vec3 most = max(way * points[0], way * points[1]);
        return most.x + most.y + most.z;
    }
    case Core::triangle: return std::max(std::max(dot(way, points[0]), dot(way, points[1])), dot(way, points[2]));
    case Core::cylinder:
        return std::max(dot(way, points[0]), dot(way, points[1])) +
               view.side_radius * length(cross(way, normalize(points[1] - points[0])));
    default: break;
    }
    float most = -std::numeric_limits<float>::infinity();
    for (const Vec3 point : std::span(view.polytope->points, view.polytope->point_count))
        most = std::max(most, dot(way, point));
    return most;
}

/// The greatest direction . (p - from) over the core's points p. The radius is not counted.
DRFT_INLINE float core_extent(const ConvexView& view, Vec3 from, Vec3 direction) {
    return dot(direction, view.placement.translation - from) +
           own_extent(view, unrotate(view.placement.rotation, direction));
}

/// `support`, for a unit direction.
DRFT_INLINE Vec3 quick_support(const ConvexView& view, Vec3 direction) {
    if (view.core == Core::cylinder) return support(view, direction);
    const Vec3 way = unrotate(view.placement.rotation, direction), low = view.points[0], high = view.points[1];
    Vec3 own = view.core == Core::segment && dot(way, high - low) > 0 ? high : low;
    if (view.core == Core::box) {
        const auto end = [&](float sign) -> const Vec3& { return view.points[static_cast<std::size_t>(sign > 0)]; };
        own = {end(way.x).x, end(way.y).y, end(way.z).z};
    } else if (view.core == Core::triangle) {
        own = dot(way, high - low) > 0 ? high : low;
        if (dot(way, view.points[2] - own) > 0) own = view.points[2];
    } else if (view.core == Core::polytope) {
        std::uint32_t best = 0;
        float most = -std::numeric_limits<float>::infinity();
        for (std::uint32_t i = 0; i < view.polytope->point_count; ++i) {
            const float reach = dot(way, view.polytope->points[i]);
            best = reach > most ? i : best;
            most = std::max(most, reach);
        }
        own = view.polytope->points[best];
    }
    return view.placement.apply(own) + direction * view.radius;
}

/// The normal of the face that a point is farthest in front of. For a round core, the way from it to the point.
inline Vec3 normal_toward(const ConvexView& view, Vec3 point) {
    const Vec3 own = view.placement.undo(point), low = view.points[0], high = view.points[1];
    Vec3 normal;
    if (view.core == Core::box) {
        const Vec3 heights = max(own - high, low - own);
        const std::size_t axis = heights.y >= std::max(heights.x, heights.z) ? 1 : heights.x >= heights.z ? 0 : 2;
        return view.placement.rotation.column(axis) * (own[axis] > high[axis] ? 1.0F : -1.0F);
    }
    if (view.core == Core::polytope) {
        float most = -std::numeric_limits<float>::infinity();
        for (const Plane& plane : std::span(view.polytope->planes, view.polytope->face_count))
            if (const float height = dot(plane.normal, own) - plane.distance; height > most)
                most = height, normal = plane.normal;
    } else {
        const Vec3 along = view.core == Core::point ? Vec3{} : high - low;
        const float share = std::clamp(dot(own - low, along) / (dot(along, along) + 1e-30F), 0.0F, 1.0F);
        normal = normalize(own - (low + along * share), {0, 1, 0});
    }
    return view.placement.rotation * normal;
}

} // namespace drft::collide_detail
