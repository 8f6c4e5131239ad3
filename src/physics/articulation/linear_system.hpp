#pragma once

#include "physics/solver/index_range.hpp"
#include "physics/solver/joint_solver.hpp"

// An articulation's equations, (J M^-1 J^T) x = target - J v, for the change x in the impulses of the rows that are
// free. A tree of joints and one with loops are factored in different ways, to the same L D L^T.

namespace drft::physics_detail {

/// Three linear components, then three angular ones.
struct alignas(16) SpatialVector {
    double v[6];
};
/// By columns; it is symmetric.
struct SpatialMatrix {
    SpatialVector columns[6];
};

struct LinearSystem {
    enum class RowKind : std::uint8_t { lock, limit, soft_limit, drive, friction };

    struct Row {
        /// Its rate is the sum of these times its bodies' velocities.
        SpatialVector jacobians[2];
        double impulse, change, unbiased;
        /// 1 / D, and what had to be added to D.
        double inverse_pivot, compliance;
        /// The rate that it asks for, less its softness times its impulse; and the bounds on that.
        float target, softness, least, most;
        /// For the next substep, if it has one.
        RowLaw law;
        float position, drift, first_error;
        JointRange range;
        /// For a skyline: the matrix holds its columns from `first_column` to its own, at `start`.
        std::uint32_t first_column, start;
        RowKind kind;
        /// Its degree of freedom, and its row in its joint's layout.
        std::uint8_t dof, source;
        /// Whether the solve may change its impulse, and whether it could when the system was factored.
        bool free, factored_free;
        bool redundant;
        /// What a unit impulse does to its bodies' velocities. In a tree, the rows before it are held meanwhile.
        SpatialVector responses[2];

        bool has_law() const { return kind >= RowKind::soft_limit; }
        bool is_angular() const { return dof >= JointDefinition::first_angular; }
    };
    struct Member {
        JointConstraint* joint;
        IndexRange rows;
        std::uint32_t links[2] = {}, first_column = 0;
        /// Whether a later member moves that link too. In a tree, at most one of the two is so.
        bool continues[2] = {};
        /// Metres a second at which its error is corrected at rest, and how far a radian of each body moves its anchor.
        float push_speed = 0, levers[2] = {};
    };
    struct Link {
        std::uint32_t body;
        float inverse_mass;
        /// The impulse is what the rows have given it since its velocity was brought up to date.
        SpatialVector velocity = {}, impulse = {}, unbiased = {};
        /// A tree's: its velocity and its inverse inertia while the rows so far are held.
        SpatialVector partial = {};
        SpatialMatrix inverse_inertia = {};
    };
    /// Two joints' ends on one body; an end is a member times two, plus its side.
    struct Coupling {
        std::uint32_t later, earlier;
    };

    /// Sets a free row's pivot. `scale` is about what it would be if there were no other rows.
    void take_pivot(const Member& member, Row& row, double pivot, double scale) const;

    std::span<const Member> members;
    std::span<Row> rows;
    std::span<Link> links;
    const Dynamics* dynamics;
    /// The least pivots of linear and angular rows.
    const double* least_pivots;
    /// Empty for a tree.
    std::span<const Coupling> couplings;
    std::span<double> matrix, factor;
};

// Each `solve` takes the right-hand side less J v in the rows' `change`, and leaves x there. It adds J^T x to the
// links' impulses, which are zero before.

// tree_factor.cpp
void factor_tree(const LinearSystem& system);
void solve_tree(const LinearSystem& system);

// skyline_factor.cpp
void assemble_skyline(const LinearSystem& system);
/// The factors of the rows before `first` still hold.
void factor_skyline(const LinearSystem& system, std::uint32_t first);
void solve_skyline(const LinearSystem& system);

} // namespace drft::physics_detail
