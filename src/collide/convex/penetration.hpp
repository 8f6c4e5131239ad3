#pragma once

#include "collide/convex/gjk.hpp"
#include "collide/internal/narrow_phase.hpp"

namespace drft::collide_detail {

/// Proximity for the cores alone, in double.
struct CoreProximity {
    double distance;
    DVec3 on_a, on_b, normal;
};

/// Counts the radii in.
Proximity with_radii(const CoreProximity& cores, const ConvexView& a, const ConvexView& b);

/// The shortest way out of the overlap of two cores that lies downhill from a unit direction.
CoreProximity descend(const CoreSupport& a, const CoreSupport& b, DVec3 normal);

/// The shortest way out for cores that overlap or touch, of which one at least is a cylinder or has faces.
CoreProximity penetration(const CoreSupport& a, const CoreSupport& b);

} // namespace drft::collide_detail
