#include "bake/export/restoring.hpp"
#include "bake/part.hpp"
#include "bake/similarity.hpp"

#include <algorithm>
#include <cmath>

namespace drft::bake_detail {
namespace {

using import_detail::append;

DMat4 affine_or_identity(Mat4 matrix) {
    matrix.m[3] = matrix.m[7] = matrix.m[11] = 0;
    matrix.m[15] = 1;
    return all_finite(matrix.m) ? to_double(matrix) : DMat4();
}

/// A node for a joint that has none: at rest on its parent if the rig says so, and otherwise in the bind pose.
SceneNode joint_node(const Skin& skin, const SceneSkin& restored, std::size_t joint, bool on_parent) {
    const std::int32_t parent = skin.joints[joint].parent;
    SceneNode node = {.name = std::string(skin.joints[joint].name)};
    DMat4 local = is_invertible(restored.inverse_binds[joint]) ? inverse(restored.inverse_binds[joint]) : DMat4();
    if (parent >= 0) {
        node.parent = static_cast<std::int32_t>(restored.joints[static_cast<std::size_t>(parent)]);
        local = restored.inverse_binds[static_cast<std::size_t>(parent)] * local;
    }
    if (!on_parent) set_local_transform(node, local);
    node.matrix.reset();
    return node;
}

std::size_t numbers_per_value(const Scene& scene, const SceneTrack& track) {
    if (track.property != SceneProperty::morph_weights) return track.property == SceneProperty::rotation ? 4 : 3;
    const std::int32_t mesh = scene.nodes[track.node].mesh;
    return mesh < 0 ? 0 : scene.meshes[static_cast<std::size_t>(mesh)].primitives[0].morph_targets.size();
}

/// glTF wants times that start at 0 or later and strictly rise, unit rotations, and two keys for a cubic.
bool conform(SceneTrack& track, std::size_t width) {
    const std::size_t runs = track.interpolation == SceneInterpolation::cubic ? 3 : 1;
    if (track.times.empty() || width == 0 || track.values.size() != track.times.size() * runs * width) return false;
    if (track.times[0] < 0) track.times[0] = 0;
    for (std::size_t i = 1; i < track.times.size(); ++i)
        track.times[i] = std::max(track.times[i], std::nextafter(track.times[i - 1], INFINITY));
    if (!all_finite(track.times) || !all_finite(track.values)) return false;
    if (track.property == SceneProperty::rotation)
        for (std::size_t key = 0; key < track.times.size(); ++key) {
            float* value = &track.values[(key * runs + runs / 2) * 4];
            const Quat unit = to_float(normalize(DQuat{value[0], value[1], value[2], value[3]}));
            std::ranges::copy(std::array{unit.x, unit.y, unit.z, unit.w}, value);
        }
    if (runs == 3 && track.times.size() == 1) {
        track.interpolation = SceneInterpolation::step;
        track.values = std::vector<float>(&track.values[width], &track.values[2 * width]);
    }
    return true;
}

class ClipBuilder {
public:
    ClipBuilder(Restoring& restoring, std::string_view name)
        : restoring_(restoring), clip_{.name = std::string(name)} {}

    void add(ClipRecord& record) {
        for (ClipRecord::NodeTrack& track : record.tracks) {
            const std::int32_t node = restoring_.place_of_node(track.node);
            if (node < 0 || track.property > 3 || track.interpolation > 2)
                restoring_.dropped.insert(faulty);
            else
                add({static_cast<std::uint32_t>(node), static_cast<SceneProperty>(track.property),
                     static_cast<SceneInterpolation>(track.interpolation), std::move(track.times),
                     std::move(track.values)});
        }
    }

    /// Clips do not say which skin they drive; the baker writes only one.
    void add(const Clip& clip) {
        const bool rigged = !restoring_.rigs.empty();
        for (const Track& track : clip.tracks) {
            if (restoring_.scene.skins.empty() || track.joint >= restoring_.scene.skins[0].joints.size()) {
                restoring_.dropped.insert(faulty);
                continue;
            }
            // With a rig the joints are the file's nodes, which rest where they should and keep a root's true tracks.
            if (rigged && (restoring_.asset.skins[0].joints[track.joint].parent < 0 || is_at_rest(track))) continue;
            add({restoring_.scene.skins[0].joints[track.joint],
                 static_cast<SceneProperty>(track.property),
                 SceneInterpolation::linear,
                 {track.times.begin(), track.times.end()},
                 {track.values.begin(), track.values.end()}});
        }
    }

    void finish() {
        if (!clip_.tracks.empty()) restoring_.scene.clips.push_back(std::move(clip_));
    }

private:
    static constexpr const char* faulty = "an animation track that moves nothing or has faulty keys";

    bool is_at_rest(const Track& track) const {
        const RigRecord::Joint& rest = restoring_.rigs[0].joints[track.joint];
        const std::span<const float> values[] = {{&rest.translation.x, 3}, {&rest.rotation.x, 4}, {&rest.scale.x, 3}};
        return std::ranges::equal(track.values, values[static_cast<std::size_t>(track.property)]);
    }

    void add(SceneTrack track) {
        if (!targets_.emplace(track.node, track.property).second) return;
        if (conform(track, numbers_per_value(restoring_.scene, track)))
            clip_.tracks.push_back(std::move(track));
        else
            restoring_.dropped.insert(faulty);
    }

    Restoring& restoring_;
    SceneClip clip_;
    std::set<std::pair<std::uint32_t, SceneProperty>> targets_;
};

} // namespace

void restore_skins(Restoring& restoring) {
    const std::span<const Skin> skins = restoring.asset.skins;
    restoring.rigs = restoring.records<RigRecord>();
    const auto fits = [](const RigRecord& rig, const Skin& skin) { return rig.joints.size() == skin.joints.size(); };
    if (restoring.node_places.empty() || !std::ranges::equal(restoring.rigs, skins, fits)) restoring.rigs.clear();

    for (std::size_t i = 0; i < skins.size(); ++i) {
        SceneSkin skin;
        std::set<std::int32_t> taken;
        for (std::size_t joint = 0; joint < skins[i].joints.size(); ++joint) {
            skin.inverse_binds.push_back(affine_or_identity(skins[i].inverse_bind[joint]));
            std::int32_t node =
                restoring.rigs.empty() ? -1 : restoring.place_of_node(restoring.rigs[i].joints[joint].node);
            if (node < 0 || !taken.insert(node).second)
                node = append(restoring.scene.nodes, joint_node(skins[i], skin, joint, !restoring.rigs.empty()));
            skin.joints.push_back(static_cast<std::uint32_t>(node));
        }
        restoring.scene.skins.push_back(std::move(skin));
    }
}

void restore_clips(Restoring& restoring) {
    std::vector<ClipRecord> records = restoring.records<ClipRecord>();
    std::multimap<std::int64_t, ClipRecord*> by_partner;
    for (ClipRecord& record : records) by_partner.emplace(record.joint_clip, &record);
    for (std::size_t i = 0; i < restoring.asset.clips.size(); ++i) {
        ClipBuilder builder(restoring, restoring.asset.clips[i].name);
        if (const auto partner = by_partner.extract(static_cast<std::int64_t>(i))) builder.add(*partner.mapped());
        builder.add(restoring.asset.clips[i]);
        builder.finish();
    }
    for (const auto& [partner, record] : by_partner) {
        ClipBuilder builder(restoring, record->name);
        builder.add(*record);
        builder.finish();
    }
}

} // namespace drft::bake_detail
