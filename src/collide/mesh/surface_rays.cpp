#include <drft/collide/surface_queries.hpp>

#include "collide/internal/surface_access.hpp"
#include "collide/mesh/instanced_mesh.hpp"
#include "collide/mesh/pose_frame.hpp"
#include "collide/mesh/ray_triangle.hpp"

namespace drft {

using namespace collide_detail;

namespace {

/// Fewer walks than this hide too little of one another's waiting to repay the taking of turns.
constexpr std::size_t least_to_interleave = 8;
/// About a tenth of a millisecond, and many times the number of walks that are under way at once.
constexpr std::size_t rays_per_task = 512;

std::optional<Hit> cast_ray_at_grid(const HeightGrid& grid, const Pose& pose, const Ray& ray, bool any) {
    const PoseFrame frame(pose);
    const Ray local = {frame.local_point(ray.origin), frame.local_direction(ray.delta)};
    if (!is_castable(local)) return std::nullopt;
    using collide_detail::DRFT_LANES::RaySearch;
    using lanes::DRFT_LANES::F64x4, lanes::DRFT_LANES::four;
    const auto& [from, delta] = local;
    RaySearch search;
    search.start(four(from.x, from.y, from.z, from.z), four(delta.x, delta.y, delta.z, delta.z),
                 RaySearch::major_axis(delta));
    F64x4 normal = {};
    grid.sweep({local, {}, {}}, false, [&](const Triangle& triangle) {
        const auto coordinate = [&](unsigned corner, std::size_t axis) { return triangle.corners[corner][axis]; };
        if (search.offer(triangle.index, coordinate)) normal = search.normal_of(coordinate);
        return any && search.found() ? -1 : search.fraction;
    });
    return search.found() ? std::optional(search.hit(normal, frame, ray)) : std::nullopt;
}

[[gnu::noinline]] std::optional<Hit> cast_at_other(Surface surface, const Pose& pose, const Ray& ray, bool any) {
    if (const HeightGrid* grid = SurfaceAccess::grid(surface)) return cast_ray_at_grid(*grid, pose, ray, any);
    return DRFT_KERNEL(active_lane_type(), cast_ray_at_instances)(*SurfaceAccess::instances(surface), pose, ray, any);
}

std::optional<Hit> cast(Surface surface, const Pose& pose, const Ray& ray, bool any) {
    if (!SurfaceAccess::is_plain_mesh(surface)) return cast_at_other(surface, pose, ray, any);
    static const auto kernel = DRFT_KERNEL(active_lane_type(), cast_ray_at_mesh);
    return kernel(SurfaceAccess::mesh(surface), pose, ray, any);
}

} // namespace

std::optional<Hit> cast_ray(Surface surface, const Pose& pose, const Ray& ray) {
    return cast(surface, pose, ray, false);
}

void cast_rays(Surface surface, const Pose& pose, std::span<const Ray> rays, std::span<std::optional<Hit>> hits,
               Tasks* tasks) {
    DRFT_ASSERT(hits.size() >= rays.size());
    const auto cast_run = [&](std::size_t begin, std::size_t end, unsigned) {
        if (!SurfaceAccess::is_plain_mesh(surface) || end - begin < least_to_interleave) {
            for (std::size_t i = begin; i < end; ++i) hits[i] = cast(surface, pose, rays[i], false);
            return;
        }
        const auto kernel = DRFT_KERNEL(active_lane_type(), cast_rays_at_mesh);
        kernel(SurfaceAccess::mesh(surface), pose, rays.subspan(begin, end - begin), hits.subspan(begin, end - begin));
    };
    tasks_or_serial(tasks).parallel_for(rays.size(), rays_per_task, cast_run);
}

bool ray_hits(Surface surface, const Pose& pose, const Ray& ray) {
    return cast(surface, pose, ray, true).has_value();
}

} // namespace drft
