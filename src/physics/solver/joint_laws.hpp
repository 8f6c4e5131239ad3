#pragma once

// What motors, springs, soft limits and friction ask of a joint's row, eight joints at a time.
//
// A spring of stiffness k and damping c pushes with its force a share t of the way through a substep h. With error e,
// wanted speed s and rate v, its impulse is
//
//     P = h (k (e - t h v) + c (s - v)) = (target - v) / compliance.
//
// With t = 0 that is symplectic Euler, which keeps a spring swinging, and with t = 1 implicit Euler, which is stable at
// any stiffness. So t = min(4 (w h)^2, 1), for the frequency w of the joint's own two bodies. A motor with no spring is
// the same law with no compliance.

#include "physics/solver/joint_solver.hpp"
#include "physics/solver/wide.hpp"

namespace drft::physics_detail {
DRFT_LANES_BEGIN

inline constexpr float half_turn = static_cast<float>(pi);
/// These stand for an infinite end of a range, and an infinite impulse.
inline constexpr float far_end = 1e10F, vast_impulse = 1e30F;

struct Law {
    /// As in JointMotor; `has_position` and `per_mass` are 0 or 1.
    F speed, position, has_position, stiffness, damping, per_mass;
    /// The most impulse in a substep; and as in Joint.
    F strength, agility;
    /// As in RowLaw.
    F friction, target, compliance, least, most;
};

/// From -pi to pi, of an angle that is under a turn from there.
DRFT_INLINE F within_a_turn(F angle) {
    return select(angle > half_turn, angle - 2 * half_turn, select(angle < -half_turn, angle + 2 * half_turn, angle));
}

inline Law load_law(const JointBatch& batch, std::size_t row, float substep) {
    const JointLayout& layout = batch.joints[0]->layout;
    const std::size_t dof = layout.dof(row);
    const bool is_limit = row < layout.first_drive();
    float lanes[9][batch_width];
    for (std::size_t i = 0; i < batch_width; ++i) {
        const JointDefinition& joint = *batch.joints[i]->definition;
        const JointMotor motor =
            is_limit ? JointMotor{0, 1e38F, 0.0F, joint.drives->limit_springs[dof]} : joint.motor_on(dof);
        const float values[] = {motor.speed,
                                layout.drives_orientation(row) ? 0 : motor.position.value_or(0),
                                motor.position ? 1.0F : 0.0F,
                                motor.spring.stiffness,
                                motor.spring.damping,
                                motor.spring.per_mass ? 1.0F : 0.0F,
                                motor.max_force * substep,
                                batch.joints[i]->agility[dof / JointDefinition::first_angular],
                                is_limit ? 0 : joint.friction_on(dof) * substep};
        for (std::size_t k = 0; k < std::size(values); ++k) lanes[k][i] = values[k];
    }
    const auto at = [&](std::size_t k) { return min(F::load(lanes[k]), F::splat(vast_impulse)); };
    return {at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7), at(8), zero(), zero(), zero(), zero()};
}

inline void aim_spring(Law& law, F error, F stiffness, F damping, F mass, float h) {
    const F scale = select(law.per_mass > 0.0F, mass, F::splat(1)), k = stiffness * scale, c = damping * scale;
    const F share = min(max(k * reciprocal_or_zero(mass) * (4 * h * h), F::splat(1e-6F)), F::splat(1));
    const F inverse = 1.0F / max(c + share * h * k, F::splat(1e-20F));
    law.target = error * (k * inverse) + law.speed * (c * inverse);
    law.compliance = inverse * (1 / h);
}

/// It pushes from the nearer end, and is damped only beyond that.
inline void aim_soft_limit(Law& law, F position, F lower, F upper, F mass, float h) {
    const F over = position - lower, under = upper - position, vast = F::splat(vast_impulse);
    const F::Mask at_lower = over < under;
    const F damping = select(min(over, under) > 0.0F, zero(), law.damping);
    aim_spring(law, select(at_lower, -over, under), law.stiffness, damping, mass, h);
    const F other_way = select(upper > lower, zero(), vast);
    law.least = -select(at_lower, other_way, vast);
    law.most = select(at_lower, vast, other_way);
}

/// `range` is the width of that freedom's.
inline void aim_drive(Law& law, std::size_t dof, F position, F range, F mass, float h) {
    const bool is_angle = dof >= JointDefinition::first_angular;
    F error = law.position - position;
    if (is_angle) error = select(range > 1.5F * far_end, within_a_turn(error), error);
    aim_spring(law, error, law.stiffness * law.has_position, law.damping, mass, h);
    // A servo goes no faster than half its strength could stop it from: v^2 = a e.
    const F stoppable = sqrt(min(law.strength * reciprocal_or_zero(mass) * (1 / h), law.agility) * abs(error));
    const F fastest =
        select(abs(law.speed) > 0.0F, abs(law.speed), F::splat(is_angle ? max_angular_push_speed : max_push_speed));
    const F servo = clamp_within(error * (0.25F / h), min(stoppable, fastest));
    const F::Mask has_spring = law.stiffness + law.damping > 0.0F;
    law.target = select(has_spring, law.target, select(law.has_position > 0.0F, servo, law.speed));
    law.compliance = select(has_spring, law.compliance, zero());
    law.least = -law.strength;
    law.most = law.strength;
}

/// The whole impulse of a row that has that rate with `applied`. Friction takes what it can of what would stop it.
DRFT_INLINE F impulse_by(const Law& law, F mass, F rate, F applied) {
    const F inverse_mass = reciprocal_or_zero(mass), free_rate = rate - applied * inverse_mass;
    const auto bounded = [&](F impulse) { return min(max(impulse, law.least), law.most); };
    const F at_rest = bounded(law.target / max(law.compliance, F::splat(1e-25F)));
    const F friction = clamp_within(-(mass * free_rate) - at_rest, law.friction);
    const F soft_mass = mass / (mass * law.compliance + 1.0F);
    return select(mass > 0.0F, friction + bounded(soft_mass * (law.target - free_rate - friction * inverse_mass)),
                  zero());
}

DRFT_LANES_END
} // namespace drft::physics_detail
