#pragma once

#include "bake/mesh/extra_vertices.hpp"
#include "bake/mesh/quantisation.hpp"
#include "bake/output/chunk.hpp"

namespace drft::bake_detail {

/// For each material's `extras`, the ordinals of the meshes that have it.
using MaterialExtras = std::map<std::string_view, std::vector<std::uint32_t>>;

/// The container's lists that go by mesh ordinal. The resident submeshes come first, and `add_regions` adds the rest.
struct MeshTable {
    std::vector<Submesh> resident = {}; ///< They hold the first meshes' arrays.
    std::vector<AssetMesh> meshes = {};
    std::vector<Material> materials = {};
    std::vector<std::uint32_t> pbr_materials = {};
    std::vector<std::shared_ptr<const ExtraVertices>> extra_vertices = {};
    std::vector<Substance> substances = {};
    MaterialExtras material_extras = {};
    std::vector<InstanceGroup> instances = {};
    BakedChunks chunks = {}; ///< xPLC and xMOR.

    std::uint64_t drawn_triangles = 0, stored_triangles = 0, stored_vertices = 0, placements = 0;
    Aabb bounds = {}; ///< Of all that is drawn.

    /// Returns its ordinal.
    std::uint32_t add(const AssetMesh& mesh, const BakedMaterial& material, std::shared_ptr<const ExtraVertices> extra);
};

/// It borrows the materials.
Result<MeshTable> build_mesh_table(BakeContext& context, QuantisedMeshes source, const MaterialSet& materials,
                                   bool quantise);

} // namespace drft::bake_detail
