#include "format/internal/material_records.hpp"

#include "base/internal/elementary.hpp"
#include "format/container/faults.hpp"
#include "format/internal/pbr_names.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace drft {
namespace {

/// The rows of a transform's matrix.
struct UvRows {
    DVec3 u, v;
};

UvRows rows_of(const MapTransform& transform) {
    const auto [sine, cosine] =
        transform.rotation == 0 ? SineCosine{0, 1} : sine_cosine(std::fmod(double{transform.rotation}, 2 * pi));
    return {{cosine * transform.scale.x, sine * transform.scale.y, transform.offset.x},
            {-sine * transform.scale.x, cosine * transform.scale.y, transform.offset.y}};
}

} // namespace

UvMatrix uv_matrix(const PbrMaterial& material, const PbrMap& map) {
    const MapTransform stored = map.uv_set == 0 ? material.stored_transform : MapTransform();
    if (map.transform == stored) return {};
    const auto [u, v] = rows_of(stored);
    const double area = u.x * v.y - u.y * v.x;
    const DVec3 source_u = DVec3{v.y, -u.y, u.y * v.z - v.y * u.z} / area;
    const DVec3 source_v = DVec3{-v.x, u.x, v.x * u.z - u.x * v.z} / area;
    const auto after = [&](DVec3 row) { return to_float(source_u * row.x + source_v * row.y + DVec3{0, 0, row.z}); };
    const UvRows own = rows_of(map.transform);
    return {after(own.u), after(own.v)};
}

