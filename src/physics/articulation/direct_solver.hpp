#pragma once

#include "physics/articulation/linear_system.hpp"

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
    using Row = LinearSystem::Row;
    using RowKind = LinearSystem::RowKind;
    using Member = LinearSystem::Member;
    using Link = LinearSystem::Link;

    struct Batch {
        JointBatch joints;
        std::uint32_t members[batch_width];
    };
    struct System {
        IndexRange members, rows, links, couplings, batches, matrix;
        double least_pivots[2];
        bool is_tree, factored;
        bool sweeps_friction = false;
    };

    bool list_links(System& system, std::span<JointConstraint* const> joints, SolverBodies bodies);
    void order_members(std::uint32_t first);
    bool list_members(System& system, std::span<JointConstraint* const> joints);
    bool list_rows(const System& system);
    Outcome lay_out_skyline(System& system);
    bool list_batches(System& system);

    Array<System> systems_;
    Array<Member> members_;
    Array<Row> rows_;
    Array<Link> links_;
    Array<LinearSystem::Coupling> couplings_;
    Array<Batch> batches_;
    Array<double> matrix_, factor_;
    /// While a system is made: each solver body's link; each joint end's link; each link's run of `ends_`; the joints
    /// in order, with each one's place in that; and the last place at which each link is moved.
    Array<std::uint32_t> link_of_, end_links_, ends_, order_, places_, last_places_;
    Array<IndexRange> link_ends_;
};

} // namespace drft::physics_detail
