#pragma once

#include "bake/output/mesh_table.hpp"
#include "bake/scene/scene_graph.hpp"

namespace drft::bake_detail {

/// What a scene says besides its geometry: cameras, names and extras, and its origin.
struct SceneMetadata {
    BakedChunks chunks; ///< xCAM and xORG.
    std::size_t camera_count = 0;
    std::string entities_json; ///< ENTS; empty if it would say nothing.

    std::optional<Entities> entities() const {
        if (entities_json.empty()) return std::nullopt;
        return Entities{entities_json};
    }
};

/// What is left to say of a source mesh once its triangles are baked.
struct MeshLabel {
    std::string name, extras;
};
std::vector<MeshLabel> labels_of(std::span<const SceneMesh> meshes);

Result<SceneMetadata> bake_metadata(const SceneGraph& graph, std::span<const MeshLabel> labels,
                                    const MaterialExtras& material_extras, std::span<const SceneCamera> cameras,
                                    DVec3 origin);

} // namespace drft::bake_detail
