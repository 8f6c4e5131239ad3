#pragma once

#include "bake/output/chunk.hpp"
#include "bake/physics/owners.hpp"

namespace drft::bake_detail {

struct BakedBodies {
    BakedChunks chunks; ///< xBOD and xSHP.
    std::uint64_t body_count = 0, joint_count = 0;
    std::uint64_t triangle_count = 0; ///< Of the collision that was made for meshes that move.
    /// From the frame of each shape that was made so to the world at rest. It may end before the shapes do.
    std::vector<DMat4> shape_frames = {};
};

/// The authored bodies and joints, and a body for each moving node that has collision.
Result<BakedBodies> bake_bodies(BakeContext& context, const MeshLayout& layout, const BodyOwners& owners,
                                const ScenePhysics& physics, std::span<const SceneMaterial> materials,
                                BakeCollider collider);

/// A container must have something to draw. If the scene has only colliders, their nodes get their shapes as meshes.
Status draw_bare_colliders(BakeContext& context, Scene& scene);

} // namespace drft::bake_detail
