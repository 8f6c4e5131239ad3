#pragma once

#include "bake/geometry/triangle_bins.hpp"
#include "bake/navigation/marks.hpp"
#include "bake/physics/owners.hpp"
#include "bake/regions/region_grid.hpp"

namespace drft::bake_detail {

struct RegionNavigation {
    Aabb bounds;
    Bytes patch; ///< An xNAV payload, in the spill file.
};

struct BakedNavigation {
    std::optional<NavigationMesh> view;  ///< NAVM; none if the agent has nowhere to stand.
    std::shared_ptr<const void> storage; ///< What that views.
    std::uint32_t polygon_count = 0, island_count = 0;
    BakedChunks chunks;                       ///< xWAY; and xNAV, if there are no regions.
    std::map<Cell, RegionNavigation> regions; ///< If there are.
};

/// Over the fixed colliders and the scenery that collides or, with neither, over all the scenery. Without an agent it
/// makes none.
Result<BakedNavigation> bake_navigation(BakeContext& context, const MeshLayout& layout, const NavigationPlan& plan,
                                        const BodyOwners& owners, const Scene& scene, const BakeOptions& options,
                                        RegionGrid* grid);

} // namespace drft::bake_detail
