#pragma once

#include <drft/collide/triangle_mesh.hpp>

namespace drft::collide_detail {

/// Builds the trees for a payload that has none. The result owns all but its shared prototypes.
Result<TriangleMesh> build_from_bare(Bytes bytes, Allocator* allocator, TriangleMesh::SharedPrototypes shared);

} // namespace drft::collide_detail
