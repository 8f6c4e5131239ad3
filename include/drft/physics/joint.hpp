#pragma once

#include <drft/physics/body.hpp>

#include <limits>
#include <optional>

namespace drft {

/// Goes stale when the joint, or either of its bodies, is removed. The default one names no joint.
struct JointId {
    std::uint32_t index = 0, generation = 0;

    explicit operator bool() const { return generation != 0; }
    friend constexpr bool operator==(JointId, JointId) = default;
};

enum class JointKind : std::uint8_t {
    distance,   ///< Holds the anchors `length` apart, or within `limits` if those are given.
    spherical,  ///< Holds the anchors together.
    revolute,   ///< Turns about the axis, within `limits`. It may have a motor.
    prismatic,  ///< Slides along the axis, within `limits`. It may have a motor.
    fixed,      ///< Allows no movement.
    cone_twist, ///< Swings up to `swing_limit` from the axis, and twists about it within `limits`.
    six_dof,    ///< Moves along and turns about A's axes, within `linear` and `angular`.
};

/// Metres, or radians from -pi to pi. Equal ends lock a freedom, and an infinite end does not limit it.
struct JointRange {
    float lower = 0, upper = 0;
    friend constexpr bool operator==(JointRange, JointRange) = default;
};

inline constexpr JointRange unlimited_range = {-std::numeric_limits<float>::infinity(),
                                               std::numeric_limits<float>::infinity()};

struct JointMotor {
    /// Of B against A: m/s or rad/s.
    float speed = 0;
    /// Newtons or newton metres; 0 is off.
    float max_force = 0;
};

/// Angles are measured from how the bodies stand when the joint is added. Jointed bodies still collide, unless
/// `PhysicsWorld::ignore_pair` is called for them, they are welded, or the joint pins them where they already overlap.
struct JointOptions {
    JointKind kind = JointKind::fixed;
    /// Without one of them, the other is joined to the world, whose frame then stands in for that body's.
    BodyId body_a = {}, body_b = {};
    /// Each in its body's frame. One that is not given is where the other is; with neither, both are at B's origin.
    /// A distance joint's default to each body's own origin.
    std::optional<DVec3> anchor_a = {}, anchor_b = {};
    /// In A's frame, of any length.
    Vec3 axis = {0, 1, 0};
    float length = 1;
    JointRange limits = unlimited_range;
    /// Radians, up to pi.
    float swing_limit = std::numeric_limits<float>::infinity();
    // Spelled out, or GCC 12 refuses designated initialisers for the whole struct.
    JointRange linear[3] = {{}, {}, {}}, angular[3] = {{}, {}, {}};
    JointMotor motor = {};
    /// Newton seconds. The joint breaks for good when its linear impulse in one step is greater.
    float break_impulse = std::numeric_limits<float>::infinity();
};

struct JointState {
    bool broken = false;
    /// The linear impulse on B in the last step that moved it, in newton seconds.
    Vec3 impulse = {};
    /// The distance, slide or twist that `JointOptions::limits` bounds.
    float position = 0;
};

} // namespace drft
