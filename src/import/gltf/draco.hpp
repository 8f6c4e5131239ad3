#pragma once

#include "import/internal/gltf_accessor.hpp"

#include <map>

namespace drft::import_detail::gltf {

/// What KHR_draco_mesh_compression holds of a primitive.
struct DracoMesh {
    struct Attribute {
        std::vector<std::byte> bytes;
        Accessor accessor; ///< Of `bytes`. Whether it is normalised is for the glTF accessor to say.
    };
    std::vector<std::uint32_t> indices;
    std::map<std::string_view, Attribute> attributes;
};

DracoMesh decode_draco(const Document& document, const Json& extension);

} // namespace drft::import_detail::gltf
