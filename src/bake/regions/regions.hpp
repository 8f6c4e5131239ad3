#pragma once

#include "bake/collision/collision_mesh.hpp"
#include "bake/compression/rounding.hpp"
#include "bake/navigation/navigation.hpp"
#include "bake/regions/levels.hpp"

namespace drft::bake_detail {

struct BakedRegion {
    RegionContents contents;
    RegionLevels lods;
    RegionCollision collision;
    RegionNavigation navigation;
};

struct RegionSet {
    std::map<Cell, BakedRegion> regions; ///< In the order of their ids.
    std::vector<Prop> props;
};

/// A region for each cell that has something to draw, to collide with or to walk on. Without a grid it makes none.
Result<std::optional<RegionSet>> bake_regions(BakeContext& context, RegionGrid* grid, PagedMeshes meshes,
                                              const MaterialSet& materials, const CollisionMesh& collision,
                                              const BakedNavigation& navigation, bool quantise,
                                              const std::optional<Rounding>& rounding, double metres_per_unit);

} // namespace drft::bake_detail
