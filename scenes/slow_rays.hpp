#pragma once

#include "scenes/terrain.hpp"

#include <optional>

namespace drft::scenes {

/// An independent answer for a ray: every triangle in turn, by barycentric coordinates in double precision.
/// Each triangle is grown by `margin` of its size, or shrunk if that is negative, to bracket hits on an edge.
std::optional<double> slow_ray_fraction(const Triangles& mesh, DVec3 origin, DVec3 delta, double margin);

} // namespace drft::scenes
