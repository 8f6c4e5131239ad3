// Converts glTF's metallic-roughness materials to the container's, and works out which textures they need.

#include "bake/materials/materials.hpp"

#include "bake/materials/texture.hpp"
#include "bake/mesh/mesh_data.hpp"
#include "base/internal/elementary.hpp"
#include "base/internal/try.hpp"

#include <algorithm>
#include <cmath>

namespace drft::bake_detail {
namespace {

constexpr float Vec4::*components[] = {&Vec4::x, &Vec4::y, &Vec4::z, &Vec4::w};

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

/// All but the maps.
void convert_factors(const SceneMaterial& source, bool blend_as_cutout, BakedMaterial& material) {
    material.name = source.name;
    material.color = xyz(source.base_color);
    material.double_sided = source.double_sided;
    material.substance = source.substance;
    material.extras = source.extras;

    material.emissive_strength = std::max(max_component(source.emissive), 0.0F);
    material.emissive = std::min(material.emissive_strength, 1.0F);
    if (material.emissive_strength > 0)
        material.emissive_color = max(source.emissive, Vec3()) / material.emissive_strength;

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
        material.metallic_scale = source.metallic;
        material.specular = material.reflectivity = source.specular.value_or(0);
    } else {
        material.roughness = source.roughness;
        material.specular = source.specular.value_or(material.albedo < 0 ? source.metallic : 0);
        material.reflectivity =
            source.specular.value_or(material.albedo < 0 || source.metallic_stated ? source.metallic : 0);
    }
    if (is_glass(source)) {
        material.transmission = source.transmission;
        material.frost = std::max(source.diffuse_transmission, has_orm ? 0 : source.roughness);
        material.tint = material.color * source.transmission_color;
    }
}

/// Works out the textures that the materials need, makes each once, and then describes the materials.
class MaterialBaker {
public:
    MaterialBaker(BakeContext& context, std::span<const SceneImage> images, const BakeOptions& options)
        : context_(context), images_(images), options_(options) {
        std::map<std::string_view, std::int32_t> by_content;
        for (const SceneImage& image : images) {
            const auto index = static_cast<std::int32_t>(sources_.size());
            first_alike_.push_back(by_content.emplace(import_detail::as_text(image.data.bytes), index).first->second);
            sources_.push_back(open_image(image.data.bytes));
        }
    }

    Result<MaterialSet> run(std::vector<SceneMaterial> materials, const std::vector<bool>& used) {
        MaterialSet set;
        set.sources = std::move(materials);
        set.materials.resize(set.sources.size() + 1);
        for (std::size_t i = 0; i < set.sources.size(); ++i)
            if (used[i]) plan_maps(set.sources[i], set.materials[i]);
        DRFT_TRY_ASSIGN(const std::vector<std::int32_t> ordinals, cook_all(set));
        set.sources.emplace_back();
        for (std::size_t i = 0; i < set.sources.size(); ++i) {
            BakedMaterial& material = set.materials[i];
            for (std::int32_t* map :
                 {&material.albedo, &material.normal_map, &material.orm_map, &material.emissive_map})
                if (*map >= 0) *map = ordinals[to_index(*map)];
            if (material.orm_map < 0) material.occlusion_strength = 0;
            // A factor that goes with a map is usually 1: without the map all would glow, or be metal.
            SceneMaterial& source = set.sources[i];
            if (source.emissive_map.image >= 0 && material.emissive_map < 0) source.emissive = {};
            if (source.metallic_map.image >= 0 && material.orm_map < 0) source.metallic = 0;
            convert_factors(source, options_.blend_as_cutout, material);
        }
        return set;
    }

private:
    void warn_unbound(std::string_view name, const Error& error) {
        context_.note(SceneNoteKind::warning, "the image %s is left unbound: %s", Quoted(name).c_str(),
                      error.message());
    }

    /// The first usable map of a material sets its coordinates, and the others must be expressible in them.
    TextureDesc::Channel channel_of(const SceneTexture& map, const char* slot, const SceneMaterial& source,
                                    BakedMaterial& material) {
        if (map.image < 0) return {};
        if (const Result<SourceImage>& opened = sources_[to_index(map.image)]; !opened) {
            warn_unbound(images_[to_index(map.image)].name, opened.error());
            return {};
        }
        if (!std::exchange(material.textured, true)) {
            material.uv_set = map.uv_set;
            material.uv_transform = uv_transform_of(map);
        }
        const std::optional<UvTransform> relative =
            map.uv_set == material.uv_set ? tiling_within(material.uv_transform, uv_transform_of(map)) : std::nullopt;
        if (!relative) {
            context_.note(SceneNoteKind::dropped,
                          "dropped the %s map of material %s, which has texture coordinates of its own", slot,
                          Quoted(source.name).c_str());
            return {};
        }
        material.repeats = material.repeats && map.wrap_u == SceneWrap::repeat && map.wrap_v == SceneWrap::repeat;
        return {first_alike_[to_index(map.image)],
                map.channel,
                *relative,
                map.prefers_alpha,
                map.gain.*components[map.channel],
                map.bias.*components[map.channel]};
    }

    static TextureDesc whole(TextureUsage usage, const TextureDesc::Channel& source, const SceneTexture& map = {}) {
        TextureDesc desc = {.usage = usage};
        for (std::uint8_t i = 0; i < 4 && source.image >= 0; ++i)
            desc.channels[i] = {source.image,
                                i,
                                source.uv_transform,
                                false,
                                map.gain.*components[i],
                                map.bias.*components[i],
                                usage == TextureUsage::color ? map.color_space : SceneColorSpace()};
        return desc;
    }

