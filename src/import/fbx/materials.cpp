// FBX's own materials are Lambert and Phong. Maya and 3ds Max add their physically based shaders as further properties,
// and Blender puts its values into Phong's. In all of them a map takes its value's place.

#include "import/fbx/materials.hpp"

#include "import/io/text.hpp"

#include <algorithm>
#include <set>

namespace drft::import_detail::fbx {
namespace {

/// The names, in lower case, of an input's value, of the property that takes its map, and of a value that scales it.
struct ShaderInput {
    std::string_view value = {}, map = {}, weight = {};
};

struct Shader {
    std::string_view prefix; ///< Of all its names.
    std::string_view marker; ///< A property that no shader later in the list has.
    ShaderInput base = {}, metallic = {}, roughness = {}, emissive = {}, opacity = {}, transmission = {};
    std::string_view normal_map = {}, bump_map = {}, occlusion_map = {};
    std::string_view gloss_switch = {}; ///< If it is 1, `roughness` is glossiness.
    std::string_view luminance = {};    ///< Of the emission, in nits.
    std::string_view ior = {}, coat = {}, coat_roughness = {}, sheen = {}, sheen_color = {}, sheen_roughness = {};
};

constexpr Shader shaders[] = {
    // Maya's OpenPBR Surface.
    {.prefix = "maya|",
     .marker = "basemetalness",
     .base = {"basecolor", "basecolor", "baseweight"},
     .metallic = {"basemetalness", "basemetalness"},
     .roughness = {"specularroughness", "specularroughness"},
     .emissive = {"emissioncolor", "emissioncolor"},
     .opacity = {"geometryopacity", "geometryopacity"},
     .transmission = {"transmissioncolor", "", "transmissionweight"},
     .bump_map = "normalcamera",
     .luminance = "emissionluminance",
     .ior = "specularior",
     .coat = "coatweight",
     .coat_roughness = "coatroughness",
     .sheen = "fuzzweight",
     .sheen_color = "fuzzcolor",
     .sheen_roughness = "fuzzroughness"},
    // Maya's and Arnold's Standard Surface.
    {.prefix = "maya|",
     .marker = "specularroughness",
     .base = {"basecolor", "basecolor", "base"},
     .metallic = {"metalness", "metalness"},
     .roughness = {"specularroughness", "specularroughness"},
     .emissive = {"emissioncolor", "emissioncolor", "emission"},
     .opacity = {"opacity", "opacity"},
     .transmission = {"transmissioncolor", "", "transmission"},
     .bump_map = "normalcamera",
     .ior = "specularior",
     .coat = "coat",
     .coat_roughness = "coatroughness",
     .sheen = "sheen",
     .sheen_color = "sheencolor",
     .sheen_roughness = "sheenroughness"},
    // Maya's Stingray PBS.
    {.prefix = "maya|",
     .marker = "use_color_map",
     .base = {"base_color", "tex_color_map"},
     .metallic = {"metallic", "tex_metallic_map"},
     .roughness = {"roughness", "tex_roughness_map"},
     .emissive = {"emissive", "tex_emissive_map", "emissive_intensity"},
     .opacity = {"opacity"},
     .normal_map = "tex_normal_map",
     .occlusion_map = "tex_ao_map"},
    // 3ds Max's OpenPBR.
    {.prefix = "3dsmax|parameters|",
     .marker = "base_metalness",
     .base = {"base_color", "base_color_map", "base_weight"},
     .metallic = {"base_metalness", "base_metalness_map"},
     .roughness = {"specular_roughness", "specular_roughness_map"},
     .emissive = {"emission_color", "emission_color_map", "emission_weight"},
     .opacity = {"", "geometry_opacity_map"},
     .transmission = {"transmission_color", "", "transmission_weight"},
     .normal_map = "geometry_normal_map",
     .bump_map = "bump_map",
     .luminance = "emission_luminance",
     .ior = "specular_ior",
     .coat = "coat_weight",
     .coat_roughness = "coat_roughness",
     .sheen = "fuzz_weight",
     .sheen_color = "fuzz_color",
     .sheen_roughness = "fuzz_roughness"},
    // 3ds Max's Physical Material.
    {.prefix = "3dsmax|parameters|",
     .marker = "roughness_inv",
     .base = {"base_color", "base_color_map", "base_weight"},
     .metallic = {"metalness", "metalness_map"},
     .roughness = {"roughness", "roughness_map"},
     .emissive = {"emit_color", "emit_color_map", "emission"},
     .opacity = {"", "cutout_map"},
     .transmission = {"trans_color", "", "transparency"},
     .bump_map = "bump_map",
     .gloss_switch = "roughness_inv",
     .ior = "trans_ior",
     .coat = "coating",
     .coat_roughness = "coat_roughness",
     .sheen = "sheen",
     .sheen_color = "sheen_color",
     .sheen_roughness = "sheen_roughness"},
    // 3ds Max's glTF Material.
    {.prefix = "3dsmax|main|",
     .marker = "alphamode",
     .base = {"basecolor", "basecolormap"},
     .metallic = {"metalness", "metalnessmap"},
     .roughness = {"roughness", "roughnessmap"},
     .emissive = {"emissioncolor", "emissionmap"},
     .opacity = {"", "alphamap"},
     .normal_map = "normalmap",
     .occlusion_map = "ambientocclusionmap"},
    // 3ds Max's PBR Material, by metalness and then by specular color.
    {.prefix = "3dsmax|main|",
     .marker = "metalness",
     .base = {"basecolor", "base_color_map"},
     .metallic = {"metalness", "metalness_map"},
     .roughness = {"roughness", "roughness_map"},
     .emissive = {"emit_color", "emit_color_map"},
     .opacity = {"", "opacity_map"},
     .normal_map = "norm_map",
     .occlusion_map = "ao_map",
     .gloss_switch = "useglossiness"},
    {.prefix = "3dsmax|main|",
     .marker = "glossiness",
     .base = {"basecolor", "base_color_map"},
     .roughness = {"glossiness", "glossiness_map"},
     .emissive = {"emit_color", "emit_color_map"},
     .opacity = {"", "opacity_map"},
     .normal_map = "norm_map",
     .occlusion_map = "ao_map",
     .gloss_switch = "useglossiness"},
};

float unit_value(double value) {
    return value > 0 ? static_cast<float>(std::min(value, 1.0)) : 0;
}

Vec3 unit_color(DVec3 color) {
    return {unit_value(color.x), unit_value(color.y), unit_value(color.z)};
}

double mean(DVec3 color) {
    return (color.x + color.y + color.z) / 3;
}

class MaterialReader {
public:
    MaterialReader(const Document& document, Textures& textures, const MaterialUse& use)
        : document_(document), textures_(textures), use_(use),
          source_(use.material ? document.objects[*use.material] : none_),
          material_(plain_material(use.has_vertex_colors)) {
        document.budget.spend(16 * static_cast<double>(source_.properties.size() + source_.sources.size()));
        for (const auto& [name, property] : source_.properties) values_[ascii_lower(name)] = property.value;
        for (const Link& link : source_.sources)
            if (link.object->kind.ends_with("Texture"))
                maps_.emplace(link.property.empty() ? "diffusecolor" : ascii_lower(link.property), link.object);
        for (const auto& [property, texture] : use.textures)
            maps_.emplace(ascii_lower(property), &document.objects[texture]);
    }

