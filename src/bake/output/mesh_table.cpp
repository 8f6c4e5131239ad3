#include "bake/output/mesh_table.hpp"

#include "bake/output/records.hpp"

#include <algorithm>
#include <deque>

namespace drft::bake_detail {
namespace {

using format_detail::MorphRecord;
using format_detail::PlacementRecord;

/// What the web engine blends. The rest go in an extension chunk.
constexpr std::size_t max_engine_morph_targets = 8;

/// What one mesh's xMOR record views.
struct MorphArrays {
    std::vector<MorphRecord::Target> targets;
    std::vector<Vec3> further_deltas;
    std::vector<std::uint32_t> further_mask;
};

/// A face's targets each move a small part of it, so most deltas are zero. Those are left out if that is smaller.
void leave_out_zeros(MorphArrays& arrays) {
    std::vector<Vec3>& deltas = arrays.further_deltas;
    const std::size_t words = (deltas.size() + 31) / 32;
    if (static_cast<std::size_t>(std::ranges::count(deltas, Vec3())) * sizeof(Vec3) <= 4 * words) return;
    arrays.further_mask.resize(words);
    for (std::size_t i = 0; i < deltas.size(); ++i)
        if (deltas[i] != Vec3()) arrays.further_mask[i / 32] |= 1U << i % 32;
    std::erase(deltas, Vec3());
}

/// Leaves the submesh with the targets that MORP takes, and describes them all.
MorphArrays split_morphs(BakeContext& context, Submesh& submesh) {
    MorphArrays arrays;
    for (const Submesh::MorphTarget& target : submesh.morph_targets)
        arrays.targets.push_back({target.rest_weight, target.name});
    const std::size_t count = submesh.morph_targets.size();
    if (count <= max_engine_morph_targets) return arrays;

    context.note(SceneNoteKind::warning,
                 "a mesh has more than the 8 morph targets that DriftEngine blends; the rest are in the xMOR chunk");
    std::vector<Vec3> first;
    for (std::size_t i = 0; i < submesh.mesh.morph_deltas.size(); ++i)
        (i % count < max_engine_morph_targets ? first : arrays.further_deltas).push_back(submesh.mesh.morph_deltas[i]);
    submesh.mesh.morph_deltas = std::move(first);
    leave_out_zeros(arrays);
    return arrays;
}

} // namespace

std::uint32_t MeshTable::add(const AssetMesh& mesh, const BakedMaterial& material,
                             std::shared_ptr<const ExtraVertices> extra) {
    const auto ordinal = static_cast<std::uint32_t>(meshes.size());
    meshes.push_back(mesh);
    materials.push_back(material);
    pbr_materials.push_back(material.pbr);
    extra_vertices.push_back(std::move(extra));
    if (!material.substance.empty()) substances.push_back({ordinal, material.substance});
    if (!material.extras.empty()) material_extras[material.extras].push_back(ordinal);
    return ordinal;
}

Result<MeshTable> build_mesh_table(BakeContext& context, QuantisedMeshes source, const MaterialSet& materials,
                                   bool quantise) {
    MeshTable table = {.resident = std::move(source.submeshes)};
    table.meshes.reserve(table.resident.size());
    table.materials.reserve(table.resident.size());
    std::vector<PlacementRecord> placements;
    std::vector<MorphRecord> morphs;
    std::deque<MorphArrays> morph_arrays;
    for (std::uint32_t ordinal = 0; ordinal < table.resident.size(); ++ordinal) {
        Submesh& submesh = table.resident[ordinal];
        const BakedMaterial& material = materials[submesh.material];
        const MeshData& mesh = submesh.mesh;
        std::shared_ptr<const ExtraVertices> extra = pack_extra_vertices(mesh, quantise);
        if (mesh.morph_count() > 0) {
            const MorphArrays& arrays = morph_arrays.emplace_back(split_morphs(context, submesh));
            morphs.push_back({ordinal, submesh.node, arrays.targets, arrays.further_deltas, arrays.further_mask});
        }
        table.add({.arrays = view_of(mesh, material),
                   .morph = {static_cast<std::uint32_t>(mesh.morph_count()), mesh.morph_deltas},
                   .quantisation = source.quantisations[ordinal]},
                  material, std::move(extra));
        if (!submesh.placements.empty()) {
            table.instances.push_back({ordinal, submesh.placements});
            placements.push_back({ordinal, submesh.placement_nodes});
        }
        const std::size_t triangles = material.topology == Topology::triangles ? mesh.triangle_count() : 0;
        if (triangles == 0)
            context.note(SceneNoteKind::choice, "a mesh of points or lines is stored; DriftEngine will not draw it");
        table.drawn_triangles += triangles * submesh.instance_transforms().size();
        table.stored_triangles += triangles;
        table.stored_vertices += mesh.vertex_count();
        table.placements += submesh.placements.size();
        table.bounds = merge(table.bounds, submesh.world_bounds());
    }
    DRFT_TRY(add_records(table.chunks, placements));
    DRFT_TRY(add_records(table.chunks, morphs));
    return table;
}

} // namespace drft::bake_detail
