#pragma once

#include "bake/collision/collision_plan.hpp"
#include "bake/geometry/triangle_bins.hpp"
#include "bake/mesh/layout.hpp"
#include "bake/output/chunk.hpp"
#include "bake/regions/region_grid.hpp"

namespace drft::bake_detail {

/// One region's collision triangles. The arrays lie in the spill file.
struct RegionCollision {
    Aabb bounds;
    Bytes tree; ///< An xCOL payload, whose edge flags take the neighbouring regions into account.
    /// The copy in REGN, which a native-only bake leaves out.
    std::span<const Vec3> positions;
    std::span<const std::uint32_t> indices;
    std::vector<std::uint32_t> prototypes; ///< The ordinals of the xPRO that it places, ascending.
};

struct CollisionMesh {
    std::uint64_t triangle_count = 0;
    BakedChunks chunks;                      ///< xCOL if there are no regions, and xPRO if there are.
    std::map<Cell, RegionCollision> regions; ///< If there are.
};

/// Whole, or cut into regions if there is a `grid`.
Result<CollisionMesh> bake_collision_mesh(BakeContext& context, const MeshLayout& layout, const CollisionPlan& plan,
                                          RegionGrid* grid);

} // namespace drft::bake_detail
