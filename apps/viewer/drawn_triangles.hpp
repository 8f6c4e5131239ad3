#pragma once

#include <drft/collide/triangle_mesh.hpp>

namespace drft::viewer {

/// All that a loader draws of a file, at its finest and in its bind pose, as something to collide with.
Result<TriangleMesh> drawn_triangles(Bytes file);

} // namespace drft::viewer
