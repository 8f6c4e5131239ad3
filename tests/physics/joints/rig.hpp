#pragma once

#include "physics/stage.hpp"

namespace drft::test {

inline constexpr double gravity = 9.81;
inline constexpr PhysicsOptions undamped = {.angular_damping = 0, .allow_sleep = false};
inline constexpr PhysicsOptions weightless = {.gravity = {}, .angular_damping = 0, .allow_sleep = false};

/// Its bodies touch nothing.
struct Rig {
    explicit Rig(const PhysicsOptions& options = undamped) : world(must(PhysicsWorld::create(options))) {}

    /// A cube of side 0.2, and so of 8 kg, unless it is given a size or density.
    BodyId add(BodyOptions options, Vec3 half = {0.1F, 0.1F, 0.1F}) {
        options.mask = 0;
        return must(world.add_body(must(ConvexShape::box(half)), options));
    }
    JointId join(const JointOptions& options) { return must(world.add_joint(options)); }
    void run(int ticks) {
        while (ticks-- > 0) must(world.step(tick));
    }
    BodyState state(BodyId body) const { return must(world.state(body)); }
    JointState state(JointId joint) const { return must(world.state(joint)); }
    DVec3 at(BodyId body, DVec3 local = {}) const {
        const Pose pose = state(body).pose;
        return pose.position + rotate(to_double(pose.rotation), local);
    }

    PhysicsWorld world;
};

} // namespace drft::test
