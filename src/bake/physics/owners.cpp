#include "bake/physics/owners.hpp"

namespace drft::bake_detail {

BodyOwners find_body_owners(const SceneGraph& graph, const ScenePhysics& physics) {
    const std::size_t count = graph.nodes.size();
    BodyOwners result = {{}, std::vector<const SceneBody*>(count), std::vector<bool>(count)};
    for (const SceneBody& body : physics.bodies) result.motions[body.node] = &body;
    for (const SceneCollider& collider : physics.colliders) result.has_collider[collider.node] = true;
    for (std::size_t i = 0; i < count; ++i) {
        const std::int32_t parent = graph.nodes[i].parent, above = parent < 0 ? -1 : result.owners[to_index(parent)];
        const SceneBody* const carrier = above < 0 ? nullptr : result.motions[to_index(above)];
        const bool is_own = result.motions[i] != nullptr || (graph.displaced[i] && (!carrier || carrier->kinematic));
        result.owners.push_back(is_own ? static_cast<std::int32_t>(i) : above);
    }
    return result;
}

void mark_scenery(const BodyOwners& owners, MeshLayout& layout) {
    for (PrimitiveInstance& instance : layout.instances) {
        // A skinned mesh does not follow its node.
        const bool is_skinned = instance.submesh >= 0 && layout.submeshes[to_index(instance.submesh)].skin >= 0;
        instance.is_scenery = !owners.is_authored(instance.node) && (is_skinned || owners.owners[instance.node] < 0);
    }
}

} // namespace drft::bake_detail
