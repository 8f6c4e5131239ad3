#pragma once

#include <drft/collide/convex_shape.hpp>
#include <drft/collide/hits.hpp>

#include <limits>
#include <optional>

// Queries on convex shapes of any kind. They allocate nothing, and any number of threads may run them at once.
// An empty shape, or a pose or delta that is not finite, finds nothing. Rotations need not be of unit length.

namespace drft {

/// A ray that starts inside hits at 0, with the normal of the nearest way out.
std::optional<Hit> cast_ray(const ConvexShape& shape, const Pose& pose, const Ray& ray);

/// Moves a shape by `delta`, without turning it, until it touches the target. Shapes that touch or overlap at the
/// start hit at 0 if the move goes deeper, and otherwise miss. A zero delta misses.
std::optional<Hit> cast_shape(const ConvexShape& moving, const Pose& pose, DVec3 delta, const ConvexShape& target,
                              const Pose& target_pose);

/// Touching counts.
bool overlaps(const ConvexShape& a, const Pose& pose_a, const ConvexShape& b, const Pose& pose_b);

/// Nothing if the shapes are more than `max_distance` apart. Where they overlap, moving B along the normal by the
/// depth is the shortest way to part them.
std::optional<ClosestPoints> closest_points(const ConvexShape& a, const Pose& pose_a, const ConvexShape& b,
                                            const Pose& pose_b,
                                            double max_distance = std::numeric_limits<double>::infinity());

/// Up to four points, the deepest among them, that span the area where the shapes are within `margin` metres.
std::optional<Manifold> find_contacts(const ConvexShape& a, const Pose& pose_a, const ConvexShape& b,
                                      const Pose& pose_b, float margin = 0);

} // namespace drft
