// Converts glTF's metallic-roughness materials to those of MATL, which have four maps and one set of coordinates.

#include "bake/materials/engine_materials.hpp"

#include "bake/mesh/mesh_data.hpp"
#include "base/internal/elementary.hpp"

#include <algorithm>
#include <cmath>

namespace drft::bake_detail {
namespace {

UvTransform uv_transform_of(const SceneTexture& map) {
    const auto [sine, cosine] =
        map.rotation == 0 ? SineCosine{0, 1} : sine_cosine(std::fmod(double{map.rotation}, 2 * pi));
    return {cosine * map.scale.x, sine * map.scale.y, -sine * map.scale.x,
            cosine * map.scale.y, map.offset.x,       map.offset.y};
}

/// The map that takes coordinates under `base` to those under `other`, if it takes whole tiles to whole tiles.
std::optional<UvTransform> tiling_within(const UvTransform& base, const UvTransform& other) {
    if (base == other) return UvTransform();
    const double area = base.uu * base.vv - base.uv * base.vu;
    UvTransform relative = {
        (other.uu * base.vv - other.uv * base.vu) / area, (other.uv * base.uu - other.uu * base.uv) / area,
        (other.vu * base.vv - other.vv * base.vu) / area, (other.vv * base.uu - other.vu * base.uv) / area};
    for (double* factor : {&relative.uu, &relative.uv, &relative.vu, &relative.vv}) {
        if (!(std::fabs(*factor - std::round(*factor)) <= 1e-4 && std::fabs(*factor) <= 64)) return std::nullopt;
        *factor = std::round(*factor);
    }
    const DVec2 moved = relative({base.u0, base.v0});
    relative.u0 = other.u0 - moved.x;
    relative.v0 = other.v0 - moved.y;
    return relative;
}

bool is_glass(const SceneMaterial& source) {
    return source.transmission > 0;
}

} // namespace

void plan_engine_maps(BakeContext& context, TextureRequests& requests, const SceneMaterial& source, StrayMaps strays,
                      BakedMaterial& material) {
    // The first usable map sets the coordinates, and the others must be expressible in them.
    const auto channel = [&](const SceneTexture& map, const char* slot) -> TextureDesc::Channel {
        TextureDesc::Channel found = requests.channel_of(map);
        if (found.image < 0) return {};
        if (!std::exchange(material.textured, true)) {
            material.uv_set = map.uv_set;
            material.uv_transform = uv_transform_of(map);
            material.map_transform = {map.offset, map.rotation, map.scale};
        }
        const std::optional<UvTransform> relative =
            map.uv_set == material.uv_set ? tiling_within(material.uv_transform, uv_transform_of(map)) : std::nullopt;
        if (relative) {
            found.uv_transform = *relative;
            return found;
        }
        if (strays == StrayMaps::lost || &map == &source.opacity_map)
            context.note(SceneNoteKind::dropped,
                         "dropped the %s map of material %s, which has texture coordinates of its own", slot,
                         Quoted(source.name).c_str());
        else if (strays == StrayMaps::lost_to_engine)
            context.note(
                SceneNoteKind::choice,
                "DriftEngine will draw material %s without its %s map, which has texture coordinates of its own",
                Quoted(source.name).c_str(), slot);
        return {};
    };
    const auto whole = &TextureRequests::whole;
    TextureDesc albedo = whole(TextureUsage::color, channel(source.base_color_map, "colour"), source.base_color_map);
    if (const TextureDesc::Channel opacity = channel(source.opacity_map, "opacity"); opacity.image >= 0)
        albedo.channels[3] = opacity;
    material.albedo = requests.request_unless_blank(albedo);
    material.emissive_map = requests.request_unless_blank(
        whole(TextureUsage::color, channel(source.emissive_map, "emissive"), source.emissive_map));
    TextureDesc normal = whole(TextureUsage::normal, channel(source.normal_map, "normal"), source.normal_map);
    normal.normal_scale = source.normal_scale;
    material.normal_map = requests.request_unless_blank(normal);

    const TextureDesc::Channel rough = channel(source.roughness_map, "roughness"),
                               metal = channel(source.metallic_map, "metalness");
    const TextureDesc::Channel occlusion = channel(source.occlusion_map, "occlusion");
    material.has_metallic_map = metal.image >= 0;
    const float metallic = source.metallic_map.image >= 0 && metal.image < 0 ? 0 : source.metallic;
    TextureDesc orm = {TextureUsage::data, {occlusion, rough, metal}};
    // A channel that nothing reads may hold anything, which often lets an image be stored as it came.
    const TextureDesc as_is = whole(TextureUsage::data, rough, {});
    if ((occlusion.image < 0 || occlusion == as_is.channels[0]) && rough == as_is.channels[1] &&
        (metallic == 0 || metal == as_is.channels[2]))
        orm = as_is;
    if (occlusion.image >= 0) material.occlusion_strength = source.occlusion_strength;
    // The engine knows metal only through this map.
    material.orm_map = metallic > 0 && !source.unlit ? requests.request(orm) : requests.request_unless_blank(orm);
}

void convert_factors(const SceneMaterial& source, bool blend_as_cutout, BakedMaterial& material) {
    material.name = source.name;
    material.color = xyz(source.base_color);
    material.double_sided = source.double_sided;
    material.substance = source.substance;
    material.extras = source.extras;

    // A factor that goes with a map is usually 1: without the map all would glow, or be metal.
    const Vec3 emissive = source.emissive_map.image >= 0 && material.emissive_map < 0 ? Vec3() : source.emissive;
    const float metallic =
        source.metallic_map.image >= 0 && (material.orm_map < 0 || !material.has_metallic_map) ? 0 : source.metallic;
    if (material.orm_map < 0) material.occlusion_strength = 0;

    material.emissive_strength = std::max(max_component(emissive), 0.0F);
    material.emissive = std::min(material.emissive_strength, 1.0F);
    if (material.emissive_strength > 0) material.emissive_color = max(emissive, Vec3()) / material.emissive_strength;

    const float alpha = std::clamp(source.base_color.w, 0.0F, 1.0F);
    material.blend = source.alpha == SceneAlpha::blend || is_glass(source);
    if (source.alpha == SceneAlpha::blend) material.opacity = alpha;
    // The engine tests the texel's alpha alone.
    if (source.alpha == SceneAlpha::mask) material.cutout = source.alpha_cutoff / std::max(alpha, 1e-6F);
    if (blend_as_cutout && source.alpha == SceneAlpha::blend && !is_glass(source)) {
        material.blend = false;
        material.opacity = 1;
        material.cutout = 0.5F;
    }

    const bool has_orm = material.orm_map >= 0;
    if (has_orm) {
        material.roughness_scale = source.roughness;
        material.metallic_scale = metallic;
        material.specular = material.reflectivity = source.specular.value_or(0);
    } else {
        material.roughness = source.roughness;
        material.specular = source.specular.value_or(material.albedo < 0 ? metallic : 0);
        material.reflectivity = source.specular.value_or(material.albedo < 0 || source.metallic_stated ? metallic : 0);
    }
    if (is_glass(source)) {
        material.transmission = source.transmission;
        material.frost = std::max(source.diffuse_transmission, has_orm ? 0 : source.roughness);
        material.tint = material.color * source.transmission_color;
    }
}

} // namespace drft::bake_detail