    SceneMaterial read() {
        material_.name = source_.name;
        const auto* shader = std::ranges::find_if(shaders, [&](const Shader& candidate) {
            return values_.contains(std::string(candidate.prefix).append(candidate.marker));
        });
        if (shader != std::end(shaders))
            read_shader(*shader);
        else
            read_phong();
        for (const auto& [property, texture] : maps_)
            if (const std::string_view path = textures_.path_of(*texture); !handled_.contains(path))
                document_.context.drop("the map %s: a material has no place for %s",
                                       Quoted(path.empty() ? texture->name : path).c_str(), Quoted(property).c_str());
        return std::move(material_);
    }

private:
    std::string full_name(std::string_view name) const { return std::string(prefix_).append(name); }

    DVec3 color(std::string_view name, DVec3 absent) const {
        const auto found = name.empty() ? values_.end() : values_.find(full_name(name));
        return found != values_.end() ? found->second : absent;
    }
    double number(std::string_view name, double absent) const { return color(name, {absent, 0, 0}).x; }

    const Object* texture_on(std::string_view name) const {
        const auto found = name.empty() ? maps_.end() : maps_.find(full_name(name));
        return found != maps_.end() ? found->second : nullptr;
    }

    /// Whether the name of the property's image holds one of the words.
    bool image_says(std::string_view name, std::initializer_list<std::string_view> words) {
        const Object* texture = texture_on(name);
        const std::string_view path = texture != nullptr ? textures_.path_of(*texture) : "";
        const std::string file = ascii_lower(path.substr(path.find_last_of("/\\") + 1));
        return std::ranges::any_of(words, [&](std::string_view word) { return file.find(word) != std::string::npos; });
    }

