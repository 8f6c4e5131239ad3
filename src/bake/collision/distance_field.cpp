#include "bake/collision/distance_field.hpp"

#include "bake/mesh/triangle_soup.hpp"
#include "bake/scene/transform.hpp"
#include "base/internal/try.hpp"

namespace drft::bake_detail {
namespace {

/// Copies of fewer triangles in all are quicker to search when they are expanded.
constexpr std::size_t most_expanded_triangles = 4096;

} // namespace

Result<BakedDistanceField> bake_distance_field(BakeContext& context, const OptimisedMeshes& meshes,
                                               const MaterialSet& materials, double voxel_size) {
    BakedDistanceField field;
    if (voxel_size == 0) return field;
    context.begin("distance field");
    TriangleSoup soup;
    std::vector<InstancedTriangles> instanced;
    for (const Submesh& submesh : meshes.submeshes) {
        const BakedMaterial& material = materials[submesh.material];
        if (material.blend || material.cutout > 0 || submesh.rests_hidden || material.topology != Topology::triangles)
            continue;
        InstancedTriangles copies = {{submesh.mesh.positions, submesh.mesh.indices}, {}};
        const bool is_shared = copies.triangles.count() * submesh.placements.size() > most_expanded_triangles;
        for (const Mat4& stored : submesh.instance_transforms()) {
            const DMat4 placement = to_double(stored);
            if (is_shared && is_similarity(placement) && is_invertible(placement))
                copies.placements.push_back(placement);
            else
                DRFT_TRY(soup.add(context, copies.triangles, placement, "the distance field's surface"));
        }
        if (!copies.placements.empty()) instanced.push_back(std::move(copies));
    }
    if (soup.indices.empty() && instanced.empty()) {
        context.note(SceneNoteKind::warning, "there is no distance field, since there is no opaque mesh");
        return field;
    }
    DRFT_TRY_ASSIGN(field.sampled, sample_distances(soup, voxel_size, &context.tasks(), instanced));
    const auto& [dims, bounds, samples] = field.sampled;
    field.views.push_back({.dims = {dims[0], dims[1], dims[2]}, .bounds = bounds, .samples = samples});
    return field;
}

} // namespace drft::bake_detail
