#pragma once

#include "bake/materials/materials.hpp"
#include "bake/mesh/layout.hpp"
#include "bake/mesh/mesh_data.hpp"

namespace drft::bake_detail {

/// One mesh of the output: triangles of one material, in world space.
struct Submesh {
    struct MorphTarget {
        std::string name;
        float rest_weight; ///< Already in the positions.
    };

    std::uint32_t node = 0;     ///< The first that draws it.
    std::uint32_t material = 0; ///< In the `MaterialSet`.
    std::int32_t skin = -1;
    bool is_flat = false;      ///< The source had no normals.
    bool is_paged = false;     ///< It goes into regions. If it is flat and not instanced, it has no normals until then.
    bool rests_hidden = false; ///< It shows only when a clip grows it.
    MeshData mesh = {};
    Aabb bounds = {}; ///< Of `mesh`.
    /// If there are any, the vertices are drawn at each, on behalf of that node.
    std::vector<Mat4> placements = {};
    std::vector<std::uint32_t> placement_nodes = {};
    std::vector<MorphTarget> morph_targets = {};

    /// The identity alone, if it is not instanced.
    std::span<const Mat4> instance_transforms() const;
    Aabb world_bounds() const;
};

// Each stage of the submeshes has a type of its own, so that a pass says which it needs.

/// Every source triangle, in source order, with welded vertices.
struct WeldedMeshes {
    std::vector<Submesh> submeshes;
};
/// Simplified and, unless paged, ordered for the vertex cache.
struct OptimisedMeshes {
    std::vector<Submesh> submeshes;
};
/// Those that are in no region, by mesh ordinal.
struct ResidentMeshes {
    std::vector<Submesh> submeshes;
};
struct PagedMeshes {
    std::vector<Submesh> submeshes;
};

/// With `instancing`, a mesh that is rigid copies of its first triangles keeps only those. With `paging`, all that
/// neither moves nor deforms is marked as paged.
Result<WeldedMeshes> build_submeshes(BakeContext& context, MeshLayout layout, const Skeleton& skeleton,
                                     const MaterialSet& materials, bool instancing, bool paging);
/// A `simplify_error` of 0 keeps every triangle.
Result<OptimisedMeshes> optimise_submeshes(BakeContext& context, WeldedMeshes welded, const MaterialSet& materials,
                                           double simplify_error);
std::pair<ResidentMeshes, PagedMeshes> split_by_paging(OptimisedMeshes optimised);

/// Gives a mesh without normals those of its faces, and tangents if its material needs them.
void complete_tangent_frames(MeshData& mesh, const BakedMaterial& material, Tasks* tasks = nullptr);
/// The arrays, with the material's values for those that it has not. It borrows both.
Mesh view_of(const MeshData& mesh, const BakedMaterial& material);

} // namespace drft::bake_detail
