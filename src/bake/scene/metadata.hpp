#pragma once

#include "bake/output/chunk.hpp"
#include "bake/scene/scene_graph.hpp"

namespace drft::bake_detail {

/// What a scene says besides its geometry: cameras, the nodes' extras, and its origin.
struct SceneMetadata {
    BakedChunks chunks; ///< xCAM and xORG.
    std::size_t camera_count = 0;
    std::string entities_json; ///< ENTS; empty if no node has extras.

    std::optional<Entities> entities() const {
        if (entities_json.empty()) return std::nullopt;
        return Entities{entities_json};
    }
};

Result<SceneMetadata> bake_metadata(const SceneGraph& graph, std::span<const SceneCamera> cameras, DVec3 origin);

} // namespace drft::bake_detail
