#include "bake/export/animation.hpp"

#include "bake/mesh/mesh_data.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace drft::bake_detail {
namespace {

std::size_t numbers_per_value(const ExportedMeshes& exported, const SceneTrack& track) {
    if (track.property != SceneProperty::morph_weights) return track.property == SceneProperty::rotation ? 4 : 3;
    const std::int32_t mesh = exported.nodes[track.node].mesh;
    std::size_t count = 0;
    if (mesh >= 0)
        import_detail::for_each_primitive(
            exported.meshes[static_cast<std::size_t>(mesh)],
            [&](const ScenePrimitive& primitive, Topology) { count = primitive.morph_targets.size(); });
    return count;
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
    ClipBuilder(ExportContext& context, const Asset& asset, const NodeMap& node_map, const ExportedSkins& skins,
                const ExportedMeshes& meshes)
        : context_(context), asset_(asset), node_map_(node_map), skins_(skins.skins), rigs_(skins.rigs),
          meshes_(meshes) {}

    void add(const ClipRecord& record) {
        for (const format_detail::NodeTrack& track : record.tracks) {
            const std::int32_t node = node_map_.find(track.node);
            if (node < 0 || track.property > format_detail::NodeProperty::morph_weights ||
                track.interpolation > format_detail::Interpolation::cubic)
                context_.dropped.insert(faulty);
            else
                add({static_cast<std::uint32_t>(node),
                     static_cast<SceneProperty>(track.property),
                     static_cast<SceneInterpolation>(track.interpolation),
                     {track.times.begin(), track.times.end()},
                     {track.values.begin(), track.values.end()}});
        }
    }

    /// Clips do not say which skin they drive; the baker writes only one.
    void add(const Clip& clip) {
        const bool rigged = !rigs_.empty();
        for (const Track& track : clip.tracks) {
            if (skins_.empty() || track.joint >= skins_[0].joints.size()) {
                context_.dropped.insert(faulty);
                continue;
            }
            // With a rig the joints are the file's nodes, which rest where they should and keep a root's true tracks.
            if (rigged && (asset_.skins[0].joints[track.joint].parent < 0 || is_at_rest(track))) continue;
            add({skins_[0].joints[track.joint],
                 static_cast<SceneProperty>(track.property),
                 SceneInterpolation::linear,
                 {track.times.begin(), track.times.end()},
                 {track.values.begin(), track.values.end()}});
        }
    }

    /// Makes a clip of the tracks that were added since the last, if there are any.
    void finish(std::string_view name, std::vector<SceneClip>& clips) {
        if (!tracks_.empty()) clips.push_back({std::string(name), std::exchange(tracks_, {})});
        targets_.clear();
    }

private:
    static constexpr const char* faulty = "an animation track that moves nothing or has faulty keys";

    bool is_at_rest(const Track& track) const {
        const RigRecord::Joint& rest = rigs_[0].joints[track.joint];
        const std::span<const float> values[] = {{&rest.translation.x, 3}, {&rest.rotation.x, 4}, {&rest.scale.x, 3}};
        return std::ranges::equal(track.values, values[static_cast<std::size_t>(track.property)]);
    }

    void add(SceneTrack track) {
        if (!targets_.emplace(track.node, track.property).second) return;
        if (conform(track, numbers_per_value(meshes_, track)))
            tracks_.push_back(std::move(track));
        else
            context_.dropped.insert(faulty);
    }

    ExportContext& context_;
    const Asset& asset_;
    const NodeMap& node_map_;
    const std::vector<SceneSkin>& skins_;
    std::span<const RigRecord> rigs_;
    const ExportedMeshes& meshes_;
    std::vector<SceneTrack> tracks_;
    std::set<std::pair<std::uint32_t, SceneProperty>> targets_;
};

} // namespace

std::vector<SceneClip> export_clips(ExportContext& context, const Asset& asset, const NodeMap& node_map,
                                    const ExportedSkins& skins, const ExportedMeshes& meshes) {
    std::vector<SceneClip> clips;
    ClipBuilder builder(context, asset, node_map, skins, meshes);
    const std::span<const ClipRecord> records = context.records<ClipRecord>(asset);
    std::multimap<std::int64_t, const ClipRecord*> by_partner;
    for (const ClipRecord& record : records) by_partner.emplace(record.joint_clip, &record);
    for (std::size_t i = 0; i < asset.clips.size(); ++i) {
        if (const auto partner = by_partner.extract(static_cast<std::int64_t>(i))) builder.add(*partner.mapped());
        builder.add(asset.clips[i]);
        builder.finish(asset.clips[i].name, clips);
    }
    for (const auto& [partner, record] : by_partner) {
        builder.add(*record);
        builder.finish(record->name, clips);
    }
    return clips;
}

} // namespace drft::bake_detail