    /// Until the textures are cooked, a material's maps are indices into `descs_`.
    std::int32_t request(const TextureDesc& desc) {
        const auto [entry, is_new] = desc_indices_.emplace(desc, static_cast<std::int32_t>(descs_.size()));
        if (is_new) descs_.push_back(desc);
        return entry->second;
    }
    std::int32_t request_unless_blank(const TextureDesc& desc) {
        return desc.channels == TextureDesc().channels ? -1 : request(desc);
    }

    void plan_maps(SceneMaterial& source, BakedMaterial& material) {
        const auto channel = [&](const SceneTexture& map, const char* slot) {
            return channel_of(map, slot, source, material);
        };
        TextureDesc albedo =
            whole(TextureUsage::color, channel(source.base_color_map, "colour"), source.base_color_map);
        if (const TextureDesc::Channel opacity = channel(source.opacity_map, "opacity"); opacity.image >= 0)
            albedo.channels[3] = opacity;
        material.albedo = request_unless_blank(albedo);
        material.emissive_map = request_unless_blank(
            whole(TextureUsage::color, channel(source.emissive_map, "emissive"), source.emissive_map));
        TextureDesc normal = whole(TextureUsage::normal, channel(source.normal_map, "normal"), source.normal_map);
        normal.normal_scale = source.normal_scale;
        material.normal_map = request_unless_blank(normal);

        const TextureDesc::Channel rough = channel(source.roughness_map, "roughness"),
                                   metal = channel(source.metallic_map, "metalness");
        const TextureDesc::Channel occlusion = channel(source.occlusion_map, "occlusion");
        if (source.metallic_map.image >= 0 && metal.image < 0) source.metallic = 0;
        TextureDesc orm = {TextureUsage::data, {occlusion, rough, metal}};
        // A channel that nothing reads may hold anything, which often lets an image be stored as it came.
        const TextureDesc as_is = whole(TextureUsage::data, rough);
        if ((occlusion.image < 0 || occlusion == as_is.channels[0]) && rough == as_is.channels[1] &&
            (source.metallic == 0 || metal == as_is.channels[2]))
            orm = as_is;
        if (occlusion.image >= 0) material.occlusion_strength = source.occlusion_strength;
        // The engine knows metal only through this map.
        material.orm_map = source.metallic > 0 && !source.unlit ? request(orm) : request_unless_blank(orm);

        if (source.unlit)
            context_.note(SceneNoteKind::dropped, "dropped a material's being unlit; it is lit like any other");
        if (is_glass(source) && source.base_color_map.image >= 0)
            context_.note(SceneNoteKind::dropped, "dropped the tint that a colour map gives to light through a glass");
        if (source.diffuse_transmission > 0 && !is_glass(source))
            context_.note(SceneNoteKind::dropped, "dropped the diffuse transmission of a material that is not glass");
    }

    std::string name_of(const TextureDesc& desc) const {
        std::string name;
        for (const auto* channel = desc.channels.begin(); channel != desc.channels.end(); ++channel)
            if (channel->image >= 0 &&
                std::ranges::find(desc.channels, channel->image, &TextureDesc::Channel::image) == channel)
                name += (name.empty() ? "" : "+") + images_[to_index(channel->image)].name;
        return name.empty() && desc.usage == TextureUsage::data ? std::string(plain_metal_name) : name;
    }

    /// Adds the textures to the set. Returns the ordinal of each that was requested, or -1.
    Result<std::vector<std::int32_t>> cook_all(MaterialSet& set) {
        std::vector<std::optional<CookedTexture>> cooked(descs_.size());
        DRFT_TRY(context_.for_each("textures", descs_.size(), [&](std::size_t i) -> Status {
            Result<CookedTexture> result = cook_texture(descs_[i], sources_, options_);
            if (result)
                cooked[i] = std::move(*result);
            else if (result.error().code() == ErrorCode::out_of_memory ||
                     result.error().code() == ErrorCode::limit_exceeded)
                return result.error().within("the image %s", Quoted(name_of(descs_[i])).c_str());
            else
                warn_unbound(name_of(descs_[i]), result.error());
            return {};
        }));
        // Textures view the names, so those must not move.
        set.texture_names.reserve(descs_.size());
        std::vector<std::int32_t> ordinals;
        for (std::size_t i = 0; i < descs_.size(); ++i) {
            ordinals.push_back(cooked[i] ? static_cast<std::int32_t>(set.textures.size()) : -1);
            if (!cooked[i]) continue;
            set.textures.push_back(cooked[i]->texture);
            set.textures.back().name = set.texture_names.emplace_back(name_of(descs_[i]));
            set.texture_bytes.push_back(std::move(cooked[i]->memory));
        }
        return ordinals;
    }

    BakeContext& context_;
    std::span<const SceneImage> images_;
    const BakeOptions& options_;
    std::vector<Result<SourceImage>> sources_;
    std::vector<std::int32_t> first_alike_; ///< For each image, the first with the same bytes.
    std::vector<TextureDesc> descs_;
    std::map<TextureDesc, std::int32_t> desc_indices_;
};

} // namespace

Result<MaterialSet> bake_materials(BakeContext& context, std::vector<SceneMaterial> materials,
                                   std::span<const SceneImage> images, const std::vector<bool>& used,
                                   const BakeOptions& options) {
    return MaterialBaker(context, images, options).run(std::move(materials), used);
}

} // namespace drft::bake_detail
