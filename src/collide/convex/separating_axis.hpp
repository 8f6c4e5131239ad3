#pragma once

#include "collide/internal/narrow_phase.hpp"

namespace drft::collide_detail {

struct SeparatingAxis {
    /// From A toward B.
    Vec3 normal = {};
    /// Of the cores along it; negative where their shadows overlap.
    float separation = -std::numeric_limits<float>::infinity();
    AxisCache features = {};
};

/// Of the face normals and the edges' cross products, the one that parts two cores most, or the first that parts
/// them by over `give_up`. B's faces must beat A's by `bias`, and edges must beat faces by as much. Neither is a
/// cylinder, and one at least has faces.
SeparatingAxis best_axis(const ConvexView& a, const ConvexView& b, float bias, float give_up);

/// The axis of those features as the views stand now. Its separation is minus infinity if they give none.
SeparatingAxis cached_axis(const ConvexView& a, const ConvexView& b, AxisCache features);

} // namespace drft::collide_detail