    /// 3ds Max and Stingray each have a switch for every map.
    bool is_switched_on(std::string_view map) const {
        return number(map.starts_with("tex_") ? "use_" + std::string(map.substr(4)) : std::string(map) + "_on", 1) != 0;
    }

    /// False if the map is left unbound.
    bool bind(std::string_view name, SceneTexture& map) {
        const Object* texture = texture_on(name);
        if (texture == nullptr || map.image >= 0) return map.image >= 0;
        handled_.insert(textures_.path_of(*texture));
        if (is_switched_on(name)) map = textures_.bind(*texture, use_.uv_names);
        return map.image >= 0;
    }

    /// The same input takes normals or heights. Maya says which, and otherwise the image's name may.
    void bind_bump(std::string_view name) {
        if (number("normalcamerausedas", 0) == 1 || image_says(name, {"norm", "nrm", "_n."}))
            bind(name, material_.normal_map);
    }

    void set_base(DVec3 value, std::string_view map) {
        // Maya leaves a black value under a map, which would be no use if the image is missing.
        const bool stand_in = texture_on(map) != nullptr && value == DVec3{};
        const Vec3 base = bind(map, material_.base_color_map) ? Vec3{1, 1, 1}
                          : stand_in                          ? Vec3{0.8F, 0.8F, 0.8F}
                                                              : unit_color(value);
        material_.base_color = {base.x, base.y, base.z, 1};
    }

    void set_emissive(DVec3 value, double strength, std::string_view map) {
        if (bind(map, material_.emissive_map))
            value = {1, 1, 1};
        else if (texture_on(map) != nullptr && is_switched_on(map))
            value = {};
        material_.emissive = to_float(min(max(value * strength, DVec3{}), DVec3{1e9, 1e9, 1e9}));
    }

    void set_opacity(double opacity, std::string_view map) {
        SceneTexture& bound = material_.opacity_map;
        material_.base_color.w = bind(map, bound) ? 1 : unit_value(opacity);
        if (material_.base_color.w < 1 || bound.image >= 0) material_.alpha = SceneAlpha::blend;
        if (bound.image < 0) return;
        if (bound.image == material_.base_color_map.image)
            bound = {};
        else
            bound.prefers_alpha = true;
    }

    void read_shader(const Shader& shader) {
        constexpr DVec3 white = {1, 1, 1};
        prefix_ = shader.prefix;
        set_base(color(shader.base.value, white * 0.8) * number(shader.base.weight, 1), shader.base.map);
        material_.metallic =
            bind(shader.metallic.map, material_.metallic_map) ? 1 : unit_value(number(shader.metallic.value, 0));
        const float roughness = unit_value(number(shader.roughness.value, 0.5));
        if (number(shader.gloss_switch, 0) == 1)
            material_.roughness = 1 - roughness;
        else
            material_.roughness = bind(shader.roughness.map, material_.roughness_map) ? 1 : roughness;
        set_emissive(color(shader.emissive.value, {}),
                     number(shader.emissive.weight, 1) * number(shader.luminance, nits_of_unit_emission) /
                         nits_of_unit_emission,
                     shader.emissive.map);
        set_opacity(mean(color(shader.opacity.value, white)), shader.opacity.map);
        material_.transmission = unit_value(number(shader.transmission.weight, 0));
        material_.transmission_color = unit_color(color(shader.transmission.value, white));
        if (!bind(shader.normal_map, material_.normal_map)) bind_bump(shader.bump_map);
        if (material_.normal_map.image < 0) bind_bump("normalcamera");
        bind(shader.occlusion_map, material_.occlusion_map);
        PbrExtensions& factors = material_.extensions;
        if (const double ior = number(shader.ior, 0); ior >= 1 && ior <= 50) factors.ior = static_cast<float>(ior);
        factors.clearcoat = unit_value(number(shader.coat, 0));
        if (factors.clearcoat > 0) factors.clearcoat_roughness = unit_value(number(shader.coat_roughness, 0));
        factors.sheen_color = unit_color(color(shader.sheen_color, white) * number(shader.sheen, 0));
        if (factors.sheen_color != Vec3()) factors.sheen_roughness = unit_value(number(shader.sheen_roughness, 0.3));

        // The glTF Material's own settings, and Stingray's.
        material_.double_sided = number("doublesided", 0) != 0;
        material_.alpha_cutoff = unit_value(number("alphacutoff", 0.5));
        const double mode = number("alphamode", number("use_opacity_map", 0) != 0 ? 3 : 0);
        if (mode != 0)
            material_.alpha = mode == 1 ? SceneAlpha::opaque : mode == 2 ? SceneAlpha::mask : SceneAlpha::blend;
    }

