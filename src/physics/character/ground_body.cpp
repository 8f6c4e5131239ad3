// The coupling of a character, of mass M, with the body that it stands on, of mass m. The solver does not know the
// character, so the two exchange forces once a step, and that must be stable however small m is.
//
// Weight. The character presses with L = M (g - a), where a is the downward acceleration of the point under it. Used
// as it stands, that diverges when M > m. So L is relaxed toward it by the reduced mass u = m' M / (m' + M):
//     L += u (g - a - L / M),
// which is an inelastic impact at each step, and converges if m' is under twice the effective mass at the point.
//
// Friction. Feet hold up to a certain acceleration, and slip beyond it. The momentum that the character gains is taken
// from the body, so the character stops a light cube that rolls under it, rather than the cube throwing the character.

#include "physics/character/ground_body.hpp"

#include <algorithm>

namespace drft::physics_detail {
namespace {

/// Metres a second squared up to which feet that stand still hold on a loose body, and the pace in metres a second that
/// halves it.
constexpr double foot_grip = 40, halving_pace = 2;
/// A body of this many times the character's mass is a vehicle, and carries it as a kinematic one does.
constexpr double vehicle_mass_ratio = 10;
/// Metres a second up to which a fixed or kinematic body that is moved by `set_pose` is being animated.
constexpr double fastest_animation = 10;
/// Metres that a solver may move a body by in a step without giving it a velocity.
constexpr double position_correction = 0.005;
/// Metres a second squared that the load alone may give a body: for one step after its support goes, it does.
constexpr double most_load_acceleration = 300;

} // namespace

DVec3 GroundBody::carry() const {
    const Pose &was = character_.ground_pose, &now = body_.pose;
    if (now.position == was.position && now.rotation == was.rotation) return {};
    const DVec3 point = character_.footing.point, coasting = character_.drift * seconds_;
    const DQuat turn = normalize(to_double(now.rotation) * conjugate(to_double(was.rotation)));
    const DVec3 carried = now.position + rotate(turn, point - was.position) - point;

    // A move that neither its velocity before nor that after accounts for was a teleport.
    const double speed = length(to_double(body_.linear_velocity) +
                                cross(to_double(body_.angular_velocity), point + carried - body_.centre_of_mass));
    const double allowance = body_.kind == BodyKind::dynamic ? position_correction : fastest_animation * seconds_;
    if (length(carried) > 2 * std::max(speed * seconds_, length(coasting)) + allowance) return coasting;

    const DVec3 slip = character_.flattened(carried - coasting);
    return carried - slip * (1 - grip(slip / seconds_));
}

double GroundBody::grip(DVec3 slip) const {
    const double speed = length(slip);
    const bool is_loose = body_.kind == BodyKind::dynamic && body_.mass < vehicle_mass_ratio * character_.options.mass;
    const double most = foot_grip * seconds_ / (1 + length(character_.flattened(character_.velocity)) / halving_pace);
    return is_loose && speed > most ? most / speed : 1;
}

double GroundBody::kept_after(double grip) const {
    return std::max(grip, 1 - grip * character_.options.mass / body_.mass);
}

double GroundBody::full_load(double gravity) const {
    return std::min(character_.options.mass * gravity, body_.mass * most_load_acceleration);
}

double GroundBody::next_load(double load, double gravity, double sinking) const {
    const double mass = character_.options.mass;
    if (mass == 0) return 0;
    // The effective mass at a cube's corner or a rod's end. At a plate's corner it is a seventh.
    const double at_point = body_.mass / 4;
    load += at_point * mass / (at_point + mass) * (gravity - sinking - load / mass);
    // A body that does not yield is held by something, and would otherwise take seconds to feel the whole weight.
    if (__builtin_fabs(sinking) < gravity / 10) load *= 1.15;
    return std::clamp(load, 0.0, full_load(gravity));
}

} // namespace drft::physics_detail
