#include "load/materials.hpp"

#include <cmath>

namespace drft::load_detail {

void tidy(Material& material, std::size_t texture_count) {
    for (float Material::*field :
         {&Material::opacity, &Material::reflectivity, &Material::roughness_scale, &Material::metallic_scale,
          &Material::occlusion_strength, &Material::cutout, &Material::transmission, &Material::frost,
          &Material::specular, &Material::roughness, &Material::emissive})
        if (!std::isfinite(material.*field)) material.*field = plain_material.*field;
    for (Vec3 Material::*field : {&Material::color, &Material::emissive_color, &Material::tint})
        if (!is_finite(material.*field)) material.*field = plain_material.*field;
    for (std::int32_t* map : {&material.albedo, &material.normal_map, &material.orm_map, &material.emissive_map})
        if (*map < 0 || static_cast<std::size_t>(*map) >= texture_count) *map = -1;
    if (material.transmission > 0) {
        material.blend = true;
    } else {
        material.transmission = material.frost = 0;
        material.tint = plain_material.tint;
    }
}

void note_uses(const Material& material, FunctionRef<PictureUse&(std::uint32_t picture)> use_of) {
    const auto note = [&](std::int32_t map, Space space, bool alpha_matters) {
        if (map < 0) return;
        PictureUse& use = use_of(static_cast<std::uint32_t>(map));
        use.used_in[space] = true;
        use.alpha_matters |= alpha_matters;
    };
    note(material.albedo, colour_space, material.blend || material.opacity < 1 || material.cutout > 0);
    note(material.emissive_map, colour_space, false);
    note(material.normal_map, data_space, false);
    note(material.orm_map, data_space, false);
}

} // namespace drft::load_detail
