#pragma once

#include "bake/mesh/layout.hpp"

namespace drft::bake_detail {

/// Which body each node moves with.
struct BodyOwners {
    /// For each node, that of its body: the nearest at or above it that has a motion or that a clip displaces; or -1.
    /// All under a dynamic body is rigid in it.
    std::vector<std::int32_t> owners;
    std::vector<const SceneBody*> motions; ///< For each node, its own or null.
    std::vector<bool> has_collider;        ///< For each node; a trigger counts.

    /// Whether the source itself says how the node collides, so that the bake makes nothing for it.
    bool is_authored(std::uint32_t node) const {
        return has_collider[node] || (owners[node] >= 0 && motions[to_index(owners[node])] != nullptr);
    }
};

/// It borrows the physics.
BodyOwners find_body_owners(const SceneGraph& graph, const ScenePhysics& physics);

/// Takes out of the scenery the instances that move, and those whose collision is authored.
void mark_scenery(const BodyOwners& owners, MeshLayout& layout);

} // namespace drft::bake_detail
