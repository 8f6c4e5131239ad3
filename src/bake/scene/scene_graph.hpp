#pragma once

#include "bake/context.hpp"

namespace drft::bake_detail {

/// The scene's nodes, in the baked file's space.
struct SceneGraph {
    /// Every one has a name, and the roots have `root_transform` folded in.
    std::vector<SceneNode> nodes = {};
    DMat4 root_transform = {};
    std::vector<DMat4> world = {};                     ///< For each node.
    std::vector<bool> animated = {};                   ///< For each node: a track changes its own transform.
    std::vector<std::vector<float>> mesh_weights = {}; ///< For each mesh, its `morph_weights`.

    /// A node's weight for a morph target when no clip plays.
    float rest_weight(std::uint32_t node, std::size_t target) const;
    /// Baked units in one of the source's.
    double unit() const { return length(root_transform.column(0)); }
};

SceneGraph build_scene_graph(BakeContext& context, std::vector<SceneNode> nodes, const DMat4& root_transform,
                             std::span<const SceneMesh> meshes, std::span<const SceneLight> lights,
                             std::span<const SceneClip> clips);

} // namespace drft::bake_detail
