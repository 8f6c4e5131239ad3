#pragma once

#include <drft/physics/joint.hpp>

#include "physics/world/shared.hpp"

namespace drft::physics_detail {

inline constexpr std::size_t joint_dofs = 6;

/// What a joint may have besides hard ranges. Most have none of it.
struct JointDrives {
    /// By degree of freedom.
    JointMotor motors[joint_dofs] = {};
    JointSpring limit_springs[joint_dofs] = {};
    JointSpring spring = {};
    /// Where that pulls a distance joint to.
    float rest_length = 0;
    float friction = 0;
    /// The rotation whose vector the angular motors' positions are.
    Quat orientation = {};
};

inline bool is_spring(JointSpring spring) {
    return spring.stiffness != 0 || spring.damping != 0;
}

/// Every kind of joint as ranges on six degrees of freedom: along and about the axes of a frame on A, whose X is the
/// joint's axis. A distance joint's first is the distance, and a cone-twist's fifth is the swing.
struct JointDefinition {
    static constexpr std::size_t dofs = joint_dofs, first_angular = 3, swing = 4;
    /// A wheel's.
    static constexpr std::size_t suspension = 1, steering = 4;

    JointKind kind = JointKind::fixed;
    /// From each body's centre, in its frame.
    DVec3 anchors[2] = {};
    /// In each body's frame.
    Quat frames[2] = {};
    JointRange ranges[dofs] = {};
    Shared<JointDrives> drives = {};
    float break_impulse = 0;

    /// The one that `JointOptions::motor` acts on, and the one that `limits` does.
    std::size_t main_dof() const {
        return kind == JointKind::distance || kind == JointKind::prismatic ? 0 : first_angular;
    }
    std::size_t limited_dof() const { return kind == JointKind::wheel ? suspension : main_dof(); }

    /// Whether its kind lets that one be limited and driven.
    bool can_move(std::size_t dof) const;
    bool has_soft_limit(std::size_t dof) const {
        return drives && is_spring(drives->limit_springs[dof]) && ranges[dof] != unlimited_range;
    }
    bool is_locked(std::size_t dof) const { return ranges[dof].lower == ranges[dof].upper && !has_soft_limit(dof); }
    /// The motor that is at work there, or else the joint's spring as one. It has drives.
    JointMotor motor_on(std::size_t dof) const;
    float friction_on(std::size_t dof) const;
};

/// Newtons and newton metres, by degree of freedom.
struct JointLoads {
    /// Of its lock or limit; and of its motor, spring and friction together.
    float holding[joint_dofs] = {}, driving[joint_dofs] = {};
    /// The size of their linear sum.
    float tension = 0;
};

/// What the solver leaves in a joint, to warm start the next step.
struct JointForces {
    JointLoads loads;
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
