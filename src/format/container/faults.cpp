#include "format/container/faults.hpp"

#include "format/mesh/array_kernels.hpp"

#include <algorithm>
#include <cmath>

namespace drft::format_detail {
namespace {

template <class T, class Find>
void for_each_of(Faults& faults, FourCc code, const char* key, std::span<const T> values, Find find) {
    for (std::size_t i = 0; i < values.size(); ++i) {
        faults.enter(code, key, i);
        find(values[i]);
    }
}

void find_tolerated_faults(const Asset& asset, Faults& faults) {
    const auto find = [&](const auto& value) { find_faults(value, faults); };
    for_each_of(faults, "MATL", "materials", asset.materials, find);
    for_each_of(faults, "TEXS", "textures", asset.textures, find);
    for_each_of(faults, "LITE", "lights", asset.lights, find);
    for_each_of(faults, "REGN", "regions", asset.regions, find);
    for_each_of(faults, "SKIN", "skins", asset.skins, find);
    find_faults(asset.substances, asset.materials.size(), faults);

    std::size_t joint_count = asset.nodes ? asset.nodes->size() : 0;
    for (const Skin& skin : asset.skins) joint_count = std::max(joint_count, skin.joints.size());
    for_each_of(faults, "ANIM", "clips", asset.clips,
                [&](const Clip& clip) { find_faults(clip, joint_count, faults); });
    for_each_of(faults, "INST", "instances", asset.instances, [&](const InstanceGroup& group) {
        faults.add(check_affine(group.matrices));
        if (asset.meshes[group.mesh].assembly)
            faults.add(malformed("mesh: it is an assembly, whose placements the HEAD bounds leave out"));
    });
    for_each_of(faults, "COLL", "colliders", asset.colliders,
                [&](const HullPoints& hull) { faults.add(check_finite("points", hull.points)); });
    faults.enter("LVOL", "lightVolume");
    if (asset.light_volume) find(*asset.light_volume);
    faults.enter("SPLT", "splats");
    if (asset.splats) faults.add(check_finite("bounds", asset.splats->bounds));
}

} // namespace

void Faults::add(const Error& fault) {
    if (fault.code() == ErrorCode::out_of_memory) return fail(fault);
    const Error placed = under(fault, key_, index_);
    if (report_)
        report_(placed.within("%.4s", code_.letters).message());
    else
        fail(placed);
}

bool Faults::charge(std::uint64_t bytes) {
    const Status charged = budget_.charge(bytes);
    if (!charged) fail(charged.error().within("%.4s", code_.letters));
    return charged.ok();
}

Status check_finite_floats(const char* key, std::span<const float> values) {
    if (values.size() > 24 && array_kernels().column_ranges(values.data(), values.size(), 1).finite) return {};
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (std::isfinite(values[i])) continue;
        const char* const value = std::isnan(values[i]) ? "NaN" : "infinite";
        if (values.size() == 1) return malformed("%s: it is %s", key, value);
        return malformed("%s[%zu]: it is %s", key, i, value);
    }
    return {};
}

Status check_whole_triangles(std::size_t index_count) {
    if (index_count % 3 == 0) return {};
    return malformed("indices: %zu do not make whole triangles", index_count);
}

Status check_affine(std::span<const Mat4> matrices) {
    for (std::size_t i = 0; i < matrices.size(); ++i) {
        const float* m = matrices[i].m;
        if (m[3] != 0 || m[7] != 0 || m[11] != 0 || m[15] != 1)
            return malformed("matrices: the last row of matrix %zu is not 0, 0, 0, 1", i);
    }
    return check_finite("matrices", matrices);
}

void find_faults_beside_meshes(const Asset& asset, Faults& faults) {
    const auto find = [&](const auto& value) { find_faults(value, faults); };
    faults.enter("HEAD", "head");
    find(asset.head);
    if (asset.nodes) find_faults(*asset.nodes, asset.meshes.size(), faults);
    find_faults(asset.fields, asset.meshes.size(), faults);
    faults.enter("NAVM", "navigation");
    if (asset.navigation) find(*asset.navigation);
    for_each_of(faults, "NNET", "networks", asset.networks,
                [&](const Network& network) { faults.add(check_finite("weights", network.weights)); });
    for_each_of(faults, "NGRF", "graphs", asset.graphs, find);
    for_each_of(faults, "DTEX", "decodePrograms", asset.decode_programs, find);
    faults.enter("ENTS", "entities");
    if (asset.entities) find(*asset.entities);
    if (faults.wants_tolerated()) find_tolerated_faults(asset, faults);
}

} // namespace drft::format_detail
