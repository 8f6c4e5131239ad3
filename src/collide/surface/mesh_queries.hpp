#pragma once

#include "base/dispatch.hpp"
#include "collide/surface/mesh_layout.hpp"
#include "collide/surface/ray_triangle.hpp"
#include "collide/surface/swept_volume.hpp"

// Walks of a verified mesh's tree, in its own space.

namespace drft::collide_detail {

/// Offers `search` every triangle that could be the nearest, or with `any` stops at the first that it takes.
DRFT_DECLARE_KERNEL(void trace_mesh(MeshView mesh, const Ray& ray, RaySearch& search, bool any));

DRFT_DECLARE_KERNEL(bool visit_mesh(MeshView mesh, const Aabb& box, FunctionRef<bool(const Triangle&)> visit));

DRFT_DECLARE_KERNEL(void sweep_mesh(MeshView mesh, const SweptVolume& volume, SweepVisitor visit));

/// Offers the triangles that may be within `reach` metres of the box, roughly nearest first; `visit` returns the
/// reach that it wants from then on.
DRFT_DECLARE_KERNEL(void approach_mesh(MeshView mesh, const Aabb& box, float reach,
                                       FunctionRef<float(const Triangle&)> visit));

} // namespace drft::collide_detail
