#pragma once

#include <drft/physics/vehicle.hpp>

#include "physics/world/components.hpp"

namespace drft::physics_detail {

struct VehicleDefinition {
    struct Wheel {
        /// Along Y.
        ConvexShape shape;
        /// The other of its axle, or itself.
        std::uint32_t partner;
        /// Its `drive`, over the sum of all.
        float share;
    };

    BodyId chassis;
    VehicleOptions options;
    Array<WheelOptions> wheel_options;
    Array<Wheel> wheels;
    int gear_count = 0;
    /// The z of the line that it turns about, which is that of the wheels that do not steer.
    float pivot = 0;
};

struct Drivetrain {
    static constexpr std::int32_t automatic = -2;

    /// As in VehicleInput.
    float throttle = 0, wanted_steering = 0, brake = 0, handbrake = 0;
    std::int32_t wanted_gear = automatic;
    std::int32_t gear = 1;
    /// Seconds until the clutch is in again.
    float shifting = 0;
    float steering = 0, rpm = 0;
    /// The chassis's velocities, had nothing but the wheels, the air and given forces acted in the last step.
    Vec3 expected_linear = {}, expected_angular = {};
};

struct Wheel {
    BodyId ground = {};
    /// From the chassis's centre.
    Vec3 arm = {}, normal = {};
    /// On the chassis.
    Vec3 force = {};
    /// Of that force along the normal, ahead and aside.
    float load = 0, traction[2] = {};
    /// Metres that its tread has been pulled those two ways while it stuck.
    float deflection[2] = {};
    /// Radians.
    float angle = 0, steer = 0;
    float spin = 0, compression = 0, slip = 0;
    std::uint32_t material = 0;
};

using Vehicle = Component<VehicleDefinition, Drivetrain, Wheel>;

/// It checks what it is given.
Result<VehicleDefinition> define_vehicle(BodyId chassis, std::span<const WheelOptions> wheels,
                                         const VehicleOptions& options, Allocator* allocator);
Status check(const Drivetrain& drivetrain, const VehicleDefinition& vehicle);

// drivetrain.cpp
/// What the driver, engine and gearbox ask of the wheels in one step.
struct Demand {
    /// Newton metres over all the driven wheels: of the engine, and of its braking.
    float torque = 0, drag = 0;
    /// Radians a second at which the engine is at its limit.
    float top_spin = 0;
    float brake = 0;
};
/// `speed` is in metres a second forward, over the ground.
Demand drive(const VehicleDefinition& vehicle, Drivetrain& drivetrain, std::span<Wheel> wheels, float speed,
             float seconds);

} // namespace drft::physics_detail
