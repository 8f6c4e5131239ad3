#include "bake/geometry/distance_field.hpp"
#include "bake/geometry/outline.hpp"
#include "bake/soup.hpp"
#include "base/internal/try.hpp"

#include <algorithm>

namespace drft::bake_detail {

Status bake_outline(Baking& baking) {
    if (baking.options.outline_cells == 0 || baking.parts.empty()) return {};
    baking.begin("outline");
    std::vector<OutlineSource> sources;
    std::size_t triangles = 0;
    for (const Part& part : baking.parts) {
        const Look& look = baking.looks[part.look];
        const PartMesh& mesh = part.mesh;
        sources.push_back({.surface = {mesh.positions, mesh.indices},
                           .colors = mesh.colors.empty() ? std::span(&look.material.color, 1) : std::span(mesh.colors),
                           // A map confines the glow to a few texels, which the outline has no way to show.
                           .emissive = {&look.emissive, look.material.emissive_map < 0 ? 1U : 0U},
                           .placements = part.placements});
        triangles += mesh.triangle_count() * part.drawn_at().size();
    }
    constexpr std::uint32_t fewest_cells = 8;
    std::uint32_t cells = baking.options.outline_cells;
    std::optional<Outline> built;
    while (!(built = build_outline(sources, cells, triangles / 2, baking.options.tasks)) && cells > fewest_cells)
        cells = std::max(cells * 2 / 3, fewest_cells);
    if (!built) {
        baking.note(SceneNoteKind::choice, "there is no outline, since one would have over half the model's triangles");
        return {};
    }
    if (cells != baking.options.outline_cells)
        baking.note(SceneNoteKind::choice,
                    "the outline has %u cells, not %u, to stay within half the model's triangles", cells,
                    baking.options.outline_cells);
    const Outline& outline = baking.keep(std::move(*built));
    baking.report.outline_triangles = outline.indices.size() / 3;
    baking.asset.outlines = baking.keep(std::vector<Mesh>{{.positions = outline.positions,
                                                           .normals = outline.normals,
                                                           .colors = outline.colors,
                                                           .emissive = outline.emissive,
                                                           .indices = outline.indices}});
    return {};
}

Status bake_field(Baking& baking) {
    if (baking.options.field_voxel == 0) return {};
    baking.begin("distance field");
    Soup soup;
    for (const Part& part : baking.parts) {
        const Material& material = baking.looks[part.look].material;
        if (material.blend || material.cutout > 0) continue;
        for (const Mat4& placement : part.drawn_at())
            DRFT_TRY(soup.add(baking, {part.mesh.positions, part.mesh.indices}, to_double(placement),
                              "the distance field's surface"));
    }
    if (soup.indices.empty()) {
        baking.note(SceneNoteKind::warning, "there is no distance field, since there is no opaque mesh");
        return {};
    }
    DRFT_TRY_ASSIGN(SampledField sampled, sample_distances(soup, baking.options.field_voxel, baking.options.tasks));
    const SampledField& field = baking.keep(std::move(sampled));
    baking.asset.fields = baking.keep(std::vector<DistanceField>{
        {.dims = {field.dims[0], field.dims[1], field.dims[2]}, .bounds = field.bounds, .samples = field.samples}});
    return {};
}

} // namespace drft::bake_detail
