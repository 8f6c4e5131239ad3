#include "bake/pictures/recipe.hpp"
#include "base/internal/elementary.hpp"
#include "base/internal/try.hpp"

#include <algorithm>
#include <cmath>

namespace drft::bake_detail {
namespace {

UvMap uv_map_of(const SceneTexture& map) {
    const auto [sine, cosine] =
        map.rotation == 0 ? SineCosine{0, 1} : sine_cosine(std::fmod(double{map.rotation}, 2 * pi));
    return {cosine * map.scale.x, sine * map.scale.y, -sine * map.scale.x,
            cosine * map.scale.y, map.offset.x,       map.offset.y};
}

/// The map that takes coordinates under `base` to those under `other`, if it takes whole tiles to whole tiles.
std::optional<UvMap> tiling_within(const UvMap& base, const UvMap& other) {
    if (base == other) return UvMap();
    const double area = base.uu * base.vv - base.uv * base.vu;
    UvMap relative = {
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
void describe_surface(const SceneMaterial& source, bool blend_as_cutout, Look& look) {
    Material& material = look.material;
    material.name = source.name;
    material.color = xyz(source.base_color);
    material.double_sided = source.double_sided;
    look.substance = source.substance;

    look.emissive = std::max(max_component(source.emissive), 0.0F);
    material.emissive = std::min(look.emissive, 1.0F);
    if (look.emissive > 0) material.emissive_color = max(source.emissive, Vec3()) / look.emissive;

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
        material.tint = source.transmission_color;
    }
}

/// Works out the textures that the materials need, makes each once, and then describes the materials.
class LookBaker {
public:
    explicit LookBaker(Baking& baking) : baking_(baking), scene_(baking.scene) {
        std::map<std::string_view, std::int32_t> by_content;
        for (const SceneImage& image : scene_.images) {
            const auto place = static_cast<std::int32_t>(sources_.size());
            first_alike_.push_back(by_content.emplace(import_detail::as_text(image.data.bytes), place).first->second);
            sources_.push_back(open_picture(image.data.bytes));
        }
    }

    Status run() {
        baking_.looks.resize(scene_.materials.size() + 1);
        std::vector<bool> used(baking_.looks.size());
        for (const Part& part : baking_.parts) used[part.look] = true;
        for (std::size_t i = 0; i < scene_.materials.size(); ++i)
            if (used[i]) plan_maps(scene_.materials[i], baking_.looks[i]);
        DRFT_TRY(cook_all());
        for (std::size_t i = 0; i < scene_.materials.size(); ++i) {
            Material& material = baking_.looks[i].material;
            for (std::int32_t* map :
                 {&material.albedo, &material.normal_map, &material.orm_map, &material.emissive_map})
                if (*map >= 0) *map = ordinals_[place_of(*map)];
            if (material.orm_map < 0) material.occlusion_strength = 0;
            // A factor that goes with a map is usually 1: without the map all would glow, or be metal.
            SceneMaterial& source = scene_.materials[i];
            if (source.emissive_map.image >= 0 && material.emissive_map < 0) source.emissive = {};
            if (source.metallic_map.image >= 0 && material.orm_map < 0) source.metallic = 0;
            describe_surface(source, baking_.options.blend_as_cutout, baking_.looks[i]);
        }
        describe_surface(baking_.keep(SceneMaterial()), false, baking_.looks.back());
        return {};
    }

private:
    void warn_unbound(std::string_view name, const Error& error) {
        baking_.note(SceneNoteKind::warning, "the image %s is left unbound: %s", Quoted(name).c_str(), error.message());
    }

    /// The first usable map of a material sets its coordinates, and the others must be expressible in them.
    Recipe::Channel channel_of(const SceneTexture& map, const char* slot, const SceneMaterial& source, Look& look) {
        if (map.image < 0) return {};
        if (const Result<SourcePicture>& picture = sources_[place_of(map.image)]; !picture) {
            warn_unbound(scene_.images[place_of(map.image)].name, picture.error());
            return {};
        }
        if (!std::exchange(look.textured, true)) {
            look.uv_set = map.uv_set;
            look.uv_map = uv_map_of(map);
        }
        const std::optional<UvMap> relative =
            map.uv_set == look.uv_set ? tiling_within(look.uv_map, uv_map_of(map)) : std::nullopt;
        if (!relative) {
            baking_.note(SceneNoteKind::dropped,
                         "dropped the %s map of material %s, which has texture coordinates of its own", slot,
                         Quoted(source.name).c_str());
            return {};
        }
        look.repeats = look.repeats && map.wrap_u == SceneWrap::repeat && map.wrap_v == SceneWrap::repeat;
        return {first_alike_[place_of(map.image)], map.channel, *relative};
    }

    static Recipe whole(PictureRole role, const Recipe::Channel& picture) {
        Recipe recipe = {.role = role};
        for (std::uint8_t i = 0; i < 4 && picture.image >= 0; ++i)
            recipe.channels[i] = {picture.image, i, picture.uv_map};
        return recipe;
    }

    /// Until the textures are cooked, a material's maps are places in `recipes_`.
    std::int32_t request(const Recipe& recipe) {
        const auto [entry, is_new] = places_.emplace(recipe, static_cast<std::int32_t>(recipes_.size()));
        if (is_new) recipes_.push_back(recipe);
        return entry->second;
    }
    std::int32_t request_unless_blank(const Recipe& recipe) {
        return recipe.channels == Recipe().channels ? -1 : request(recipe);
    }

    void plan_maps(SceneMaterial& source, Look& look) {
        const auto channel = [&](const SceneTexture& map, const char* slot) {
            return channel_of(map, slot, source, look);
        };
        Material& material = look.material;
        Recipe albedo = whole(PictureRole::color, channel(source.base_color_map, "colour"));
        if (const Recipe::Channel opacity = channel(source.opacity_map, "opacity"); opacity.image >= 0)
            albedo.channels[3] = opacity;
        material.albedo = request_unless_blank(albedo);
        material.emissive_map =
            request_unless_blank(whole(PictureRole::color, channel(source.emissive_map, "emissive")));
        Recipe normal = whole(PictureRole::normal, channel(source.normal_map, "normal"));
        normal.normal_scale = source.normal_scale;
        material.normal_map = request_unless_blank(normal);

        const Recipe::Channel rough = channel(source.roughness_map, "roughness"),
                              metal = channel(source.metallic_map, "metalness");
        const Recipe::Channel occlusion = channel(source.occlusion_map, "occlusion");
        if (source.metallic_map.image >= 0 && metal.image < 0) source.metallic = 0;
        Recipe orm = {PictureRole::data, {occlusion, rough, metal}};
        // A channel that nothing reads may hold anything, which often lets a picture be stored as it came.
        const Recipe as_is = whole(PictureRole::data, rough);
        if ((occlusion.image < 0 || occlusion == as_is.channels[0]) && rough == as_is.channels[1] &&
            (source.metallic == 0 || metal == as_is.channels[2]))
            orm = as_is;
        if (occlusion.image >= 0) material.occlusion_strength = source.occlusion_strength;
        // The engine knows metal only through this map.
        material.orm_map = source.metallic > 0 && !source.unlit ? request(orm) : request_unless_blank(orm);

        if (source.unlit)
            baking_.note(SceneNoteKind::dropped, "dropped a material's being unlit; it is lit like any other");
        if (source.diffuse_transmission > 0 && !is_glass(source))
            baking_.note(SceneNoteKind::dropped, "dropped the diffuse transmission of a material that is not glass");
    }

    std::string name_of(const Recipe& recipe) const {
        std::string name;
        for (const auto* channel = recipe.channels.begin(); channel != recipe.channels.end(); ++channel)
            if (channel->image >= 0 &&
                std::ranges::find(recipe.channels, channel->image, &Recipe::Channel::image) == channel)
                name += (name.empty() ? "" : "+") + scene_.images[place_of(channel->image)].name;
        return name.empty() && recipe.role == PictureRole::data ? std::string(plain_metal_name) : name;
    }

    Status cook_all() {
        std::vector<std::optional<CookedTexture>> cooked(recipes_.size());
        DRFT_TRY(baking_.for_each("textures", recipes_.size(), [&](std::size_t i) -> Status {
            Result<CookedTexture> result = cook(recipes_[i], sources_, baking_.options);
            if (result)
                cooked[i] = std::move(*result);
            else if (result.error().code() == ErrorCode::out_of_memory ||
                     result.error().code() == ErrorCode::limit_exceeded)
                return result.error().within("the image %s", Quoted(name_of(recipes_[i])).c_str());
            else
                warn_unbound(name_of(recipes_[i]), result.error());
            return {};
        }));
        std::vector<Texture> textures;
        for (std::size_t i = 0; i < recipes_.size(); ++i) {
            ordinals_.push_back(cooked[i] ? static_cast<std::int32_t>(textures.size()) : -1);
            if (!cooked[i]) continue;
            textures.push_back(baking_.keep(std::move(*cooked[i])).texture);
            textures.back().name = baking_.keep(name_of(recipes_[i]));
        }
        baking_.report.textures = textures.size();
        baking_.asset.textures = baking_.keep(std::move(textures));
        return {};
    }

    Baking& baking_;
    Scene& scene_;
    std::vector<Result<SourcePicture>> sources_;
    std::vector<std::int32_t> first_alike_; ///< For each image, the first with the same bytes.
    std::vector<Recipe> recipes_;
    std::map<Recipe, std::int32_t> places_;
    std::vector<std::int32_t> ordinals_; ///< For each recipe, its texture or -1.
};

} // namespace

Status bake_looks(Baking& baking) {
    return LookBaker(baking).run();
}

} // namespace drft::bake_detail
