#include "bake/regions/regions.hpp"

#include "bake/mesh/quantisation.hpp"
#include "base/internal/try.hpp"
#include "format/internal/directory.hpp"

#include <algorithm>

namespace drft::bake_detail {
namespace {

/// Every region and level shares one lattice, if it is fine enough for all. A placement would take a prop off it.
Quantisation choose_lattice(const Partition& partition, double metres_per_unit) {
    if (!partition.props.empty()) return {.raw_positions = true};
    float step = 0;
    for (const auto& [cell, bin] : partition.bins.bins) step = std::max(step, finest_step(bin.bounds));
    const auto needs_finer = [&](const Submesh& submesh) {
        return coarsest_step(submesh.mesh, submesh.bounds, metres_per_unit) < step;
    };
    if (std::ranges::any_of(partition.batched, needs_finer) ||
        std::ranges::any_of(coarsest_steps_for_layers(partition.batched, step),
                            [&](float coarsest) { return coarsest < step; }))
        return {.raw_positions = true};
    return {.lattice_step = step};
}

/// Keeps the bounds and the occluders conservative when vertices move by up to `step`.
void allow_for_rounding(RegionContents& contents, float step) {
    contents.bounds = grown(contents.bounds, step);
    for (Aabb& box : contents.occluders) box = grown(box, -step);
    std::erase_if(contents.occluders, [](const Aabb& box) { return is_empty(box); });
}

} // namespace

Result<std::optional<RegionSet>> bake_regions(BakeContext& context, RegionGrid* grid, PagedMeshes meshes,
                                              const MaterialSet& materials, const CollisionMesh& collision,
                                              const BakedNavigation& navigation, bool quantise,
                                              const std::optional<Rounding>& rounding, double metres_per_unit) {
    if (grid == nullptr) return std::optional<RegionSet>();
    DRFT_TRY_ASSIGN(Partition partition, partition_meshes(context, std::move(meshes), materials, grid->region_size));
    RegionSet set;
    for (auto& [cell, contents] : std::exchange(partition.regions, {}))
        set.regions[cell].contents = std::move(contents);
    for (const auto& [cell, triangles] : collision.regions) set.regions[cell].collision = triangles;
    for (const auto& [cell, patch] : navigation.regions) set.regions[cell].navigation = patch;
    if (set.regions.size() > format_detail::Directory::max_regions)
        return Error(ErrorCode::limit_exceeded, "there would be more than 65536 regions: %s", larger_regions_advice);

    const Quantisation quantisation =
        quantise && !rounding ? choose_lattice(partition, metres_per_unit) : Quantisation{.raw_positions = true};
    // Compressed collision is made of the drawn triangles, and placed by their matrices.
    for (auto& [cell, region] : set.regions)
        if (Aabb& box = region.collision.bounds; rounding && !is_empty(box))
            box = grown(box, 2 * (rounding->reach() + 0x1p-20F * max_component(max(abs(box.min), abs(box.max)))));
    if (!quantisation.raw_positions)
        for (auto& [cell, region] : set.regions) allow_for_rounding(region.contents, quantisation.lattice_step);
    DRFT_TRY_ASSIGN(const FarViewPlan far_view,
                    plan_far_view(context, materials, grid->region_size, set.regions.size()));

    const MeshStore store = {materials, grid->spill, quantise, rounding.has_value()};
    set.props.resize(partition.props.size());
    DRFT_TRY(context.for_each("props", set.props.size(), [&](std::size_t i) -> Status {
        DRFT_TRY_ASSIGN(set.props[i], build_prop(std::move(partition.props[i]), grid->region_size, store));
        return {};
    }));

    const LevelPlan plan = {grid->region_size, quantisation, set.props, far_view, store};
    std::vector<std::pair<const Cell, BakedRegion>*> entries;
    entries.reserve(set.regions.size());
    for (auto& entry : set.regions) entries.push_back(&entry);
    DRFT_TRY(context.for_each("levels", entries.size(), [&](std::size_t i) -> Status {
        auto& [cell, region] = *entries[i];
        DRFT_TRY_ASSIGN(region.lods, build_levels(plan, partition.gather(cell), region.contents.props));
        return {};
    }));
    return std::optional(std::move(set));
}

} // namespace drft::bake_detail
