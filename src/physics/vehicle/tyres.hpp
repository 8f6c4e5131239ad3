#pragma once

#include "physics/world/world.hpp"

namespace drft::physics_detail {

/// Turns a wheel's shape to lie along X.
inline constexpr Quat y_to_axle = {0, 0, -0.70710678F, 0.70710678F};

Pose pose_of_wheel(const Body& chassis, const Vehicle& vehicle, std::size_t wheel);

/// Leaves the wheels' forces in `next_elements`. The chassis is movable. Several vehicles may be stepped at once.
void step_wheels(const PhysicsWorld& world, Vehicle& vehicle);

/// Whether the vehicle takes it for part of what it lies on.
bool is_light_ground(const Body& ground, const Body& chassis);
Vec3 air_drag_on(const VehicleDefinition& vehicle, const Body& chassis);
/// Metres a second forward, over its ground.
float speed_of(const World& world, const VehicleDefinition& vehicle, std::span<const Wheel> wheels);

} // namespace drft::physics_detail
