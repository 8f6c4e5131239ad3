#pragma once

#include "bake/baked.hpp"

namespace drft::test {

/// A sheet whose top edge follows "hand" and whose bottom edge follows "arm". The skin lists the child first.
Scene rigged_scene();
Scene two_skin_scene();
/// Has something for every extension chunk of the baker's.
Scene furnished_scene();
/// Of the first node's mesh by glTF's rule, where each vertex has one joint.
DAabb skinned_bounds(const Scene& scene);
void expect_posed_as_source(const Baked& baked, const Scene& scene);

} // namespace drft::test
