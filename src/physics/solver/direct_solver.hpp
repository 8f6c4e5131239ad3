#pragma once

#include "physics/solver/index_range.hpp"
#include "physics/solver/joint_solver.hpp"

namespace drft::physics_detail {

/// Solves all the joints of an articulation at once, so that it is rigid whatever its masses and length.
/// Separate systems may be run on separate threads.
class DirectSolver {
public:
    enum class Outcome : std::uint8_t { added, too_dense, out_of_memory };

    explicit DirectSolver(Allocator* allocator);

    [[nodiscard]] bool reset(std::size_t body_count);
    std::uint32_t system_count() const { return count_of(systems_); }
    /// Makes a system of connected joints, which must stay where they are.
    Outcome add(std::span<JointConstraint* const> joints, SolverBodies bodies);
    void run(std::uint32_t system, JointPass pass, SolverBodies bodies, const SubstepSettings& settings);

private:
    class Pass;
    enum class RowKind : std::uint8_t { lock, limit, motor };

    struct Row {
        JointRow jacobian;
        /// Each body's inverse inertia times its angular part.
        DVec3 responses[2];
        /// Within the system. The matrix holds its columns from `first_column` to its own, at `start`.
        std::uint32_t bodies[2], first_column, start;
        RowKind kind;
        std::uint8_t dof;
        /// Whether the solve may change its impulse, and whether it could when the matrix was factored.
        bool free, factored_free;
        bool redundant;
        /// The most at which its error is corrected at rest, and how far a radian of each body moves its anchor.
        float first_error, push_speed, levers[2];
        JointRange range;
        /// The rate that it asks for, and the bounds on its impulse.
        float target, least, most;
        double impulse, change, unbiased;
        /// 1 / D, and what had to be added to D.
        double inverse_pivot, compliance;
    };
    struct Member {
        JointConstraint* joint;
        IndexRange rows;
    };
    struct Link {
        std::uint32_t index;
        float inverse_mass;
        DVec3 linear = {}, angular = {}, unbiased_linear = {}, unbiased_angular = {};
    };
    /// Two joints' ends on one body; an end is a member times two, plus its side.
    struct Coupling {
        std::uint32_t later, earlier;
    };
    struct Batch {
        JointBatch joints;
        std::uint32_t members[batch_width];
    };
    struct System {
        IndexRange members, rows, links, couplings, batches, matrix;
        /// The least pivots of linear and angular rows.
        double least_pivots[2];
        bool factored;
    };

    bool list_links(System& system, std::span<JointConstraint* const> joints, SolverBodies bodies);
    void order_members(std::uint32_t first, std::uint32_t count);
    Outcome list_rows(System& system, std::span<JointConstraint* const> joints);
    bool list_batches(System& system);

    Array<System> systems_;
    Array<Member> members_;
    Array<Row> rows_;
    Array<Link> links_;
    Array<Coupling> couplings_;
    Array<Batch> batches_;
    Array<double> matrix_, factor_;
    /// While a system is made: each solver body's link; each joint end's link; each link's run of `ends_`; and the
    /// joints in order, with each one's place in that.
    Array<std::uint32_t> link_of_, end_links_, ends_, order_, places_;
    Array<IndexRange> link_ends_;
};

} // namespace drft::physics_detail
