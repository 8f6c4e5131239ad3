#include <drft/format/mesh.hpp>

#include "format/internal/attributes.hpp"

namespace drft {
namespace {

template <class AnyMesh, class Visit>
auto with_array(AnyMesh& mesh, Attribute attribute, Visit visit) {
    switch (attribute) {
    case Attribute::positions: return visit(mesh.positions);
    case Attribute::normals: return visit(mesh.normals);
    case Attribute::colors: return visit(mesh.colors);
    case Attribute::emissive: return visit(mesh.emissive);
    case Attribute::specular: return visit(mesh.specular);
    case Attribute::uvs: return visit(mesh.uvs);
    case Attribute::emissive_color: return visit(mesh.emissive_color);
    case Attribute::roughness: return visit(mesh.roughness);
    case Attribute::grain: return visit(mesh.grain);
    case Attribute::relief: return visit(mesh.relief);
    case Attribute::tangents: return visit(mesh.tangents);
    case Attribute::joints: return visit(mesh.joints);
    case Attribute::weights: return visit(mesh.weights);
    case Attribute::layers: return visit(mesh.layers);
    case Attribute::channel: return visit(mesh.channel);
    case Attribute::joints2: return visit(mesh.joints2);
    case Attribute::weights2: break;
    }
    return visit(mesh.weights2);
}

} // namespace

const char* name_of(Attribute attribute) {
    static constexpr const char* names[attribute_count] = {
        "positions", "normals",  "colors", "emissive", "specular", "uvs",     "emissiveColor", "roughness", "grain",
        "relief",    "tangents", "joints", "weights",  "layers",   "channel", "joints2",       "weights2"};
    return names[static_cast<std::size_t>(attribute)];
}

std::uint64_t MeshSize::decoded_bytes() const {
    std::uint64_t width = 0;
    for (const Attribute attribute : format_detail::Attributes(attributes)) width += width_of(attribute);
    return 4 * (vertex_count * width + index_count);
}

AttributeBits Mesh::attributes() const {
    AttributeBits bits = positions.empty() ? attributes_when_empty : 0;
    for (const Attribute attribute : format_detail::Attributes())
        if (!floats(attribute).empty()) bits |= bit_of(attribute);
    return bits;
}

MeshSize Mesh::size() const {
    return {static_cast<std::uint32_t>(positions.size()), static_cast<std::uint32_t>(indices.size()), attributes()};
}

std::span<const float> Mesh::floats(Attribute attribute) const {
    return with_array(*this, attribute, [](auto array) { return format_detail::view_as<float>(array); });
}

void Mesh::set_floats(Attribute attribute, std::span<const float> values) {
    DRFT_ASSERT(values.size() % width_of(attribute) == 0);
    with_array(*this, attribute,
               [&]<class T>(std::span<const T>& array) { array = format_detail::view_as<T>(values); });
}

} // namespace drft
