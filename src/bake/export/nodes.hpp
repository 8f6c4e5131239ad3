#pragma once

#include "bake/export/context.hpp"

namespace drft::bake_detail {

/// From the file's nodes to the scene's. One that only carries a further mesh of its parent maps to that parent.
struct NodeMap {
    std::vector<std::uint32_t> indices;

    /// -1 if the file has no such node.
    std::int32_t find(std::int64_t node) const {
        const bool known = node >= 0 && static_cast<std::size_t>(node) < indices.size();
        return known ? static_cast<std::int32_t>(indices[static_cast<std::size_t>(node)]) : -1;
    }
};

/// What ENTS says of the source's meshes and materials. Equal entries share their text.
struct ExportedLabels {
    struct Label {
        std::string name, extras;
    };
    std::vector<Label> labels;
    /// Places in `labels`, by the scene's node and by mesh ordinal.
    std::map<std::uint32_t, std::size_t> mesh_of_node, material_of_ordinal;
};

struct ExportedNodes {
    std::vector<SceneNode> nodes; ///< The file's, with their cameras and extras, and then one for each light.
    NodeMap map;
    std::vector<SceneLight> lights;
    std::vector<SceneCamera> cameras;
    ExportedLabels labels;
};

ExportedNodes export_nodes(ExportContext& context, const Asset& asset);

} // namespace drft::bake_detail
