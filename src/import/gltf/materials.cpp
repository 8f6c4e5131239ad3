#include "base/internal/elementary.hpp"
#include "format/internal/pbr_names.hpp"
#include "import/gltf/sections.hpp"
#include "import/io/text.hpp"

#include <algorithm>

namespace drft::import_detail::gltf {
namespace {

constexpr std::string_view gloss_extension = "KHR_materials_pbrSpecularGlossiness";

SceneWrap read_wrap(const Json& mode) {
    constexpr std::size_t clamp_to_edge = 33071, mirrored_repeat = 33648;
    const std::size_t code = mode.size(0);
    return code == clamp_to_edge ? SceneWrap::clamp : code == mirrored_repeat ? SceneWrap::mirror : SceneWrap::repeat;
}

/// glTF takes OpenGL's numbers: 9728 and 9729 for the two plain filters, and 9984 to 9987 for those with mip levels.
void read_filters(const Json& sampler, SceneTexture& map) {
    constexpr std::size_t nearest = 9728, linear = 9729, first_mipmapped = 9984;
    if (sampler["magFilter"].size(0) == nearest) map.magnify = MapFilter::nearest;
    const std::size_t code = sampler["minFilter"].size(0);
    const bool is_mipmapped = code - first_mipmapped < 4;
    if (!is_mipmapped && code != nearest && code != linear) return;
    map.minify = code % 2 == 0 ? MapFilter::nearest : MapFilter::linear;
    map.mip = !is_mipmapped ? MipFilter::none : code < first_mipmapped + 2 ? MipFilter::nearest : MipFilter::linear;
}

float brightness(Vec3 color) {
    return square_root(dot(color * color, Vec3{0.299F, 0.587F, 0.114F}));
}

/// Finds the metalness at which a mix of a 4% dielectric and a metal is as bright as both given colors.
void convert_specular(Vec3 specular, SceneMaterial& material) {
    constexpr float dielectric = 0.04F, tiny = 1e-6F;
    Vec4& base = material.base_color;
    const Vec3 diffuse = Vec3{base.x, base.y, base.z} * ((1 - max_component(specular)) / (1 - dielectric));
    const float b = brightness(diffuse) + brightness(specular) - 2 * dielectric, c = dielectric - brightness(specular);
    const float root = (square_root(std::max(b * b - 4 * dielectric * c, 0.0F)) - b) / (2 * dielectric);
    const float metallic = c >= -tiny ? 0 : std::clamp(root, 0.0F, 1.0F);

    const Vec3 from_diffuse = diffuse / std::max(1 - metallic, tiny);
    const Vec3 from_specular = (specular - Vec3{1, 1, 1} * (dielectric * (1 - metallic))) / std::max(metallic, tiny);
    const Vec3 mixed = from_diffuse + (from_specular - from_diffuse) * (metallic * metallic);
    const Vec3 color = min(max(mixed, Vec3()), Vec3{1, 1, 1});
    base = {color.x, color.y, color.z, base.w};
    material.metallic = metallic;
}

/// By Beer's law, light keeps color ^ (thickness / distance). A wall of no thickness, or no distance, absorbs none.
Vec3 attenuation_through(const Json& volume, double scale) {
    const double thickness = volume["thicknessFactor"].real(0) * scale,
                 distance = volume["attenuationDistance"].real(0);
    if (!(thickness > 0 && distance > 0)) return {1, 1, 1};
    Vec3 kept = read_vector(volume["attenuationColor"], Vec3{1, 1, 1});
    for (std::size_t i = 0; i < 3; ++i)
        kept[i] = kept[i] >= 1  ? 1
                  : kept[i] > 0 ? static_cast<float>(power(kept[i], std::min(thickness / distance, 1e6)))
                                : 0;
    return kept;
}

class MaterialReader {
public:
    explicit MaterialReader(const Document& document)
        : document_(document), context_(document.context), textures_(document.root["textures"].items()),
          samplers_(document.root["samplers"].items()), images_(document.root["images"].items()),
          image_places_(images_.size()),
          requires_gloss_(std::ranges::any_of(document.root["extensionsRequired"].items(),
                                              [](const Json& name) { return name.text() == gloss_extension; })) {}

