#pragma once

#include <drft/base/tasks.hpp>

#include "physics/solver/colouring.hpp"
#include "physics/solver/contact_solver.hpp"
#include "physics/solver/islands.hpp"
#include "physics/solver/joint_solver.hpp"

namespace drft::physics_detail {

/// Takes bodies, contacts and joints through the substeps of one step. It keeps only its memory between steps.
class Solver {
public:
    struct ContactItem {
        Contact* contact;
        std::uint32_t a, b;
        /// Its colour times four, plus how many points it lacks.
        std::uint32_t bucket;
    };
    struct JointItem {
        const JointRule* rule;
        JointLoad* load;
        JointStance stance;
        std::uint32_t a, b, colour;
    };

    explicit Solver(Allocator* allocator);

    /// Bodies are numbered from 1. Their motions and responses are then the caller's to write, before the rest.
    /// Each of these is false without memory.
    [[nodiscard]] bool begin(std::size_t body_count);
    /// `movable_a` and `movable_b` say whether the bodies are dynamic; one is.
    [[nodiscard]] bool add(Contact& contact, std::uint32_t a, bool movable_a, std::uint32_t b, bool movable_b) {
        const std::uint32_t colour = contact_colours_.assign(movable_a ? a : 0, movable_b ? b : 0);
        islands_.add_constraint(a, b);
        bouncy_ |= contact.restitution > 0;
        return contacts_.push_back({&contact, a, b, 4 * colour + (4 - contact.point_count)});
    }
    [[nodiscard]] bool add(JointItem joint, bool movable_a, bool movable_b);
    [[nodiscard]] bool arrange(unsigned thread_count);

    void run(const SolverSettings& settings, Tasks& tasks);

    Motion& motion(std::size_t body) { return motions_[body]; }
    const Motion& motion(std::size_t body) const { return motions_[body]; }
    Response& response(std::size_t body) { return responses_[body]; }
    std::span<const ContactItem> contacts() const { return contacts_; }
    std::span<const JointItem> joints() const { return joint_items_; }

private:
    class Worker;
    /// Batches or joints that are done together: one colour that threads share, or several small ones in turn.
    struct Run {
        std::uint32_t begin, end; ///< Within its group.
        bool shared;
    };

    struct Range {
        std::uint32_t begin = 0, end = 0;
        std::uint32_t size() const { return end - begin; }
        template <class T>
        std::span<const T> of(const Array<T>& list) const {
            return {list.data() + begin, size()};
        }
    };
    /// Whole islands, as places in the lists below.
    struct Group {
        Range bodies, contacts, joints, batches, contact_runs, joint_runs;
    };

    template <class BodyOf>
    bool sort_by_group(Range items, BodyOf body_of, Array<std::uint32_t>& order, Range Group::*place);
    bool arrange_contacts(Group& group, bool large);
    bool arrange_joints(Group& group, bool large);
    static bool add_colour(Array<Run>& runs, Range& listed, Run colour);

    Array<Motion> motions_;
    Array<Response> responses_;
    Colouring contact_colours_, joint_colours_;
    Islands islands_;
    Array<Group> groups_;
    Array<std::uint32_t> body_order_, contact_order_, joint_order_;
    Array<ContactItem> contacts_;
    Array<JointItem> joint_items_;
    Array<std::uint32_t> places_;
    Array<ContactBatch> batches_;
    /// For the large group, and then for each thread room for any small one.
    Array<BatchStorage> storage_;
    std::size_t threads_ = 1, most_small_batches_ = 0;
    Array<JointSolver> joints_;
    Array<Run> contact_runs_, joint_runs_;
    bool bouncy_ = false;
};

} // namespace drft::physics_detail
