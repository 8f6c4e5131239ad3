#pragma once

#include <drft/collide/collider_set_queries.hpp>
#include <drft/collide/sweep.hpp>
#include <drft/collide/triangle_mesh.hpp>

#include "scenes/random.hpp"
#include "support/check.hpp"

#include <vector>

namespace drft::test {

using Slots = std::vector<std::uint32_t>;

/// Of any kind, and between 0.2 and 2 metres across.
ConvexShape random_shape(scenes::Random& random);
/// Plain boxes, shaped ones and turned shapes, with their centres in a cube.
std::vector<Collider> random_colliders(scenes::Random& random, std::size_t count, double half_side);

/// Squares of one metre from (0, 0), at the heights that `height` gives their corners.
TriangleMesh ground_mesh(std::uint32_t cells, double (*height)(double x, double z));
TriangleMesh box_mesh(std::initializer_list<Aabb> boxes);

inline ColliderSet set_of(std::initializer_list<Collider> colliders) {
    return must(ColliderSet::create({colliders.begin(), colliders.size()}));
}

inline SweptBody walker(DVec3 position, ConvexShape shape = {}) {
    return {.position = position, .half_extents = {0.35, 0.85, 0.35}, .shape = std::move(shape)};
}

} // namespace drft::test
