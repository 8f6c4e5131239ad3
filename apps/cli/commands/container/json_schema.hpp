#pragma once

#include <drft/format/asset.hpp>

#include "format/internal/navigation_patch.hpp"

#include <array>
#include <type_traits>

// The keys of the JSON form, once for both directions. `io.field` is one that a source must give, `io.defaulted` one
// that it may leave out; lists, text and bytes may always be left out. `io.packing` tells the directions apart.

namespace drft::cli {

template <class T, class... Listed>
concept OneOf = (std::is_same_v<T, Listed> || ...);

template <class T>
constexpr auto component_of() {
    if constexpr (OneOf<T, GridSize, DecodeNode, format_detail::IndexRange, format_detail::NavigationPatch::Link>)
        return std::uint32_t{0};
    else if constexpr (OneOf<T, Vector2<std::int32_t>>)
        return 0;
    else if constexpr (OneOf<T, Vec2, Vec3, Vec4, Quat, Aabb, Mat4, std::array<Vec3, 2>, std::array<Vec3, 4>>)
        return 0.0F;
    else if constexpr (OneOf<T, DVec3>)
        return 0.0;
}

/// For a type that is a run of numbers of one type: that type. Otherwise void.
template <class T>
using NumberOf = std::conditional_t<std::is_arithmetic_v<T>, T, decltype(component_of<T>())>;

template <class T>
concept Numbers = !std::is_void_v<NumberOf<T>>;

/// JSON text that is carried whole.
struct Embedded {
    std::string_view& text;
};

/// The numbers of `Weights`, whose precision has a key of its own.
struct WeightValues {
    Weights& weights;
};

struct RegionCollision {
    std::span<const Vec3> positions;
    std::span<const std::uint32_t> indices;
};

constexpr std::array<std::string_view, 3> names_of(TrackProperty) {
    return {"translation", "rotation", "scale"};
}
constexpr std::array<std::string_view, 3> names_of(LightKind) {
    return {"point", "spot", "directional"};
}

void describe(auto& io, Head& head) {
    io.field("name", head.name);
    io.even_if_empty("generator", head.generator);
    io.defaulted("unitScale", head.unit_scale);
    io.dump_only("bounds", head.bounds);
}

void describe(auto& io, Mesh& mesh) {
    io.mesh_arrays(mesh);
}

void describe(auto& io, MorphTargets& morph) {
    io.field("targetCount", morph.target_count);
    io.field("deltas", morph.deltas);
    io.require(morph.target_count != 0, "targetCount", "it must be at least 1");
}

void describe(auto& io, AssemblySurface& surface) {
    io.field("color", surface.color);
    io.field("emissive", surface.emissive);
    io.field("specular", surface.specular);
    io.field("emissiveColor", surface.emissive_color);
    io.field("roughness", surface.roughness);
    io.field("grain", surface.grain);
    io.field("relief", surface.relief);
    io.field("layer", surface.layer);
}

void describe(auto& io, AssemblyCopy& copy) {
    std::array transform = {copy.x, copy.y, copy.z, copy.translation};
    std::array uv_scale = {copy.u_scale, copy.v_scale};
    io.field("piece", copy.piece);
    io.field("surface", copy.surface);
    io.field("transform", transform);
    io.field("uvScale", uv_scale);
    io.field("uvOffset", copy.uv_offset);
    copy = {copy.piece,   copy.surface, transform[0], transform[1],  transform[2],
            transform[3], uv_scale[0],  uv_scale[1],  copy.uv_offset};
}

void describe(auto& io, Assembly& assembly) {
    io.field("attributes", assembly.attributes);
    io.field("surfaces", assembly.surfaces);
    io.field("copies", assembly.copies);
}

void describe(auto& io, AssetMesh& mesh) {
    std::optional morph = mesh.morph.target_count != 0 ? std::optional(mesh.morph) : std::nullopt;
    io.field("assembly", mesh.assembly);
    io.mesh_arrays(mesh.arrays, mesh.assembly.has_value());
    if (!mesh.assembly) io.quantised_mesh(mesh);
    io.field("morph", morph);
    mesh.morph = morph.value_or(MorphTargets());
    io.require(!morph || !mesh.assembly, "morph", "an assembly cannot have one");
}

void describe(auto& io, InstanceGroup& group) {
    io.field("mesh", group.mesh);
    io.field("matrices", group.matrices);
}

void describe(auto& io, Material& material) {
    io.field("name", material.name);
    io.defaulted("color", material.color);
    io.defaulted("specular", material.specular);
    io.defaulted("roughness", material.roughness);
    io.defaulted("emissive", material.emissive);
    io.defaulted("emissiveColor", material.emissive_color);
    io.defaulted("opacity", material.opacity);
    io.defaulted("albedo", material.albedo);
    io.defaulted("reflectivity", material.reflectivity);
    io.defaulted("normalMap", material.normal_map);
    io.defaulted("ormMap", material.orm_map);
    io.defaulted("emissiveMap", material.emissive_map);
    io.defaulted("roughnessScale", material.roughness_scale);
    io.defaulted("metallicScale", material.metallic_scale);
    io.defaulted("occlusionStrength", material.occlusion_strength);
    io.defaulted("cutout", material.cutout);
    io.defaulted("blend", material.blend);
    io.defaulted("doubleSided", material.double_sided);
    io.defaulted("transmission", material.transmission);
    io.defaulted("frost", material.frost);
    io.defaulted("tint", material.tint);
}

/// An enumeration that the form gives as its number.
template <class Enum>
void describe_number(auto& io, const char* key, Enum& value) {
    auto number = static_cast<std::uint32_t>(value);
    io.field(key, number);
    value = static_cast<Enum>(number);
}

void describe(auto& io, Texture& texture) {
    io.field("name", texture.name);
    describe_number(io, "codec", texture.codec);
    io.field("width", texture.width);
    io.field("height", texture.height);
    io.field("image", texture.image);
}

void describe(auto& io, Splats& splats) {
    io.field("wordsPerSplat", splats.words_per_splat);
    io.defaulted("sphericalHarmonics", splats.spherical_harmonics);
    io.field("bounds", splats.bounds);
    io.field("records", splats.records);
    io.field("positions", splats.positions);
}

void describe(auto& io, Node& node) {
    io.field("name", node.name);
    io.defaulted("parent", node.parent);
    io.defaulted("translation", node.translation);
    io.defaulted("rotation", node.rotation);
    io.defaulted("scale", node.scale);
    io.defaulted("mesh", node.mesh);
}

void describe(auto& io, SkinJoint& joint) {
    io.field("name", joint.name);
    io.field("parent", joint.parent);
}

void describe(auto& io, Skin& skin) {
    io.field("joints", skin.joints);
    io.field("inverseBind", skin.inverse_bind);
}

void describe(auto& io, Track& track) {
    io.field("joint", track.joint);
    io.field("property", track.property);
    io.field("times", track.times);
    io.field("values", track.values);
}

void describe(auto& io, Clip& clip) {
    io.field("name", clip.name);
    io.field("duration", clip.duration);
    io.field("tracks", clip.tracks);
}

void describe(auto& io, Light& light) {
    io.field("name", light.name);
    io.field("kind", light.kind);
    io.field("position", light.position);
    io.field("direction", light.direction);
    io.field("color", light.color);
    io.field("intensity", light.intensity);
    io.field("range", light.range);
    io.field("innerCone", light.inner_cone);
    io.field("outerCone", light.outer_cone);
}

void describe(auto& io, LightVolume& volume) {
    io.field("origin", volume.origin);
    io.field("spacing", volume.spacing);
    io.field("dims", volume.dims);
    io.field("light", volume.light);
    io.field("direction", volume.direction);
}

void describe(auto& io, Substance& substance) {
    io.field("material", substance.material);
    io.field("label", substance.label);
}

void describe(auto& io, RegionLevel& level) {
    io.field("error", level.error);
    io.field("meshes", level.meshes);
}

void describe(auto& io, RegionCollision& collision) {
    io.field("positions", collision.positions);
    io.field("indices", collision.indices);
}

void describe(auto& io, Region& region) {
    std::optional<RegionCollision> collision;
    if (!region.collision_positions.empty()) collision = {region.collision_positions, region.collision_indices};
    io.field("id", region.id);
    io.field("bounds", region.bounds);
    io.field("levels", region.levels);
    io.field("props", region.props);
    io.field("occluders", region.occluders);
    io.field("collision", collision);
    if (!collision) return;
    region.collision_positions = collision->positions;
    region.collision_indices = collision->indices;
}

void describe(auto& io, DistanceField& field) {
    io.field("mesh", field.mesh);
    io.field("dims", field.dims);
    io.field("bounds", field.bounds);
    io.field("samples", field.samples);
}

void describe(auto& io, NavigationMesh& navigation) {
    io.field("slots", navigation.slots);
    io.field("originX", navigation.origin_x);
    io.field("originZ", navigation.origin_z);
    io.field("cellSize", navigation.cell_size);
    io.field("vertices", navigation.vertices);
    io.field("polygons", navigation.polygons);
    io.field("neighbours", navigation.neighbours);
    io.field("regions", navigation.regions);
}

void describe_weights(auto& io, const char* key, Weights& weights) {
    describe_number(io, "precision", weights.precision);
    WeightValues values = {weights};
    if (io.packing || weights.size() != 0) io.defaulted(key, values);
}

void describe(auto& io, Network& network) {
    io.field("role", network.role);
    io.field("inputs", network.inputs);
    io.field("hidden", network.hidden);
    io.field("outputs", network.outputs);
    describe_weights(io, "weights", network.weights);
}

void describe(auto& io, Tensor& tensor) {
    io.field("name", tensor.name);
    io.field("shape", tensor.shape);
    describe_weights(io, "data", tensor.data);
}

void describe_embedded(auto& io, const char* key, std::string_view& text) {
    Embedded embedded = {text};
    if (io.packing || text.find_first_not_of("[] \t\r\n") != text.npos) io.defaulted(key, embedded);
}

void describe(auto& io, OperatorGraph& graph) {
    io.field("role", graph.role);
    describe_embedded(io, "inputs", graph.inputs);
    describe_embedded(io, "outputs", graph.outputs);
    describe_embedded(io, "nodes", graph.nodes);
    io.field("tensors", graph.tensors);
}

void describe(auto& io, DecodeProgram& program) {
    io.field("material", program.material);
    io.field("latentWidth", program.latent_width);
    io.field("latentHeight", program.latent_height);
    io.field("components", program.components);
    io.field("channels", program.channels);
    io.field("nodes", program.nodes);
    io.field("resultRegister", program.result_register);
    io.field("addressMode", program.address_mode);
    io.field("networkInputs", program.network_inputs);
    io.field("networkOutputs", program.network_outputs);
    io.field("hidden", program.hidden);
    io.field("weights", program.weights);
    io.defaulted("tileEdge", program.tile_edge);
    io.field("tileOffsets", program.tile_offsets);
    io.field("tileLengths", program.tile_lengths);
    io.field("tileHashes", program.tile_hashes);
    io.field("latent", program.latent);
}

void describe(auto& io, Asset& asset) {
    io.defaulted("head", asset.head);
    io.field("meshes", asset.meshes);
    io.field("kit", asset.kit);
    io.field("instances", asset.instances);
    io.field("outlines", asset.outlines);
    io.field("levels", asset.levels);
    io.field("materials", asset.materials);
    io.field("textures", asset.textures);
    io.field("splats", asset.splats);
    io.field("nodes", asset.nodes);
    io.field("skins", asset.skins);
    io.field("clips", asset.clips);
    io.field("lights", asset.lights);
    io.field("lightVolume", asset.light_volume);
    io.field("colliders", asset.colliders);
    io.field("substances", asset.substances);
    io.field("regions", asset.regions);
    io.field("fields", asset.fields);
    io.field("navigation", asset.navigation);
    io.field("networks", asset.networks);
    io.field("graphs", asset.graphs);
    io.field("decodePrograms", asset.decode_programs);
    std::string_view entities = asset.entities.value_or(Entities()).json;
    describe_embedded(io, "entities", entities);
    if (!entities.empty()) asset.entities = Entities{entities};
}

inline constexpr std::string_view base64_digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// The form's own objects that may lie round embedded JSON.
inline std::uint32_t with_outer_depth(std::uint32_t depth) {
    return depth > UINT32_MAX - 8 ? UINT32_MAX : depth + 8;
}

} // namespace drft::cli
