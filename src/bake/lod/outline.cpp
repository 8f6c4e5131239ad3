#include "bake/lod/outline.hpp"

#include <algorithm>

namespace drft::bake_detail {

Outline bake_outline(BakeContext& context, const WeldedMeshes& meshes, const MaterialSet& materials,
                     std::uint32_t cells) {
    Outline outline;
    if (cells == 0 || meshes.submeshes.empty()) return outline;
    context.begin("outline");
    std::vector<RemeshSource> sources;
    std::size_t triangles = 0;
    for (const Submesh& submesh : meshes.submeshes) {
        const BakedMaterial& material = materials[submesh.material];
        const MeshData& mesh = submesh.mesh;
        sources.push_back({.surface = {mesh.positions, mesh.indices},
                           .colors = mesh.colors.empty() ? std::span(&material.color, 1) : std::span(mesh.colors),
                           // A map confines the glow to a few texels, which the outline has no way to show.
                           .emissive = {&material.emissive_strength, material.emissive_map < 0 ? 1U : 0U},
                           .placements = submesh.placements});
        triangles += mesh.triangle_count() * submesh.instance_transforms().size();
    }
    constexpr std::uint32_t fewest_cells = 8;
    std::uint32_t used_cells = cells;
    std::optional<RemeshResult> built;
    while (!(built = voxel_remesh(sources, used_cells, triangles / 2, &context.tasks())) && used_cells > fewest_cells)
        used_cells = std::max(used_cells * 2 / 3, fewest_cells);
    if (!built) {
        context.note(SceneNoteKind::choice,
                     "there is no outline, since one would have over half the model's triangles");
        return outline;
    }
    if (used_cells != cells)
        context.note(SceneNoteKind::choice,
                     "the outline has %u cells, not %u, to stay within half the model's triangles", used_cells, cells);
    outline.arrays = std::move(*built);
    const RemeshResult& arrays = outline.arrays;
    outline.views.push_back({.positions = arrays.positions,
                             .normals = arrays.normals,
                             .colors = arrays.colors,
                             .emissive = arrays.emissive,
                             .indices = arrays.indices});
    return outline;
}

} // namespace drft::bake_detail
