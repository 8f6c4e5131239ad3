#pragma once

#include "bake/geometry/triangle_bins.hpp"
#include "bake/mesh/submesh.hpp"

namespace drft::bake_detail {

/// Meshes with equal keys can be merged: they have one material, and the same arrays.
struct BatchKey {
    BatchKey(std::uint32_t its_material, const MeshData& mesh)
        : material(its_material), arrays{!mesh.normals.empty(),  !mesh.colors.empty(),  !mesh.uvs.empty(),
                                         !mesh.tangents.empty(), !mesh.channel.empty(), !mesh.second_uvs.empty()} {}
    friend auto operator<=>(const BatchKey&, const BatchKey&) = default;

    std::uint32_t material;
    std::array<bool, 6> arrays;
};

/// The triangles of one region that are not instanced, with one mesh for each key.
struct RegionBatches {
    std::vector<BatchKey> keys;
    std::vector<MeshData> meshes;
    /// For each triangle of each: its component may go on in another region.
    std::vector<std::vector<bool>> is_split;
};

/// By prop.
using PropPlacements = std::map<std::uint32_t, std::vector<Mat4>>;

struct RegionContents {
    Aabb bounds; ///< Of all that is drawn.
    PropPlacements props;
    std::vector<Aabb> occluders;
};

/// Which region each triangle, placement and occluder belongs to.
struct Partition {
    TriangleBins bins; ///< Source n is `batched[n]`.
    std::map<Cell, RegionContents> regions = {};
    std::vector<Submesh> props = {};                ///< Those that are instanced.
    std::vector<Submesh> batched = {};              ///< The rest.
    std::vector<std::uint32_t> first_vertices = {}; ///< Of each of those, among all of theirs.
    std::vector<bool> stays_whole = {};             ///< For each such vertex: its component is in one region.

    RegionBatches gather(const Cell& cell) const;
};

Result<Partition> partition_meshes(BakeContext& context, PagedMeshes meshes, const MaterialSet& materials,
                                   double region_size);

} // namespace drft::bake_detail
