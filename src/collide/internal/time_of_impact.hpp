#pragma once

#include "collide/internal/narrow_phase.hpp"

namespace drft::collide_detail {

/// A view that moves at a steady rate for one unit of time: it turns about `pivot`, which goes along a line.
struct Sweep {
    ConvexView view;
    Vec3 pivot = {}, translation = {};
    /// An axis times an angle.
    Vec3 rotation = {};
    /// How far the view's core reaches from the pivot. What never moves may leave it as it is.
    float reach = 1e9F;

    ConvexView at(float time) const;
};

struct SweepHit {
    float time;
    /// Of unit length, from A toward B.
    Vec3 normal;
    /// The last time before at which they were seen to be over half the query's depth apart.
    std::optional<float> apart_time = {};
};

struct SweepQuery {
    /// Metres of overlap that count as a hit; above 0. Views that start deeper than half of it may go that half
    /// further.
    float depth;
    /// They are known to be apart before the first.
    float min_time = 0, max_time = 1;
    /// For a B that does not move: the direction in which A is likely to stay clear of it, and by how many metres it
    /// starts clear. Zero if there is none.
    Vec3 axis = {};
    float clearance = 0;
};

/// The first time at which the views overlap by nearly the query's depth, and never by more.
std::optional<SweepHit> time_of_impact(const Sweep& a, const Sweep& b, const SweepQuery& query);

} // namespace drft::collide_detail
