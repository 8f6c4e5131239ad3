#pragma once

#include <drft/format/chunk.hpp>

#include "anim/node_animation.hpp"

#include <algorithm>
#include <optional>

namespace drft::anim_detail {

/// The nodes by which clips drive a mesh.
struct MeshBinding {
    static constexpr std::uint32_t no_node = UINT32_MAX;

    std::uint32_t moving_node = no_node, weight_node = no_node;
    std::span<const std::uint32_t> instance_nodes = {}; ///< One for each instance.

    bool moves() const { return moving_node != no_node; }
};

template <class Item>
std::optional<std::uint32_t> place_by_name(std::span<const Item> items, std::string_view name) {
    const auto found = std::ranges::find(items, name, &Item::name);
    return found != items.end() ? std::optional(static_cast<std::uint32_t>(found - items.begin())) : std::nullopt;
}

/// Refuses any that is not finite, and then changes nothing.
Status copy_node_matrices(std::span<const Mat4> matrices, Array<Mat4>& to);

/// Plays one file's clips: it gives skinning palettes, the motion of nodes, and morph weights. The chunks may come in
/// any order, also while a clip is playing.
class Animator {
public:
    explicit Animator(Allocator* allocator)
        : skins_(allocator), palettes_(allocator), clips_(allocator), node_animation_(allocator), bindings_(allocator),
          fixed_weights_(allocator), fixed_worlds_(allocator), node_weights_(allocator),
          node_weight_starts_(allocator) {}

    /// Whether it has a use for chunks of that code.
    static bool takes(FourCc code);
    /// It borrows what the chunk's contents and payload point to. After an error it plays on without that chunk.
    Status add(const Chunk& chunk, std::uint32_t mesh_count);

    std::span<const Skin> skins() const { return skins_; }
    std::span<const Node> stored_nodes() const { return nodes_; }
    std::span<const RigRecord::Joint> rig() const { return rig_; }
    /// Whether the rig gives each joint of the first skin a node, or a parent. If not, a `Rig` adds nodes for them.
    bool joints_are_nodes() const;
    /// Those of one of `clips()` that are of the file's nodes.
    void visit_tracks(std::uint32_t clip, FunctionRef<void(const format_detail::NodeTrack&)> visit) const;
    /// Those of joints, then those that move only plain nodes or morph weights, whose tracks are not listed.
    std::span<const Clip> clips() const { return clips_; }

    /// Chooses one of `clips()`, which loops; none is the resting pose.
    void play(std::optional<std::uint32_t> clip, float seconds);
    /// Brings the pose up to date after `play` or `add`. False if there was nothing to do.
    bool evaluate();
    /// For every mesh, in place of the clip's weights. None hands them back to the clip.
    Status fix_morph_weights(std::span<const float> weights);
    /// For each node, in place of the clip's weights. Null hands them back.
    Status fix_node_weights(const LocalPose* pose);
    /// For each of a `Rig`'s nodes, in place of where the clip has it. None hands them back, as do too few or too many.
    Status fix_node_matrices(std::span<const Mat4> matrices);
    /// Lays one of `clips()` over the nodes' sample, for a caller that samples them itself.
    void layer(std::uint32_t clip, float seconds);

    /// Unchecked.
    std::span<const format_detail::LightNodeRecord> light_nodes() const { return light_nodes_; }
    MeshBinding binding(std::uint32_t mesh) const { return mesh < bindings_.size() ? bindings_[mesh] : MeshBinding(); }
    const NodeAnimation& nodes() const { return node_animation_; }
    NodeAnimation& nodes() { return node_animation_; }
    std::span<const float> morph_weights(std::uint32_t mesh) const;
    /// That of the first skin with so many joints, since a file does not say which skin a mesh has. It is empty if
    /// there is none, or if no clip is chosen and the skin rests as it was bound.
    std::span<const Mat4> palette(std::size_t joint_count) const;

private:
    template <class Record>
    Result<std::span<const Record>> read(Bytes payload);
    Status add_skin(const Skin& skin);
    Status add_node_clips(Bytes payload);
    Status add_bodies(Bytes payload);
    Status add_rig(Bytes payload);
    Status add_light_nodes(Bytes payload);
    Status bind_nodes(std::uint32_t mesh_count);
    Status bind_meshes(const Chunk& chunk, std::uint32_t mesh_count);
    JointMotion joint_motion(const Clip& clip) const;
    void pose_by_matrices();
    const ClipRecord* node_clip(std::uint32_t clip) const;

    Array<Skin> skins_;
    Array<Array<Mat4>> palettes_; ///< One for each skin.
    Array<Clip> clips_;
    std::uint32_t joint_clip_count_ = 0;
    Owned<format_detail::Arena> records_;
    std::span<const ClipRecord> node_clips_;
    std::span<const Node> nodes_;
    std::span<const RigRecord::Joint> rig_; ///< Of the first skin.
    std::span<const PhysicsRecord::Body> bodies_;
    std::span<const format_detail::LightNodeRecord> light_nodes_;
    bool nodes_move_meshes_ = false;
    NodeAnimation node_animation_;
    Array<MeshBinding> bindings_; ///< By mesh ordinal; empty while no mesh is driven.

    std::optional<std::uint32_t> clip_;
    float seconds_ = 0;
    bool is_stale_ = false;
    /// No clip is chosen, and the first palette holds a pose that is not the bind pose.
    bool rests_away_ = false;
    Array<float> fixed_weights_;
    Array<Mat4> fixed_worlds_;
    Array<float> node_weights_;
    Array<std::uint32_t> node_weight_starts_;
};

} // namespace drft::anim_detail
