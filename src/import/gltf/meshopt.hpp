#pragma once

#include <drft/base/file.hpp>

#include "import/internal/gltf_json.hpp"

#include <vector>

namespace drft::import_detail::gltf {

/// A buffer view under EXT_meshopt_compression or KHR_meshopt_compression.
struct MeshoptStream {
    enum class Mode : std::uint8_t { attributes, triangles, indices };
    enum class Filter : std::uint8_t { none, octahedral, quaternion, exponential, color };

    Bytes bytes = {};
    std::size_t count = 0, stride = 0;
    Mode mode = Mode::attributes;
    Filter filter = Filter::none;
};

/// Checks that the extension's fields agree with each other, and that `bytes` could hold so many elements.
MeshoptStream describe_meshopt(const Json& extension, Bytes bytes);
std::vector<std::byte> decode_meshopt(const MeshoptStream& stream);

} // namespace drft::import_detail::gltf
