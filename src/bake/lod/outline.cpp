#include "bake/lod/outline.hpp"

#include <algorithm>

namespace drft::bake_detail {
namespace {

/// The outline is worth its bytes only if it arrives long before the model.
constexpr std::size_t model_bytes_per_outline_byte = 8;
/// About what a quantised mesh takes, and an outline, which is stored in floats.
constexpr std::size_t bytes_per_vertex = 14, bytes_per_triangle = 6, bytes_per_outline_triangle = 28;
constexpr std::uint32_t fewest_cells = 8;

} // namespace

Outline bake_outline(BakeContext& context, const WeldedMeshes& meshes, const MaterialSet& materials,
                     std::uint32_t cells) {
    Outline outline;
    if (cells == 0 || meshes.submeshes.empty()) return outline;
    context.begin("outline");
    std::vector<RemeshSource> sources;
    std::size_t triangles = 0, model_bytes = 0;
    for (const Texture& texture : materials.textures) model_bytes += texture.image.size();
    for (const Submesh& submesh : meshes.submeshes) {
        model_bytes += bytes_per_vertex * submesh.mesh.vertex_count() +
                       bytes_per_triangle * submesh.mesh.triangle_count() + sizeof(Mat4) * submesh.placements.size();
        if (submesh.rests_hidden) continue;
        const BakedMaterial& material = materials[submesh.material];
        const MeshData& mesh = submesh.mesh;
        sources.push_back({.surface = {mesh.positions, mesh.indices},
                           .colors = mesh.colors.empty() ? std::span(&material.color, 1) : std::span(mesh.colors),
                           // A map confines the glow to a few texels, which the outline has no way to show.
                           .emissive = {&material.emissive_strength, material.emissive_map < 0 ? 1U : 0U},
                           .placements = submesh.placements});
        triangles += mesh.triangle_count() * submesh.instance_transforms().size();
    }
    const std::size_t budget =
        std::min(triangles / 2, model_bytes / model_bytes_per_outline_byte / bytes_per_outline_triangle);
    std::uint32_t used_cells = cells;
    std::size_t needed = 0;
    std::optional<RemeshResult> built;
    while (!(built = voxel_remesh(sources, used_cells, budget, &context.tasks(), &needed)) && needed > budget &&
           used_cells > fewest_cells) {
        // Triangles go as the square of the cells. Aiming a little low mostly saves a third attempt.
        const double fitting =
            0.95 * used_cells * square_root(static_cast<double>(budget) / static_cast<double>(needed));
        used_cells = std::max(static_cast<std::uint32_t>(fitting), fewest_cells);
    }
    if (!built) {
        outline.note = "there is no outline, since one would not be much smaller than the model";
        return outline;
    }
    if (used_cells != cells)
        outline.note = "the outline has " + std::to_string(used_cells) + " cells, not " + std::to_string(cells) +
                       ", to stay much smaller than the model";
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
