// An export turns the asset back into a scene that keeps glTF's rules, and then writes that. The asset may come from
// any writer, so nothing that the readers leave unchecked is trusted.

#include <drft/bake/export.hpp>

#include "bake/export/animation.hpp"
#include "bake/export/glb_writer.hpp"
#include "bake/export/physics.hpp"
#include "base/internal/try.hpp"
#include "format/internal/physics_records.hpp"

#include <algorithm>
#include <cmath>

namespace drft {
namespace bake_detail {
namespace {

void list_what_gltf_lacks(ExportContext& context, const Asset& asset) {
    const std::pair<bool, const char*> kinds[] = {
        {asset.splats.has_value(), "splats"},
        {!asset.levels.empty(), "nested levels of detail"},
        {!asset.colliders.empty(), "collision hulls"},
        {!asset.regions.empty(), "the regions, with their coarser levels, occluders and collision"},
        {!asset.fields.empty(), "distance fields"},
        {asset.light_volume.has_value(), "the light volume"},
        {asset.navigation.has_value(), "the navigation mesh"},
        {!asset.networks.empty() || !asset.graphs.empty(), "networks"},
        {!asset.decode_programs.empty(), "materials' decode programs"}};
    for (const auto& [present, what] : kinds)
        if (present) context.dropped.insert(what);
    constexpr FourCc exported[] = {OriginRecord::code,
                                   CameraRecord::code,
                                   PlacementRecord::code,
                                   MorphRecord::code,
                                   RigRecord::code,
                                   ClipRecord::code,
                                   MaterialTable::code,
                                   VertexRecord::code,
                                   LightNodeRecord::code,
                                   format_detail::Ktx2Record::code,
                                   format_detail::PhysicsRecord::code,
                                   format_detail::ShapeRecord::code};
    for (const ExtensionChunk& chunk : asset.extensions)
        if (std::ranges::count(exported, chunk.code) == 0 && chunk.code != "xSUM")
            context.dropped.insert(std::string("the chunk ") + Quoted(chunk.code.text()).c_str());
}

/// Back to metres, and to the source's origin.
DMat4 root_transform_of(ExportContext& context, const Asset& asset) {
    const double unit = asset.head.unit_scale > 0 && std::isfinite(asset.head.unit_scale) ? asset.head.unit_scale : 1;
    const std::span<const OriginRecord> origins = context.records<OriginRecord>(asset);
    const DVec3 origin = origins.empty() || !is_finite(origins[0].origin) ? DVec3() : origins[0].origin;
    return compose(origin * unit, DQuat(), DVec3{unit, unit, unit});
}

Result<ExportReport> export_asset(const Asset& asset, ByteSink& sink, const Limits& limits) {
    ExportContext context = {limits, DecodeBudget(limits.max_decoded_bytes)};
    // The nodes pass from one step to the next, and each adds those that it needs.
    ExportedNodes hierarchy = export_nodes(context, asset);
    ExportedSkins skins = export_skins(context, asset, std::move(hierarchy.nodes), hierarchy.map);
    DRFT_TRY_ASSIGN(ExportedImages images, export_images(context, asset));
    DRFT_TRY_ASSIGN(ExportedMeshes meshes, export_meshes(context, asset, std::move(skins.nodes), hierarchy.map,
                                                         skins.rigs, images, hierarchy.labels));
    if (meshes.meshes.empty())
        return Error(ErrorCode::unsupported,
                     "it has no triangles, lines or points, and glTF has no place for the rest");
    std::vector<SceneClip> clips = export_clips(context, asset, hierarchy.map, skins, meshes);
    list_what_gltf_lacks(context, asset);

    Scene scene = {
        .name = std::string(asset.head.name),
        .nodes = std::move(meshes.nodes),
        .meshes = std::move(meshes.meshes),
        .materials = std::move(meshes.materials),
        .images = std::move(images.images),
        .skins = std::move(skins.skins),
        .clips = std::move(clips),
        .lights = std::move(hierarchy.lights),
        .cameras = std::move(hierarchy.cameras),
        .root_transform = root_transform_of(context, asset),
        .variants = std::move(meshes.variants),
    };
    DRFT_TRY(export_physics(context, asset, hierarchy.map, scene));
    DRFT_TRY_ASSIGN(const std::uint64_t bytes, write_glb(scene, sink));
    return ExportReport{bytes, {context.dropped.begin(), context.dropped.end()}};
}

} // namespace
} // namespace bake_detail

Result<ExportReport> export_glb(const Asset& asset, ByteSink& sink, const ExportOptions& options) {
    for (const AssetMesh& mesh : asset.meshes)
        if (mesh.quantised)
            return Error(ErrorCode::invalid_argument, "the asset's meshes must be decoded for an export");
    try {
        return bake_detail::export_asset(asset, sink, options.limits);
    } catch (const std::bad_alloc&) {
        return out_of_memory("the export");
    }
}

} // namespace drft