    /// `scale` is that of the node that draws it.
    SceneMaterial read(const Json& json, double scale) {
        SceneMaterial material = {.name = std::string(json["name"].text()), .extras = read_extras(json)};
        const Json extensions = json["extensions"], metal = json["pbrMetallicRoughness"];
        const Json gloss = extensions[gloss_extension];
        // A metallic-roughness model beside it needs no converting, but is often a mere placeholder.
        const bool has_fallback =
            !requires_gloss_ && (metal["baseColorTexture"] || (metal["baseColorFactor"] && !gloss["diffuseTexture"]));
        if (gloss && !has_fallback)
            read_specular_glossiness(gloss, material);
        else
            read_metallic_roughness(metal, material);

        material.normal_map = read_texture(json["normalTexture"]);
        material.normal_scale = json["normalTexture"]["scale"].real(1);
        material.occlusion_map = read_texture(json["occlusionTexture"]);
        material.occlusion_strength = json["occlusionTexture"]["strength"].real(1);
        material.emissive_map = read_texture(json["emissiveTexture"]);
        material.emissive = read_vector(json["emissiveFactor"], Vec3()) *
                            extensions["KHR_materials_emissive_strength"]["emissiveStrength"].real(1);

        // A factor that goes with a map is usually 1: without the map all would glow, or be metal.
        if (json["emissiveTexture"] && material.emissive_map.image < 0) material.emissive = {};
        if ((!gloss || has_fallback) && metal["metallicRoughnessTexture"] && material.metallic_map.image < 0)
            material.metallic = 0;

        const std::string_view alpha = json["alphaMode"].text();
        material.alpha = alpha == "BLEND" ? SceneAlpha::blend : alpha == "MASK" ? SceneAlpha::mask : SceneAlpha::opaque;
        material.alpha_cutoff = json["alphaCutoff"].real(material.alpha_cutoff);
        material.double_sided = json["doubleSided"].flag();
        material.unlit = static_cast<bool>(extensions["KHR_materials_unlit"]);
        read_glass(extensions, scale, material);
        read_extensions(extensions, material);
        if (const Json extras = json["extras"]; extras.is_object() && extras["substance"].is_text())
            material.substance = extras["substance"].text();
        return material;
    }

private:
    void read_metallic_roughness(const Json& json, SceneMaterial& material) {
        material.base_color = read_vector(json["baseColorFactor"], material.base_color);
        material.base_color_map = read_texture(json["baseColorTexture"]);
        material.metallic = json["metallicFactor"].real(1);
        material.metallic_stated = static_cast<bool>(json["metallicFactor"]);
        material.roughness = json["roughnessFactor"].real(1);
        material.roughness_map = material.metallic_map = read_texture(json["metallicRoughnessTexture"]);
        material.roughness_map.channel = 1;
        material.metallic_map.channel = 2;
    }

    void read_specular_glossiness(const Json& json, SceneMaterial& material) {
        material.base_color = read_vector(json["diffuseFactor"], material.base_color);
        material.base_color_map = read_texture(json["diffuseTexture"]);
        material.metallic_stated = true;
        if (json["specularGlossinessTexture"]) {
            // A dielectric whose index of refraction is 0 reflects exactly its specular color.
            material.metallic = 0;
            // Roughness is 1 - factor x alpha.
            SceneTexture& map = material.roughness_map = read_texture(json["specularGlossinessTexture"]);
            if (map.image >= 0) {
                material.extensions.ior = 0;
                material.extensions.specular_color = read_vector(json["specularFactor"], Vec3{1, 1, 1});
                material.extension_maps.push_back({MapSlot::specular_color, map});
            }
            map.channel = 3;
            map.gain.w = -json["glossinessFactor"].real(1);
            map.bias.w = 1;
            material.roughness = map.image >= 0 ? 1 : 0.4277F;
        } else {
            material.roughness = 1 - json["glossinessFactor"].real(1);
            convert_specular(read_vector(json["specularFactor"], Vec3{1, 1, 1}), material);
        }
    }

    void read_glass(const Json& extensions, double scale, SceneMaterial& material) {
        const Json clear = extensions["KHR_materials_transmission"], volume = extensions["KHR_materials_volume"];
        const Json diffuse = extensions["KHR_materials_diffuse_transmission"];
        material.transmission = clear["transmissionFactor"].real(0);
        material.diffuse_transmission = diffuse["diffuseTransmissionFactor"].real(0);
        material.transmission_color =
            read_vector(diffuse["diffuseTransmissionColorFactor"], Vec3{1, 1, 1}) * attenuation_through(volume, scale);
    }

