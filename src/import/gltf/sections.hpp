#pragma once

#include "import/gltf/document.hpp"

#include <array>
#include <bit>
#include <vector>

// The parts of a glTF file, in the order in which they are read into the scene.

namespace drft::import_detail::gltf {

/// For each of the file's nodes, its place in the scene or -1.
using NodePlaces = std::vector<std::int32_t>;

/// The default scene's nodes, with their skins, lights and cameras.
NodePlaces read_nodes(const Document& document);
void read_physics(const Document& document, const NodePlaces& places);
/// Those that the nodes and the colliders use; the others stay empty.
void read_meshes(const Document& document);
/// The Gaussians of the meshes that the nodes use, in the scene's space.
void read_splats(const Document& document);
/// Those that the meshes use, with their images; the others keep the defaults.
void read_materials(const Document& document);
void read_animations(const Document& document, const NodePlaces& places);

void read_transform(const Json& json, SceneNode& node);

template <class Item, class Read>
void read_list(const char* kind, const Json& list, std::vector<Item>& out, const Read& read) {
    for (const Json& json : list.items()) out.push_back(within(kind, out.size(), [&] { return read(json); }));
}

inline Json splat_extension(const Json& primitive) {
    return primitive["extensions"]["KHR_gaussian_splatting"];
}

/// An object's `extras` as JSON; empty if they say nothing.
inline std::string read_extras(const Json& owner) {
    std::string text = owner["extras"].serialised();
    return text == "{}" ? std::string() : text;
}

inline std::int32_t optional_index(const Json& index, std::size_t count) {
    return index ? static_cast<std::int32_t>(index.index(count)) : -1;
}

/// A vector or quaternion; `value` if the numbers are absent.
template <class Vector>
Vector read_vector(const Json& numbers, Vector value) {
    using Number = decltype(value.x);
    auto components = std::bit_cast<std::array<Number, sizeof(Vector) / sizeof(Number[1])>>(value);
    numbers.numbers(std::span<Number>(components));
    return std::bit_cast<Vector>(components);
}

inline std::vector<float> read_weights(const Json& list) {
    std::vector<float> weights;
    for (const Json& weight : list.items()) weights.push_back(weight.real(0));
    return weights;
}

} // namespace drft::import_detail::gltf
