// The driver's controls, the engine and the gearbox.
//
// The clutch slips below idle, and is otherwise shut, so the engine turns as the driven wheels do. The gearbox goes by
// the speed over the ground instead, or wheelspin would make it hunt.
//
// Steering is Ackermann's. A wheel at a distance l from the line of the unsteered ones, which by itself would steer by
// d, aims at the centre of the turn: tan d' = l tan d / (l - x tan d), where x is its offset to the inside.

#include "physics/vehicle/vehicle.hpp"

#include "base/internal/elementary.hpp"

#include <algorithm>

namespace drft::physics_detail {

namespace {

constexpr auto rpm_per_spin = static_cast<float>(30 / pi);
/// Metres a second below which a throttle the other way changes gear, and no longer brakes.
constexpr float creeping_speed = 0.5F;
/// The share of the engine's range over which its limiter shuts the throttle.
constexpr float limiter_range = 0.03F;

float ratio_of(const VehicleOptions& options, int gear) {
    return gear > 0 ? options.gears[static_cast<std::size_t>(gear - 1)] : gear < 0 ? -options.reverse_gear : 0;
}

float torque_at(const VehicleOptions& options, float rpm) {
    const auto& curve = options.torque_curve;
    const float share = std::min(rpm / options.max_rpm, 1.0F), place = share * static_cast<float>(curve.size() - 1);
    const std::size_t below = std::min(static_cast<std::size_t>(place), curve.size() - 2);
    return options.max_torque * std::min((1 - share) / limiter_range, 1.0F) *
           (curve[below] + (curve[below + 1] - curve[below]) * (place - static_cast<float>(below)));
}

int choose_gear(const VehicleDefinition& vehicle, const Drivetrain& state, float speed, float rolling_spin) {
    if (state.wanted_gear != Drivetrain::automatic) return state.wanted_gear;
    if (state.throttle < 0 && speed < creeping_speed) return -1;
    if (state.gear <= 0) return state.throttle > 0 && speed > -creeping_speed ? 1 : state.gear;
    if (state.shifting > 0) return state.gear;
    const VehicleOptions& options = vehicle.options;
    const auto rpm_in = [&](int gear) { return rolling_spin * ratio_of(options, gear) * rpm_per_spin; };
    if (state.gear < vehicle.gear_count && rpm_in(state.gear) > options.shift_up_rpm) return state.gear + 1;
    const bool labours = state.gear > 1 && rpm_in(state.gear) < options.shift_down_rpm &&
                         rpm_in(state.gear - 1) < 0.9F * options.shift_up_rpm;
    return labours ? state.gear - 1 : state.gear;
}

void steer(const VehicleDefinition& vehicle, Drivetrain& state, std::span<Wheel> wheels, float seconds) {
    const float most = vehicle.options.steering_speed * seconds, change = state.wanted_steering - state.steering;
    if (change == 0) return;
    state.steering =
        __builtin_fabsf(change) <= most ? state.wanted_steering : state.steering + __builtin_copysignf(most, change);
    for (std::size_t i = 0; i < wheels.size(); ++i) {
        const WheelOptions& wheel = vehicle.wheel_options[i];
        // A turn about +Y is to the left, which is +X.
        const float alone = -state.steering * wheel.max_steer, arm = wheel.position.z - vehicle.pivot;
        wheels[i].steer = alone;
        if (alone == 0 || __builtin_fabsf(arm) <= wheel.radius) continue;
        const auto [sine, cosine] = sine_cosine(alone);
        wheels[i].steer = static_cast<float>(arc_tangent(sine, cosine - sine * wheel.position.x / arm));
    }
}

} // namespace

Demand drive(const VehicleDefinition& vehicle, Drivetrain& drivetrain, std::span<Wheel> wheels, float speed,
             float seconds) {
    steer(vehicle, drivetrain, wheels, seconds);
    const VehicleOptions& options = vehicle.options;
    float spin = 0, rolling_spin = 0;
    for (std::size_t i = 0; i < wheels.size(); ++i) {
        spin += vehicle.wheels[i].share * wheels[i].spin;
        rolling_spin += vehicle.wheels[i].share * speed / vehicle.wheel_options[i].radius;
    }
    drivetrain.shifting = std::max(drivetrain.shifting - seconds, 0.0F);
    if (const int gear = choose_gear(vehicle, drivetrain, speed, rolling_spin); gear != drivetrain.gear) {
        if (gear > 0 && drivetrain.gear > 0) drivetrain.shifting = options.shift_seconds;
        drivetrain.gear = gear;
    }

    const float ratio = ratio_of(options, drivetrain.gear), pedal = __builtin_fabsf(drivetrain.throttle);
    const bool opposes = drivetrain.wanted_gear == Drivetrain::automatic && drivetrain.throttle * ratio < 0;
    const float throttle = opposes ? 0 : pedal, geared_rpm = spin * ratio * rpm_per_spin;
    const float free_rpm = options.idle_rpm + throttle * (options.max_rpm - options.idle_rpm) * (ratio == 0 ? 1 : 0.2F);
    drivetrain.rpm = std::min(std::max(geared_rpm, free_rpm), options.max_rpm);
    Demand demand = {.brake = std::max(drivetrain.brake, opposes ? pedal : 0)};
    if (ratio == 0 || drivetrain.shifting > 0) return demand;
    const float size = __builtin_fabsf(ratio);
    demand.torque = throttle * torque_at(options, drivetrain.rpm) * ratio;
    demand.drag = (1 - throttle) * options.engine_braking * std::max(geared_rpm, 0.0F) / options.max_rpm * size;
    demand.top_spin = options.max_rpm / (rpm_per_spin * size);
    return demand;
}

} // namespace drft::physics_detail
