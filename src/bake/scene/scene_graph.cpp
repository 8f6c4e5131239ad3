#include "bake/scene/scene_graph.hpp"

#include "bake/scene/transform.hpp"
#include "format/internal/stored_scale.hpp"

#include <algorithm>
#include <cmath>

namespace drft::bake_detail {
namespace {

/// Exporters often hide a node with a tiny scale in place of 0. Vertices stored at that size would lose their digits.
constexpr double vanishing_scale = 1.001e-3;

/// The nodes that a clip grows from a scale of 0, each with its peak scale. A vanishing scale is made 0.
std::map<std::uint32_t, Vec3> find_growing_nodes(std::span<SceneNode> nodes, std::span<const SceneClip> clips) {
    std::map<std::uint32_t, Vec3> peaks;
    format_detail::gather_peak_scales(clips, [&](std::uint32_t node) { return &peaks[node]; });
    for (auto entry = peaks.begin(); entry != peaks.end();) {
        SceneNode& node = nodes[entry->first];
        bool grows = false;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            if (!(std::fabs(node.scale[axis]) < vanishing_scale * entry->second[axis])) continue;
            node.scale[axis] = 0;
            node.matrix.reset();
            grows = true;
        }
        entry = grows ? std::next(entry) : peaks.erase(entry);
    }
    return peaks;
}

/// Takes `graph.world` from the resting frames to the stored ones.
void open_growing_nodes(const std::map<std::uint32_t, Vec3>& peaks, SceneGraph& graph) {
    for (std::uint32_t i = 0; !peaks.empty() && i < graph.nodes.size(); ++i) {
        const SceneNode& node = graph.nodes[i];
        const auto peak = peaks.find(i);
        if (peak == peaks.end() && !graph.to_rest.contains(static_cast<std::uint32_t>(node.parent))) continue;
        const DMat4 local = peak == peaks.end() ? local_transform(node)
                                                : compose(node.translation, node.rotation,
                                                          format_detail::stored_scale(node.scale, peak->second));
        const DMat4 stored = (node.parent < 0 ? graph.root_transform : graph.world[to_index(node.parent)]) * local;
        graph.to_rest[i] = is_invertible(stored) ? graph.world[i] * inverse(stored) : DMat4();
        graph.world[i] = stored;
    }
}

/// Whether any key differs from the node's own value by more than an exporter's rounding.
bool leaves_rest(const SceneTrack& track, const SceneNode& node) {
    const bool turns = track.property == SceneProperty::rotation;
    const DVec3 vector = turns ? DVec3{node.rotation.x, node.rotation.y, node.rotation.z}
                         : track.property == SceneProperty::scale ? node.scale
                                                                  : node.translation;
    const std::size_t width = turns ? 4 : 3;
    const double tolerance = 1e-5 + 1e-6 * length(vector);
    for (std::size_t run = 0; run < track.values.size() / width; ++run) {
        const float* value = &track.values[run * width];
        const DVec3 key = {value[0], value[1], value[2]};
        const double w = turns ? value[3] : 0, rest_w = turns ? node.rotation.w : 0;
        const auto is_off = [&](double sign) {
            return std::max(length(key - vector * sign), std::fabs(w - rest_w * sign)) > tolerance;
        };
        const bool is_tangent = track.interpolation == SceneInterpolation::cubic && run % 3 != 1;
        if (is_tangent ? is_off(0) : is_off(1) && (!turns || is_off(-1))) return true;
    }
    return false;
}

/// Before the root transform is folded into the nodes, since the tracks do not have it yet.
void find_displaced_nodes(std::span<const SceneClip> clips, SceneGraph& graph) {
    graph.displaced = graph.rescaled = std::vector<bool>(graph.nodes.size());
    for (const SceneClip& clip : clips)
        for (const SceneTrack& track : clip.tracks) {
            if (track.property == SceneProperty::morph_weights || !leaves_rest(track, graph.nodes[track.node]))
                continue;
            graph.displaced[track.node] = true;
            const std::int32_t parent = graph.nodes[track.node].parent;
            if (track.property == SceneProperty::scale || (track.property == SceneProperty::rotation && parent >= 0 &&
                                                           !is_similarity(graph.world[to_index(parent)])))
                graph.rescaled[track.node] = true;
        }
    graph.is_carried = graph.displaced;
    for (std::size_t i = 0; i < graph.nodes.size(); ++i)
        for (std::vector<bool>* inherited : {&graph.is_carried, &graph.rescaled})
            if (graph.nodes[i].parent >= 0 && (*inherited)[to_index(graph.nodes[i].parent)]) (*inherited)[i] = true;
}

} // namespace

bool SceneGraph::rests_hidden(std::uint32_t node) const {
    const auto found = to_rest.find(node);
    return found != to_rest.end() && largest_scale(found->second) == 0;
}

float SceneGraph::rest_weight(std::uint32_t node, std::size_t target) const {
    const SceneNode& owner = nodes[node];
    if (owner.mesh < 0) return 0;
    const std::vector<float>& weights =
        owner.morph_weights.empty() ? mesh_weights[to_index(owner.mesh)] : owner.morph_weights;
    return target < weights.size() ? weights[target] : 0;
}

SceneGraph build_scene_graph(BakeContext& context, std::vector<SceneNode> nodes, const DMat4& root_transform,
                             std::span<const SceneMesh> meshes, std::span<const SceneLight> lights,
                             std::span<const SceneClip> clips, std::span<const SceneBody> bodies) {
    const std::map<std::uint32_t, Vec3> peaks = find_growing_nodes(nodes, clips);
    Scene hierarchy = {.nodes = std::move(nodes), .root_transform = root_transform};
    SceneGraph graph = {.root_transform = root_transform, .world = world_transforms(hierarchy)};
    graph.nodes = std::move(hierarchy.nodes);
    open_growing_nodes(peaks, graph);
    find_displaced_nodes(clips, graph);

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
    for (const SceneBody& body : bodies) graph.animated[body.node] = true;
    for (const SceneMesh& mesh : meshes) graph.mesh_weights.push_back(mesh.morph_weights);
    return graph;
}

} // namespace drft::bake_detail
