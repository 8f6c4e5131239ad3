#include <drft/collide/surface_queries.hpp>

#include "collide/internal/facet.hpp"
#include "collide/internal/narrow_phase.hpp"

#include <algorithm>

namespace drft {

using namespace collide_detail;

bool overlaps(const ConvexShape& shape, const Pose& pose, Surface surface, const Pose& surface_pose) {
    if (!can_query(shape, pose, surface_pose)) return false;
    const ShapeOnSurface placed(shape, pose, surface_pose);
    return !surface.visit_triangles(placed.bounds(0), [&](const Triangle& triangle) {
        const Facet facet = placed.facet(triangle);
        return facet.is_degenerate() || !within(placed.view, facet.view());
    });
}

std::optional<ClosestPoints> closest_points(const ConvexShape& shape, const Pose& pose, Surface surface,
                                            const Pose& surface_pose, double max_distance) {
    if (!can_query(shape, pose, surface_pose) || __builtin_isnan(max_distance)) return std::nullopt;
    const ShapeOnSurface placed(shape, pose, surface_pose);
    std::optional<Proximity> best;
    std::uint32_t best_triangle = no_triangle;
    auto reach = static_cast<float>(std::clamp(max_distance, -1e18, 1e18));
    approach_surface(surface, placed.bounds(0), reach, [&](const Triangle& triangle) {
        const Facet facet = placed.facet(triangle);
        const auto found = facet.is_degenerate() ? std::nullopt : proximity(placed.view, facet.view(), reach);
        if (found && (found->distance < reach || (found->distance == reach && triangle.index < best_triangle))) {
            best = found;
            best_triangle = triangle.index;
            reach = found->distance;
        }
        return reach;
    });
    if (!best) return std::nullopt;
    const auto in_world = [&](Vec3 point) { return pose.position + placed.frame.world_direction(to_double(point)); };
    return ClosestPoints{best->distance, in_world(best->on_a), in_world(best->on_b),
                         to_float(placed.frame.world_direction(to_double(best->normal)))};
}

} // namespace drft
