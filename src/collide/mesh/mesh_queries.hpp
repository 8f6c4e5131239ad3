#pragma once

#include "base/internal/dispatch.hpp"
#include "collide/mesh/mesh_layout.hpp"
#include "collide/mesh/swept_volume.hpp"

#include <optional>
#include <span>

// Walks of a verified mesh's tree. Those that take no pose are in its own space.

namespace drft::collide_detail {

/// With `any`, it stops at the first triangle that it meets, and the hit says no more than that.
DRFT_DECLARE_KERNEL(std::optional<Hit> cast_ray_at_mesh(MeshView mesh, const Pose& pose, const Ray& ray, bool any));

/// `cast_ray_at_mesh` for each ray, into the element of `hits` with the same index.
DRFT_DECLARE_KERNEL(void cast_rays_at_mesh(MeshView mesh, const Pose& pose, std::span<const Ray> rays,
                                           std::span<std::optional<Hit>> hits));

DRFT_DECLARE_KERNEL(bool visit_mesh(MeshView mesh, const Aabb& box, FunctionRef<bool(const Triangle&)> visit));

/// As `search_surface`.
DRFT_DECLARE_KERNEL(void search_mesh(MeshView mesh, const Aabb& box, FunctionRef<bool(const Aabb&)> enter,
                                     FunctionRef<bool(const Triangle&)> visit));

DRFT_DECLARE_KERNEL(void sweep_mesh(MeshView mesh, const SweptVolume& volume, SweepVisitor visit));

/// Like `sweep_mesh` for a box, but it goes by the triangles' bounds alone and gives only their numbers.
DRFT_DECLARE_KERNEL(void sweep_bounds(MeshView mesh, const Ray& path, Vec3 half_extents,
                                      FunctionRef<double(std::uint32_t triangle)> visit));

/// Offers the triangles that may be within `reach` metres of the box, roughly nearest first; `visit` returns the
/// reach that it wants from then on.
DRFT_DECLARE_KERNEL(void approach_mesh(MeshView mesh, const Aabb& box, float reach,
                                       FunctionRef<float(const Triangle&)> visit));

} // namespace drft::collide_detail
