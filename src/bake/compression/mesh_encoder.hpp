#pragma once

#include "bake/compression/attribute_codes.hpp"
#include "bake/compression/bit_writer.hpp"

namespace drft::bake_detail {

struct MeshEncoding {
    AttributePrecision precision = {};
    bool keeps_triangle_order = false;
    /// For a mesh that has morph targets. Otherwise vertices that round alike are merged.
    bool keeps_vertex_order = false;
    bool as_quantised = false; ///< It decodes to an MSHQ payload, and not to a MESH.
};

struct EncodedMesh {
    MeshSize size;
    std::uint64_t payload_bytes;
    std::uint64_t geometry_end; ///< In bits of the writer.
};

/// Whether it has whole triangles, and uses every vertex if their order is to be kept.
bool can_encode(const Mesh& mesh, const MeshEncoding& encoding);
/// One whole section, of a mesh that passes `can_encode`.
Result<EncodedMesh> write_mesh_section(BitWriter& out, const Mesh& mesh, const MeshEncoding& encoding);

} // namespace drft::bake_detail
