#include "bake/scene/scene_graph.hpp"

#include "bake/scene/transform.hpp"

namespace drft::bake_detail {

float SceneGraph::rest_weight(std::uint32_t node, std::size_t target) const {
    const SceneNode& owner = nodes[node];
    if (owner.mesh < 0) return 0;
    const std::vector<float>& weights =
        owner.morph_weights.empty() ? mesh_weights[to_index(owner.mesh)] : owner.morph_weights;
    return target < weights.size() ? weights[target] : 0;
}

SceneGraph build_scene_graph(BakeContext& context, std::vector<SceneNode> nodes, const DMat4& root_transform,
                             std::span<const SceneMesh> meshes, std::span<const SceneLight> lights,
                             std::span<const SceneClip> clips) {
    Scene hierarchy = {.nodes = std::move(nodes), .root_transform = root_transform};
    SceneGraph graph = {.root_transform = root_transform, .world = world_transforms(hierarchy)};
    graph.nodes = std::move(hierarchy.nodes);

    const bool has_root_transform = root_transform != DMat4();
    const Similarity root = Similarity::of(root_transform);
    for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
        SceneNode& node = graph.nodes[i];
        if (node.name.empty() && node.light >= 0) node.name = lights[to_index(node.light)].name;
        if (node.name.empty()) node.name = "node " + std::to_string(i);
        if (node.matrix && !nearly_equal(*node.matrix, compose(node.translation, node.rotation, node.scale), 1))
            context.note(SceneNoteKind::dropped,
                         "dropped the shear of a node; its meshes have it, but its NODE entry does not");
        if (has_root_transform && node.parent < 0) root.fold_into(node);
    }
    graph.animated.resize(graph.nodes.size());
    for (const SceneClip& clip : clips)
        for (const SceneTrack& track : clip.tracks)
            if (track.property != SceneProperty::morph_weights) graph.animated[track.node] = true;
    for (const SceneMesh& mesh : meshes) graph.mesh_weights.push_back(mesh.morph_weights);
    return graph;
}

} // namespace drft::bake_detail
