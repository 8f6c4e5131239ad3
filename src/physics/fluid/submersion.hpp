#pragma once

#include <drft/collide/convex_shape.hpp>

namespace drft::physics_detail {

/// How much of a convex shape lies under a plane, in the shape's frame.
struct Submersion {
    /// From 0 to 1, of its volume.
    double share = 0;
    DVec3 centroid = {};
    /// Metres: the shape's whole extent along the plane's normal, and how far its lowest point is under the plane.
    double height = 0, depth = 0;
};

/// The plane holds the points p with dot(up, p) = level. `middle` is the shape's centroid.
Submersion submersion_of(const ConvexShape& shape, DVec3 middle, DVec3 up, double level);

} // namespace drft::physics_detail
