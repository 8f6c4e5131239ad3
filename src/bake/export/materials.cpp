#include "bake/export/materials.hpp"

#include "bake/materials/source_image.hpp"
#include "base/internal/try.hpp"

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
    for (const Texture& texture : asset.textures) {
        std::int32_t& index = result.of_texture.emplace_back(-1);
        if (texture.name == plain_metal_name && texture.width == 1 && texture.height == 1) continue;
        const Result<SharedBytes> file = image_file(texture, context.limits);
        if (!file && file.error().code() == ErrorCode::out_of_memory) return file.error();
        if (file)
            index = import_detail::append(result.images, {std::string(texture.name), *file});
        else
            context.dropped.insert(file.error().within("the texture %s", Quoted(texture.name).c_str()).message());
    }
    return result;
}

SceneMaterial export_material(ExportContext& context, const Asset& asset, const ExportedImages& images,
                              std::size_t ordinal, ScenePrimitive& primitive) {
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

} // namespace drft::bake_detail
