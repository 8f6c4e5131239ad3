#include "bake/export/restoring.hpp"
#include "base/internal/try.hpp"

#include <algorithm>
#include <cmath>

namespace drft {
namespace bake_detail {
namespace {

void list_what_gltf_lacks(Restoring& restoring) {
    const Asset& asset = restoring.asset;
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
        if (present) restoring.dropped.insert(what);
    constexpr FourCc restored[] = {OriginRecord::code, CameraRecord::code, PlacementRecord::code,
                                   MorphRecord::code,  RigRecord::code,    ClipRecord::code};
    for (const ExtensionChunk& chunk : asset.extensions)
        if (std::ranges::count(restored, chunk.code) == 0)
            restoring.dropped.insert(std::string("the chunk ") + Quoted(chunk.code.text()).c_str());
}

Result<ExportReport> export_asset(const Asset& asset, ByteSink& sink, const Limits& limits) {
    Restoring restoring = {asset, limits, DecodeBudget(limits.max_decoded_bytes)};
    const double unit = asset.head.unit_scale > 0 && std::isfinite(asset.head.unit_scale) ? asset.head.unit_scale : 1;
    const std::vector<OriginRecord> origins = restoring.records<OriginRecord>();
    const DVec3 origin = origins.empty() || !is_finite(origins[0].origin) ? DVec3() : origins[0].origin;
    restoring.scene.name = asset.head.name;
    restoring.scene.root_transform = compose(origin * unit, DQuat(), DVec3{unit, unit, unit});

    restore_nodes(restoring);
    restore_skins(restoring);
    DRFT_TRY(restore_images(restoring));
    DRFT_TRY(restore_meshes(restoring));
    if (restoring.scene.meshes.empty())
        return Error(ErrorCode::unsupported, "it has no triangles, and glTF has no place for the rest");
    restore_clips(restoring);
    list_what_gltf_lacks(restoring);
    DRFT_TRY_ASSIGN(const std::uint64_t bytes, write_glb(restoring.scene, sink));
    return ExportReport{bytes, {restoring.dropped.begin(), restoring.dropped.end()}};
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
