// Holds each island to its energy budget, so that no error of the solver can grow into an explosion:
//
//     K' <= K + the work of gravity and applied forces + what motors, springs and kinematic bodies could have put in
//
// Work is the greater of F.dx and F.(v + v') dt / 2. The first is exact, but would charge the island for being lifted
// out of an overlap. One that touches nothing is held to the first, since nothing else would damp its errors. What an
// island has over its budget is taken from the bodies that gained, in proportion, so one that only coasts beside the
// trouble keeps its speed. All this is seen from the island's frame, so that a ship's speed buys its cargo nothing.

#include "physics/solver/solver.hpp"

#include <algorithm>

namespace drft::physics_detail {

namespace {

/// What an island may gain all the same: a share of its energy, and of that of one step's fall.
constexpr float rounding_slack = 1e-5F, falling_slack = 1 / 256.0F;
/// The solver's noise comes and goes, and clipping only its rises would be a drag. So an island may overdraw by the
/// energy of a fall of so many steps, and pays that back out of its next losses.
constexpr float overdraft_steps = 2;
/// Without contacts it is quieter: it may overdraw by the fall of half a step, and this share of its energy.
constexpr float swinging_overdraft = 1e-3F;
/// A body is calm while its farthest point moves less than so many metres, and less than its width, in a second.
constexpr float calm_speed = 0.3F;

/// u . I v, for the body's inertia I as it now stands.
float inertia_product(const Dynamics& dynamics, const JointedBody* jointed, Vec3 u, Vec3 v) {
    if (jointed != nullptr) {
        const Quat back = conjugate(jointed->rotation * jointed->start);
        return dot(rotate(back, u), *jointed->inertia * rotate(back, v));
    }
    // A locked axis has no inverse, and no spin either.
    const Vec3 own = dynamics.diagonal + (Vec3{1, 1, 1} - dynamics.locks.free_rotation({1, 1, 1}));
    if (dynamics.products == Vec3{}) return u.x * v.x / own.x + u.y * v.y / own.y + u.z * v.z / own.z;
    const DVec3 d = to_double(own), p = to_double(dynamics.products);
    const auto inertia = symmetric_inverse({d.x, p.x, p.y}, {p.x, d.y, p.z}, {p.y, p.z, d.z});
    return static_cast<float>(dot(to_double(u), inertia * to_double(v)));
}

} // namespace

void Solver::measure_energy(std::uint32_t body, bool at_end) {
    const Dynamics& dynamics = dynamics_[body];
    if (dynamics.inverse_mass == 0 || islands_[places_[body].island].constraint_count == 0) return;
    const Motion& motion = motions_[body];
    const JointedBody* jointed = dynamics.jointed ? &jointed_[body] : nullptr;
    const Island& island = islands_[places_[body].island];
    const Vec3 v = motion.linear_velocity - island.frame, w = motion.angular_velocity;
    const float mass = 1 / dynamics.inverse_mass;
    const float spin = std::max(inertia_product(dynamics, jointed, w, w), 0.0F),
                kinetic = (mass * dot(v, v) + spin) / 2;
    const Vec3 force = dynamics.acceleration * mass;
    Energy& energy = energies_[body];
    if (!at_end) {
        energy = {.mass = mass, .before = kinetic, .first_power = dot(force, v)};
        return;
    }
    float turning_work = 0;
    if (dynamics.angular_acceleration != Vec3{})
        turning_work =
            std::max(inertia_product(dynamics, jointed, dynamics.angular_acceleration, motion.rotation), 0.0F);
    // A velocity is half a substep behind its position, so one that has turned round seems to have gained.
    const float turned = energy.first_power - dot(force, v), lag = turned * (levels_[island.level].substep / 2);
    const float work = dot(force, motion.translation - island.frame * seconds_);
    const float extra = turning_work + falling_slack * dot(force, dynamics.acceleration) * seconds_ * seconds_ +
                        (turned > length(force) * least_bounce_speed ? lag : 0);
    energy.after = kinetic;
    energy.work = work + extra;
    energy.mean_work = (energy.first_power + dot(force, v)) * (seconds_ / 2) + extra;
    energy.exact_work = work + turning_work + lag;
    energy.speed = length(v) + square_root(spin * reports_[body].spin_lever);
}

bool Solver::limit_energy() {
    // Springs that were asked to be soft store energy, and must give it back.
    if (levels_.contact_strictness < 1 || levels_.joint_strictness < 1) return true;
    budgets_.clear();
    if (!budgets_.resize(islands_.size())) return false;
    for (std::uint32_t body = 1; body < places_.size(); ++body)
        islands_[places_[body].island].is_touching |= reports_[body].touching;
    for (std::uint32_t body = 1; body < places_.size(); ++body) {
        const Place& place = places_[body];
        const Island& island = islands_[place.island];
        if (island.constraint_count == 0) continue;
        Budget& budget = budgets_[place.island];
        const Motion& motion = motions_[body];
        const float reach = reports_[body].reach;
        if (dynamics_[body].inverse_mass == 0) {
            budget.drive_speed = std::max(budget.drive_speed, length(motion.linear_velocity - island.frame) +
                                                                  length(motion.angular_velocity) * reach);
            continue;
        }
        Energy& energy = energies_[body];
        if (!island.is_touching) energy.work = energy.mean_work = energy.exact_work;
        budget.mass += energy.mass;
        budget.before += energy.before;
        budget.after += energy.after;
        budget.work += energy.work;
        budget.mean_work += energy.mean_work;
        budget.gained += energy.gain();
        budget.debt += double{reports_[body].debt} * energy.mass;
        budget.momentum += to_double(motion.linear_velocity - island.frame) * double{energy.mass};
        budget.links += place.joint_count != 0 ? 1 : 0;
        budget.lying_links += place.joint_count != 0 && place.contact_count != 0 ? 1 : 0;
        budget.is_held |= place.is_held;
        budget.calm &= energy.speed < std::min(calm_speed, 2 * reach);
    }
    for (std::size_t i = 0; i < contacts_.size() && traits_.size() > 1; ++i) {
        float& speed = budgets_[places_[std::max(contacts_[i].a, contacts_[i].b)].island].drive_speed;
        speed = std::max(speed, length(traits_of(contacts_[i]).surface_velocity));
    }
    for (const JointConstraint& joint : joints_) {
        if (!joint.layout.has_laws()) continue;
        Budget& budget = budgets_[places_[movable_body(joint)].island];
        // What was measured is doubled, since later constraints change the rates that it goes by.
        budget.motor_work += 2.0 * joint.work;
        for (const JointMotor& motor : joint.definition->drives->motors) {
            if (motor.speed == 0 || motor.max_force == 0) continue;
            budget.is_running = true;
            if (!motor.position) budget.motor_work += double{motor.max_force} * __builtin_fabsf(motor.speed) * seconds_;
        }
    }

    for (std::size_t i = 0; i < budgets_.size(); ++i) {
        Budget& budget = budgets_[i];
        if (budget.mass == 0) continue;
        const bool swings = !islands_[i].is_touching;
        const double earned = budget.before * (1 + (swings ? rounding_slack / 10 : rounding_slack)) +
                              std::max(budget.work, budget.mean_work);
        // What cannot be slowed changes the speed of what it strikes by up to twice its own.
        const double root =
            square_root(std::max(earned + budget.motor_work, 0.0)) + budget.drive_speed * square_root(2 * budget.mass);
        const double fall = (swings ? 0.5 : overdraft_steps) * seconds_ * islands_[i].weight / budget.mass;
        const double overdraft = budget.mass * fall * fall / 2 + (swings ? swinging_overdraft * budget.before : 0);
        const double owed = budget.debt + budget.after - root * root;
        if (owed > overdraft && budget.gained > 0)
            budget.taken = static_cast<float>(
                std::min(std::max(owed - std::max(overdraft, budget.debt), 0.0) / budget.gained, 1.0));
        budget.debt = std::clamp(owed, 0.0, overdraft) / budget.mass;
        // Joints and rolling have no friction, so a fallen ragdoll's head would rock for minutes. A cart moves as a
        // whole.
        const bool moves_whole = dot(budget.momentum, budget.momentum) > 0.6 * budget.mass * budget.after;
        if (budget.calm && !moves_whole && 2 * budget.lying_links > budget.links && budget.is_held &&
            budget.after <= budget.before && budget.drive_speed == 0 && !budget.is_running)
            budget.scale *= levels_.calm_decay;
    }
    bool any_free = false;
    for (std::uint32_t body = 1; body < places_.size(); ++body) {
        Budget& budget = budgets_[places_[body].island];
        reports_[body].debt = static_cast<float>(budget.debt);
        if ((budget.scale == 1 && budget.taken == 0) || dynamics_[body].inverse_mass == 0) continue;
        const Energy& energy = energies_[body];
        const float lost = energy.after > 0 ? budget.taken * energy.gain() / energy.after : 0;
        const float scale = budget.scale * square_root(std::max(1 - lost, 0.0F));
        const Vec3 frame = islands_[places_[body].island].frame, own = motions_[body].linear_velocity - frame;
        budget.lost_momentum += to_double(own) * double{energy.mass * (1 - scale)};
        motions_[body].linear_velocity = frame + own * scale;
        motions_[body].angular_velocity *= scale;
        any_free |= !budget.is_held;
    }
    // What touches nothing else keeps its momentum.
    for (std::uint32_t body = 1; any_free && body < places_.size(); ++body)
        if (const Budget& budget = budgets_[places_[body].island]; !budget.is_held && budget.taken != 0)
            motions_[body].linear_velocity += to_float(budget.lost_momentum / budget.mass);
    return true;
}

} // namespace drft::physics_detail
