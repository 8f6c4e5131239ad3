#pragma once

#include <drft/base/tasks.hpp>
#include <drft/collide/convex_shape.hpp>
#include <drft/collide/hits.hpp>
#include <drft/collide/surface.hpp>

#include <limits>
#include <optional>
#include <span>

// Queries against a mesh or heightfield standing at a pose. They allocate nothing, may run on many threads at once,
// and break ties toward the lower triangle number. An empty shape, or a pose that is not finite, finds nothing.

namespace drft {

/// The nearest hit, on either side of a triangle. No ray passes between triangles that share an edge or a corner.
std::optional<Hit> cast_ray(Surface surface, const Pose& pose, const Ray& ray);
/// Sets `hits[i]` to what `cast_ray` gives for `rays[i]`; `hits` must have room for all. Against a mesh without
/// instances it is faster, since the rays take turns and none waits for memory. They need have nothing in common.
void cast_rays(Surface surface, const Pose& pose, std::span<const Ray> rays, std::span<std::optional<Hit>> hits,
               Tasks* tasks = nullptr);
/// Whether `cast_ray` would hit; it stops at the first triangle found.
bool ray_hits(Surface surface, const Pose& pose, const Ray& ray);

/// Moves a shape by `delta`, without turning it, until it touches either side of a triangle. One that it touches at
/// the start counts only if the move goes into it, and sliding on a face passes over all that is flush with it.
std::optional<Hit> cast_shape(const ConvexShape& moving, const Pose& pose, DVec3 delta, Surface surface,
                              const Pose& surface_pose);

/// Whether the shape touches a triangle. A surface has no inside.
bool overlaps(const ConvexShape& shape, const Pose& pose, Surface surface, const Pose& surface_pose);

/// Against the nearest triangle, or the one that reaches deepest into the shape. The surface is B.
std::optional<ClosestPoints> closest_points(const ConvexShape& shape, const Pose& pose, Surface surface,
                                            const Pose& surface_pose,
                                            double max_distance = std::numeric_limits<double>::infinity());

/// Writes a manifold for each direction in which the surface comes within `margin` metres of the shape, deepest
/// first and as many as fit, and returns their number. There are at most 24, and eight are plenty but for a flat face
/// on rough ground. The surface is B.
/// Nothing pushes the shape toward a one-sided triangle's back, and no edge does where the surface goes on beyond it.
std::size_t find_contacts(const ConvexShape& shape, const Pose& pose, Surface surface, const Pose& surface_pose,
                          float margin, std::span<Manifold> out);

} // namespace drft
