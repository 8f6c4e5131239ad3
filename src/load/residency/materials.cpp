#include "load/residency/materials.hpp"

#include <cmath>

namespace drft::load_detail {

void sanitize(Material& material, std::size_t texture_count) {
    for (float Material::*field :
         {&Material::opacity, &Material::reflectivity, &Material::roughness_scale, &Material::metallic_scale,
          &Material::occlusion_strength, &Material::cutout, &Material::transmission, &Material::frost,
          &Material::specular, &Material::roughness, &Material::emissive})
        if (!std::isfinite(material.*field)) material.*field = default_material.*field;
    for (Vec3 Material::*field : {&Material::color, &Material::emissive_color, &Material::tint})
        if (!is_finite(material.*field)) material.*field = default_material.*field;
    for (std::int32_t* map : {&material.albedo, &material.normal_map, &material.orm_map, &material.emissive_map})
        if (*map < 0 || static_cast<std::size_t>(*map) >= texture_count) *map = -1;
    if (material.transmission > 0) {
        material.blend = true;
    } else {
        material.transmission = material.frost = 0;
        material.tint = default_material.tint;
    }
}

void note_usage(const Material& material, std::span<ImageUsage> usages) {
    const auto note = [&](std::int32_t map, ColorSpace space, bool alpha_matters) {
        if (map < 0) return;
        ImageUsage& usage = usages[static_cast<std::size_t>(map)];
        usage.sampled_in[space] = true;
        usage.alpha_matters |= alpha_matters;
    };
    note(material.albedo, srgb_space, material.blend || material.opacity < 1 || material.cutout > 0);
    note(material.emissive_map, srgb_space, false);
    note(material.normal_map, linear_space, false);
    note(material.orm_map, linear_space, false);
}

} // namespace drft::load_detail
