#pragma once

#include "bake/animation/skeleton.hpp"
#include "bake/materials/material_use.hpp"

namespace drft::bake_detail {

enum class CollisionRole : std::uint8_t {
    none,
    also,      ///< Drawn, and collides.
    triangles, ///< Only collides.
    hull,      ///< Only collides, as its convex hull. No more meshes have this role than a file holds hulls.
};

/// A primitive at one place in the world.
struct PrimitiveInstance {
    std::uint32_t node = 0, primitive = 0;
    DMat4 matrix = {};
    std::int32_t submesh = -1; ///< -1 if it is not drawn.
    CollisionRole role = CollisionRole::none;
    bool two_sided = false; ///< Its material is double-sided.
    bool is_scenery = true; ///< It belongs to no body.

    bool wants_triangles(BakeCollider collider) const {
        return role == CollisionRole::none ? collider == BakeCollider::mesh : role != CollisionRole::hull;
    }
    /// In the file's own collision mesh.
    bool collides_as_triangles(BakeCollider collider) const { return is_scenery && wants_triangles(collider); }
};

/// How one mesh of the output is to be made.
struct SubmeshPlan {
    std::uint32_t node = 0;      ///< The first that draws it.
    std::uint32_t primitive = 0; ///< Within that node's mesh: its triangles, then its lines, then its points.
    std::uint32_t material = 0;  ///< In the `MaterialSet`.
    std::int32_t skin = -1;
    bool is_static = false;    ///< No node above it moves.
    bool is_sole_user = false; ///< No other submesh needs the primitive's arrays.
    /// The primitive goes into the vertices once through each of these.
    std::vector<DMat4> baked_transforms = {};
    /// If there are any, the vertices are drawn at each, on behalf of that node.
    std::vector<Mat4> placements = {};
    std::vector<std::uint32_t> placement_nodes = {};
};

/// Counting a mesh's triangles, then its lines, then its points.
template <class MeshOfScene>
auto& primitive_of(MeshOfScene& mesh, std::size_t index) {
    if (index < mesh.primitives.size()) return mesh.primitives[index];
    index -= mesh.primitives.size();
    return index < mesh.lines.size() ? mesh.lines[index] : mesh.points[index - mesh.lines.size()];
}

/// The source's meshes, every place where they stand, and the meshes that they will become.
struct MeshLayout {
    const SceneGraph& graph;
    std::vector<SceneMesh> meshes;
    /// One for each of the scene's materials, one for the default, and then any further uses of those.
    std::vector<MaterialUse> material_uses = {};
    std::vector<PrimitiveInstance> instances = {}; ///< Those of triangles, in source order.
    std::vector<SubmeshPlan> submeshes = {};

    const SceneMesh& mesh_of(std::uint32_t node) const { return meshes[to_index(graph.nodes[node].mesh)]; }
    const ScenePrimitive& primitive(std::uint32_t node, std::uint32_t index) const {
        return primitive_of(mesh_of(node), index);
    }
    ScenePrimitive& primitive(std::uint32_t node, std::uint32_t index) {
        return primitive_of(meshes[to_index(graph.nodes[node].mesh)], index);
    }
};

/// Which reuses of a primitive are planned once. DriftEngine may shade a stretched instance wrongly.
enum class Instancing { none, same_shape, stretched_too };

/// It borrows the graph.
Result<MeshLayout> lay_out_meshes(BakeContext& context, std::vector<SceneMesh> meshes,
                                  std::span<const SceneMaterial> materials, const SceneGraph& graph,
                                  const Skeleton& skeleton, const Mobility& mobility, Instancing instancing);

} // namespace drft::bake_detail
