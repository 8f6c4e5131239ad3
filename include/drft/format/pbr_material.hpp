#pragma once

#include <drft/base/math.hpp>

#include <cstdint>
#include <span>
#include <string_view>

// A material as glTF 2.0 and Khronos's material extensions define it, with their defaults. Colors are linear, and
// each map multiplies its factor.

namespace drft {

/// What a map drives. The channels that it is read from are glTF's.
enum class MapSlot : std::uint32_t {
    base_color,
    emissive,
    normal,
    metallic_roughness,  ///< Roughness in G, metalness in B.
    occlusion,           ///< R.
    transmission,        ///< R.
    thickness,           ///< G.
    clearcoat,           ///< R.
    clearcoat_roughness, ///< G.
    clearcoat_normal,
    specular, ///< A.
    specular_color,
    sheen_color,
    sheen_roughness,       ///< A.
    iridescence,           ///< R.
    iridescence_thickness, ///< G.
    anisotropy,            ///< The direction in R and G, the strength in B.
    diffuse_transmission,  ///< A.
    diffuse_transmission_color,
};
inline constexpr std::size_t map_slot_count = 19;

/// Whether its texels are sRGB.
constexpr bool is_color(MapSlot slot) {
    return slot == MapSlot::base_color || slot == MapSlot::emissive || slot == MapSlot::specular_color ||
           slot == MapSlot::sheen_color || slot == MapSlot::diffuse_transmission_color;
}

enum class MapWrap : std::uint32_t { repeat, clamp, mirror };
enum class MapFilter : std::uint32_t { linear, nearest };
enum class MipFilter : std::uint32_t { linear, nearest, none };

struct MapSampler {
    MapWrap wrap_u = MapWrap::repeat, wrap_v = MapWrap::repeat;
    MapFilter magnify = MapFilter::linear, minify = MapFilter::linear;
    MipFilter mip = MipFilter::linear;
    friend bool operator==(const MapSampler&, const MapSampler&) = default;
};

/// UVs are scaled, then turned, then offset, as in KHR_texture_transform.
struct MapTransform {
    Vec2 offset = {};
    float rotation = 0; ///< Radians.
    Vec2 scale = {1, 1};
    friend bool operator==(const MapTransform&, const MapTransform&) = default;
};

struct PbrMap {
    MapSlot slot = MapSlot::base_color;
    std::uint32_t texture = 0; ///< Its ordinal.
    std::uint32_t uv_set = 0;  ///< 0 for the mesh's UVs, 1 for its second set.
    MapSampler sampler = {};
    MapTransform transform = {}; ///< Of the source's UVs. To draw, use `uv_matrix`.
    friend bool operator==(const PbrMap&, const PbrMap&) = default;
};

/// The factors of the KHR_materials extensions, but for the two amounts of transmission.
struct PbrExtensions {
    float ior = 1.5F; ///< 0 makes the specular color the whole reflectance.
    float dispersion = 0;
    float specular = 1;
    Vec3 specular_color = {1, 1, 1};
    float thickness = 0;            ///< 0 is a thin wall.
    float attenuation_distance = 0; ///< 0 is unbounded.
    Vec3 attenuation_color = {1, 1, 1};
    Vec3 diffuse_transmission_color = {1, 1, 1};
    float clearcoat = 0, clearcoat_roughness = 0, clearcoat_normal_scale = 1;
    Vec3 sheen_color = {};
    float sheen_roughness = 0;
    float iridescence = 0, iridescence_ior = 1.3F;
    float iridescence_thickness_min = 100, iridescence_thickness_max = 400; ///< Nanometres.
    float anisotropy = 0, anisotropy_rotation = 0;
    friend bool operator==(const PbrExtensions&, const PbrExtensions&) = default;
};

enum class AlphaMode : std::uint32_t { opaque, mask, blend };
enum class Topology : std::uint32_t { triangles, lines, points };

/// The material that a variant puts in another's place.
struct VariantMaterial {
    std::uint32_t variant = 0, material = 0;
    friend bool operator==(const VariantMaterial&, const VariantMaterial&) = default;
};

/// Lengths are in the space of the mesh's stored vertices.
struct PbrMaterial {
    static constexpr std::uint32_t double_sided = 1, unlit = 2;
    /// Without this flag, the vertices' colors and emission already hold `base_color`'s RGB and `emissive`. With it
    /// they hold those of the mesh's own `Material`, which a renderer replaces.
    static constexpr std::uint32_t overrides_vertices = 4;

    std::string_view name = {};
    std::uint32_t flags = 0;
    Topology topology = Topology::triangles; ///< Of the meshes that have it.
    AlphaMode alpha = AlphaMode::opaque;
    float alpha_cutoff = 0.5F;
    Vec4 base_color = {1, 1, 1, 1};
    float metallic = 1, roughness = 1;
    Vec3 emissive = {}; ///< Strength included.
    float normal_scale = 1, occlusion_strength = 1;
    float transmission = 0, diffuse_transmission = 0;
    PbrExtensions extensions = {};
    MapTransform stored_transform = {}; ///< What the mesh's first UVs have been through. Neither scale is 0.
    std::span<const PbrMap> maps = {};  ///< By ascending slot.
    std::span<const VariantMaterial> variants = {};

    bool has(std::uint32_t flag) const { return (flags & flag) != 0; }
    /// Null if it has none there.
    const PbrMap* map(MapSlot slot) const {
        for (const PbrMap& candidate : maps)
            if (candidate.slot == slot) return &candidate;
        return nullptr;
    }
};

/// A point (u, v) goes to (dot(to_u, (u, v, 1)), dot(to_v, (u, v, 1))).
struct UvMatrix {
    Vec3 to_u = {1, 0, 0}, to_v = {0, 1, 0};

    Vec2 operator()(Vec2 uv) const { return {dot(to_u, {uv.x, uv.y, 1}), dot(to_v, {uv.x, uv.y, 1})}; }
};

/// From a mesh's stored UVs, of the map's set, to the map's own.
UvMatrix uv_matrix(const PbrMaterial& material, const PbrMap& map);

} // namespace drft
