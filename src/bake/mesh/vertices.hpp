#pragma once

#include "bake/materials/materials.hpp"
#include "bake/mesh/layout.hpp"
#include "bake/mesh/mesh_data.hpp"

namespace drft::bake_detail {

/// A submesh's vertices in world space, with its material folded in. A source without normals gives none. If the plan
/// is the sole user of `source`, the arrays are moved out of it.
Result<MeshData> build_vertices(BakeContext& context, ScenePrimitive& source, const SubmeshPlan& plan,
                                const BakedMaterial& material, const SceneGraph& graph, const Skeleton& skeleton);

} // namespace drft::bake_detail
