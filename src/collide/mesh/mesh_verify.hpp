#pragma once

#include "base/internal/dispatch.hpp"
#include "collide/mesh/mesh_layout.hpp"

// Both take a mesh whose header's sizes have been checked against its bytes.

namespace drft::collide_detail {

DRFT_DECLARE_KERNEL(std::uint32_t mesh_checksum(MeshView mesh));

/// Null if the checksum holds and every query on the mesh is safe and bounded; otherwise what is wrong with it.
/// Of a tree in another layout only the triangles are checked.
DRFT_DECLARE_KERNEL(const char* find_mesh_fault(MeshView mesh));

} // namespace drft::collide_detail
