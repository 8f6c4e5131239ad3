#include "physics/ccd/trajectories.hpp"

#include <algorithm>

namespace drft::physics_detail {

namespace {

/// In tolerances: how much wider than it began a joint may be left.
constexpr float max_opening = 8;

/// Metres. A joint that slides is opened only by its bodies' turning apart, which its locks keep slight.
float error_of(const JointConstraint& joint, Vec3 gap) {
    if (!joint.layout.is_distance()) return joint.layout.is_pinned() ? length(gap) : 0;
    const JointRange range = joint.definition->ranges[0];
    return std::max({range.lower - length(gap), length(gap) - range.upper, 0.0F});
}

bool is_closed_at(const Solver& solver, const JointConstraint& joint, float time) {
    const auto anchor_move = [&](std::uint32_t body, Vec3 arm) {
        const TrajectoryKey key = trajectory_at(solver, body, time);
        return key.translation + (rotate(key.orientation, arm) - arm);
    };
    const JointFrames& start = joint.frames;
    const Vec3 gap = start.gap + (anchor_move(joint.b, start.arms[1]) - anchor_move(joint.a, start.arms[0]));
    return error_of(joint, gap) <= error_of(joint, start.gap) + max_opening * joint_tolerance * joint.size;
}

} // namespace

TrajectoryKey trajectory_at(const Solver& solver, std::uint32_t body, float time) {
    if (body == 0) return {time};
    const auto [from, to] = solver.keys_around(body, time);
    const float share = (time - from.time) / (to.time - from.time);
    if (share == 1) return to;
    const Vec3 rotation = (to.rotation - from.rotation) * share;
    return {time, from.translation + (to.translation - from.translation) * share, from.rotation + rotation,
            normalize(rotation_by(rotation) * from.orientation)};
}

float last_closed_time(const Solver& solver, std::uint32_t articulation, float time) {
    const std::span<JointConstraint* const> joints = solver.joints_of(articulation);
    const auto is_closed = [&](const JointConstraint* joint) { return is_closed_at(solver, *joint, time); };
    while (time > 0 && !std::ranges::all_of(joints, is_closed))
        time = solver.keys_around(std::max(joints[0]->a, joints[0]->b), time).first.time;
    return time;
}

} // namespace drft::physics_detail