    /// Exporters disagree on whether 1 is clear or solid, so a surface is invisible only if both its values say so.
    double phong_opacity() const {
        const double factor = source_.number("TransparencyFactor", 0);
        const double derived = 1 - factor * (is_principled() ? 1 : mean(source_.vector("TransparentColor", {1, 1, 1})));
        if (!values_.contains("opacity")) return derived > 0 ? derived : 1;
        const double stated = number("opacity", 1);
        return stated > 0 ? stated : derived;
    }

    /// From 2.8 Blender writes its Principled BSDF: metalness as reflection, and roughness r as a shininess of
    /// 100 (1 - r)^2.
    bool is_principled() const { return document_.blender_version >= 2.8; }

    double phong_roughness() const {
        const double shininess =
            std::max(number("shininessexponent", number("shininess", source_.number("ShininessExponent", 20))), 0.0);
        if (is_principled()) return 1 - square_root(shininess) / 10;
        const bool matte = equals_lower(source_["ShadingModel"].text(), "lambert") ||
                           source_.vector("SpecularColor", {1, 1, 1}) * source_.number("SpecularFactor", 1) == DVec3{};
        return matte ? 1 : roughness_of_exponent(static_cast<float>(std::min(shininess, 1e30)));
    }

    void read_phong() {
        if (!use_.material) {
            set_base(DVec3{1, 1, 1} * double{material_.base_color.x}, "diffusecolor");
        } else {
            set_base(source_.vector("DiffuseColor", source_.vector("Diffuse", {0.8, 0.8, 0.8})) *
                         source_.number("DiffuseFactor", 1),
                     "diffusecolor");
            material_.roughness = unit_value(phong_roughness());
        }
        set_emissive(source_.vector("EmissiveColor"), source_.number("EmissiveFactor", 1), "emissivecolor");
        set_opacity(phong_opacity(), texture_on("transparentcolor") ? "transparentcolor" : "transparencyfactor");
        if (!bind("normalmap", material_.normal_map)) bind_bump("bump");
        // Others put gloss here, unless the image's name says otherwise.
        if ((is_principled() || image_says("shininessexponent", {"rough"})) &&
            bind("shininessexponent", material_.roughness_map))
            material_.roughness = 1;
        if (!is_principled() || !use_.material) return;
        material_.metallic =
            bind("reflectionfactor", material_.metallic_map) ? 1 : unit_value(source_.number("ReflectionFactor", 0));
        if (const double strength = source_.number("BumpFactor", 1); strength > 0 && material_.normal_map.image >= 0)
            material_.normal_scale = static_cast<float>(std::min(strength, 1e3));
    }

    const Document& document_;
    Textures& textures_;
    const MaterialUse& use_;
    const Object none_;
    const Object& source_;
    SceneMaterial material_;
    std::string_view prefix_;
    /// By the property's name in lower case, since its case differs between releases.
    std::map<std::string, DVec3> values_;
    std::map<std::string, const Object*> maps_;
    std::set<std::string_view> handled_; ///< Paths of images that need no further note.
};

} // namespace

std::int32_t Materials::add(MaterialUse use) {
    if (use.material) use.has_vertex_colors = false;
    const auto [found, is_new] = places_.try_emplace(std::move(use), -1);
    if (is_new) {
        document_.budget.charge(2, sizeof(SceneMaterial), "its materials");
        found->second =
            append(document_.context.scene.materials, MaterialReader(document_, textures_, found->first).read());
    }
    return found->second;
}

} // namespace drft::import_detail::fbx
