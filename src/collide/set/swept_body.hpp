#pragma once

#include <drft/collide/sweep.hpp>

#include "collide/internal/obstacles.hpp"

// What the sweep, its footing and ejection share.

namespace drft::collide_detail {

/// Names what is wrong with a body that `is_sound` refuses.
Error body_error(const SweptBody& body);

DRFT_INLINE bool is_sound(const SweptBody& body) {
    const DVec3 half = body.half_extents;
    // One sum, which is finite only if all its terms are.
    const DVec3 zeros = body.position * 0.0 + half * 0.0 + body.up * 0.0 + body.forward * body.pivot_y * 0.0;
    bool sound = zeros.x + zeros.y + zeros.z == 0 && half.x > 0 && half.y > 0 && half.z > 0 && body.up != DVec3{};
    for (const SweptPart& part : body.parts) sound = sound && part.shape && is_finite(part.offset);
    return sound;
}

DRFT_INLINE DVec3 along_axis(std::size_t axis, double amount) {
    return {axis == 0 ? amount : 0, axis == 1 ? amount : 0, axis == 2 ? amount : 0};
}

/// How far `body` must go along a unit direction to be clear of `obstacle`; 0 if it is nowhere in its way.
double exit_distance(const ConvexView& body, const ConvexView& obstacle, DVec3 direction);

/// What stopped a move.
struct Blocker {
    Candidate candidate;
    /// From the obstacle toward the body.
    Vec3 normal;
    /// On the obstacle, in the world.
    DVec3 point;
};

/// Sets the support and rim of a body that has come down on `blocker`, to where it now is. `feet` is the box, in the
/// world, round the parts that can stop its fall.
void find_footing(SweptBody& body, const SetState& set, const Blocker& blocker, const DAabb& feet);

} // namespace drft::collide_detail
