#pragma once

#include <drft/physics/body.hpp>

#include "scenes/terrain.hpp"

#include <functional>
#include <memory>
#include <string>
#include <vector>

// What every engine is given. Engines share a shape among the bodies that share a Model.

namespace drft::bench {

inline constexpr double step_seconds = 1.0 / 60;
/// Of the motors that hold a pose, which are critically damped; the second is in newton metres.
inline constexpr float pose_hertz = 2, pose_torque = 500;

struct Part {
    enum class Kind { sphere, box, capsule, hull } kind;
    /// A sphere's radius; a box's half extents; a capsule's radius and the half length of its segment, along Y.
    Vec3 size = {};
    std::vector<Vec3> points = {};
    Vec3 position = {};
    Quat rotation = {};
};

/// Parts, or else a mesh.
struct Model {
    std::vector<Part> parts;
    scenes::Triangles mesh = {};
};
using SharedModel = std::shared_ptr<const Model>;

struct BodySpec {
    SharedModel model;
    DVec3 position = {};
    Quat rotation = {};
    BodyKind kind = BodyKind::dynamic;
    /// Of the centre of mass.
    Vec3 linear_velocity = {}, angular_velocity = {};
    float density = 1000, friction = 0.6F, restitution = 0;
    /// It meets nothing.
    bool ghost = false;
};

/// In the world, as the bodies start. Angles are radians.
struct JointSpec {
    enum class Kind { ball, cone, hinge } kind;
    std::size_t a, b;
    DVec3 anchor;
    Vec3 axis = {0, 1, 0};
    float cone = 0, lower = 0, upper = 0, friction_torque = 0;
};

/// Bodies that are added together. Joints and exclusions number them from 0; jointed bodies do not collide.
struct Assembly {
    std::vector<BodySpec> bodies;
    std::vector<JointSpec> joints = {};
    std::vector<std::pair<std::size_t, std::size_t>> exclusions = {};
    /// It is added before this step.
    int first_step = 0;
};

struct BodyNow {
    Pose pose;
    DVec3 centre;
    Vec3 velocity;
    bool awake;
};

struct Scene {
    std::vector<Assembly> assemblies;
    int steps = 0;
    float gravity = 10;
    bool sleep = true;
    /// Its cubes should stay where they start.
    bool stands = false;
    /// Each joint has a motor that pulls it toward how it starts, by a spring.
    bool holds_pose = false;
    /// What Jolt's own version of the scene changes of Jolt's defaults.
    bool few_iterations = false, linear_cast = false;
    /// Given a dynamic body's centre.
    std::function<bool(DVec3 centre)> is_lost = [](DVec3 centre) { return !(centre.y >= -1); };
};

SharedModel model_of(Part part);
SharedModel box_model(Vec3 half_extents);
/// Over `low` to `high` in x and z, with y = height(x, z).
SharedModel grid_model(DVec2 low, DVec2 high, double cell, const std::function<double(double, double)>& height);
/// A fixed box whose top is at y = 0.
BodySpec floor_of(float half_width);
Quat turn(DVec3 axis, double degrees);
/// Fourteen capsules. `pose` places the point between its feet.
Assembly ragdoll(const Pose& pose);

// After Box3D's benchmarks.
Scene large_pyramid();
Scene joint_grid();
Scene convex_pile();
Scene rain();
Scene trees();
Scene washer();

// After Jolt's.
Scene convex_vs_mesh();
Scene ragdoll_piles();
Scene driven_ragdolls();
Scene high_speed();
Scene character_course();
Scene driving_ground();
Scene row_of_spheres();

// For queries and rollback.
Scene lattice_of_bodies(BodyKind kind);
Scene square_pyramid();
Scene sleepers_on_tiles();

} // namespace drft::bench
