#pragma once

#include <drft/import/physics.hpp>

#include "format/internal/json.hpp"

#include <map>

namespace drft::bake_detail {

/// Writes KHR_physics_rigid_bodies and KHR_implicit_shapes. It borrows the physics, which is as `export_physics` makes
/// it.
class PhysicsJson {
public:
    /// The nodes that carry the colliders' meshes are outside the scene, and are numbered from `first_mesh_node`.
    PhysicsJson(const ScenePhysics& physics, std::size_t first_mesh_node);

    /// These two write members of an `extensions` object.
    void put_node(format_detail::JsonWriter& json, std::size_t node) const;
    void put_shared(format_detail::JsonWriter& json) const;

    std::vector<std::uint32_t> node_meshes; ///< One for each of those nodes.
    std::vector<const char*> extensions_used;

private:
    struct NodePhysics {
        const SceneBody* motion = nullptr;
        const SceneCollider *collider = nullptr, *trigger = nullptr;
        const SceneJoint* joint = nullptr;
        std::vector<std::uint32_t> trigger_parts = {};
    };

    void put_collider(format_detail::JsonWriter& json, const SceneCollider& collider) const;

    const ScenePhysics& physics_;
    std::map<std::size_t, NodePhysics> nodes_;
    std::vector<std::size_t> places_; ///< For each shape: among the implicit ones, or the nodes.
};

} // namespace drft::bake_detail
