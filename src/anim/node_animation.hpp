#pragma once

#include <drft/base/array.hpp>

#include "format/internal/scene_records.hpp"

namespace drft::anim_detail {

using format_detail::ClipRecord;
using format_detail::RigRecord;

/// A clip of a skin's joints, and the nodes that those joints stand for.
struct JointMotion {
    std::span<const Track> tracks = {};
    std::span<const SkinJoint> joints = {};
    std::span<const RigRecord::Joint> rig = {};
};

/// Poses a node hierarchy, and its nodes' morph weights, by the clips of xANM and those of its joints.
class NodeAnimation {
public:
    explicit NodeAnimation(Allocator* allocator) : nodes_(allocator), weights_(allocator) {}

    /// Makes ready for any of the clips. It borrows the nodes.
    Status bind(std::span<const Node> nodes, std::span<const ClipRecord> clips, std::span<const RigRecord::Joint> rig);
    /// Whether any clip moves it or a node above it.
    bool moves(std::size_t node) const { return node < nodes_.size() && nodes_[node].moves; }

    /// One of the bound clips, or null, and what plays with it. With neither it is the stored pose.
    void sample(const ClipRecord* clip, const JointMotion& motion, float seconds);
    /// From where a node's vertices are stored to where the sample has them.
    Mat4 delta(std::size_t node) const { return moves(node) ? nodes_[node].delta : Mat4(); }
    std::span<const float> weights(std::size_t node) const;

private:
    struct NodeState {
        const Node* stored = nullptr;
        bool moves = false;
        Vec3 peak_scale = {}; ///< Over all the clips.
        Mat4 stored_world = {}, world = {}, delta = {};
        Node posed = {};
        std::size_t first_weight = 0, weight_count = 0;
    };

    void apply(const format_detail::NodeTrack& track, float seconds);

    Array<NodeState> nodes_;
    Array<float> weights_;
};

} // namespace drft::anim_detail
