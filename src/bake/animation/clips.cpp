#include "bake/animation/clips.hpp"

#include "bake/animation/linear_keys.hpp"
#include "bake/output/records.hpp"
#include "bake/scene/transform.hpp"
#include "base/internal/try.hpp"

#include <algorithm>
#include <deque>

namespace drft::bake_detail {
namespace {

using format_detail::ClipRecord;
using format_detail::NodeTrack;
using format_detail::RigRecord;

static_assert(static_cast<int>(SceneProperty::translation) == 0 && static_cast<int>(SceneProperty::rotation) == 1 &&
                  static_cast<int>(SceneProperty::scale) == 2 && static_cast<int>(SceneProperty::morph_weights) == 3 &&
                  static_cast<int>(SceneInterpolation::step) == 0 &&
                  static_cast<int>(SceneInterpolation::linear) == 1 && static_cast<int>(SceneInterpolation::cubic) == 2,
              "files store these numbers");

struct AnimationStorage {

    std::vector<SkinJoint> joints;
    std::vector<Mat4> inverse_binds;
    std::deque<std::string> names; ///< Of alias joints and clips.
    std::vector<RigRecord::Joint> rest_pose;
    std::deque<SceneTrack> keys;
    std::deque<std::vector<Track>> tracks; ///< For each clip.
};

/// The transform that a root joint absorbs from the nodes above it.
std::optional<Similarity> folded_ancestors(const SceneGraph& graph, const Skeleton::Joint& joint) {
    const std::int32_t above = graph.nodes[joint.node].parent;
    if (joint.parent >= 0 || above < 0 || graph.world[to_index(above)] == DMat4()) return std::nullopt;
    return Similarity::of(graph.world[to_index(above)]);
}

void fold_root_transform(const SceneGraph& graph, std::span<SceneClip> clips) {
    if (graph.root_transform == DMat4()) return;
    const Similarity root = Similarity::of(graph.root_transform);
    for (SceneClip& clip : clips)
        for (SceneTrack& track : clip.tracks)
            if (graph.nodes[track.node].parent < 0) root.fold_into(track);
}

std::vector<RigRecord::Joint> rest_pose_of(const SceneGraph& graph, const Skeleton& skeleton) {
    std::vector<RigRecord::Joint> pose;
    for (const Skeleton::Joint& joint : skeleton.joints) {
        if (joint.alias) {
            pose.emplace_back();
            continue;
        }
        const SceneNode& node = graph.nodes[joint.node];
        SceneNode rest = {.translation = node.translation, .rotation = node.rotation, .scale = node.scale};
        if (const std::optional<Similarity> above = folded_ancestors(graph, joint)) above->fold_into(rest);
        pose.push_back({static_cast<std::int32_t>(joint.node), to_float(rest.translation), to_float(rest.rotation),
                        to_float(rest.scale)});
    }
    return pose;
}

Skin skin_of(const SceneGraph& graph, const Skeleton& skeleton, AnimationStorage& storage) {
    for (const Skeleton::Joint& joint : skeleton.joints) {
        const std::string& name = graph.nodes[joint.node].name;
        if (joint.alias) storage.names.push_back(name + '#' + std::to_string(storage.joints.size()));
        storage.joints.push_back({joint.alias ? storage.names.back() : name, joint.parent});
        storage.inverse_binds.push_back(to_float(joint.inverse_bind));
    }
    return {storage.joints, storage.inverse_binds};
}

float duration_of(const SceneClip& clip) {
    float duration = 0;
    for (const SceneTrack& track : clip.tracks) duration = std::max(duration, track.times.back());
    return duration;
}

/// Three tracks for every joint, so that playing the clip needs no resting pose from elsewhere.
Result<Clip> bake_joint_clip(BakeContext& context, const SceneClip& clip, const SceneGraph& graph,
                             const Skeleton& skeleton, AnimationStorage& storage) {
    static constexpr float start = 0;
    DRFT_TRY(context.charge(skeleton.joints.size(), 3 * sizeof(Track), "a clip's tracks"));
    std::vector<Track>& tracks = storage.tracks.emplace_back();
    for (std::uint32_t i = 0; i < skeleton.joints.size(); ++i) {
        const RigRecord::Joint& rest = storage.rest_pose[i];
        tracks.push_back({i, TrackProperty::translation, {&start, 1}, {&rest.translation.x, 3}});
        tracks.push_back({i, TrackProperty::rotation, {&start, 1}, {&rest.rotation.x, 4}});
        tracks.push_back({i, TrackProperty::scale, {&start, 1}, {&rest.scale.x, 3}});
    }
    for (const SceneTrack& source : clip.tracks) {
        const std::int32_t joint = skeleton.joint_of_node[source.node];
        if (joint < 0 || source.property == SceneProperty::morph_weights) continue;
        SceneTrack& keys = storage.keys.emplace_back(to_linear_keys(source));
        DRFT_TRY(context.charge(keys.times.size(), 5 * sizeof(float), "a clip's keys"));
        if (const auto above = folded_ancestors(graph, skeleton.joints[to_index(joint)])) above->fold_into(keys);
        Track& track = tracks[3 * to_index(joint) + static_cast<std::size_t>(source.property)];
        track.times = keys.times;
        track.values = keys.values;
    }
    return Clip{storage.names.emplace_back(clip.name), duration_of(clip), tracks};
}

bool anim_holds_as_is(const Skeleton& skeleton, const SceneTrack& track) {
    const std::int32_t joint = skeleton.joint_of_node[track.node];
    return joint >= 0 && skeleton.joints[to_index(joint)].parent >= 0 &&
           track.property != SceneProperty::morph_weights && track.interpolation == SceneInterpolation::linear;
}

/// The stored shapes have the resting weights in them already.
void subtract_rest_weights(const SceneGraph& graph, SceneTrack& track) {
    const std::size_t runs = track.interpolation == SceneInterpolation::cubic ? 3 : 1;
    const std::size_t width = track.values.size() / (runs * track.times.size());
    for (std::size_t key = 0; key < track.times.size(); ++key)
        for (std::size_t target = 0; target < width; ++target)
            track.values[(key * runs + runs / 2) * width + target] -= graph.rest_weight(track.node, target);
}

/// The tracks that ANIM cannot hold as they are. They view the clip's, whose morph weights it changes.
std::vector<NodeTrack> node_tracks(SceneClip& clip, const SceneGraph& graph, const Skeleton& skeleton) {
    std::vector<NodeTrack> tracks;
    for (SceneTrack& track : clip.tracks) {
        // Readers find the scale at which a growing node's vertices are stored in xANM alone.
        const bool grows = track.property == SceneProperty::scale && graph.to_rest.contains(track.node);
        if (anim_holds_as_is(skeleton, track) && !grows) continue;
        if (track.property == SceneProperty::morph_weights) subtract_rest_weights(graph, track);
        tracks.push_back({track.node, static_cast<format_detail::NodeProperty>(track.property),
                          static_cast<format_detail::Interpolation>(track.interpolation), track.times, track.values});
    }
    return tracks;
}

} // namespace

Result<BakedAnimation> bake_animation(BakeContext& context, std::vector<SceneClip> clips, const SceneGraph& graph,
                                      const Skeleton& skeleton, std::span<const Submesh> submeshes) {
    const auto storage = std::make_shared<AnimationStorage>();
    BakedAnimation animation;
    animation.storage = storage;
    animation.source_clip_count = clips.size();

    fold_root_transform(graph, clips);

    if (!skeleton.joints.empty()) {
        animation.skins.push_back(skin_of(graph, skeleton, *storage));
        storage->rest_pose = rest_pose_of(graph, skeleton);
        std::vector<RigRecord::SkinnedMesh> skinned;
        for (std::uint32_t ordinal = 0; ordinal < submeshes.size(); ++ordinal)
            if (submeshes[ordinal].skin >= 0) skinned.push_back({ordinal, submeshes[ordinal].node});
        DRFT_TRY(add_records<RigRecord>(animation.chunks, {{storage->rest_pose, skinned}}));
        if (clips.empty() && !skeleton.rests_in_bind_pose) {
            context.note(SceneNoteKind::choice,
                         "the skeleton rests away from its bind pose, so that pose is the clip \"rest\"");
            clips.push_back({.name = "rest"});
        }
        for (const SceneClip& source : clips) {
            DRFT_TRY_ASSIGN(animation.clips.emplace_back(),
                            bake_joint_clip(context, source, graph, skeleton, *storage));
        }
    }
    std::vector<ClipRecord> records;
    std::vector<std::vector<NodeTrack>> tracks(clips.size());
    for (std::size_t i = 0; i < clips.size(); ++i) {
        tracks[i] = node_tracks(clips[i], graph, skeleton);
        const std::int32_t joint_clip = animation.clips.empty() ? -1 : static_cast<std::int32_t>(i);
        if (!tracks[i].empty()) records.push_back({clips[i].name, duration_of(clips[i]), joint_clip, tracks[i]});
    }
    DRFT_TRY(add_records(animation.chunks, records));
    return animation;
}

} // namespace drft::bake_detail