    void read_extensions(const Json& extensions, SceneMaterial& material) {
        PbrExtensions& factors = material.extensions;
        for (const auto& factor : format_detail::pbr_numbers)
            factors.*factor.member = extensions[factor.extension][factor.key].real(factors.*factor.member);
        for (const auto& factor : format_detail::pbr_colors)
            factors.*factor.member = read_vector(extensions[factor.extension][factor.key], factors.*factor.member);
        for (std::size_t i = static_cast<std::size_t>(MapSlot::transmission); i < map_slot_count; ++i) {
            const auto slot = static_cast<MapSlot>(i);
            const format_detail::PbrSlotName& name = format_detail::name_of(slot);
            const Json use = extensions[name.extension][name.key];
            SceneTexture map = read_texture(use);
            if (map.image < 0) continue;
            map.channel = static_cast<std::uint8_t>(std::max(name.channel, 0));
            if (slot == MapSlot::clearcoat_normal) factors.clearcoat_normal_scale = use["scale"].real(1);
            std::erase_if(material.extension_maps, [&](const SceneExtensionMap& other) { return other.slot == slot; });
            material.extension_maps.push_back({slot, map});
        }
    }

    SceneTexture read_texture(const Json& use) {
        if (!use) return {};
        const Json& texture = textures_[use["index"].index(textures_.size())];
        SceneTexture out = {.image = choose_image(texture)};
        if (const Json index = texture["sampler"]) {
            const Json& sampler = samplers_[index.index(samplers_.size())];
            out.wrap_u = read_wrap(sampler["wrapS"]);
            out.wrap_v = read_wrap(sampler["wrapT"]);
            read_filters(sampler, out);
        }
        const Json transform = use["extensions"]["KHR_texture_transform"];
        const Json uv_set = transform["texCoord"] ? transform["texCoord"] : use["texCoord"];
        out.uv_set = uv_set ? static_cast<std::uint32_t>(uv_set.index(UINT32_MAX)) : 0;
        out.offset = read_vector(transform["offset"], out.offset);
        out.rotation = transform["rotation"].real(0);
        out.scale = read_vector(transform["scale"], out.scale);
        return out;
    }

    std::int32_t choose_image(const Json& texture) {
        const Json extensions = texture["extensions"];
        bool named = false;
        for (const Json& source :
             {extensions["EXT_texture_webp"]["source"], texture["source"], extensions["MSFT_texture_dds"]["source"],
              extensions["KHR_texture_basisu"]["source"], extensions["EXT_texture_avif"]["source"]}) {
            if (!source) continue;
            named = true;
            const std::size_t index = source.index(images_.size());
            if (!image_places_[index]) image_places_[index] = read_image(index);
            if (*image_places_[index] >= 0) return *image_places_[index];
        }
        if (!named)
            context_.warn("a texture has no image and is left unbound; export it with PNG, JPEG or WebP images");
        return -1;
    }

    std::int32_t read_image(std::size_t index) {
        try {
            const Json& json = images_[index];
            const std::string_view uri = json["uri"].text();
            std::optional<SharedBytes> data = decode_data_uri(uri);
            if (!data && !uri.empty()) return context_.add_image_file(percent_decode(uri));
            if (!data) data = document_.view(json["bufferView"]).data;
            const std::string_view name = json["name"].text();
            context_.scene.images.push_back(
                {name.empty() ? "image-" + std::to_string(index) : std::string(name), *data});
            return static_cast<std::int32_t>(context_.scene.images.size() - 1);
        } catch (const Error& error) {
            context_.warn("image %zu is left unbound: %s", index, error.message());
            return -1;
        }
    }

    const Document& document_;
    ImportContext& context_;
    const std::vector<Json> textures_, samplers_, images_;
    std::vector<std::optional<std::int32_t>> image_places_;
    const bool requires_gloss_;
};

} // namespace

void read_materials(const Document& document) {
    Scene& scene = document.context.scene;
    std::vector<bool> used(scene.materials.size());
    for (const SceneMesh& mesh : scene.meshes)
        for_each_primitive(mesh, [&](const ScenePrimitive& primitive, Topology) {
            if (primitive.material >= 0) used[static_cast<std::size_t>(primitive.material)] = true;
            for (const VariantMaterial& choice : primitive.variants) used[choice.material] = true;
        });
    MaterialReader reader(document);
    const std::vector<double> scales = material_scales(scene);
    const std::vector<Json> materials = document.root["materials"].items();
    for (std::size_t i = 0; i < materials.size(); ++i)
        if (used[i]) scene.materials[i] = within("material", i, [&] { return reader.read(materials[i], scales[i]); });
}

} // namespace drft::import_detail::gltf
