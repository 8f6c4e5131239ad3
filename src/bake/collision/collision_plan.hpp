#pragma once

#include <drft/collide/triangle_mesh.hpp>

#include "bake/mesh/layout.hpp"

namespace drft::bake_detail {

/// Which of the triangles that collide are stored once and placed, and which are merged where they stand.
struct CollisionPlan {
    /// A source mesh that is repeated.
    struct Prototype {
        std::span<const PrimitiveInstance> primitives; ///< Of its first copy.
        double scale = 1; ///< A power of two that goes into its vertices, and comes out of each copy's matrix.
        std::uint64_t triangle_count = 0;
    };

    /// Whether one of the layout's instances is among the `merged` triangles.
    bool merges(const MeshLayout& layout, const PrimitiveInstance& instance) const {
        return is_merged[static_cast<std::size_t>(&instance - layout.instances.data())];
    }

    std::vector<Prototype> prototypes;
    std::vector<MeshInstance> copies; ///< In source order.
    std::vector<bool> is_merged;
    std::uint64_t merged_triangles = 0, placed_triangles = 0;
};

/// It borrows the layout's instances. Without `instancing`, all are merged.
CollisionPlan plan_collision(const MeshLayout& layout, BakeCollider collider, bool instancing);

} // namespace drft::bake_detail
