// Forward kinematics. A file stores its vertices in world space, so a node that moves from W to W' moves them by
// delta = W' * inverse(W).

#include "anim/node_animation.hpp"

#include "anim/keyframes.hpp"
#include "format/internal/stored_scale.hpp"

#include <algorithm>
#include <cmath>

namespace drft::anim_detail {

using format_detail::NodeProperty;
using format_detail::NodeTrack;

void visit_tracks(const ClipRecord* clip, const JointMotion& motion, FunctionRef<void(const NodeTrack&)> visit) {
    // A root joint's tracks have its ancestors folded in. Its node's own are in xANM.
    for (const Track& track : motion.tracks)
        if (track.joint < std::min(motion.joints.size(), motion.rig.size()) && motion.joints[track.joint].parent >= 0)
            visit(as_node_track(track, static_cast<std::uint32_t>(motion.rig[track.joint].node)));
    if (clip != nullptr)
        for (const NodeTrack& track : clip->tracks) visit(track);
}

Status NodeAnimation::bind(std::span<const Node> nodes, std::span<const ClipRecord> clips,
                           std::span<const RigRecord::Joint> rig, std::span<const PhysicsRecord::Body> bodies) {
    if (clips.empty() && rig.empty() && bodies.empty()) return {};
    std::size_t most_weights = 0;
    for (const ClipRecord& clip : clips) {
        std::size_t weight_count = 0;
        for (const NodeTrack& track : clip.tracks)
            if (track.property == NodeProperty::morph_weights) weight_count += track.width();
        most_weights = std::max(most_weights, weight_count);
    }
    if (!weights_.reserve(most_weights) || !nodes_.resize(nodes.size())) return out_of_memory("the nodes' animation");
    for (const ClipRecord& clip : clips)
        for (const NodeTrack& track : clip.tracks)
            if (track.node < nodes.size() && track.property != NodeProperty::morph_weights && track.width() != 0)
                nodes_[track.node].moves = true;
    format_detail::gather_peak_scales(
        clips, [&](std::uint32_t node) { return node < nodes.size() ? &nodes_[node].peak_scale : nullptr; });
    for (const RigRecord::Joint& joint : rig)
        if (const auto node = static_cast<std::size_t>(joint.node); node < nodes.size()) nodes_[node].moves = true;
    for (const PhysicsRecord::Body& body : bodies)
        if (body.node < nodes.size() && body.motion != format_detail::BodyMotion::fixed) nodes_[body.node].moves = true;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
        NodeState& node = nodes_[i];
        node.stored = &nodes[i];
        Transform as_stored = transform_of(nodes[i]);
        as_stored.scale = format_detail::stored_scale(as_stored.scale, node.peak_scale);
        node.stored_world = matrix_of(as_stored);
        // A parent that does not come earlier could lead round a cycle, so its child counts as a root.
        if (const auto parent = static_cast<std::size_t>(nodes[i].parent); parent < i) {
            node.stored_world = nodes_[parent].stored_world * node.stored_world;
            node.moves |= nodes_[parent].moves;
        }
        node.world = node.stored_world;
    }
    return {};
}

void NodeAnimation::apply(const NodeTrack& track, float seconds) {
    const std::size_t width = track.width();
    if (width == 0 || track.node >= nodes_.size()) return;
    NodeState& node = nodes_[track.node];
    if (track.property == NodeProperty::morph_weights) {
        // There is room for any one clip's.
        if (weights_.size() + width > weights_.capacity()) return;
        node.first_weight = weights_.size();
        node.weight_count = width;
        static_cast<void>(weights_.resize(weights_.size() + width));
    } else {
        node.is_keyed = node.has_track = true;
    }
    sample_track(track, seconds, node.posed, std::span(weights_).last(node.weight_count));
}

void NodeAnimation::sample(const ClipRecord* clip, const JointMotion& motion, float seconds) {
    reset();
    layer(clip, motion, seconds);
    propagate();
}

void NodeAnimation::reset() {
    weights_.clear();
    for (NodeState& node : nodes_) {
        node.posed = transform_of(*node.stored);
        node.weight_count = 0;
        node.is_keyed = node.has_track = false;
    }
}

void NodeAnimation::layer(const ClipRecord* clip, const JointMotion& motion, float seconds) {
    visit_tracks(clip, motion, [&](const NodeTrack& track) { apply(track, seconds); });
}

void NodeAnimation::propagate() {
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
        NodeState& node = nodes_[i];
        if (!node.moves) continue;
        const auto parent = static_cast<std::size_t>(node.stored->parent);
        set_world(node, parent < i ? nodes_[parent].world * local(i) : local(i));
        node.is_keyed |= parent < i && nodes_[parent].is_keyed;
    }
}

void NodeAnimation::set_worlds(std::span<const Mat4> matrices) {
    for (std::size_t i = 0; i < nodes_.size(); ++i)
        if (nodes_[i].moves) set_world(nodes_[i], matrices[i]);
}

void NodeAnimation::set_world(NodeState& node, const Mat4& world) {
    node.world = world;
    node.delta = world * inverse(node.stored_world);
    const bool finite = std::ranges::all_of(node.delta.m, [](float number) { return std::isfinite(number); });
    if (!finite || world == node.stored_world) node.delta = {};
}

Mat4 NodeAnimation::local(std::size_t node) const {
    return matrix_of(nodes_[node].posed);
}

std::span<const float> NodeAnimation::weights(std::size_t node) const {
    if (node >= nodes_.size() || nodes_[node].weight_count == 0) return {};
    return std::span(weights_).subspan(nodes_[node].first_weight, nodes_[node].weight_count);
}

} // namespace drft::anim_detail