namespace format_detail {
namespace {

Status check_pbr_map(const PbrMap& map, std::size_t texture_count) {
    if (static_cast<std::size_t>(map.slot) >= map_slot_count)
        return malformed("slot: there is no slot %u", static_cast<unsigned>(map.slot));
    if (map.texture >= texture_count)
        return malformed("texture: there is no texture %u, of the file's %zu", map.texture, texture_count);
    if (map.uv_set > 1) return malformed("uvSet: %u is not 0 or 1", map.uv_set);
    const MapSampler& sampler = map.sampler;
    if (std::max(sampler.wrap_u, sampler.wrap_v) > MapWrap::mirror ||
        std::max(sampler.magnify, sampler.minify) > MapFilter::nearest || sampler.mip > MipFilter::none)
        return malformed("sampler: it has a wrap or a filter that there is not");
    return check_finite_floats("transform", view_as<float>(std::span(&map.transform, 1)));
}

Status check_pbr_material(const PbrMaterial& material, const MaterialTable& table, std::size_t texture_count) {
    if (material.flags > (PbrMaterial::double_sided | PbrMaterial::unlit | PbrMaterial::overrides_vertices))
        return malformed("flags: %u has a bit that means nothing", material.flags);
    if (material.topology > Topology::points)
        return malformed("topology: there is no topology %u", static_cast<unsigned>(material.topology));
    if (material.alpha > AlphaMode::blend)
        return malformed("alpha: there is no mode %u", static_cast<unsigned>(material.alpha));
    const std::pair<const char*, float> numbers[] = {{"alphaCutoff", material.alpha_cutoff},
                                                     {"metallic", material.metallic},
                                                     {"roughness", material.roughness},
                                                     {"normalScale", material.normal_scale},
                                                     {"occlusionStrength", material.occlusion_strength},
                                                     {"transmission", material.transmission},
                                                     {"diffuseTransmission", material.diffuse_transmission}};
    for (const auto& [key, number] : numbers) DRFT_TRY(check_finite(key, number));
    DRFT_TRY(check_finite("baseColor", material.base_color));
    DRFT_TRY(check_finite("emissive", material.emissive));
    DRFT_TRY(check_finite_floats("extensions", view_as<float>(std::span(&material.extensions, 1))));
    DRFT_TRY(check_finite_floats("storedTransform", view_as<float>(std::span(&material.stored_transform, 1))));
    if (material.stored_transform.scale.x == 0 || material.stored_transform.scale.y == 0)
        return malformed("storedTransform: it has a scale of 0");
    DRFT_TRY(check_each("maps", material.maps, [&](const PbrMap& map) { return check_pbr_map(map, texture_count); }));
    const auto is_out_of_order = [](const PbrMap& a, const PbrMap& b) { return a.slot >= b.slot; };
    if (std::ranges::adjacent_find(material.maps, is_out_of_order) != material.maps.end())
        return malformed("maps: their slots do not ascend");
    return check_each("variants", material.variants, [&](const VariantMaterial& choice) -> Status {
        if (choice.variant >= table.variants.size())
            return malformed("variant: there is no variant %u", choice.variant);
        if (choice.material >= table.materials.size() || table.materials[choice.material].topology != material.topology)
            return malformed("material: there is no material %u of the same topology", choice.material);
        return {};
    });
}

Status check_material_table(const MaterialTable& table, std::size_t mesh_count, std::size_t texture_count) {
    DRFT_TRY(check_length("ofMesh", table.of_mesh.size(), mesh_count));
    for (const std::uint32_t material : table.of_mesh)
        if (material >= table.materials.size()) return malformed("ofMesh: there is no material %u", material);
    return check_each("materials", table.materials,
                      [&](const PbrMaterial& material) { return check_pbr_material(material, table, texture_count); });
}

Status check_vertex_record(const VertexRecord& record) {
    if (!record.second_uvs.empty()) DRFT_TRY(check_length("secondUvs", record.second_uvs.size(), record.vertex_count));
    if (!record.packed_uvs.empty())
        DRFT_TRY(
            check_length("packedUvs", record.packed_uvs.size(), record.second_uvs.empty() ? record.vertex_count : 0));
    DRFT_TRY(check_finite("secondUvs", record.second_uvs));
    DRFT_TRY(check_finite("uvOrigin", record.uv_origin));
    DRFT_TRY(check_finite("uvStep", record.uv_step));
    const std::uint64_t count = std::uint64_t{record.vertex_count} * record.target_count;
    const MorphRecord same_layout = {.further_deltas = record.normal_deltas, .further_mask = record.normal_mask};
    if ((count != 0 && record.normal_mask.empty()) || !same_layout.has_further_deltas(count))
        return malformed("normalMask: it needs a bit for each vertex of each target, one set for each delta");
    return check_finite("normalDeltas", record.normal_deltas);
}

} // namespace

Status check_materials(std::span<const MaterialTable> records, std::size_t mesh_count, std::size_t texture_count) {
    DRFT_TRY(check_length("tables", records.size(), 1));
    return under(check_material_table(records[0], mesh_count, texture_count), "tables", 0);
}

Status check_ktx2(std::span<const Ktx2Record> records, std::size_t texture_count) {
    DRFT_TRY(check_length("files", records.size(), 1));
    if (records[0].texture >= texture_count)
        return malformed("files[0].texture: there is no texture %u, of the file's %zu", records[0].texture,
                         texture_count);
    const std::string_view text(reinterpret_cast<const char*>(records[0].file.data()), records[0].file.size());
    return text.starts_with(ktx2_signature) ? Status() : malformed("files[0].file: it is not KTX2");
}

Status check_vertices(std::span<const VertexRecord> records) {
    DRFT_TRY(check_length("vertices", records.size(), 1));
    return under(check_vertex_record(records[0]), "vertices", 0);
}

void VertexRecord::decode_second_uvs(std::span<Vec2> out) const {
    std::ranges::copy(second_uvs, out.begin());
    std::ranges::transform(packed_uvs, out.begin(), [&](std::uint32_t word) {
        return Vec2{uv_origin.x + static_cast<float>(word & 0xFFFF) * uv_step.x,
                    uv_origin.y + static_cast<float>(word >> 16) * uv_step.y};
    });
}

void VertexRecord::decode_normal_deltas(std::span<Vec3> out) const {
    for (std::size_t i = 0, next = 0; i < out.size(); ++i)
        out[i] = (normal_mask[i / 32] >> i % 32 & 1) != 0 ? normal_deltas[next++] : Vec3();
}

PbrExtensions within_range(PbrExtensions factors) {
    for (const PbrFactor<float>& factor : pbr_numbers)
        factors.*factor.member = std::clamp(factors.*factor.member, factor.least, factor.most);
    for (const PbrFactor<Vec3>& factor : pbr_colors)
        for (std::size_t i = 0; i < 3; ++i)
            (factors.*factor.member)[i] = std::clamp((factors.*factor.member)[i], factor.least, factor.most);
    if (factors.ior != 0) factors.ior = std::max(factors.ior, 1.0F);
    return factors;
}

} // namespace format_detail
} // namespace drft
