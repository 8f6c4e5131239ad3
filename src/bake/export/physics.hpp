#pragma once

#include "bake/export/nodes.hpp"

namespace drft::bake_detail {

/// Gives the scene, which has all its nodes, the asset's authored physics. Each hull or mesh shape has one piece with
/// no transform, whose mesh is added.
Status export_physics(ExportContext& context, const Asset& asset, const NodeMap& node_map, Scene& scene);

} // namespace drft::bake_detail
