#include "format/container/faults.hpp"
#include "format/extensions/cross_checks.hpp"

#include <algorithm>
#include <cinttypes>

namespace drft::format_detail {
namespace {

Status check_node_index(const char* key, std::int64_t node, const Asset& asset) {
    const std::size_t count = asset.nodes ? asset.nodes->size() : 0;
    if (node >= 0 && static_cast<std::uint64_t>(node) < count) return {};
    return malformed("%s: there is no node %" PRId64 ", of the file's %zu", key, node, count);
}

Status check_camera(const CameraRecord& camera, const Asset& asset) {
    DRFT_TRY(check_node_index("node", camera.node, asset));
    if (camera.projection > Projection::orthographic)
        return malformed("projection: there is no projection %u", static_cast<unsigned>(camera.projection));
    DRFT_TRY(check_finite("verticalFov", camera.vertical_fov));
    DRFT_TRY(check_finite("aspect", camera.aspect));
    DRFT_TRY(check_finite("halfSize", camera.half_size));
    DRFT_TRY(check_finite("near", camera.near_plane));
    return check_finite("far", camera.far_plane);
}

Status check_rest_joint(const RigRecord::Joint& joint, const Asset& asset) {
    if (joint.node != -1) DRFT_TRY(check_node_index("node", joint.node, asset));
    DRFT_TRY(check_finite("translation", joint.translation));
    DRFT_TRY(check_finite("rotation", joint.rotation));
    return check_finite("scale", joint.scale);
}

Status check_rig(const RigRecord& rig, const Skin& skin, const Asset& asset) {
    DRFT_TRY(check_length("joints", rig.joints.size(), skin.joints.size()));
    DRFT_TRY(check_each("joints", rig.joints, [&](const auto& joint) { return check_rest_joint(joint, asset); }));
    return check_each("meshes", rig.meshes, [&](const RigRecord::SkinnedMesh& skinned) -> Status {
        DRFT_TRY(check_mesh_ordinal("mesh", skinned.mesh, {asset.meshes.size()}));
        return check_node_index("node", skinned.node, asset);
    });
}

Status check_morph_record(const MorphRecord& record, const MorphTargets& stored, const Asset& asset) {
    DRFT_TRY(check_node_index("node", record.node, asset));
    if (record.targets.size() < stored.target_count)
        return malformed("targets: there are %zu, and the mesh has %u", record.targets.size(), stored.target_count);
    const std::size_t vertex_count = stored.deltas.size() / stored.target_count;
    const std::uint64_t further = saturating_product(record.targets.size() - stored.target_count, vertex_count);
    if (record.further_mask.empty())
        DRFT_TRY(check_length("furtherDeltas", 3 * record.further_deltas.size(), saturating_product(further, 3)));
    else if (!record.has_further_deltas(further))
        return malformed("furtherMask: it needs a bit for each vertex of each further target, one set for each delta");
    DRFT_TRY(check_each("targets", record.targets, [](const MorphRecord::Target& target) {
        return check_finite("appliedWeight", target.applied_weight);
    }));
    return check_finite("furtherDeltas", record.further_deltas);
}

Status check_node_track(const NodeTrack& track, float duration, const Asset& asset) {
    DRFT_TRY(check_node_index("node", track.node, asset));
    if (track.property > NodeProperty::morph_weights)
        return malformed("property: there is no property %u", static_cast<unsigned>(track.property));
    if (track.interpolation > Interpolation::cubic)
        return malformed("interpolation: there is no interpolation %u", static_cast<unsigned>(track.interpolation));
    if (track.times.empty()) return malformed("times: there are none");
    if (track.values.size() != track.times.size() * track.values_per_key() * track.width() ||
        (track.width() == 0 && track.property != NodeProperty::morph_weights))
        return malformed("values: %zu numbers do not fit its %zu keys", track.values.size(), track.times.size());
    DRFT_TRY(check_key_times(track.times, duration));
    return check_finite("values", track.values);
}

Status check_node_clip(const ClipRecord& clip, const Asset& asset) {
    DRFT_TRY(check_duration(clip.duration));
    if (clip.joint_clip < -1 || clip.joint_clip >= std::ssize(asset.clips))
        return malformed("jointClip: there is no clip %d, of the file's %zu", clip.joint_clip, asset.clips.size());
    return check_each("tracks", clip.tracks,
                      [&](const NodeTrack& track) { return check_node_track(track, clip.duration, asset); });
}

} // namespace

Status cross_check(std::span<const OriginRecord> origins, const Asset&, Arena&) {
    DRFT_TRY(check_length("origins", origins.size(), 1));
    return is_finite(origins[0].origin) ? Status() : malformed("origins[0].origin: it is not finite");
}

Status cross_check(std::span<const CameraRecord> cameras, const Asset& asset, Arena&) {
    return check_each("cameras", cameras, [&](const CameraRecord& camera) { return check_camera(camera, asset); });
}

Status cross_check(std::span<const PlacementRecord> placements, const Asset& asset, Arena& arena) {
    DRFT_TRY(check_length("placements", placements.size(), asset.instances.size()));
    std::span<const InstanceGroup*> unclaimed; // By mesh.
    if (!arena.take(unclaimed, asset.meshes.size())) return out_of_memory("checking placements");
    for (const InstanceGroup& group : asset.instances) unclaimed[group.mesh] = &group;
    return check_each("placements", placements, [&](const PlacementRecord& record) -> Status {
        DRFT_TRY(check_mesh_ordinal("mesh", record.mesh, {asset.meshes.size()}));
        const InstanceGroup* const group = std::exchange(unclaimed[record.mesh], nullptr);
        if (group == nullptr) return malformed("mesh: %u is not instanced, or has a record already", record.mesh);
        DRFT_TRY(check_length("nodes", record.nodes.size(), group->matrices.size()));
        for (const std::uint32_t node : record.nodes) DRFT_TRY(check_node_index("nodes", node, asset));
        return {};
    });
}

Status cross_check(std::span<const RigRecord> rigs, const Asset& asset, Arena&) {
    DRFT_TRY(check_length("rigs", rigs.size(), asset.skins.size()));
    for (std::size_t i = 0; i < rigs.size(); ++i) DRFT_TRY(under(check_rig(rigs[i], asset.skins[i], asset), "rigs", i));
    return {};
}

Status cross_check(std::span<const MorphRecord> morphs, const Asset& asset, Arena& arena) {
    const auto is_morphed = [](const AssetMesh& mesh) { return mesh.morph.target_count != 0; };
    DRFT_TRY(check_length("morphs", morphs.size(),
                          static_cast<std::uint64_t>(std::ranges::count_if(asset.meshes, is_morphed))));
    std::span<bool> claimed;
    if (!arena.take(claimed, asset.meshes.size())) return out_of_memory("checking morph targets");
    return check_each("morphs", morphs, [&](const MorphRecord& record) -> Status {
        DRFT_TRY(check_mesh_ordinal("mesh", record.mesh, {asset.meshes.size()}));
        if (!is_morphed(asset.meshes[record.mesh]) || std::exchange(claimed[record.mesh], true))
            return malformed("mesh: %u has no morph targets, or has a record already", record.mesh);
        return check_morph_record(record, asset.meshes[record.mesh].morph, asset);
    });
}

Status cross_check(std::span<const ClipRecord> clips, const Asset& asset, Arena&) {
    return check_each("clips", clips, [&](const ClipRecord& clip) { return check_node_clip(clip, asset); });
}

Status cross_check(std::span<const LightNodeRecord> links, const Asset& asset, Arena&) {
    return check_each("lightNodes", links, [&](const LightNodeRecord& link) -> Status {
        if (link.light >= asset.lights.size())
            return malformed("light: there is no light %u, of the file's %zu", link.light, asset.lights.size());
        return check_node_index("node", link.node, asset);
    });
}

Status cross_check(std::span<const MaterialTable> tables, const Asset& asset, Arena&) {
    return check_materials(tables, asset.meshes.size(), asset.textures.size());
}

Status cross_check(std::span<const VertexRecord> records, const Asset& asset, const ChunkTable& table,
                   const ChunkEntry& entry) {
    DRFT_TRY(check_vertices(records));
    const VertexRecord& record = records[0];
    const ChunkEntry* const mesh = table.find("MESH", record.mesh);
    if (mesh == nullptr || mesh + 1 != &entry || mesh->code == "MSHC")
        return malformed("vertices[0].mesh: the chunk does not directly follow the arrays of mesh %u", record.mesh);
    const AssetMesh& owner = asset.meshes[record.mesh];
    const std::uint32_t count = (owner.quantised ? owner.quantised->size() : owner.arrays.size()).vertex_count;
    if (record.vertex_count == count) return {};
    return malformed("vertices[0].vertexCount: it is %u, and the mesh has %u", record.vertex_count, count);
}

Status cross_check(const MovingLights& moving, const Asset& asset, Arena&) {
    if (moving.count <= asset.lights.size()) return {};
    return malformed("movingLights: %u is more than the file's %zu lights", moving.count, asset.lights.size());
}

} // namespace drft::format_detail
