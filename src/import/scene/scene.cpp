#include <drft/import/scene.hpp>

namespace drft {
namespace {

/// Of three right-handed unit axes. It divides by the largest component, which is never small.
DQuat rotation_of(DVec3 x, DVec3 y, DVec3 z) {
    if (x.x + y.y + z.z > 0) return normalize(DQuat{y.z - z.y, z.x - x.z, x.y - y.x, 1 + x.x + y.y + z.z});
    if (x.x >= y.y && x.x >= z.z) return normalize(DQuat{1 + x.x - y.y - z.z, x.y + y.x, z.x + x.z, y.z - z.y});
    if (y.y >= z.z) return normalize(DQuat{x.y + y.x, 1 - x.x + y.y - z.z, y.z + z.y, z.x - x.z});
    return normalize(DQuat{z.x + x.z, y.z + z.y, 1 - x.x - y.y + z.z, x.y - y.x});
}

} // namespace

DMat4 local_transform(const SceneNode& node) {
    return node.matrix ? *node.matrix : compose(node.translation, node.rotation, node.scale);
}

void set_local_transform(SceneNode& node, const DMat4& matrix) {
    node.matrix = matrix;
    node.translation = matrix.column(3);
    DVec3 axes[3];
    for (std::size_t i = 0; i < 3; ++i) {
        node.scale[i] = length(matrix.column(i));
        axes[i] = normalize(matrix.column(i));
    }
    if (determinant(matrix) < 0) {
        node.scale.x = -node.scale.x;
        axes[0] = -axes[0];
    }
    for (std::size_t i = 0; i < 3; ++i)
        if (node.scale[i] == 0) axes[i] = normalize(cross(axes[(i + 1) % 3], axes[(i + 2) % 3]));
    node.rotation = rotation_of(axes[0], axes[1], axes[2]);
}

std::vector<DMat4> world_transforms(const Scene& scene) {
    std::vector<DMat4> world;
    world.reserve(scene.nodes.size());
    for (const SceneNode& node : scene.nodes) {
        const DMat4& above = node.parent < 0 ? scene.root_transform : world[static_cast<std::size_t>(node.parent)];
        world.push_back(above * local_transform(node));
    }
    return world;
}

} // namespace drft
