#pragma once

#include "bake/materials/vertex_colors.hpp"
#include "bake/regions/partition.hpp"
#include "bake/regions/prop.hpp"

namespace drft::bake_detail {

/// One region's mesh in the far view.
struct FarMesh {
    Array<std::byte> payload; ///< MSHQ; empty if nothing is drawn.
    float error = 0;
    std::uint32_t decoded_bytes = 0;
};

/// What every region's far mesh is made with.
struct FarViewPlan {
    const MaterialSet& materials;
    ColorThumbnails thumbnails;
    double target_error;
    std::size_t triangle_budget; ///< For each region.
};

Result<FarViewPlan> plan_far_view(BakeContext& context, const MaterialSet& materials, double region_size,
                                  std::size_t region_count);

/// `simplifier` is of the batches, and is taken one step on from the region's last level.
Result<FarMesh> build_far_mesh(const FarViewPlan& plan, const RegionBatches& batches, std::span<const Prop> props,
                               const PropPlacements& placements, LodSimplifier& simplifier);

} // namespace drft::bake_detail
