#pragma once

#include "bake/export/materials.hpp"
#include "bake/export/skins.hpp"

namespace drft::bake_detail {

struct ExportedMeshes {
    std::vector<SceneNode> nodes = {}; ///< Those given, with their meshes and skins, and then any that placements need.
    std::vector<SceneMesh> meshes = {};
    std::vector<SceneMaterial> materials = {};
    std::vector<std::string> variants = {};
};

/// Takes each mesh that is drawn at the finest level from world space back to its node's.
Result<ExportedMeshes> export_meshes(ExportContext& context, const Asset& asset, std::vector<SceneNode> nodes,
                                     const NodeMap& node_map, std::span<const RigRecord> rigs,
                                     const ExportedImages& images, const ExportedLabels& labels);

} // namespace drft::bake_detail
