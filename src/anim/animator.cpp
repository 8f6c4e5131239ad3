#include "anim/internal/animator.hpp"

#include <drft/anim/clip.hpp>

#include "base/internal/try.hpp"

#include <algorithm>
#include <cmath>

namespace drft::anim_detail {

using format_detail::MorphRecord;
using format_detail::PlacementRecord;

namespace {

/// The palette of a skin whose joints are at rest. False if that is how it was bound, to within rounding.
bool rest_palette(const Skin& skin, std::span<const RigRecord::Joint> rig, std::span<Mat4> matrices) {
    if (rig.size() != matrices.size()) return false;
    float radius = 0, moved = 0, turned = 0;
    for (std::size_t joint = 0; joint < matrices.size(); ++joint) {
        matrices[joint] = compose(rig[joint].translation, normalize(rig[joint].rotation), rig[joint].scale);
        if (const auto parent = static_cast<std::size_t>(skin.joints[joint].parent); parent < joint)
            matrices[joint] = matrices[parent] * matrices[joint];
        radius = std::max(radius, length(matrices[joint].column(3)));
    }
    for (std::size_t joint = 0; joint < matrices.size(); ++joint) {
        matrices[joint] = matrices[joint] * skin.inverse_bind[joint];
        for (std::size_t i = 0; i < 15; ++i) {
            const float change = std::fabs(matrices[joint].m[i] - Mat4().m[i]);
            if (!std::isfinite(change)) return false;
            (i < 12 ? turned : moved) = std::max(i < 12 ? turned : moved, change);
        }
    }
    return turned > 1e-4F || moved > 1e-4F * radius;
}

} // namespace

bool Animator::takes(FourCc code) {
    return code == "SKIN" || code == "ANIM" || code == "NODE" || code == ClipRecord::code ||
           code == MorphRecord::code || code == PlacementRecord::code || code == RigRecord::code ||
           code == PhysicsRecord::code || code == format_detail::LightNodeRecord::code;
}

/// A payload of an unknown version has no records.
template <class Record>
Result<std::span<const Record>> Animator::read(Bytes payload) {
    if (!records_) records_ = Owned<format_detail::Arena>::make(clips_.allocator(), clips_.allocator());
    if (!records_) return out_of_memory("a file's clips");
    return format_detail::read_known_records<Record>(payload, *records_);
}

Status Animator::add(const Chunk& chunk, std::uint32_t mesh_count) {
    if (const auto* clip = chunk.get<Clip>()) {
        if (!clips_.push_back(*clip)) return out_of_memory("a clip");
        std::rotate(&clips_[joint_clip_count_++], &clips_.back(), clips_.end());
        is_stale_ |= clip_.has_value();
        return {};
    }
    is_stale_ = true;
    if (const auto* skin = chunk.get<Skin>()) return add_skin(*skin);
    // A file has one of each of the rest.
    if (chunk.entry().ordinal != 0) return {};
    if (const auto* nodes = chunk.get<std::span<const Node>>())
        nodes_ = *nodes;
    else if (chunk.entry().code == ClipRecord::code)
        DRFT_TRY(add_node_clips(chunk.payload()));
    else if (chunk.entry().code == RigRecord::code)
        DRFT_TRY(add_rig(chunk.payload()));
    else if (chunk.entry().code == PhysicsRecord::code)
        DRFT_TRY(add_bodies(chunk.payload()));
    else if (chunk.entry().code == format_detail::LightNodeRecord::code)
        return add_light_nodes(chunk.payload());
    else
        return bind_meshes(chunk, mesh_count);
    return bind_nodes(mesh_count);
}

Status Animator::add_skin(const Skin& skin) {
    Array<Mat4> palette(skins_.allocator());
    if (!palette.resize(skin.joints.size()) || !skins_.reserve_more(1) || !palettes_.push_back(std::move(palette)))
        return out_of_memory("a skin");
    skins_.push_back_reserved(skin);
    return {};
}

Status Animator::add_node_clips(Bytes payload) {
    DRFT_TRY_ASSIGN(const std::span<const ClipRecord> records, read<ClipRecord>(payload));
    if (!clips_.reserve_more(records.size())) return out_of_memory("a clip");
    for (const ClipRecord& record : records)
        if (record.joint_clip < 0) clips_.push_back_reserved({record.name, record.duration});
    node_clips_ = records;
    return {};
}

Status Animator::add_bodies(Bytes payload) {
    DRFT_TRY_ASSIGN(const std::span<const PhysicsRecord> records, read<PhysicsRecord>(payload));
    if (!records.empty()) bodies_ = records[0].bodies;
    return {};
}

Status Animator::add_rig(Bytes payload) {
    DRFT_TRY_ASSIGN(const std::span<const RigRecord> rigs, read<RigRecord>(payload));
    if (!rigs.empty()) rig_ = rigs[0].joints;
    return {};
}

Status Animator::add_light_nodes(Bytes payload) {
    DRFT_TRY_ASSIGN(light_nodes_, read<format_detail::LightNodeRecord>(payload));
    nodes_move_meshes_ |= !light_nodes_.empty();
    return {};
}

Status Animator::bind_nodes(std::uint32_t mesh_count) {
    DRFT_TRY(node_animation_.bind(nodes_, node_clips_, rig_, bodies_));
    for (std::uint32_t node = 0; node < nodes_.size(); ++node) {
        const auto mesh = static_cast<std::size_t>(nodes_[node].mesh);
        if (mesh >= mesh_count || !node_animation_.moves(node)) continue;
        if (!bindings_.resize(mesh_count)) return out_of_memory("the meshes' animation");
        bindings_[mesh].moving_node = node;
        nodes_move_meshes_ = true;
    }
    return {};
}

Status Animator::bind_meshes(const Chunk& chunk, std::uint32_t mesh_count) {
    if (!bindings_.resize(mesh_count)) return out_of_memory("the meshes' animation");
    if (chunk.entry().code == MorphRecord::code) {
        DRFT_TRY_ASSIGN(const std::span<const MorphRecord> morphs, read<MorphRecord>(chunk.payload()));
        for (const MorphRecord& morph : morphs)
            if (morph.mesh < mesh_count) bindings_[morph.mesh].weight_node = morph.node;
        return {};
    }
    DRFT_TRY_ASSIGN(const std::span<const PlacementRecord> placements, read<PlacementRecord>(chunk.payload()));
    for (const PlacementRecord& placement : placements)
        if (placement.mesh < mesh_count) bindings_[placement.mesh].instance_nodes = placement.nodes;
    return {};
}

void Animator::play(std::optional<std::uint32_t> clip, float seconds) {
    clip_ = clip;
    seconds_ = seconds;
    is_stale_ = true;
}

/// The record that plays as, or with, one of `clips()`.
const ClipRecord* Animator::node_clip(std::uint32_t clip) const {
    std::uint32_t next_own = joint_clip_count_;
    for (const ClipRecord& record : node_clips_) {
        if (record.joint_clip < 0 ? next_own++ == clip
                                  : static_cast<std::uint32_t>(record.joint_clip) == clip && clip < joint_clip_count_)
            return &record;
    }
    return nullptr;
}

bool Animator::evaluate() {
    if (!std::exchange(is_stale_, false)) return false;
    const Clip clip = clip_ && *clip_ < clips_.size() ? clips_[*clip_] : Clip{};
    float seconds = 0;
    if (clip.duration > 0 && std::isfinite(seconds_)) seconds = std::fmod(seconds_, clip.duration);
    if (seconds < 0) seconds += clip.duration;
    for (std::size_t skin = 0; clip_ && skin < skins_.size(); ++skin)
        sample_clip(skins_[skin], clip, seconds, palettes_[skin]);
    rests_away_ = !clip_ && !skins_.empty() && rest_palette(skins_[0], rig_, palettes_[0]);
    // Joints are posed a second time, as nodes, only for the sake of meshes and lights that hang from them.
    node_animation_.sample(clip_ ? node_clip(*clip_) : nullptr, nodes_move_meshes_ ? joint_motion(clip) : JointMotion(),
                           seconds);
    if (!fixed_worlds_.empty()) pose_by_matrices();
    return true;
}

JointMotion Animator::joint_motion(const Clip& clip) const {
    return skins_.empty() ? JointMotion() : JointMotion{clip.tracks, skins_[0].joints, rig_};
}

void Animator::layer(std::uint32_t clip, float seconds) {
    node_animation_.layer(node_clip(clip), joint_motion(clips_[clip]), seconds);
}

bool Animator::joints_are_nodes() const {
    if (skins_.empty()) return true;
    if (rig_.size() != skins_[0].joints.size()) return false;
    for (std::size_t joint = 0; joint < rig_.size(); ++joint)
        if (static_cast<std::size_t>(rig_[joint].node) >= nodes_.size() &&
            static_cast<std::size_t>(skins_[0].joints[joint].parent) >= joint)
            return false;
    return true;
}

void Animator::visit_tracks(std::uint32_t clip, FunctionRef<void(const format_detail::NodeTrack&)> visit) const {
    anim_detail::visit_tracks(node_clip(clip), joints_are_nodes() ? joint_motion(clips_[clip]) : JointMotion(), visit);
}

void Animator::pose_by_matrices() {
    const bool has_added_nodes = !joints_are_nodes() && fixed_worlds_.size() == nodes_.size() + palettes_[0].size();
    if (!has_added_nodes && fixed_worlds_.size() != nodes_.size()) return;
    node_animation_.set_worlds(fixed_worlds_);
    if (skins_.empty() || (!has_added_nodes && !joints_are_nodes())) return;
    const std::span<Mat4> palette = palettes_[0];
    for (std::size_t joint = 0; joint < palette.size(); ++joint) {
        const auto node = has_added_nodes ? nodes_.size() + joint : static_cast<std::size_t>(rig_[joint].node);
        palette[joint] = node < fixed_worlds_.size()
                             ? fixed_worlds_[node]
                             : palette[static_cast<std::size_t>(skins_[0].joints[joint].parent)];
    }
    for (std::size_t joint = 0; joint < palette.size(); ++joint)
        palette[joint] = palette[joint] * skins_[0].inverse_bind[joint];
    rests_away_ = true;
}

Status copy_node_matrices(std::span<const Mat4> matrices, Array<Mat4>& to) {
    if (!std::ranges::all_of(format_detail::view_as<float>(matrices),
                             [](float number) { return std::isfinite(number); }))
        return Error(ErrorCode::invalid_argument, "a node's matrix is not finite");
    if (!to.resize(matrices.size())) return out_of_memory("the nodes' poses");
    std::ranges::copy(matrices, to.begin());
    return {};
}

Status Animator::fix_node_matrices(std::span<const Mat4> matrices) {
    DRFT_TRY(copy_node_matrices(matrices, fixed_worlds_));
    is_stale_ = true;
    return {};
}

Status Animator::fix_morph_weights(std::span<const float> weights) {
    if (!std::ranges::all_of(weights, [](float weight) { return std::isfinite(weight); }))
        return Error(ErrorCode::invalid_argument, "a morph weight is not finite");
    if (!fixed_weights_.resize(weights.size())) return out_of_memory("morph weights");
    std::ranges::copy(weights, fixed_weights_.begin());
    return {};
}

Status Animator::fix_node_weights(const LocalPose* pose) {
    if (pose != nullptr) {
        if (!std::ranges::all_of(pose->weights, [](float weight) { return std::isfinite(weight); }))
            return Error(ErrorCode::invalid_argument, "a morph weight is not finite");
        if (!std::ranges::is_sorted(pose->weight_starts) ||
            (!pose->weight_starts.empty() && pose->weight_starts.back() != pose->weights.size()))
            return Error(ErrorCode::invalid_argument, "the pose is not one that a rig made");
        if (!node_weights_.reserve(pose->weights.size()) || !node_weight_starts_.reserve(pose->weight_starts.size()))
            return out_of_memory("morph weights");
    }
    node_weights_.clear();
    node_weight_starts_.clear();
    if (pose != nullptr)
        static_cast<void>(node_weights_.append(pose->weights) && node_weight_starts_.append(pose->weight_starts));
    return {};
}

std::span<const float> Animator::morph_weights(std::uint32_t mesh) const {
    if (!fixed_weights_.empty()) return fixed_weights_;
    const std::size_t node = binding(mesh).weight_node;
    if (node_weight_starts_.empty() || node >= node_weight_starts_.size() - 1) return node_animation_.weights(node);
    return std::span(node_weights_).first(node_weight_starts_[node + 1]).subspan(node_weight_starts_[node]);
}

std::span<const Mat4> Animator::palette(std::size_t joint_count) const {
    if (clip_)
        for (const Array<Mat4>& matrices : palettes_)
            if (matrices.size() >= joint_count) return matrices;
    if (rests_away_ && palettes_[0].size() >= joint_count) return palettes_[0];
    return {};
}

} // namespace drft::anim_detail
