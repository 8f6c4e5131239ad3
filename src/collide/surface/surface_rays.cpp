#include <drft/collide/surface_queries.hpp>

#include "collide/surface/surface_access.hpp"

namespace drft {

using namespace collide_detail;

namespace {

DRFT_INLINE void trace(Surface surface, const Ray& local, RaySearch& search, bool any) {
    const HeightGrid* grid = SurfaceAccess::grid(surface);
    if (grid == nullptr)
        return DRFT_KERNEL(active_lane_type(), trace_mesh)(SurfaceAccess::mesh(surface), local, search, any);
    grid->sweep({local, {}, {}}, false, [&](const Triangle& triangle) {
        search.offer(triangle.index, [&](unsigned corner, unsigned axis) { return triangle.corners[corner][axis]; });
        return any && search.found() ? -1 : search.fraction;
    });
}

} // namespace

std::optional<Hit> cast_ray(Surface surface, const Pose& pose, const Ray& ray) {
    const PoseFrame frame(pose);
    const Ray local = {frame.local_point(ray.origin), frame.local_direction(ray.delta)};
    if (!is_castable(local)) return std::nullopt;
    RaySearch search(local);
    trace(surface, local, search, false);
    if (!search.found()) return std::nullopt;

    const DVec3 corner = to_double(search.corners[0]);
    const DVec3 area = cross(to_double(search.corners[1]) - corner, to_double(search.corners[2]) - corner);
    // A triangle without area can be hit where it closes a gap between its neighbours.
    const DVec3 facing = area == DVec3{} ? local.delta / max_component(abs(local.delta)) : area;
    const DVec3 normal = facing * __builtin_copysign(1 / length(facing), -dot(facing, local.delta));
    return Hit{search.fraction, ray.origin + ray.delta * search.fraction,
               to_float(frame.world_direction(normal)) + Vec3{}, search.index};
}

bool ray_hits(Surface surface, const Pose& pose, const Ray& ray) {
    const PoseFrame frame(pose);
    const Ray local = {frame.local_point(ray.origin), frame.local_direction(ray.delta)};
    if (!is_castable(local)) return false;
    RaySearch search(local);
    trace(surface, local, search, true);
    return search.found();
}

} // namespace drft
