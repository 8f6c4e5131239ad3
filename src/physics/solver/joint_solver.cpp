#include "physics/solver/joint_solver.hpp"

#include "base/internal/elementary.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace drft::physics_detail {

namespace {

/// Where a freedom stands, and its rate: dot(linear, vB - vA) + dot(arm_b, wB) - dot(arm_a, wA).
struct Freedom {
    float position;
    Vec3 linear, arm_a, arm_b;
};

bool is_locked(JointRange range) {
    return range.lower == range.upper;
}

Freedom slide(const JointRule& rule, const JointStance& stance, std::size_t axis) {
    Vec3 way = Mat3{}.column(axis);
    // An anchor that is held on all three axes uses the world's, which do not whirl round with A.
    const auto is_shut = [](JointRange range) { return range == JointRange{}; };
    if (rule.kind == JointKind::distance)
        way = normalize(stance.gap, Vec3{0, 1, 0});
    else if (!std::all_of(rule.ranges, rule.ranges + JointRule::first_turn, is_shut))
        way = rotate(stance.frames[0], way);
    return {dot(way, stance.gap), way, cross(stance.arms[0] + stance.gap, way), cross(stance.arms[1], way)};
}

Freedom swing(const JointStance& stance) {
    const Vec3 axis_a = rotate(stance.frames[0], Vec3{1, 0, 0}), axis_b = rotate(stance.frames[1], Vec3{1, 0, 0});
    const Vec3 hinge = cross(axis_a, axis_b), way = normalize(hinge, collide_detail::perpendicular(axis_a));
    return {static_cast<float>(arc_tangent(length(hinge), dot(axis_a, axis_b))), {}, way, way};
}

Freedom turn(const JointStance& stance, std::size_t axis, JointRange range) {
    const Quat q = conjugate(stance.frames[0]) * stance.frames[1];
    const Vec3 vector = {q.x, q.y, q.z}, unit = Mat3{}.column(axis);
    // Twice the rate of the quaternion's component, which is all that a lock at zero needs.
    Vec3 way = unit * q.w + cross(vector, unit);
    float position = 2 * vector[axis];
    if (range != JointRange{}) {
        way = (way * q.w + vector * vector[axis]) / std::max(q.w * q.w + vector[axis] * vector[axis], 1e-3F);
        // The angle wraps opposite the middle of its range, as far from both ends as can be.
        const double middle = (std::max<double>(range.lower, -pi) + std::min<double>(range.upper, pi)) / 2;
        double angle = 2 * arc_tangent(vector[axis], q.w);
        while (angle > middle + pi) angle -= 2 * pi;
        while (angle < middle - pi) angle += 2 * pi;
        position = static_cast<float>(angle);
    }
    way = rotate(stance.frames[0], way);
    return {position, {}, way, way};
}

Freedom measure(const JointRule& rule, const JointStance& stance, std::size_t freedom) {
    if (freedom < JointRule::first_turn) return slide(rule, stance, freedom);
    if (rule.kind == JointKind::cone_twist && freedom == JointRule::swing) return swing(stance);
    return turn(stance, freedom - JointRule::first_turn, rule.ranges[freedom]);
}

} // namespace

JointStance stance_of(const JointRule& rule, DVec3 centre_a, Quat rotation_a, DVec3 centre_b, Quat rotation_b) {
    const DVec3 arm_a = collide_detail::rotation_matrix(to_double(rotation_a)) * rule.anchors[0];
    const DVec3 arm_b = collide_detail::rotation_matrix(to_double(rotation_b)) * rule.anchors[1];
    return {{to_float(arm_a), to_float(arm_b)},
            to_float((centre_b + arm_b) - (centre_a + arm_a)),
            {rotation_a * rule.frames[0], rotation_b * rule.frames[1]}};
}

float position_along(const JointRule& rule, const JointStance& stance, std::size_t freedom) {
    return measure(rule, stance, freedom).position;
}

void JointSolver::prepare(const Motion* motions, const Response* responses, const SolverSettings& settings) {
    inverse_mass_a_ = responses[a_].inverse_mass;
    inverse_mass_b_ = responses[b_].inverse_mass;
    load_->impulse = {};
    aim(motions, responses, settings.substep);
}

