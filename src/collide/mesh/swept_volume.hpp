#pragma once

#include <drft/collide/hits.hpp>
#include <drft/collide/surface.hpp>

namespace drft::collide_detail {

/// What a moving shape is known to stay within, in a surface's own space: both a box and a capsule about a centre
/// that follows `path`.
struct SweptVolume {
    Ray path;
    Vec3 half_extents;
    Vec3 half_axis;
    float radius = 0;
};

/// Gets every triangle that the volume could reach, roughly nearest first, and returns the fraction of the path
/// beyond which it wants no more.
using SweepVisitor = FunctionRef<double(const Triangle&)>;

} // namespace drft::collide_detail
