#include "bake/export/materials.hpp"

#include "bake/materials/pbr_materials.hpp"
#include "bake/mesh/mesh_data.hpp"
#include "base/internal/try.hpp"
#include "format/internal/pbr_names.hpp"

#include <algorithm>
#include <cmath>

namespace drft::bake_detail {
namespace {

/// As a PNG, JPEG or WebP file.
Result<SharedBytes> image_file(const Texture& texture, const Limits& limits) {
    if (texture.codec != TextureCodec::raw && texture.codec != TextureCodec::blocks) {
        DRFT_TRY(image::read_info(texture.image));
        return SharedBytes{texture.image};
    }
    image::Pixels decoded;
    image::PixelView pixels;
    if (texture.codec == TextureCodec::raw) {
        DRFT_TRY_ASSIGN(const Bytes texels, raw_texels(texture));
        pixels = {texture.width, texture.height, {reinterpret_cast<const std::uint8_t*>(texels.data()), texels.size()}};
        if (texels.empty()) return Error(ErrorCode::malformed, "it has no texels");
    } else {
        DRFT_TRY_ASSIGN(const BlockImage blocks, read_block_image(texture));
        DRFT_TRY_ASSIGN(decoded, decode_image({.kind = ImageEncoding::blocks, .blocks = blocks}, limits));
        if (blocks.format == BlockFormat::bc5) reconstruct_normal_z(decoded);
        pixels = decoded;
    }
    DRFT_TRY_ASSIGN(Array<std::byte> file, image::encode_png(pixels));
    return import_detail::share(std::move(file));
}

template <class Value>
bool is_constant(std::span<const Value> values) {
    return std::ranges::all_of(values, [&](const Value& value) { return value == values[0]; });
}

/// The engine shades from the vertices, and glTF from the material.
template <class Value>
Value first_of(ExportContext& context, std::span<const Value> values, Value absent, const char* name) {
    if (!is_constant(values)) context.dropped.insert(std::string(name) + " that varies within a mesh");
    return values.empty() ? absent : values[0];
}

void export_colors(const Mesh& mesh, ScenePrimitive& primitive, SceneMaterial& material) {
    const bool has_alpha = std::ranges::any_of(mesh.channel, [](Vec4 channel) { return channel.z != 1; });
    if (is_constant(mesh.colors) && !has_alpha) {
        const Vec3 color = saturate(mesh.colors[0]);
        material.base_color = {color.x, color.y, color.z, 1};
        return;
    }
    for (std::size_t v = 0; v < mesh.colors.size(); ++v) {
        const Vec3 color = saturate(mesh.colors[v]);
        primitive.colors.push_back({color.x, color.y, color.z, has_alpha ? saturate(mesh.channel[v].z) : 1});
    }
}

} // namespace

Result<ExportedImages> export_images(ExportContext& context, const Asset& asset) {
    ExportedImages result;
    std::vector<Bytes> ktx2_files(asset.textures.size());
    for (const ExtensionChunk& chunk : asset.extensions)
        if (const auto records = context.records<format_detail::Ktx2Record>(chunk);
            !records.empty() && context.passes(chunk.code, format_detail::check_ktx2(records, ktx2_files.size())))
            ktx2_files[records[0].texture] = records[0].file;
    for (const Texture& texture : asset.textures) {
        const Bytes ktx2 = ktx2_files[result.of_texture.size()];
        std::int32_t& index = result.of_texture.emplace_back(-1);
        if (texture.name == plain_metal_name && texture.width == 1 && texture.height == 1) continue;
        const Result<SharedBytes> file = ktx2.empty() ? image_file(texture, context.limits) : SharedBytes{ktx2};
        if (!file && file.error().code() == ErrorCode::out_of_memory) return file.error();
        if (file)
            index = import_detail::append(result.images, {std::string(texture.name), *file});
        else
            context.dropped.insert(file.error().within("the texture %s", Quoted(texture.name).c_str()).message());
    }
    return result;
}

SceneMaterial export_material(ExportContext& context, const Asset& asset, const ExportedImages& images,
                              std::size_t ordinal, double scale, ScenePrimitive& primitive) {
    const Mesh& mesh = asset.meshes[ordinal].arrays;
    const Material source = asset.materials.empty() ? Material() : asset.materials[ordinal];
    SceneMaterial out = {.name = std::string(source.name), .double_sided = source.double_sided};
    export_colors(mesh, primitive, out);

    const auto image = [&](std::int32_t texture) {
        return texture < 0 ? -1 : images.of_texture[static_cast<std::size_t>(texture)];
    };
    out.base_color_map.image = image(source.albedo);
    out.normal_map.image = image(source.normal_map);
    out.emissive_map.image = image(source.emissive_map);
    out.roughness_map.image = image(source.orm_map);
    if (source.occlusion_strength > 0) out.occlusion_map.image = image(source.orm_map);
    out.occlusion_strength = saturate(source.occlusion_strength);
    import_detail::for_each_map(out, [&](const SceneTexture& map) {
        if (map.image >= 0 && primitive.uv_sets.empty()) primitive.uv_sets.emplace_back(mesh.positions.size());
    });

    const bool has_orm = source.orm_map >= 0;
    out.metallic = has_orm ? saturate(source.metallic_scale) : 0;
    out.roughness =
        saturate(has_orm ? source.roughness_scale : first_of(context, mesh.roughness, default_roughness, "roughness"));
    const float emissive = first_of(context, mesh.emissive, 0.0F, "emission");
    const Vec3 emissive_color = first_of(context, mesh.emissive_color, default_emissive_color, "emission");
    if (emissive > 0 && std::isfinite(emissive))
        out.emissive = saturate(emissive_color.x < 0 ? mesh.colors[0] : emissive_color) * emissive;

    out.transmission = saturate(source.transmission);
    // In glTF the base colour tints too, so only the rest of the tint is the volume's.
    const Vec3 base = primitive.colors.empty() ? xyz(out.base_color) : saturate(source.color);
    for (std::size_t i = 0; i < 3; ++i)
        if (source.tint[i] < 0.9999F * base[i]) out.transmission_color[i] = saturate(source.tint[i] / base[i]);
    // A volume tints by its attenuation colour where it is as thick as its attenuation distance.
    if (out.transmission > 0 && out.transmission_color != Vec3{1, 1, 1})
        out.extensions = {.thickness = static_cast<float>(pane_thickness * scale),
                          .attenuation_distance = pane_thickness,
                          .attenuation_color = out.transmission_color};
    if (source.opacity < 1 || (source.blend && out.transmission == 0)) {
        out.alpha = SceneAlpha::blend;
        out.base_color.w = saturate(source.opacity);
    } else if (source.cutout > 0) {
        out.alpha = SceneAlpha::mask;
        out.alpha_cutoff = source.cutout;
    }
    if (!mesh.grain.empty() || !mesh.relief.empty() || !mesh.layers.empty())
        context.dropped.insert("grain, relief and texture layers");
    return out;
}

SceneMaterial export_pbr_material(const PbrMaterial& source, const Asset& asset, const ExportedImages& images,
                                  double scale, ScenePrimitive& primitive) {
    const Vec3 color = saturate(xyz(source.base_color));
    SceneMaterial out = {.name = std::string(source.name),
                         .base_color = {color.x, color.y, color.z, saturate(source.base_color.w)},
                         .metallic = saturate(source.metallic),
                         .roughness = saturate(source.roughness),
                         .emissive = max(source.emissive, Vec3()),
                         .normal_scale = source.normal_scale,
                         .occlusion_strength = saturate(source.occlusion_strength),
                         .alpha = static_cast<SceneAlpha>(source.alpha),
                         .alpha_cutoff = std::max(source.alpha_cutoff, 0.0F),
                         .double_sided = source.has(PbrMaterial::double_sided),
                         .unlit = source.has(PbrMaterial::unlit),
                         .transmission = saturate(source.transmission),
                         .diffuse_transmission = saturate(source.diffuse_transmission),
                         .extensions = source.extensions};
    out.extensions.thickness *= static_cast<float>(scale);
    if (asset.head.unit_scale > 0) out.extensions.attenuation_distance *= asset.head.unit_scale;
    out.extensions = format_detail::within_range(out.extensions);
    SceneTexture* const core[] = {&out.base_color_map, &out.emissive_map, &out.normal_map, &out.roughness_map,
                                  &out.occlusion_map};
    for (const auto& [slot, texture, uv_set, sampler, transform] : source.maps) {
        const SceneTexture map = {.image = images.of_texture[texture],
                                  .uv_set = uv_set,
                                  .offset = transform.offset,
                                  .rotation = transform.rotation,
                                  .scale = transform.scale,
                                  .wrap_u = static_cast<SceneWrap>(sampler.wrap_u),
                                  .wrap_v = static_cast<SceneWrap>(sampler.wrap_v),
                                  .magnify = sampler.magnify,
                                  .minify = sampler.minify,
                                  .mip = sampler.mip};
        if (map.image < 0) continue;
        if (primitive.uv_sets.size() <= uv_set)
            primitive.uv_sets.resize(uv_set + 1, std::vector<Vec2>(primitive.positions.size()));
        if (slot <= MapSlot::occlusion)
            *core[static_cast<std::size_t>(slot)] = map;
        else
            out.extension_maps.push_back({slot, map});
    }
    return out;
}

void restore_vertices(const PbrMaterial& own, const Asset& asset, std::size_t ordinal, ScenePrimitive& primitive) {
    const UvMatrix to_source = uv_matrix(own, {});
    if (!primitive.uv_sets.empty() && own.stored_transform != MapTransform())
        for (Vec2& uv : primitive.uv_sets[0]) uv = to_source(uv);

    const Mesh& mesh = asset.meshes[ordinal].arrays;
    const Vec3 factor = asset.materials.empty() ? xyz(own.base_color) : asset.materials[ordinal].color;
    const bool has_alpha = std::ranges::any_of(mesh.channel, [](Vec4 channel) { return channel.z != 1; });
    if (is_constant(mesh.colors) && mesh.colors[0] == factor && !has_alpha) return;
    primitive.colors.reserve(mesh.colors.size());
    for (std::size_t v = 0; v < mesh.colors.size(); ++v) {
        const auto share = [&](std::size_t i) { return factor[i] > 0 ? saturate(mesh.colors[v][i] / factor[i]) : 1; };
        primitive.colors.push_back({share(0), share(1), share(2), has_alpha ? saturate(mesh.channel[v].z) : 1});
    }
}

} // namespace drft::bake_detail
