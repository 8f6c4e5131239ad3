#include "bake/regions/prop.hpp"

#include "bake/mesh/operations.hpp"
#include "bake/scene/transform.hpp"
#include "base/internal/try.hpp"

#include <algorithm>

namespace drft::bake_detail {
namespace {

Status add_kit_piece(const Submesh& submesh, const MeshStore& store, Prop::Lod& lod) {
    // An assembly gives each copy one colour and one UV set, and needs tangents to place its UVs.
    if (!lod.mesh.colors.empty() || !lod.mesh.second_uvs.empty() ||
        !assembly_is_smaller(lod.mesh, submesh.placements.size(), true))
        return {};
    MeshData piece = lod.mesh;
    if (!piece.uvs.empty() && piece.tangents.empty()) generate_tangents(piece, piece.uvs);
    DRFT_TRY_ASSIGN(lod.kit_piece, store.store(std::move(piece), submesh.material, {.raw_positions = true}));
    return {};
}

} // namespace

bool assembly_is_smaller(const MeshData& mesh, std::size_t copies, bool with_piece) {
    constexpr std::size_t mesh_overhead = 256; // In the table, in MATL and in the directory.
    const std::size_t mesh_bytes =
        20 * mesh.vertex_count() + 2 * mesh.indices.size(); // Roughly, as it would be stored.
    return copies * mesh_bytes > copies * sizeof(AssemblyCopy) + (with_piece ? mesh_bytes : 0) + mesh_overhead;
}

bool can_cull_placement(LodSimplifier& simplifier, const Prop& prop, const Mat4& placement, double error) {
    const DMat4 matrix = to_double(placement);
    const DAabb bounds = to_double(prop.submesh.bounds);
    return simplifier.can_cull(transform_point(matrix, centre(bounds)),
                               length(extent(bounds)) / 2 * largest_stretch(matrix),
                               to_double(NormalTransform(matrix)(prop.mean_normal)), error);
}

Result<Prop> build_prop(Submesh submesh, double region_size, const MeshStore& store) {
    Prop prop = {std::move(submesh)};
    const MeshData* source = &prop.submesh.mesh;
    DRFT_TRY_ASSIGN(prop.stored, store.store(*source, prop.submesh.material, {.raw_positions = true}));
    prop.mean_normal = mean_normal_of(source->positions, source->indices);
    double scale = 1e-30;
    for (const Mat4& placement : prop.submesh.placements)
        scale = std::max(scale, largest_stretch(to_double(placement)));

    LodSimplifier simplifier({&source, 1}, {});
    for (std::size_t step = 0; step <= std::size(level_errors); ++step) {
        const bool is_far = step == std::size(level_errors);
        const double error = simplifier.simplify(region_size * level_errors[step - (is_far ? 1 : 0)] / scale, is_far);
        if (prop.lods.empty() || simplifier.triangle_count() < prop.lods.back().mesh.triangle_count()) {
            prop.lods.push_back({std::move(simplifier.extract()[0]), error});
            if (!is_far) DRFT_TRY(add_kit_piece(prop.submesh, store, prop.lods.back()));
        }
        prop.lod_at.push_back(prop.lods.size() - 1);
    }
    return prop;
}

} // namespace drft::bake_detail
