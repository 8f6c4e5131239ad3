#include "bake/lod/outline.hpp"

#include "bake/materials/vertex_colors.hpp"
#include "base/internal/try.hpp"

#include <algorithm>

namespace drft::bake_detail {
namespace {

/// The outline is worth its bytes only if it arrives long before the meshes. Textures follow those, and do not count.
constexpr std::size_t mesh_bytes_per_outline_byte = 10;
/// An outline is stored in floats. Being closed, it has about one vertex for every two triangles.
constexpr std::size_t outline_header_bytes = 32, outline_vertex_bytes = 40, outline_triangle_bytes = 12;
constexpr std::uint32_t fewest_cells = 8;

template <class T>
bool varies(const std::vector<T>& values) {
    return std::ranges::adjacent_find(values, std::not_equal_to()) != values.end();
}

/// No more than it takes once quantised, when an attribute that does not vary is stored once.
std::size_t least_stored_bytes(const Submesh& submesh) {
    const MeshData& mesh = submesh.mesh;
    const std::size_t vertex_bytes = 6 + (varies(mesh.normals) ? 4U : 0) + (varies(mesh.uvs) ? 4U : 0) +
                                     (varies(mesh.colors) ? 6U : 0) + (varies(mesh.tangents) ? 4U : 0);
    return vertex_bytes * mesh.vertex_count() + 2 * mesh.indices.size() + sizeof(Mat4) * submesh.placements.size();
}

std::size_t stored_bytes(const RemeshResult& outline) {
    return outline_header_bytes + outline_vertex_bytes * outline.positions.size() +
           outline_triangle_bytes * outline.indices.size() / 3;
}

} // namespace

Result<Outline> bake_outline(BakeContext& context, const OptimisedMeshes& meshes, const MaterialSet& materials,
                             std::uint32_t cells) {
    Outline outline;
    if (cells == 0 || meshes.submeshes.empty()) return outline;
    context.begin("outline");
    std::vector<RemeshSource> sources;
    std::vector<const Submesh*> shown;
    std::size_t triangles = 0, mesh_bytes = 0;
    for (const Submesh& submesh : meshes.submeshes) {
        mesh_bytes += least_stored_bytes(submesh);
        if (submesh.rests_hidden || materials[submesh.material].topology != Topology::triangles) continue;
        shown.push_back(&submesh);
        const BakedMaterial& material = materials[submesh.material];
        const MeshData& mesh = submesh.mesh;
        sources.push_back({.surface = {mesh.positions, mesh.indices},
                           .colors = mesh.colors.empty() ? std::span(&material.color, 1) : std::span(mesh.colors),
                           // A map confines the glow to a few texels, which the outline has no way to show.
                           .emissive = {&material.emissive_strength, material.emissive_map < 0 ? 1U : 0U},
                           .placements = submesh.placements});
        triangles += mesh.triangle_count() * submesh.instance_transforms().size();
    }
    if (mesh_bytes < least_outlined_bytes) {
        outline.note = "there is no outline, since the meshes are small enough to arrive at once";
        return outline;
    }
    if (sources.empty()) return outline;
    DRFT_TRY_ASSIGN(const ColorThumbnails thumbnails, ColorThumbnails::make(context, materials, "outline"));
    std::vector<std::vector<Vec3>> textured(sources.size());
    for (std::size_t i = 0; i < sources.size(); ++i) {
        textured[i] = thumbnails.colors_of(shown[i]->mesh, materials[shown[i]->material]);
        if (!textured[i].empty()) sources[i].colors = textured[i];
    }
    const std::size_t most_bytes = mesh_bytes / mesh_bytes_per_outline_byte;
    // The byte over is for the header, and for the two vertices more that each separate piece has.
    const std::size_t budget =
        std::min(triangles / 2, most_bytes / (outline_triangle_bytes + outline_vertex_bytes / 2 + 1));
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
    if (!built || stored_bytes(*built) > most_bytes) {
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
