#include "collide/internal/surface_access.hpp"
#include "collide/mesh/edges.hpp"
#include "collide/mesh/instanced_mesh.hpp"

namespace drft {

using namespace collide_detail;

Plane plane_of(const Triangle& triangle) {
    const DVec3 normal = face_normal(triangle.corners[0], triangle.corners[1], triangle.corners[2]);
    return {to_float(normal), static_cast<float>(dot(normal, to_double(triangle.corners[0])))};
}

Aabb Surface::bounds() const {
    if (const InstancedMesh* mesh = SurfaceAccess::instances(*this)) return mesh->tree->bounds();
    const HeightGrid* grid = SurfaceAccess::grid(*this);
    return grid != nullptr ? grid->bounds : SurfaceAccess::mesh(*this).header().bounds;
}

bool Surface::visit_triangles(const Aabb& box, FunctionRef<bool(const Triangle&)> visit) const {
    if (is_empty(box)) return true;
    if (const HeightGrid* grid = SurfaceAccess::grid(*this)) return grid->visit(box, visit);
    if (const InstancedMesh* mesh = SurfaceAccess::instances(*this)) return mesh->visit(box, visit);
    return DRFT_KERNEL(active_lane_type(), visit_mesh)(SurfaceAccess::mesh(*this), box, visit);
}

std::optional<InstanceTriangle> Surface::instance_of(std::uint32_t triangle) const {
    const InstancedMesh* const mesh = SurfaceAccess::instances(*this);
    if (mesh == nullptr || triangle >= mesh->triangle_count) return std::nullopt;
    const std::uint32_t index = mesh->instance_of(triangle);
    return InstanceTriangle{mesh->instance(index), index, triangle - mesh->instances[index].first_triangle};
}

Triangle collide_detail::triangle_of(Surface surface, std::uint32_t index) {
    if (const InstancedMesh* mesh = SurfaceAccess::instances(surface)) return mesh->triangle(index);
    const HeightGrid* grid = SurfaceAccess::grid(surface);
    return grid != nullptr ? grid->triangle(index) : SurfaceAccess::mesh(surface).triangle(index);
}

void collide_detail::search_surface(Surface surface, const Aabb& box, FunctionRef<bool(const Aabb&)> enter,
                                    FunctionRef<bool(const Triangle&)> visit) {
    if (const HeightGrid* grid = SurfaceAccess::grid(surface)) return grid->search(box, enter, visit);
    if (const InstancedMesh* mesh = SurfaceAccess::instances(surface)) return mesh->search(box, enter, visit);
    DRFT_KERNEL(active_lane_type(), search_mesh)(SurfaceAccess::mesh(surface), box, enter, visit);
}

void collide_detail::sweep_surface(Surface surface, const SweptVolume& volume, SweepVisitor visit) {
    if (const HeightGrid* grid = SurfaceAccess::grid(surface)) return grid->sweep(volume, true, visit);
    if (const InstancedMesh* mesh = SurfaceAccess::instances(surface)) return mesh->sweep(volume, visit);
    DRFT_KERNEL(active_lane_type(), sweep_mesh)(SurfaceAccess::mesh(surface), volume, visit);
}

void collide_detail::approach_surface(Surface surface, const Aabb& box, float reach,
                                      FunctionRef<float(const Triangle&)> visit) {
    if (const InstancedMesh* mesh = SurfaceAccess::instances(surface)) return mesh->approach(box, reach, visit);
    const HeightGrid* grid = SurfaceAccess::grid(surface);
    if (grid == nullptr)
        return DRFT_KERNEL(active_lane_type(), approach_mesh)(SurfaceAccess::mesh(surface), box, reach, visit);
    // A grid has no hierarchy, so the box doubles until it holds all that is in reach.
    for (float searched = grid->spacing;; searched *= 2) {
        const float margin = (searched < reach ? searched : reach > 0 ? reach : 0) * 1.001F;
        const Aabb wider = {box.min - Vec3{margin, margin, margin}, box.max + Vec3{margin, margin, margin}};
        grid->visit(wider, [&](const Triangle& triangle) {
            reach = visit(triangle);
            return true;
        });
        if (reach <= searched || merge(wider, grid->bounds) == wider) return;
    }
}

} // namespace drft
