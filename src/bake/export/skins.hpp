#pragma once

#include "bake/export/nodes.hpp"

namespace drft::bake_detail {

struct ExportedSkins {
    std::vector<SceneNode> nodes; ///< Those given, and then one for each joint that had none.
    std::vector<SceneSkin> skins;
    std::span<const RigRecord> rigs; ///< None, unless they agree with the file's skins.
};

ExportedSkins export_skins(ExportContext& context, const Asset& asset, std::vector<SceneNode> nodes,
                           const NodeMap& node_map);

} // namespace drft::bake_detail
