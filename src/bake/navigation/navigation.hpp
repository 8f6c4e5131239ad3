#pragma once

#include "bake/geometry/triangle_bins.hpp"
#include "bake/mesh/layout.hpp"
#include "bake/output/chunk.hpp"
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
    BakedChunks chunks;                       ///< xNAV, if there are no regions.
    std::map<Cell, RegionNavigation> regions; ///< If there are.
};

/// Over what collides or, if nothing collides as triangles, over everything. Without an agent it makes none.
Result<BakedNavigation> bake_navigation(BakeContext& context, const MeshLayout& layout, const BakeOptions& options,
                                        RegionGrid* grid);

} // namespace drft::bake_detail
