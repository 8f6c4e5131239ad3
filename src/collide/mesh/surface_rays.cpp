#include <drft/collide/surface_queries.hpp>

#include "collide/internal/surface_access.hpp"
#include "collide/mesh/ray_triangle.hpp"

namespace drft {

using namespace collide_detail;

namespace {

[[gnu::noinline]] std::optional<Hit> cast_ray_at_grid(const HeightGrid& grid, const Pose& pose, const Ray& ray,
                                                      bool any) {
    const PoseFrame frame(pose);
    const Ray local = {frame.local_point(ray.origin), frame.local_direction(ray.delta)};
    if (!is_castable(local)) return std::nullopt;
    RaySearch search(local);
    grid.sweep({local, {}, {}}, false, [&](const Triangle& triangle) {
        search.offer(triangle.index, [&](unsigned corner, unsigned axis) { return triangle.corners[corner][axis]; });
        return any && search.found() ? -1 : search.fraction;
    });
    return search.found() ? std::optional(search.hit(frame, ray)) : std::nullopt;
}

std::optional<Hit> cast(Surface surface, const Pose& pose, const Ray& ray, bool any) {
    if (const HeightGrid* grid = SurfaceAccess::grid(surface)) return cast_ray_at_grid(*grid, pose, ray, any);
    return DRFT_KERNEL(active_lane_type(), cast_ray_at_mesh)(SurfaceAccess::mesh(surface), pose, ray, any);
}

} // namespace

std::optional<Hit> cast_ray(Surface surface, const Pose& pose, const Ray& ray) {
    return cast(surface, pose, ray, false);
}

bool ray_hits(Surface surface, const Pose& pose, const Ray& ray) {
    return cast(surface, pose, ray, true).has_value();
}

} // namespace drft
