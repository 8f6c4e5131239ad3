#pragma once

#include "collide/mesh/height_grid.hpp"
#include "collide/mesh/mesh_queries.hpp"
#include "collide/mesh/pose_frame.hpp"

namespace drft {

namespace collide_detail {
struct InstancedMesh;
}

struct SurfaceAccess {
    /// Null for a mesh.
    static const collide_detail::HeightGrid* grid(Surface surface) {
        return surface.kind_ == Surface::Kind::heightfield
                   ? static_cast<const collide_detail::HeightGrid*>(surface.data_)
                   : nullptr;
    }
    /// Null unless it is a mesh of instances.
    static const collide_detail::InstancedMesh* instances(Surface surface) {
        return surface.kind_ == Surface::Kind::instances
                   ? static_cast<const collide_detail::InstancedMesh*>(surface.data_)
                   : nullptr;
    }
    /// Whether it is neither of those, which `mesh` needs.
    static bool is_plain_mesh(Surface surface) { return surface.kind_ == Surface::Kind::mesh; }
    static collide_detail::MeshView mesh(Surface surface) { return collide_detail::MeshView(surface.data_); }
};

namespace collide_detail {

/// By its number, which is in range.
Triangle triangle_of(Surface surface, std::uint32_t index);

/// Like `Surface::visit_triangles`, but it passes over each group of triangles whose bounds `enter` turns down. The
/// edge flags may be left all convex.
void search_surface(Surface surface, const Aabb& box, FunctionRef<bool(const Aabb&)> enter,
                    FunctionRef<bool(const Triangle&)> visit);

/// `volume.path` is finite and has a length.
void sweep_surface(Surface surface, const SweptVolume& volume, SweepVisitor visit);

/// Offers the triangles that may be within `reach` metres of the box, some more than once; `visit` returns the reach
/// that it wants from then on.
void approach_surface(Surface surface, const Aabb& box, float reach, FunctionRef<float(const Triangle&)> visit);

/// Hashes of a surface's geometry, whatever its layout in memory: as it is, and before any edit.
struct SurfaceIdentity {
    std::uint64_t present = 0, original = 0;
};
/// It reads all of a mesh, each prototype once, and takes no time for a heightfield.
SurfaceIdentity identify(Surface surface);

/// Finite, and with a length.
inline bool is_castable(const Ray& ray) {
    return is_finite(ray.origin) && is_finite(ray.delta) && ray.delta != DVec3{};
}

} // namespace collide_detail
} // namespace drft
