#pragma once

#include <drft/collide/hits.hpp>
#include <drft/collide/surface.hpp>

#include <optional>

// Queries against a mesh or heightfield standing at a pose. They allocate nothing, may run on many threads at once,
// and break ties toward the lower triangle number.

namespace drft {

/// The nearest hit, on either side of a triangle. No ray passes between triangles that share an edge or a corner.
std::optional<Hit> cast_ray(Surface surface, const Pose& pose, const Ray& ray);
/// Whether `cast_ray` would hit; it stops at the first triangle found.
bool ray_hits(Surface surface, const Pose& pose, const Ray& ray);

} // namespace drft
