#pragma once

#include <drft/anim/pose.hpp>
#include <drft/base/function_ref.hpp>

#include "format/internal/physics_records.hpp"

namespace drft::anim_detail {

using format_detail::ClipRecord;
using format_detail::PhysicsRecord;
using format_detail::RigRecord;

/// A clip of a skin's joints, and the nodes that those joints stand for.
struct JointMotion {
    std::span<const Track> tracks = {};
    std::span<const SkinJoint> joints = {};
    std::span<const RigRecord::Joint> rig = {};
};

/// Those of a clip, which may be null, and of the joints that play with it. They are unchecked.
void visit_tracks(const ClipRecord* clip, const JointMotion& motion,
                  FunctionRef<void(const format_detail::NodeTrack&)> visit);

/// Poses a node hierarchy, and its nodes' morph weights, by the clips of xANM and those of its joints.
class NodeAnimation {
public:
    explicit NodeAnimation(Allocator* allocator) : nodes_(allocator), weights_(allocator) {}

    /// Makes ready for any of the clips, and for the bodies to move. It borrows the nodes.
    Status bind(std::span<const Node> nodes, std::span<const ClipRecord> clips, std::span<const RigRecord::Joint> rig,
                std::span<const PhysicsRecord::Body> bodies);
    /// Whether any clip or body moves it or a node above it.
    bool moves(std::size_t node) const { return node < nodes_.size() && nodes_[node].moves; }

    /// One of the bound clips, or null, and what plays with it. With neither it is the stored pose.
    void sample(const ClipRecord* clip, const JointMotion& motion, float seconds);
    /// The three stages of `sample`, for laying clips over each other.
    void reset();
    void layer(const ClipRecord* clip, const JointMotion& motion, float seconds);
    void propagate();
    /// In place of the sample's: one for each node. Those of nodes that do not move are ignored.
    void set_worlds(std::span<const Mat4> matrices);

    std::size_t node_count() const { return nodes_.size(); }
    /// Whether the sample has a track for it, or for a node above it.
    bool is_keyed(std::size_t node) const { return nodes_[node].is_keyed; }
    bool has_track(std::size_t node) const { return nodes_[node].has_track; }
    const Mat4& world(std::size_t node) const { return nodes_[node].world; }
    Mat4 local(std::size_t node) const;
    /// From where a node's vertices are stored to where the sample has them.
    Mat4 delta(std::size_t node) const { return moves(node) ? nodes_[node].delta : Mat4(); }
    std::span<const float> weights(std::size_t node) const;

private:
    struct NodeState {
        const Node* stored = nullptr;
        bool moves = false, is_keyed = false, has_track = false;
        Vec3 peak_scale = {}; ///< Over all the clips.
        Mat4 stored_world = {}, world = {}, delta = {};
        Transform posed = {};
        std::size_t first_weight = 0, weight_count = 0;
    };

    static void set_world(NodeState& node, const Mat4& world);
    void apply(const format_detail::NodeTrack& track, float seconds);

    Array<NodeState> nodes_;
    Array<float> weights_;
};

} // namespace drft::anim_detail
