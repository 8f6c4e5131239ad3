#pragma once

#include <drft/format/asset.hpp>

#include "bake/mesh/layout.hpp"

namespace drft::bake_detail {

struct CollisionHulls {
    std::vector<std::vector<Vec3>> points; ///< For each hull.
    std::vector<HullPoints> views;         ///< Of those.
};

/// Those of the meshes that are named as hulls or, if there are none, what `collider` asks for.
Result<CollisionHulls> bake_hulls(BakeContext& context, const MeshLayout& layout, BakeCollider collider,
                                  std::uint32_t max_hulls);

} // namespace drft::bake_detail
