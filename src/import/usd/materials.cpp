#include "import/usd/materials.hpp"

#include "base/internal/elementary.hpp"

#include <algorithm>

namespace drft::import_detail::usd {
namespace {

bool is_shader(const Prim* prim, std::string_view id) {
    return prim != nullptr && (*prim)["info:id"].text().find(id) != std::string_view::npos;
}

Vec2 pair_in(std::span<const double> numbers, Vec2 absent) {
    return numbers.size() >= 2 ? Vec2{static_cast<float>(numbers[0]), static_cast<float>(numbers[1])} : absent;
}

/// A texture gives value x scale + bias. A normal map is stored as (that + 1) / 2, so the usual 2 and -1 change
/// nothing.
void set_gain_and_bias(SceneTexture& map, std::span<const double> scale, std::span<const double> bias, bool of_alpha,
                       bool is_normal) {
    if (of_alpha) {
        map.gain.w = scale.size() >= 4 ? static_cast<float>(scale[3]) : 1;
        map.bias.w = static_cast<float>(bias[3]);
        return;
    }
    const float half = is_normal ? 0.5F : 1, middle = is_normal ? 0.5F : 0;
    const Vec3 gain = to_float(vector_in(scale, 0, {1, 1, 1})) * half,
               offset = to_float(vector_in(bias, 0, {})) * half + Vec3{middle, middle, middle};
    map.gain = {gain.x, gain.y, gain.z, 1};
    map.bias = {offset.x, offset.y, offset.z, 0};
}

} // namespace

Materials::Source Materials::trace(const Prim& prim, const std::string& property) const {
    Source source = {nullptr, property, prim[property]};
    const Prim* at = &prim;
    for (int hop = 0; hop < 64; ++hop) {
        const std::vector<std::string> targets = at->targets(source.output);
        at = targets.empty() ? nullptr : stage_.find(targets[0]);
        if (at == nullptr) break;
        source.output = targets[0].substr(targets[0].find('.') + 1);
        if (at->type == "Shader" && source.output.starts_with("outputs:"))
            return {at, source.output.substr(8), source.value};
        if (const Attribute value = (*at)[source.output]; value.property != nullptr) source.value = value;
    }
    return source;
}

SceneTexture Materials::texture_of(const Prim& shader, std::string_view output, Converted& converted) {
    const auto input = [&](const Prim& of, const char* name) { return trace(of, std::string("inputs:") + name); };
    const Attribute file = input(shader, "file").value;
    if (file.text().empty()) return {};
    const auto wrap = [&](const char* name) {
        const std::string_view mode = input(shader, name).value.text();
        return mode == "mirror"                     ? SceneWrap::mirror
               : mode == "clamp" || mode == "black" ? SceneWrap::clamp
                                                    : SceneWrap::repeat;
    };
    SceneTexture map = {.image = context_.add_image_file(file.text(), file.layer->file),
                        .wrap_u = wrap("wrapS"),
                        .wrap_v = wrap("wrapT")};
    if (const std::size_t channel = std::string_view("rgba").find(output); channel < 4)
        map.channel = static_cast<std::uint8_t>(channel);
    const Prim* reader = input(shader, "st").shader;
    if (is_shader(reader, "UsdTransform2d")) {
        // The same move, with v running down the image on both sides of it.
        const double angle = input(*reader, "rotation").value.number(0) * pi / 180;
        const SineCosine rotation = sine_cosine(angle);
        const Vec2 translation = pair_in(input(*reader, "translation").value.numbers(), {});
        map.scale = pair_in(input(*reader, "scale").value.numbers(), {1, 1});
        map.rotation = static_cast<float>(angle);
        map.offset = {static_cast<float>(translation.x - map.scale.y * rotation.sine),
                      static_cast<float>(1 - translation.y - map.scale.y * rotation.cosine)};
        reader = input(*reader, "in").shader;
    }
    const std::string_view name = reader != nullptr ? input(*reader, "varname").value.text() : "";
    std::vector<std::string>& names = converted.uv_names;
    map.uv_set = static_cast<std::uint32_t>(std::ranges::find(names, name) - names.begin());
    if (map.uv_set == names.size()) names.emplace_back(name);
    return map;
}

/// Gives the input's value, or with a map the factor on it. A single number fills all three places.
DVec3 Materials::read_input(const Prim& surface, const char* name, DVec3 absent, SceneTexture& map,
                            Converted& converted) {
    const Source source = trace(surface, std::string("inputs:") + name);
    if (is_shader(source.shader, "UsdUVTexture")) {
        map = texture_of(*source.shader, source.output, converted);
        const std::span<const double> scale = trace(*source.shader, "inputs:scale").value.numbers();
        const std::span<const double> bias = trace(*source.shader, "inputs:bias").value.numbers();
        const bool is_biased = map.image >= 0 && bias.size() >= 4 &&
                               (source.output == "a" ? bias[3] != 0 : vector_in(bias, 0, {}) != DVec3());
        if (is_biased) set_gain_and_bias(map, scale, bias, source.output == "a", std::string_view(name) == "normal");
        if (map.image >= 0 && (is_biased || scale.size() < 4)) return {1, 1, 1};
        if (map.image >= 0)
            return source.output.size() == 1 ? DVec3{1, 1, 1} * scale[map.channel] : vector_in(scale, 0, {});
    } else if (is_shader(source.shader, "UsdPrimvarReader") && std::string_view(name) == "diffuseColor") {
        converted.color_name = trace(*source.shader, "inputs:varname").value.text();
        return {1, 1, 1};
    } else if (source.shader != nullptr) {
        context_.drop("a shader of the kind %s", Quoted((*source.shader)["info:id"].text()).c_str());
    }
    const std::span<const double> numbers = source.value.numbers();
    return numbers.empty() ? absent : vector_in(numbers, 0, {numbers[0], numbers[0], numbers[0]});
}

void Materials::read_surface(const Prim& surface, SceneMaterial& material, Converted& converted) {
    const auto input = [&](const char* name, double absent, SceneTexture& map) {
        return to_float(read_input(surface, name, {absent, absent, absent}, map, converted));
    };
    SceneTexture unused;
    const Vec3 color = input("diffuseColor", 0.18, material.base_color_map);
    material.base_color = {color.x, color.y, color.z, input("opacity", 1, material.opacity_map).x};
    material.emissive = input("emissiveColor", 0, material.emissive_map);
    material.metallic = input("metallic", 0, material.metallic_map).x;
    material.roughness = input("roughness", 0.5, material.roughness_map).x;
    input("normal", 0, material.normal_map);
    input("occlusion", 1, material.occlusion_map);
    if (material.base_color.w < 1 || material.opacity_map.image >= 0) material.alpha = SceneAlpha::blend;
    if (const float threshold = input("opacityThreshold", 0, unused).x; threshold > 0) {
        material.alpha = SceneAlpha::mask;
        material.alpha_cutoff = threshold;
    }
    if (material.opacity_map.channel == 3 && material.opacity_map.bias.w == 0 &&
        material.opacity_map.image == material.base_color_map.image)
        material.opacity_map = {};
    if (trace(surface, "inputs:clearcoat").value.number(0) > 0 ||
        trace(surface, "inputs:displacement").shader != nullptr)
        context_.drop("a material's clear coat or displacement");
}

const Materials::Converted& Materials::bound_to(const Prim& prim, bool double_sided, bool has_colors) {
    const Prim* const bound = bindings_.material_of(prim);
    const auto [found, is_new] = known_.try_emplace(
        {bound != nullptr ? bound->identity() : std::vector<const Spec*>(), double_sided, has_colors});
    Converted& converted = found->second;
    if (!is_new) return converted;
    SceneMaterial material = plain_material(has_colors);
    material.double_sided = double_sided;
    const Prim* surface = bound != nullptr ? trace(*bound, "outputs:surface").shader : nullptr;
    if (bound != nullptr) material.name = bound->name;
    if (is_shader(surface, "UsdPreviewSurface")) {
        read_surface(*surface, material, converted);
    } else {
        converted.color_name = "displayColor";
        if (bound != nullptr)
            context_.drop("the look of the material %s, which has no UsdPreviewSurface", Quoted(bound->name).c_str());
    }
    converted.index = append(context_.scene.materials, std::move(material));
    return converted;
}

} // namespace drft::import_detail::usd
