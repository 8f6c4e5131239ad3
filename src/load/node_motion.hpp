#pragma once

#include <drft/base/array.hpp>
#include <drft/format/motion.hpp>
#include <drft/format/scene.hpp>

namespace drft::load_detail {

/// The baker's clips of plain nodes and morph weights: see docs/format/baker-chunks.md. It borrows the payloads.
class NodeMotion {
public:
    /// Ties a mesh to nodes.
    struct Link {
        std::uint32_t mesh;
        std::span<const std::uint32_t> nodes;
    };

    explicit NodeMotion(Allocator* allocator)
        : clips_(allocator), tracks_(allocator), nodes_(allocator), weights_(allocator) {}

    /// Adds those of an xANM payload's clips that no ANIM stands for to `listed`, with no tracks.
    Status read_clips(Bytes payload, Array<Clip>& listed);
    /// From xPLC, the node of each placement; from xMOR, the one node whose weights drive the mesh.
    static Status read_links(Bytes payload, bool of_morphs, FunctionRef<void(const Link&)> visit);
    /// Call it once the nodes and the clips have both come.
    Status bind(std::span<const Node> nodes);

    /// Whether any clip moves it or a node above it.
    bool moves(std::size_t node) const { return node < nodes_.size() && nodes_[node].moves; }

    /// `clip` counts the `joint_clips` ANIMs, then the clips that were listed. Any other number is the stored pose.
    void sample(std::uint32_t clip, std::uint32_t joint_clips, float seconds);
    /// From where a node's vertices are stored to where the sample has them.
    Mat4 change(std::size_t node) const { return moves(node) ? nodes_[node].change : Mat4(); }
    std::span<const float> weights(std::size_t node) const;

private:
    struct NodeTrack {
        std::uint32_t node, property, interpolation;
        std::span<const float> times, values;
        std::size_t width;
    };
    struct NodeClip {
        std::uint32_t number; ///< Among the ANIMs, or among the listed.
        bool has_joint_clip;
        std::size_t first_track, track_count;
    };
    struct NodeState {
        const Node* stored = nullptr;
        bool moves = false;
        Mat4 stored_world = {}, world = {}, change = {};
        Node posed = {};
        std::size_t first_weight = 0, weight_count = 0;
    };

    void apply(const NodeTrack& track, float seconds);

    Array<NodeClip> clips_;
    Array<NodeTrack> tracks_;
    Array<NodeState> nodes_;
    Array<float> weights_;
};

} // namespace drft::load_detail
