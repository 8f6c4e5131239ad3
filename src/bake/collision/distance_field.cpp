#include "bake/collision/distance_field.hpp"

#include "bake/mesh/triangle_soup.hpp"
#include "base/internal/try.hpp"

namespace drft::bake_detail {

Result<BakedDistanceField> bake_distance_field(BakeContext& context, const OptimisedMeshes& meshes,
                                               const MaterialSet& materials, double voxel_size) {
    BakedDistanceField field;
    if (voxel_size == 0) return field;
    context.begin("distance field");
    TriangleSoup soup;
    for (const Submesh& submesh : meshes.submeshes) {
        const Material& material = materials[submesh.material];
        if (material.blend || material.cutout > 0 || submesh.rests_hidden) continue;
        for (const Mat4& placement : submesh.instance_transforms())
            DRFT_TRY(soup.add(context, {submesh.mesh.positions, submesh.mesh.indices}, to_double(placement),
                              "the distance field's surface"));
    }
    if (soup.indices.empty()) {
        context.note(SceneNoteKind::warning, "there is no distance field, since there is no opaque mesh");
        return field;
    }
    DRFT_TRY_ASSIGN(field.sampled, sample_distances(soup, voxel_size, &context.tasks()));
    const auto& [dims, bounds, samples] = field.sampled;
    field.views.push_back({.dims = {dims[0], dims[1], dims[2]}, .bounds = bounds, .samples = samples});
    return field;
}

} // namespace drft::bake_detail
