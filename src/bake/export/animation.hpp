#pragma once

#include "bake/export/meshes.hpp"

namespace drft::bake_detail {

/// Tracks refer to the nodes of `meshes`, whose morph targets they must match.
std::vector<SceneClip> export_clips(ExportContext& context, const Asset& asset, const NodeMap& node_map,
                                    const ExportedSkins& skins, const ExportedMeshes& meshes);

} // namespace drft::bake_detail