void JointSolver::aim(const Motion* motions, const Response* responses, float substep) {
    const Motion &a = motions[a_], &b = motions[b_];
    const Quat turn_a = rotation_by(a.turn), turn_b = rotation_by(b.turn);
    JointStance now = {{rotate(turn_a, start_.arms[0]), rotate(turn_b, start_.arms[1])},
                       {},
                       {turn_a * start_.frames[0], turn_b * start_.frames[1]}};
    now.gap = start_.gap + ((b.travel + (now.arms[1] - start_.arms[1])) - (a.travel + (now.arms[0] - start_.arms[0])));

    const JointRule& rule = *rule_;
    const auto add = [&](Role role, std::size_t slot, const Freedom& freedom, float sign, float error) {
        add_row({freedom.linear * sign,
                 freedom.arm_a * sign,
                 freedom.arm_b * sign,
                 {},
                 {},
                 error,
                 0,
                 load_->forces[slot] * substep,
                 {},
                 role,
                 static_cast<std::uint8_t>(slot)},
                responses);
    };
    lock_count_ = row_count_ = 0;
    for (std::size_t i = 0; i < JointRule::freedoms; ++i) {
        if (!is_locked(rule.ranges[i])) continue;
        const Freedom freedom = measure(rule, now, i);
        add(Role::lock, 2 * i, freedom, 1, freedom.position - rule.ranges[i].lower);
        lock_count_ = row_count_;
    }
    if (rule.motor.max_force > 0) add(Role::motor, JointLoad::rows - 1, measure(rule, now, rule.main_freedom()), 1, 0);
    for (std::size_t i = 0; i < JointRule::freedoms; ++i) {
        const JointRange range = rule.ranges[i];
        if (is_locked(range) || range == unlimited_range) continue;
        const Freedom freedom = measure(rule, now, i);
        if (std::isfinite(range.lower)) add(Role::limit, 2 * i, freedom, 1, freedom.position - range.lower);
        if (std::isfinite(range.upper)) add(Role::limit, 2 * i + 1, freedom, -1, range.upper - freedom.position);
    }
}

void JointSolver::add_row(Row row, const Response* responses) {
    const auto coupling = [&](const Row& other) {
        return (inverse_mass_a_ + inverse_mass_b_) * dot(row.linear, other.linear) +
               (dot(row.arm_a, other.spin_a) + dot(row.arm_b, other.spin_b));
    };
    float taken = 0;
    for (std::size_t k = 0; k < lock_count_; ++k) {
        const Row& lock = rows_[k];
        const float shared = coupling(lock), share = shared * lock.mass;
        row.shares[k] = share;
        row.linear -= lock.linear * share;
        row.arm_a -= lock.arm_a * share;
        row.arm_b -= lock.arm_b * share;
        if (row.role == Role::lock) row.error -= lock.error * share;
        taken += shared * share;
    }
    row.spin_a = responses[a_].spin_from(row.arm_a);
    row.spin_b = responses[b_].spin_from(row.arm_b);
    // What the locks leave of a row may be only rounding.
    const float give = coupling(row);
    if (!(give > 1e-10F * taken + 1e-30F)) return;
    row.mass = 1 / give;
    for (std::size_t k = 0; k < lock_count_; ++k) rows_[k].impulse += row.shares[k] * row.impulse;
    rows_[row_count_++] = row;
}

/// As forces on the rows that were given, which change slowly even where the orthogonal ones do not.
void JointSolver::store(float substep) const {
    std::fill_n(load_->forces, JointLoad::rows, 0.0F);
    float owed[JointRule::freedoms] = {};
    for (std::size_t i = row_count_; i-- > 0;) {
        const float impulse = rows_[i].impulse - (i < lock_count_ ? owed[i] : 0);
        for (std::size_t k = 0; k < std::min<std::size_t>(i, lock_count_); ++k) owed[k] += rows_[i].shares[k] * impulse;
        load_->forces[rows_[i].slot] = impulse / substep;
    }
}

void JointSolver::push(const Row& row, float impulse, Motion* motions) const {
    if (inverse_mass_a_ > 0) {
        motions[a_].velocity -= row.linear * (impulse * inverse_mass_a_);
        motions[a_].spin -= row.spin_a * impulse;
    }
    if (inverse_mass_b_ > 0) {
        motions[b_].velocity += row.linear * (impulse * inverse_mass_b_);
        motions[b_].spin += row.spin_b * impulse;
    }
}

void JointSolver::warm_start(Motion* motions) const {
    for (const Row& row : std::span(rows_, row_count_)) push(row, row.impulse, motions);
}

void JointSolver::solve(Motion* motions, const SolverSettings& settings, bool pushing) {
    const Motion &a = motions[a_], &b = motions[b_];
    const Softness soft = pushing ? settings.joint : Softness{};
    for (Row& row : std::span(rows_, row_count_)) {
        const float speed =
            dot(row.linear, b.velocity - a.velocity) + (dot(row.arm_b, b.spin) - dot(row.arm_a, a.spin));
        float impulse = 0;
        if (row.role == Role::motor) {
            const float most = rule_->motor.max_force * settings.substep;
            impulse = std::clamp(row.impulse - row.mass * (speed - rule_->motor.speed), -most, most);
        } else if (row.role == Role::limit && row.error > 0) {
            impulse = row.impulse - row.mass * (speed + row.error / settings.substep);
        } else {
            impulse = (row.impulse - row.impulse * soft.impulse_scale) -
                      row.mass * soft.mass_scale * (speed + soft.bias_rate * row.error);
        }
        if (row.role == Role::limit) impulse = std::max(impulse, 0.0F);
        push(row, impulse - row.impulse, motions);
        row.impulse = impulse;
    }
}

void JointSolver::relax(Motion* motions, const Response* responses, const SolverSettings& settings) {
    store(settings.substep);
    aim(motions, responses, settings.substep);
    solve(motions, settings, false);
    store(settings.substep);
    for (const Row& row : std::span(rows_, row_count_)) load_->impulse += row.linear * row.impulse;
}

} // namespace drft::physics_detail
