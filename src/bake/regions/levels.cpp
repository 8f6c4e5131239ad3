// A region's chain of discrete levels of detail. Borders are locked, so neighbours meet at any two levels.

#include "bake/regions/levels.hpp"

#include "bake/mesh/operations.hpp"
#include "bake/scene/transform.hpp"
#include "base/internal/try.hpp"

#include <algorithm>
#include <cmath>

namespace drft::bake_detail {
namespace {

/// A level is kept if it has at most this fraction of the triangles of the last that was.
constexpr double worthwhile_fraction = 0.7;

/// One coarser level, before it is known to be worth storing.
struct LevelCandidate {
    double error = 0;
    std::size_t triangles = 0;
    std::map<std::uint32_t, std::vector<const Mat4*>> placements; ///< Those that are not culled.
};

LevelCandidate simplify_region(const LevelPlan& plan, const PropPlacements& placements, LodSimplifier& simplifier,
                               std::size_t step) {
    const double error = plan.region_size * level_errors[step];
    LevelCandidate level = {simplifier.simplify(error), simplifier.triangle_count(), {}};
    for (const auto& [index, matrices] : placements) {
        const Prop& prop = plan.props[index];
        const Prop::Lod& lod = prop.lods[prop.lod_at[step]];
        for (const Mat4& placement : matrices) {
            if (can_cull_placement(simplifier, prop, placement, error)) continue;
            level.placements[index].push_back(&placement);
            level.triangles += lod.mesh.triangle_count();
            level.error = std::max(level.error, lod.error * largest_stretch(to_double(placement)));
        }
    }
    return level;
}

bool can_be_copied(const Mat4& placement) {
    return std::fabs(determinant(to_double(placement))) > 1e-11;
}

/// All but its error.
Result<BakedLevel> store_level(const LevelPlan& plan, const RegionBatches& batches, const LodSimplifier& simplifier,
                               const LevelCandidate& candidate, std::size_t step) {
    BakedLevel level;
    std::map<BatchKey, MeshData> meshes;
    for (std::size_t i = 0; MeshData & mesh : simplifier.extract()) meshes.emplace(batches.keys[i++], std::move(mesh));
    for (const auto& [index, placements] : candidate.placements) {
        const Prop& prop = plan.props[index];
        const Prop::Lod& lod = prop.lods[prop.lod_at[step]];
        const bool from_kit = lod.kit_piece && assembly_is_smaller(lod.mesh, placements.size(), false);
        BakedLevel::Assembly assembly = {index, static_cast<std::uint32_t>(prop.lod_at[step])};
        for (const Mat4* at : placements) {
            if (from_kit && can_be_copied(*at)) {
                assembly.copies.push_back(
                    {.x = at->column(0), .y = at->column(1), .z = at->column(2), .translation = at->column(3)});
                continue;
            }
            MeshData copy = lod.mesh;
            transform(copy, to_double(*at));
            meshes[{prop.submesh.material, copy}].append(copy);
        }
        if (!assembly.copies.empty()) level.assemblies.push_back(std::move(assembly));
    }
    for (auto& [key, mesh] : meshes) {
        if (mesh.indices.empty()) continue;
        DRFT_TRY_ASSIGN(level.meshes.emplace_back(),
                        plan.store.store(std::move(mesh), key.material, plan.quantisation));
    }
    return level;
}

} // namespace

Result<RegionLevels> build_levels(const LevelPlan& plan, const RegionBatches& batches,
                                  const PropPlacements& placements) {
    // Rounding to the lattice moves a vertex by up to half a cell's diagonal.
    const double rounding = 0.87 * plan.quantisation.lattice_step;
    RegionLevels region;
    std::size_t triangles = 0;
    std::vector<const MeshData*> meshes;
    BakedLevel& finest = region.levels.emplace_back(BakedLevel{static_cast<float>(rounding)});
    for (std::size_t i = 0; i < batches.meshes.size(); ++i) {
        DRFT_TRY_ASSIGN(finest.meshes.emplace_back(),
                        plan.store.store(batches.meshes[i], batches.keys[i].material, plan.quantisation));
        triangles += batches.meshes[i].triangle_count();
        meshes.push_back(&batches.meshes[i]);
    }
    for (const auto& [index, matrices] : placements)
        triangles += matrices.size() * plan.props[index].submesh.mesh.triangle_count();
    if (triangles == 0) return region;

    LodSimplifier simplifier(meshes, batches.is_split);
    for (std::size_t step = 0; step < std::size(level_errors); ++step) {
        const LevelCandidate candidate = simplify_region(plan, placements, simplifier, step);
        if (static_cast<double>(candidate.triangles) > worthwhile_fraction * static_cast<double>(triangles)) continue;
        triangles = candidate.triangles;
        DRFT_TRY_ASSIGN(BakedLevel level, store_level(plan, batches, simplifier, candidate, step));
        level.error =
            std::max(static_cast<float>((candidate.error + rounding) * (1 + 1e-6)), region.levels.back().error);
        region.levels.push_back(std::move(level));
    }
    DRFT_TRY_ASSIGN(region.far, build_far_mesh(plan.far_view, batches, plan.props, placements, simplifier));
    region.far.error = std::max(region.far.error, region.levels.back().error);
    return region;
}

} // namespace drft::bake_detail
