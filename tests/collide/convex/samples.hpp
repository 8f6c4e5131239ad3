#pragma once

#include <drft/collide/convex_shape.hpp>

#include "scenes/random.hpp"

namespace drft::test {

/// Sphere, capsule, cylinder, filleted cylinder, box, rounded box, hull, rounded hull and flat hull.
inline constexpr std::uint32_t shape_kinds = 9;

/// About a metre across.
ConvexShape random_shape(std::uint32_t kind, scenes::Random& random);
/// One time in four it is square to the axes and on a grid, so that features line up exactly.
Pose random_pose(scenes::Random& random, double spread);

/// How far a shape reaches along a unit direction, from its public description alone.
double reach_along(const ConvexShape& shape, const Pose& pose, DVec3 direction);

} // namespace drft::test
