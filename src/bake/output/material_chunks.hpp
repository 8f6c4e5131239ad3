#pragma once

#include "bake/output/mesh_table.hpp"

namespace drft::bake_detail {

/// xMAT, each mesh's xVTX, and each texture's xKTX.
Result<BakedChunks> build_material_chunks(const MeshTable& meshes, const MaterialSet& materials,
                                          std::span<const std::string> variant_names);

} // namespace drft::bake_detail
