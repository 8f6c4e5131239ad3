#pragma once

#include <drft/physics/joint.hpp>

namespace drft::physics_detail {

/// Every kind of joint as ranges on six degrees of freedom: along and about the axes of a frame on A, whose X is the
/// joint's axis. A distance joint's first is the distance, and a cone-twist's fifth is the swing.
struct JointDefinition {
    static constexpr std::size_t dofs = 6, first_angular = 3, swing = 4;

    JointKind kind = JointKind::fixed;
    /// From each body's centre, in its frame.
    DVec3 anchors[2] = {};
    /// In each body's frame. They coincided when the joint was made.
    Quat frames[2] = {};
    JointRange ranges[dofs] = {};
    JointMotor motor = {};
    float break_impulse = 0;

    bool is_driven() const { return motor.speed != 0 && motor.max_force > 0; }
    /// The one that limits and a motor act on.
    std::size_t main_dof() const {
        return kind == JointKind::distance || kind == JointKind::prismatic ? 0 : first_angular;
    }
};

/// What the solver leaves in a joint, to warm start the next step.
struct JointForces {
    /// Of each degree of freedom's lock or limit, and of the motor.
    float forces[JointDefinition::dofs] = {}, motor = 0;
    /// The size of their linear sum.
    float tension = 0;
    /// On B, over the whole step.
    Vec3 impulse = {};
};

/// How a joint's two frames stand, along the world's axes. Each field can be loaded as four floats.
struct JointFrames {
    /// From each body's centre to its anchor, and from A's anchor to B's.
    Vec3 arms[2], gap;
    Quat rotations[2];
};

} // namespace drft::physics_detail
