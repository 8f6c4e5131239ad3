#pragma once

#include "physics/solver/solver.hpp"

// Where an articulation was within the step that has just been solved. Times are shares of that.

namespace drft::physics_detail {

/// Of a jointed body, or of body 0.
TrajectoryKey trajectory_at(const Solver& solver, std::uint32_t body, float time);

/// `time`, unless the joints are open then: between two keys when it turns fast, or in the midst of a blow. In that
/// case it is the last key before at which they are closed.
float last_closed_time(const Solver& solver, std::uint32_t articulation, float time);

} // namespace drft::physics_detail
