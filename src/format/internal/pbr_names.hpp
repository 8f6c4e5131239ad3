#pragma once

#include <drft/format/pbr_material.hpp>

#include <limits>

// Where glTF keeps each factor and map, and what values it allows. The importer, the exporter, the checks and the
// JSON form all go by these tables.

namespace drft::format_detail {

template <class Value>
struct PbrFactor {
    const char *extension, *key;
    Value PbrExtensions::*member;
    float least = 0, most = 1;
};

inline constexpr float unbounded_factor = std::numeric_limits<float>::max();

/// The last has no key of its own: it is the scale of the coat's normal map.
inline constexpr PbrFactor<float> pbr_numbers[] = {
    {"KHR_materials_ior", "ior", &PbrExtensions::ior, 0, unbounded_factor},
    {"KHR_materials_dispersion", "dispersion", &PbrExtensions::dispersion, 0, unbounded_factor},
    {"KHR_materials_specular", "specularFactor", &PbrExtensions::specular},
    {"KHR_materials_volume", "thicknessFactor", &PbrExtensions::thickness, 0, unbounded_factor},
    {"KHR_materials_volume", "attenuationDistance", &PbrExtensions::attenuation_distance, 0, unbounded_factor},
    {"KHR_materials_clearcoat", "clearcoatFactor", &PbrExtensions::clearcoat},
    {"KHR_materials_clearcoat", "clearcoatRoughnessFactor", &PbrExtensions::clearcoat_roughness},
    {"KHR_materials_sheen", "sheenRoughnessFactor", &PbrExtensions::sheen_roughness},
    {"KHR_materials_iridescence", "iridescenceFactor", &PbrExtensions::iridescence},
    {"KHR_materials_iridescence", "iridescenceIor", &PbrExtensions::iridescence_ior, 1, unbounded_factor},
    {"KHR_materials_iridescence", "iridescenceThicknessMinimum", &PbrExtensions::iridescence_thickness_min, 0,
     unbounded_factor},
    {"KHR_materials_iridescence", "iridescenceThicknessMaximum", &PbrExtensions::iridescence_thickness_max, 0,
     unbounded_factor},
    {"KHR_materials_anisotropy", "anisotropyStrength", &PbrExtensions::anisotropy},
    {"KHR_materials_anisotropy", "anisotropyRotation", &PbrExtensions::anisotropy_rotation, -unbounded_factor,
     unbounded_factor},
    {"", "clearcoatNormalScale", &PbrExtensions::clearcoat_normal_scale, -unbounded_factor, unbounded_factor}};

inline constexpr PbrFactor<Vec3> pbr_colors[] = {
    {"KHR_materials_specular", "specularColorFactor", &PbrExtensions::specular_color, 0, unbounded_factor},
    {"KHR_materials_volume", "attenuationColor", &PbrExtensions::attenuation_color},
    {"KHR_materials_diffuse_transmission", "diffuseTransmissionColorFactor",
     &PbrExtensions::diffuse_transmission_color},
    {"KHR_materials_sheen", "sheenColorFactor", &PbrExtensions::sheen_color}};

struct PbrSlotName {
    const char *extension, *key;
    int channel = -1; ///< Of a map of one quantity.
};

/// By `MapSlot`. The core's five have no extension.
inline constexpr PbrSlotName pbr_slots[map_slot_count] = {
    {"", "baseColorTexture"},
    {"", "emissiveTexture"},
    {"", "normalTexture"},
    {"", "metallicRoughnessTexture"},
    {"", "occlusionTexture", 0},
    {"KHR_materials_transmission", "transmissionTexture", 0},
    {"KHR_materials_volume", "thicknessTexture", 1},
    {"KHR_materials_clearcoat", "clearcoatTexture", 0},
    {"KHR_materials_clearcoat", "clearcoatRoughnessTexture", 1},
    {"KHR_materials_clearcoat", "clearcoatNormalTexture"},
    {"KHR_materials_specular", "specularTexture", 3},
    {"KHR_materials_specular", "specularColorTexture"},
    {"KHR_materials_sheen", "sheenColorTexture"},
    {"KHR_materials_sheen", "sheenRoughnessTexture", 3},
    {"KHR_materials_iridescence", "iridescenceTexture", 0},
    {"KHR_materials_iridescence", "iridescenceThicknessTexture", 1},
    {"KHR_materials_anisotropy", "anisotropyTexture"},
    {"KHR_materials_diffuse_transmission", "diffuseTransmissionTexture", 3},
    {"KHR_materials_diffuse_transmission", "diffuseTransmissionColorTexture"}};

constexpr const PbrSlotName& name_of(MapSlot slot) {
    return pbr_slots[static_cast<std::size_t>(slot)];
}

/// Each finite factor at the nearest value that glTF allows.
PbrExtensions within_range(PbrExtensions factors);

} // namespace drft::format_detail
