#include "bake/baking.hpp"
#include "bake/extensions.hpp"
#include "bake/linear_keys.hpp"
#include "bake/similarity.hpp"
#include "base/internal/try.hpp"

#include <algorithm>

namespace drft::bake_detail {
namespace {

static_assert(static_cast<int>(SceneProperty::translation) == 0 && static_cast<int>(SceneProperty::rotation) == 1 &&
                  static_cast<int>(SceneProperty::scale) == 2 && static_cast<int>(SceneProperty::morph_weights) == 3 &&
                  static_cast<int>(SceneInterpolation::step) == 0 &&
                  static_cast<int>(SceneInterpolation::linear) == 1 && static_cast<int>(SceneInterpolation::cubic) == 2,
              "files store these numbers");

/// What a root joint absorbs of the nodes above it.
std::optional<Similarity> ancestry(const Baking& baking, const Skeleton::Joint& joint) {
    const std::int32_t above = baking.scene.nodes[joint.node].parent;
    if (joint.parent >= 0 || above < 0 || baking.world[place_of(above)] == DMat4()) return std::nullopt;
    return Similarity::of(baking.world[place_of(above)]);
}

RigRecord describe_skin(Baking& baking) {
    RigRecord rig;
    std::vector<SkinJoint> joints;
    std::vector<Mat4> binds;
    for (const Skeleton::Joint& joint : baking.skeleton.joints) {
        const SceneNode& node = baking.scene.nodes[joint.node];
        binds.push_back(to_float(joint.inverse_bind));
        if (joint.alias) {
            joints.push_back({baking.keep(node.name + '#' + std::to_string(joints.size())), joint.parent});
            rig.joints.emplace_back();
            continue;
        }
        joints.push_back({node.name, joint.parent});
        SceneNode rest = {.translation = node.translation, .rotation = node.rotation, .scale = node.scale};
        if (const std::optional<Similarity> above = ancestry(baking, joint)) above->fold_into(rest);
        rig.joints.push_back({static_cast<std::int32_t>(joint.node), to_float(rest.translation),
                              to_float(rest.rotation), to_float(rest.scale)});
    }
    for (std::uint32_t ordinal = 0; ordinal < baking.parts.size(); ++ordinal)
        if (baking.parts[ordinal].skin >= 0) rig.meshes.push_back({ordinal, baking.parts[ordinal].node});
    baking.report.joints = joints.size();
    baking.asset.skins =
        baking.keep(std::vector<Skin>{{baking.keep(std::move(joints)), baking.keep(std::move(binds))}});
    return rig;
}

float duration_of(const SceneClip& clip) {
    float duration = 0;
    for (const SceneTrack& track : clip.tracks) duration = std::max(duration, track.times.back());
    return duration;
}

/// Three tracks for every joint, so that playing the clip needs no resting pose from elsewhere.
Result<Clip> joint_clip(Baking& baking, const SceneClip& clip, const RigRecord& rig) {
    static constexpr float start = 0;
    DRFT_TRY(baking.budget.charge(rig.joints.size(), 3 * sizeof(Track), "a clip's tracks"));
    std::vector<Track> tracks;
    for (std::uint32_t i = 0; i < rig.joints.size(); ++i) {
        const RigRecord::Joint& rest = rig.joints[i];
        tracks.push_back({i, TrackProperty::translation, {&start, 1}, {&rest.translation.x, 3}});
        tracks.push_back({i, TrackProperty::rotation, {&start, 1}, {&rest.rotation.x, 4}});
        tracks.push_back({i, TrackProperty::scale, {&start, 1}, {&rest.scale.x, 3}});
    }
    for (const SceneTrack& source : clip.tracks) {
        const std::int32_t joint = baking.skeleton.joint_of_node[source.node];
        if (joint < 0 || source.property == SceneProperty::morph_weights) continue;
        SceneTrack keys = to_linear_keys(source);
        DRFT_TRY(baking.budget.charge(keys.times.size(), 5 * sizeof(float), "a clip's keys"));
        if (const auto above = ancestry(baking, baking.skeleton.joints[place_of(joint)])) above->fold_into(keys);
        const SceneTrack& kept = baking.keep(std::move(keys));
        Track& track = tracks[3 * place_of(joint) + static_cast<std::size_t>(source.property)];
        track.times = kept.times;
        track.values = kept.values;
    }
    return Clip{clip.name, duration_of(clip), baking.keep(std::move(tracks))};
}

bool anim_holds_as_is(const Baking& baking, const SceneTrack& track) {
    const std::int32_t joint = baking.skeleton.joint_of_node[track.node];
    return joint >= 0 && baking.skeleton.joints[place_of(joint)].parent >= 0 &&
           track.property != SceneProperty::morph_weights && track.interpolation == SceneInterpolation::linear;
}

/// The stored shapes have the resting weights in them already.
void subtract_rest_weights(const Baking& baking, SceneTrack& track) {
    const std::size_t runs = track.interpolation == SceneInterpolation::cubic ? 3 : 1;
    const std::size_t width = track.values.size() / (runs * track.times.size());
    for (std::size_t key = 0; key < track.times.size(); ++key)
        for (std::size_t target = 0; target < width; ++target)
            track.values[(key * runs + runs / 2) * width + target] -= baking.rest_weight(track.node, target);
}

ClipRecord node_clip(const Baking& baking, SceneClip& clip, std::int32_t partner) {
    ClipRecord record = {.name = clip.name, .duration = duration_of(clip), .joint_clip = partner};
    for (SceneTrack& track : clip.tracks) {
        if (anim_holds_as_is(baking, track)) continue;
        if (track.property == SceneProperty::morph_weights) subtract_rest_weights(baking, track);
        record.tracks.push_back({track.node, static_cast<std::uint32_t>(track.property),
                                 static_cast<std::uint32_t>(track.interpolation), std::move(track.times),
                                 std::move(track.values)});
    }
    return record;
}

} // namespace

Status describe_motion(Baking& baking) {
    std::vector<SceneClip>& sources = baking.scene.clips;
    baking.report.clips = sources.size();
    std::vector<Clip> clips;
    if (!baking.skeleton.joints.empty()) {
        const std::vector<RigRecord>& rigs = baking.keep(std::vector{describe_skin(baking)});
        add_records(baking, rigs);
        if (sources.empty() && !baking.skeleton.rests_in_bind_pose) {
            baking.note(SceneNoteKind::choice,
                        "the skeleton rests away from its bind pose, so that pose is the clip \"rest\"");
            sources.push_back({.name = "rest"});
        }
        for (const SceneClip& source : sources) {
            DRFT_TRY_ASSIGN(clips.emplace_back(), joint_clip(baking, source, rigs[0]));
        }
    }
    std::vector<ClipRecord> records;
    for (std::size_t i = 0; i < sources.size(); ++i) {
        ClipRecord record = node_clip(baking, sources[i], clips.empty() ? -1 : static_cast<std::int32_t>(i));
        if (!record.tracks.empty()) records.push_back(std::move(record));
    }
    add_records(baking, records);
    baking.asset.clips = baking.keep(std::move(clips));
    return {};
}

} // namespace drft::bake_detail
