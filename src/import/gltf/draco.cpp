#include "import/gltf/draco.hpp"

#include <draco/compression/decode.h>

namespace drft::import_detail::gltf {
namespace {

Component component_of(draco::DataType type) {
    switch (type) {
    case draco::DT_INT8: return Component::i8;
    case draco::DT_UINT8: return Component::u8;
    case draco::DT_INT16: return Component::i16;
    case draco::DT_UINT16: return Component::u16;
    case draco::DT_INT32: return Component::i32;
    case draco::DT_UINT32: return Component::u32;
    case draco::DT_FLOAT32: return Component::f32;
    default: throw Error(ErrorCode::unsupported, "its Draco data has numbers of a type that glTF lacks");
    }
}

/// Draco allocates from the counts in its header, so they are charged first.
void charge_declared_size(const Document& document, Bytes bytes) {
    constexpr std::size_t header_size = 11, version_at = 5, method_at = 8, flags_high_at = 10;
    if (bytes.size() <= header_size || as_text(bytes).substr(0, 5) != "DRACO")
        throw Error(ErrorCode::malformed, "its Draco data has no Draco header");
    const auto byte_at = [&](std::size_t at) { return at < bytes.size() ? std::to_integer<unsigned>(bytes[at]) : 0; };
    const bool has_metadata = (byte_at(flags_high_at) & 0x80) != 0;
    if (has_metadata || byte_at(version_at) != 2 || byte_at(version_at + 1) < 2) return;
    // Both methods go on with a count of faces and one of vertices; Edgebreaker has one byte before them.
    std::size_t at = header_size + (byte_at(method_at) == draco::MESH_EDGEBREAKER_ENCODING ? 1 : 0);
    for (int field = 0; field < 2; ++field) {
        std::uint64_t count = 0;
        for (unsigned shift = 0, byte = 0x80; byte >= 0x80 && shift < 35; shift += 7) {
            byte = byte_at(at++);
            count |= std::uint64_t{byte & 0x7F} << shift;
        }
        document.charge(count, 48, "a Draco mesh");
    }
}

DracoMesh::Attribute expand(const Document& document, const draco::PointAttribute& source, std::uint32_t count) {
    DracoMesh::Attribute attribute;
    Accessor& accessor = attribute.accessor;
    accessor = {.count = count, .width = source.num_components(), .component = component_of(source.data_type())};
    accessor.stride = accessor.width * size_of(accessor.component);
    document.charge(count, accessor.stride, "a Draco attribute");
    attribute.bytes.resize(count * accessor.stride);
    accessor.data = attribute.bytes.data();
    const bool covered = source.is_mapping_identity() || source.indices_map_size() >= count;
    for (std::uint32_t i = 0; i < count; ++i) {
        if (!covered || source.mapped_index(draco::PointIndex(i)).value() >= source.size())
            throw Error(ErrorCode::malformed, "its Draco data has a vertex with no value");
        std::copy_n(reinterpret_cast<const std::byte*>(source.GetAddressOfMappedIndex(draco::PointIndex(i))),
                    accessor.stride, attribute.bytes.data() + i * accessor.stride);
    }
    return attribute;
}

} // namespace

DracoMesh decode_draco(const Document& document, const Json& extension) {
    const Bytes bytes = document.view(extension["bufferView"]).data.bytes;
    charge_declared_size(document, bytes);
    draco::DecoderBuffer buffer;
    buffer.Init(as_text(bytes).data(), bytes.size());
    draco::Mesh source;
    if (const draco::Status status = draco::Decoder().DecodeBufferToGeometry(&buffer, &source); !status.ok())
        throw Error(ErrorCode::malformed, "its Draco data cannot be decoded: %s", Quoted(status.error_msg()).c_str());

    DracoMesh mesh;
    document.charge(source.num_faces(), 3 * sizeof(std::uint32_t), "a Draco mesh");
    mesh.indices.reserve(3 * std::size_t{source.num_faces()});
    for (std::uint32_t face = 0; face < source.num_faces(); ++face)
        for (const draco::PointIndex& corner : source.face(draco::FaceIndex(face)))
            mesh.indices.push_back(corner.value());
    for (const Json& id : extension["attributes"].members()) {
        const auto* attribute = source.GetAttributeByUniqueId(static_cast<std::uint32_t>(id.size()));
        if (attribute == nullptr) id.refuse("is not in the Draco data");
        mesh.attributes[id.key()] = expand(document, *attribute, source.num_points());
    }
    return mesh;
}

} // namespace drft::import_detail::gltf
