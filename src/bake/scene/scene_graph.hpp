#pragma once

#include "bake/context.hpp"

namespace drft::bake_detail {

/// The scene's nodes, in the baked file's space.
struct SceneGraph {
    /// Every one has a name, and the roots have `root_transform` folded in.
    std::vector<SceneNode> nodes = {};
    DMat4 root_transform = {};
    /// For each node, the frame in which its vertices are stored. It is the resting one, but for those in `to_rest`.
    std::vector<DMat4> world = {};
    /// From the stored frame to the resting one, for the nodes at or under one that a clip grows from a scale of 0.
    std::map<std::uint32_t, DMat4> to_rest = {};
    std::vector<bool> animated = {};                   ///< For each node: a track or a motion drives its transform.
    std::vector<std::vector<float>> mesh_weights = {}; ///< For each mesh, its `morph_weights`.
    /// For each node: a clip takes its own transform away from its rest. Exporters often key every node, whether it
    /// moves or not.
    std::vector<bool> displaced = {};
    /// For each node: it or one above it is displaced; and likewise in its scale.
    std::vector<bool> is_carried = {}, rescaled = {};

    /// Whether it rests at a scale of 0 along every axis, and so shows only in a clip.
    bool rests_hidden(std::uint32_t node) const;
    /// A node's weight for a morph target when no clip plays.
    float rest_weight(std::uint32_t node, std::size_t target) const;
    /// Baked units in one of the source's.
    double unit() const { return length(root_transform.column(0)); }
};

SceneGraph build_scene_graph(BakeContext& context, std::vector<SceneNode> nodes, const DMat4& root_transform,
                             std::span<const SceneMesh> meshes, std::span<const SceneLight> lights,
                             std::span<const SceneClip> clips, std::span<const SceneBody> bodies);

} // namespace drft::bake_detail
