#pragma once

#include <drft/physics/joint.hpp>

#include "physics/solver/solver_types.hpp"

namespace drft::physics_detail {

/// Every kind of joint as ranges on six freedoms: along and about the axes of a frame on A, whose X is the joint's
/// axis. A distance joint's first freedom is the distance, and a cone-twist's fifth is the swing.
struct JointRule {
    static constexpr std::size_t freedoms = 6, first_turn = 3, swing = 4;

    JointKind kind = JointKind::fixed;
    /// From each body's centre, in its frame.
    DVec3 anchors[2] = {};
    /// In each body's frame. They coincided when the joint was made.
    Quat frames[2] = {};
    JointRange ranges[freedoms] = {};
    JointMotor motor = {};
    float break_impulse = 0;

    /// The one that limits and a motor act on.
    std::size_t main_freedom() const {
        return kind == JointKind::distance || kind == JointKind::prismatic ? 0 : first_turn;
    }
};

/// What the solver leaves in a joint.
struct JointLoad {
    /// Each freedom's lock or lower limit, and its upper limit; then the motor.
    static constexpr std::size_t rows = 2 * JointRule::freedoms + 1;
    float forces[rows] = {};
    Vec3 impulse = {};
};

/// How a joint's two frames stand, along the world's axes.
struct JointStance {
    /// From each body's centre to its anchor, and from A's anchor to B's.
    Vec3 arms[2], gap;
    Quat frames[2];
};

JointStance stance_of(const JointRule& rule, DVec3 centre_a, Quat rotation_a, DVec3 centre_b, Quat rotation_b);
/// Metres or radians along a freedom.
float position_along(const JointRule& rule, const JointStance& stance, std::size_t freedom);

/// One joint for the length of a step. Its rows are made orthogonal to its locks, so that one pass satisfies them all
/// and a limit or motor feels the mass that it really has to move.
class JointSolver {
public:
    JointSolver(const JointRule& rule, JointLoad& load, const JointStance& stance, std::uint32_t a, std::uint32_t b)
        : rule_(&rule), load_(&load), start_(stance), a_(a), b_(b) {}

    void prepare(const Motion* motions, const Response* responses, const SolverSettings& settings);
    void warm_start(Motion* motions) const;
    void solve(Motion* motions, const SolverSettings& settings, bool pushing);
    /// After the bodies have moved: aims the rows anew, and takes out the speed that pushing put in.
    void relax(Motion* motions, const Response* responses, const SolverSettings& settings);

private:
    enum class Role : std::uint8_t { lock, limit, motor };
    struct Row {
        Vec3 linear, arm_a, arm_b, spin_a, spin_b;
        float error, mass, impulse;
        /// How much of each lock was taken out of it.
        float shares[JointRule::freedoms];
        Role role;
        std::uint8_t slot;
    };

    void aim(const Motion* motions, const Response* responses, float substep);
    void add_row(Row row, const Response* responses);
    void store(float substep) const;
    void push(const Row& row, float impulse, Motion* motions) const;

    const JointRule* rule_;
    JointLoad* load_;
    JointStance start_;
    std::uint32_t a_, b_;
    float inverse_mass_a_ = 0, inverse_mass_b_ = 0;
    std::uint32_t lock_count_ = 0, row_count_ = 0;
    union {
        Row rows_[JointLoad::rows];
    };
};

} // namespace drft::physics_detail
