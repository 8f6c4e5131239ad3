#include <drft/import/scene.hpp>

#include "base/internal/frames.hpp"

namespace drft {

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
    node.rotation = rotation_of_axes(axes[0], axes[1], axes[2]);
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
