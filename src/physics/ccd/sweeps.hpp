#pragma once

#include "collide/internal/time_of_impact.hpp"
#include "physics/world/world.hpp"

// Sweeps of bodies along their paths. Times are shares of the step.

namespace drft::physics_detail {

/// A body this many times as heavy as another is hardly deflected by it.
inline constexpr float overwhelming_mass = 8;

/// Radians in a step, from which a turning point's path is not taken for straight.
inline constexpr float curved_angle = 0.04F;

/// Gives an awake body its path through this step, and bounds that hold all of it.
void set_path(Body& body, Vec3 translation, Vec3 rotation);
/// Whether its path leaves its own bounds, or what its manifolds show.
inline bool is_fast(const Body& body) {
    return body.travel > std::min(body.margin / 2, body.geometry.lookahead);
}
/// How far a body may move in a step for its contacts to see everything coming.
float safe_travel(const Body& body);
/// Whether two bodies can meet in this step, and move too far against each other for their contacts to see it coming.
/// A comes first in order. `has_contacts` is false of paths in which those had no say.
bool needs_sweep(const Body& a, const Body& b, bool has_contacts = true);

/// A child shape on its body's path, seen from `origin`.
collide_detail::Sweep sweep_of(const Body& body, const ChildShape& child, DVec3 origin);

enum class SweepGoal : std::uint8_t {
    /// The first touch that would go on to more than a graze, so that what a body slides along cannot stop it.
    impact,
    /// That, or the moment at which a child's centre would cross a surface that it is already sunk into.
    barrier,
    /// Likewise, on a path so short that contacts would do, if they had had a say in it.
    unheld,
    /// Any touch.
    touch,
};

/// A body with the path that it has for a mesh that moves, as if that stood still.
Body seen_from(const Body& body, const Body& mesh);

/// When a child meets a fixed body, or such a mesh; over 1 if it does not.
float sweep_against_fixed(const World& world, const Body& body, const ChildShape& child, std::uint32_t fixed,
                          SweepGoal goal);

/// Of A and of B, seen from A's centre.
struct ChildSweeps {
    collide_detail::Sweep sweeps[2];
    std::size_t children[2];
};

/// Visits each two children that meet, of bodies that can move.
void sweep_against_moving(const Body& a, const Body& b, SweepGoal goal,
                          FunctionRef<void(const ChildSweeps&, collide_detail::SweepHit)> visit);

} // namespace drft::physics_detail
