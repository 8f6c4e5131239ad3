#pragma once

#include "bake/mesh/extra_vertices.hpp"
#include "bake/mesh/submesh.hpp"
#include "bake/regions/spill_file.hpp"

namespace drft::bake_detail {

/// A finished mesh, whose bytes lie in the spill file.
struct StoredMesh {
    AssetMesh mesh = {};
    std::uint32_t material = 0, decoded_bytes = 0;
    std::uint64_t triangles = 0, vertices = 0;
    std::shared_ptr<const ExtraVertices> extra = {};
};

/// Finishes and encodes the regions' meshes. Any threads may use it at once.
struct MeshStore {
    const MaterialSet& materials;
    SpillFile& spill;
    bool quantise;
    bool is_compressed_later = false; ///< It then keeps its positions and optional attributes exact.

    Result<StoredMesh> store(MeshData mesh, std::uint32_t material_index, Quantisation quantisation) const;
};

/// The mesh as an MSHQ payload.
Result<Array<std::byte>> quantised_payload(const Mesh& mesh, const Quantisation& quantisation);

} // namespace drft::bake_detail
