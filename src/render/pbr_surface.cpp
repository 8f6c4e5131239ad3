#include "render/pbr_surface.hpp"

#include "format/internal/pbr_names.hpp"

#include <algorithm>
#include <cmath>

namespace drft::render_detail {
namespace {

/// Tells the shader to take the roughness from the vertices.
constexpr float roughness_of_vertices = -1;

PbrMaterial nearest_pbr(const Part& part) {
    const Material& source = *part.material;
    const bool has_no_side = part.kind == PartKind::lines || part.kind == PartKind::points;
    const bool blends = source.opacity < 1 || (source.blend && source.transmission == 0);
    return {.flags = (source.double_sided ? PbrMaterial::double_sided : 0) | (has_no_side ? PbrMaterial::unlit : 0),
            .alpha = blends              ? AlphaMode::blend
                     : source.cutout > 0 ? AlphaMode::mask
                                         : AlphaMode::opaque,
            .alpha_cutoff = source.cutout,
            .base_color = {1, 1, 1, source.opacity},
            .metallic = source.orm_map >= 0 ? source.metallic_scale : 0,
            .roughness = source.orm_map >= 0 ? source.roughness_scale : roughness_of_vertices,
            .occlusion_strength = source.occlusion_strength,
            .transmission = source.transmission};
}

Vec4 joined(Vec3 xyz, float w) {
    return {xyz.x, xyz.y, xyz.z, w};
}

} // namespace

PbrSurface::PbrSurface(const Part& part, std::size_t most_maps)
    : part_(part), material_(part.pbr != nullptr ? *part.pbr : nearest_pbr(part)) {
    const auto add = [&](const Map& map) {
        if (map.texture && map_count_ < std::min(most_maps, maps_.size())) maps_[map_count_++] = map;
    };
    for (const PbrMap& map : material_.maps)
        add({map.slot, part.texture_of(map), part.second_uvs ? map.uv_set : 0, map.sampler, uv_matrix(material_, map)});
    if (part.pbr != nullptr) return;
    for (const auto& [slot, texture] : {std::pair(MapSlot::base_color, part.albedo),
                                        {MapSlot::emissive, part.emissive_map},
                                        {MapSlot::normal, part.normal_map},
                                        {MapSlot::metallic_roughness, part.orm_map},
                                        {MapSlot::occlusion, part.orm_map}})
        add({slot, texture, 0, {}, {}});
}

bool PbrSurface::has_map(MapSlot slot) const {
    return std::ranges::count(maps(), slot, &Map::slot) != 0;
}

bool PbrSurface::refracts() const {
    // The shader starts to blur at this roughness.
    return transmits() && (material_.extensions.thickness > 0 || std::fabs(material_.roughness) > 0.03F);
}

bool PbrSurface::writes_depth() const {
    const bool is_clear_pane = material_.transmission >= 1 && material_.metallic <= 0 &&
                               material_.extensions.thickness <= 0 && !has_map(MapSlot::transmission);
    return material_.alpha != AlphaMode::blend && !is_clear_pane;
}

Features PbrSurface::features() const {
    const Features blending = gltf | when(is_blended(), blended);
    if (material_.has(PbrMaterial::unlit))
        return blending | unlit | when(has_map(MapSlot::base_color), feature_of(MapSlot::base_color));
    const PbrExtensions& more = material_.extensions;
    const bool has_volume = transmits() && more.thickness > 0;
    Features all = blending | when(transmits(), glass) | when(has_volume, with_volume) |
                   when(has_volume && more.dispersion > 0, with_dispersion) |
                   when(material_.diffuse_transmission > 0, translucent) | when(more.clearcoat > 0, with_clearcoat) |
                   when(max_component(more.sheen_color) > 0, with_sheen) |
                   when(more.iridescence > 0, with_iridescence) | when(more.anisotropy > 0, with_anisotropy);
    for (const Map& map : maps()) all |= feature_of(map.slot);
    const bool needs_frame =
        (all & (feature_of(MapSlot::normal) | feature_of(MapSlot::clearcoat_normal) | with_anisotropy)) != 0;
    return all | when(needs_frame && has_attribute(part_.attributes, Attribute::tangents), with_tangents);
}

std::array<Vec4, 11> PbrSurface::factors() const {
    const auto fraction = [](float value) { return std::clamp(value, 0.0F, 1.0F); };
    const PbrMaterial& m = material_;
    const PbrExtensions more = format_detail::within_range(m.extensions);

    // A vertex's color is multiplied by `gain` and raised by `bias`.
    const bool overrides = m.has(PbrMaterial::overrides_vertices);
    const Vec3 wanted = {m.base_color.x, m.base_color.y, m.base_color.z}, stored = part_.material->color;
    Vec3 gain = {1, 1, 1}, bias, absorption;
    for (std::size_t i = 0; i < 3; ++i) {
        if (overrides && wanted[i] != stored[i])
            (stored[i] > 0 ? gain : bias)[i] = wanted[i] / (stored[i] > 0 ? stored[i] : 1);
        if (more.attenuation_distance > 0)
            absorption[i] =
                std::min(-std::log(std::max(more.attenuation_color[i], 1e-30F)) / more.attenuation_distance, 1e30F);
    }
    // Until its map has arrived, all of it would glow.
    const bool glows = has_map(MapSlot::emissive) ||
                       (part_.pbr != nullptr ? m.map(MapSlot::emissive) == nullptr : part_.material->emissive_map < 0);
    return {joined(gain, m.normal_scale),
            joined(bias, fraction(m.occlusion_strength)),
            !glows      ? Vec4()
            : overrides ? joined(m.emissive, 0)
                        : Vec4{0, 0, 0, 1},
            {fraction(m.metallic), std::min(m.roughness, 1.0F), more.ior, more.dispersion},
            joined(more.specular_color, more.specular),
            joined(absorption, more.thickness),
            joined(more.diffuse_transmission_color, fraction(m.diffuse_transmission)),
            {more.clearcoat, more.clearcoat_roughness, more.clearcoat_normal_scale, fraction(m.transmission)},
            joined(more.sheen_color, more.sheen_roughness),
            {more.iridescence, more.iridescence_ior, more.iridescence_thickness_min, more.iridescence_thickness_max},
            {more.anisotropy, std::cos(more.anisotropy_rotation), std::sin(more.anisotropy_rotation),
             m.alpha == AlphaMode::blend ? 1.0F : 0.0F}};
}

} // namespace drft::render_detail
