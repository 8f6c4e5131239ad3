#pragma once

#include "bake/mesh/mesh_data.hpp"
#include "format/internal/material_records.hpp"

#include <memory>

namespace drft::bake_detail {

/// The arrays of one mesh's xVTX.
struct ExtraVertices {
    format_detail::VertexRecord record = {}; ///< It views the rest, and has yet to be given its mesh.
    std::vector<Vec2> second_uvs = {};
    std::vector<std::uint32_t> packed_uvs = {}, normal_mask = {};
    std::vector<Vec3> normal_deltas = {};
};

/// Null if the container holds all of the mesh.
std::shared_ptr<const ExtraVertices> pack_extra_vertices(const MeshData& mesh, bool quantise);

} // namespace drft::bake_detail
