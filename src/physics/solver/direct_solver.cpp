// The numeric phase of the direct solver: (J M^-1 J^T) dp = target - J v, by L D L^T in double precision, for the
// change dp in all of an articulation's impulses at once.
//
// Limits and motors bound their impulses. They are handled by an active set: a row is either free, and solved as an
// equality, or held at a bound. Rows change sides until none wants to (block principal pivoting).
//
// A loop of joints has redundant rows, whose pivots vanish. Such a lock is left out, so two hinges that disagree do not
// strain against each other. A pivot that is only small is raised to a floor, which makes that row alone compliant.

#include "physics/solver/direct_solver.hpp"

#include <algorithm>
#include <limits>

namespace drft::physics_detail {

namespace {

/// The share of an error that one substep corrects (Baumgarte's factor).
constexpr float correction = 0.5F;
/// Rows may be set free for so many rounds; after as many again, all that are bounded stay as they are.
constexpr int pivoting_rounds = 4;
/// Of the floor: a lock with a smaller pivot is redundant.
constexpr double redundant_pivot = 1e-2;
/// In tolerances: the error from which the speed of a correction is checked.
constexpr float checked_error = 1;
constexpr float unbounded = std::numeric_limits<float>::infinity();

} // namespace

class DirectSolver::Pass {
public:
    Pass(DirectSolver& solver, System& system, SolverBodies bodies, const SubstepSettings& settings)
        : solver_(solver), system_(system), bodies_(bodies), settings_(settings),
          members_(system.members.of(solver.members_)), rows_(system.rows.of(solver.rows_)),
          links_(system.links.of(solver.links_)), matrix_(solver.matrix_.data() + system.matrix.begin),
          factor_(solver.factor_.data() + system.matrix.begin) {}

    void prepare() {
        linearize();
        for (const Member& member : members_) {
            JointConstraint& joint = *member.joint;
            joint.after = {};
            joint.peak_error = 0;

            for (Row& row : member.rows.of(rows_)) {
                row.impulse = joint.before.forces[row.dof] * settings_.substep;
                row.first_error = error_of(row, joint);
                row.push_speed = row.first_error > open_joint_error
                                     ? max_push_speed
                                     : std::min(max_push_speed, max_push_rate * joint.size);
                for (std::size_t side = 0; side < 2; ++side)
                    row.levers[side] = is_angular(row) ? 1 : length(joint.frames.arms[side]);
                if (row.kind != RowKind::motor) continue;
                row.target = joint.definition->motor.speed;
                row.most = joint.definition->motor.max_force * settings_.substep;
                row.least = -row.most;
                row.impulse = std::clamp(joint.before.motor * settings_.substep, row.least, row.most);
            }
        }
    }

    void warm_start() {
        load_velocities();
        for (const Row& row : rows_) push(row, row.impulse);
        store_velocities();
        for (const Member& member : members_) {
            const float load = length(linear_impulse(member)) * settings_.substep;
            for (std::size_t side = 0; side < 2; ++side)
                if (const std::uint32_t body = side == 0 ? member.joint->a : member.joint->b;
                    bodies_.dynamics[body].inverse_mass != 0)
                    bodies_.jointed[body].geometric_stiffness += load * length(member.joint->frames.arms[side]);
        }
    }

    /// Near a singular pose a small error asks for vast speeds, so what the bias adds is scaled back.
    void correct() {
        const auto is_open = [](const Member& member) { return member.joint->peak_error > checked_error; };
        if (std::ranges::none_of(members_, is_open)) return solve(true);
        solve(false);
        for (Link& link : links_) link.unbiased_linear = link.linear, link.unbiased_angular = link.angular;
        float most = 0;
        for (Row& row : rows_) {
            row.unbiased = row.impulse;
            if (!is_angular(row)) most = std::max(most, max_bias(row));
        }
        solve(true);
        double added = 0;
        for (const Link& link : links_) added = std::max(added, length(link.linear - link.unbiased_linear));
        if (most == 0 || added <= 2 * most) return;
        const double kept = 2 * most / added;
        for (Row& row : rows_) row.impulse = row.unbiased + (row.impulse - row.unbiased) * kept;
        for (Link& link : links_) {
            link.linear = link.unbiased_linear + (link.linear - link.unbiased_linear) * kept;
            link.angular = link.unbiased_angular + (link.angular - link.unbiased_angular) * kept;
        }
        store_velocities();
    }

    void solve(bool biased) {
        biased_ = biased;
        load_velocities();
        for (Row& row : rows_) {
            if (row.kind == RowKind::lock) aim_lock(row);
            if (row.kind == RowKind::limit && row.impulse != 0) aim_limit(row, row.impulse > 0);
            row.free =
                row.kind == RowKind::limit ? row.impulse != 0 : row.impulse > row.least && row.impulse < row.most;
        }
        for (int round = 0;; ++round) {
            if (round == 2 * pivoting_rounds)
                for (Row& row : rows_) row.free = row.kind == RowKind::lock;
            const bool clamped = solve_free_rows();
            if (round == 2 * pivoting_rounds || (!clamped && (round >= pivoting_rounds || !free_rows()))) break;
        }
        store_velocities();
    }

    void relax() {
        linearize();
        solve(false);
        for (const Member& member : members_) {
            JointConstraint& joint = *member.joint;
            joint.after.impulse += linear_impulse(member);
            for (const Row& row : member.rows.of(rows_))
                if (!row.redundant) joint.peak_error = std::max(joint.peak_error, error_of(row, joint));
        }
    }

    void finish() {
        for (const Member& member : members_) {
            JointForces& after = member.joint->after;
            after.tension = length(linear_impulse(member)) / settings_.substep;
            double worst = 0;
            JointConstraint& joint = *member.joint;
            joint.first_error = joint.last_error = joint.soft_error = 0;
            for (std::uint32_t i = member.rows.begin; i < member.rows.end; ++i) {
                const Row& row = rows_[i];
                (row.kind == RowKind::motor ? after.motor : after.forces[row.dof]) =
                    static_cast<float>(row.impulse / settings_.substep);
                float& error = row.redundant ? joint.soft_error : joint.last_error;
                error = std::max(error, error_of(row, joint));
                if (!row.redundant) joint.first_error = std::max(joint.first_error, row.first_error);
                double rate = 0;
                for (std::uint32_t j = member.rows.begin; j < member.rows.end; ++j)
                    rate += row_of(matrix_, std::max(i, j))[std::min(i, j)] * rows_[j].impulse;
                if (row.impulse != 0 && row.kind != RowKind::motor)
                    worst = std::max(worst, __builtin_fabs(rate) / tolerance_of(row, joint));
            }
            joint.soft_error += static_cast<float>(worst) * settings_.joint.compliance();
        }
    }

private:
    static bool is_angular(const Row& row) { return row.dof >= JointDefinition::first_angular; }

    /// In tolerances.
    static float error_of(const Row& row, const JointConstraint& joint) {
        const float outside =
            std::max({row.range.lower - row.jacobian.position, row.jacobian.position - row.range.upper, 0.0F});
        return outside / tolerance_of(row, joint);
    }
    static float tolerance_of(const Row& row, const JointConstraint& joint) {
        if (!is_angular(row)) return joint_tolerance * joint.size;
        return row.kind == RowKind::lock ? joint_tolerance : limit_tolerance;
    }

    /// Indexed by column.
    struct MatrixRow {
        double* first;
        std::uint32_t first_column;
        double& operator[](std::uint32_t column) const { return first[column - first_column]; }
    };
    MatrixRow row_of(double* entries, std::uint32_t row) const {
        return {entries + rows_[row].start, rows_[row].first_column};
    }

    void load_velocities() {
        for (Link& link : links_) {
            link.linear = to_double(bodies_.motions[link.index].linear_velocity);
            link.angular = to_double(bodies_.motions[link.index].angular_velocity);
        }
    }
    void store_velocities() const {
        for (const Link& link : links_) {
            if (link.inverse_mass == 0) continue;
            bodies_.motions[link.index].linear_velocity = to_float(link.linear);
            bodies_.motions[link.index].angular_velocity = to_float(link.angular);
        }
    }
    double rate_of(const Row& row) const {
        const Link &a = links_[row.bodies[0]], &b = links_[row.bodies[1]];
        return dot(to_double(row.jacobian.linear), b.linear - a.linear) +
               (dot(to_double(row.jacobian.angular[1]), b.angular) -
                dot(to_double(row.jacobian.angular[0]), a.angular));
    }
    void push(const Row& row, double impulse) {
        for (std::size_t side = 0; side < 2; ++side) {
            Link& link = links_[row.bodies[side]];
            const double signed_impulse = side == 0 ? -impulse : impulse;
            link.linear += to_double(row.jacobian.linear) * (signed_impulse * link.inverse_mass);
            link.angular += row.responses[side] * signed_impulse;
        }
    }
    Vec3 linear_impulse(const Member& member) const {
        DVec3 sum;
        for (const Row& row : member.rows.of(rows_)) sum += to_double(row.jacobian.linear) * row.impulse;
        return to_float(sum);
    }

    /// Takes the rows as the bodies now stand, and assembles J M^-1 J^T.
    void linearize() {
        for (const Batch& batch : system_.batches.of(solver_.batches_)) {
            LinearizedJoints linearized;
            DRFT_KERNEL(active_lane_type(), linearize_joints)(batch.joints, bodies_, linearized);
            for (std::size_t lane = 0; lane < batch.joints.count; ++lane) {
                const Member& member = members_[batch.members[lane]];

                for (std::uint32_t i = 0; i < member.rows.size(); ++i) {
                    Row& row = rows_[member.rows.begin + i];
                    row.jacobian =
                        linearized.rows[lane][row.kind == RowKind::motor ? member.joint->layout.motor_row() : i];
                    for (std::size_t side = 0; side < 2; ++side)
                        row.responses[side] = bodies_.dynamics[links_[row.bodies[side]].index].inverse_inertia_times(
                            to_double(row.jacobian.angular[side]));
                }
            }
        }
        std::fill_n(matrix_, system_.matrix.size(), 0.0);
        for (const auto [later, earlier] : system_.couplings.of(solver_.couplings_)) {
            const IndexRange own = members_[later / 2].rows, others = members_[earlier / 2].rows;
            const double sign = later % 2 == earlier % 2 ? 1 : -1;
            for (std::uint32_t i = own.begin; i < own.end; ++i) {
                const Row& row = rows_[i];
                const DVec3 linear =
                    to_double(row.jacobian.linear) * (sign * links_[row.bodies[later % 2]].inverse_mass);
                const DVec3 angular = row.responses[later % 2] * sign;
                const MatrixRow entries = row_of(matrix_, i);
                for (std::uint32_t j = others.begin; j < others.end && j <= i; ++j)
                    entries[j] += dot(linear, to_double(rows_[j].jacobian.linear)) +
                                  dot(angular, to_double(rows_[j].jacobian.angular[earlier % 2]));
            }
        }
        system_.factored = false;
    }

    /// A row that is held gets no pivot, which leaves it out.
    void factorize(std::uint32_t first) {
        for (std::uint32_t i = first; i < rows_.size(); ++i) {
            Row& row = rows_[i];
            row.factored_free = row.free;
            row.inverse_pivot = row.compliance = 0;
            if (!row.free) continue;
            const MatrixRow given = row_of(matrix_, i), own = row_of(factor_, i);
            std::uint32_t start = row.first_column;
            for (std::uint32_t j = row.first_column; j < i; ++j) {
                double sum = 0;
                if (rows_[j].free) {
                    const MatrixRow other = row_of(factor_, j);
                    sum = given[j];
                    for (std::uint32_t k = std::max(start, other.first_column); k < j; ++k) sum -= own[k] * other[k];
                }
                own[j] = sum;
                if (sum == 0 && start == j) ++start;
            }
            double pivot = given[i];
            for (std::uint32_t j = row.first_column; j < i; ++j) {
                const double scaled = own[j] * rows_[j].inverse_pivot;
                pivot -= scaled * own[j];
                own[j] = scaled;
            }
            const double floor = std::max(system_.least_pivots[is_angular(row) ? 1 : 0], 1e-12 * given[i]),
                         raised = std::max(floor, pivot);
            row.redundant = row.kind == RowKind::lock && pivot < redundant_pivot * floor;
            if (row.redundant) {
                push(row, -std::exchange(row.impulse, 0.0));
                continue;
            }
            row.compliance = raised - pivot;
            row.inverse_pivot = 1 / raised;
        }
        system_.factored = true;
    }

    /// Returns whether one met a bound, and is now held there.
    bool solve_free_rows() {
        // The factors of the rows before the first that has changed sides still hold.
        std::uint32_t first = 0;
        while (system_.factored && first < rows_.size() && rows_[first].free == rows_[first].factored_free) ++first;
        factorize(first);
        for (std::uint32_t i = 0; i < rows_.size(); ++i) {
            Row& row = rows_[i];
            row.change = 0;
            if (!row.free) continue;
            double sum = row.target - rate_of(row) - (biased_ ? row.compliance * row.impulse : 0);
            const MatrixRow lower = row_of(factor_, i);
            for (std::uint32_t j = row.first_column; j < i; ++j) sum -= lower[j] * rows_[j].change;
            row.change = sum;
        }
        for (Row& row : rows_) row.change *= row.inverse_pivot;
        bool clamped = false;
        for (std::uint32_t i = count_of(rows_); i-- > 0;) {
            Row& row = rows_[i];
            if (!row.free) continue;
            const MatrixRow lower = row_of(factor_, i);
            for (std::uint32_t j = row.first_column; j < i; ++j) rows_[j].change -= lower[j] * row.change;
            const double wanted = row.impulse + row.change, impulse = std::clamp<double>(wanted, row.least, row.most);
            push(row, impulse - std::exchange(row.impulse, impulse));
            row.free = row.kind == RowKind::lock || impulse == wanted;
            clamped |= !row.free;
        }
        return clamped;
    }

    /// Returns whether any row that was held is now pulled away from its bound.
    bool free_rows() {
        // Metres or radians a second; less is rounding.
        constexpr double slack = 1e-6;
        bool any = false;
        for (Row& row : rows_) {
            if (row.free) continue;
            const double rate = rate_of(row);
            if (row.kind == RowKind::limit) {
                aim_limit(row, true);
                if (!(rate < row.target)) aim_limit(row, false);
            }
            row.free = (row.impulse < row.most && rate < row.target - slack) ||
                       (row.impulse > row.least && rate > row.target + slack);
            any |= row.free;
        }
        return any;
    }

    /// A row drifts no faster than its bodies turn. Beyond that it is fighting a contact, and would pump them along.
    float max_bias(const Row& row) const {
        float most = is_angular(row) ? max_angular_push_speed : row.push_speed;
        for (std::size_t side = 0; side < 2; ++side)
            most += length(to_float(links_[row.bodies[side]].angular)) * row.levers[side] / 2;
        return most;
    }
    /// The rate that corrects an error.
    float bias_for(const Row& row, float error) const {
        if (!biased_) return 0;
        const float most = max_bias(row);
        return std::clamp(-error * (correction / settings_.substep), -most, most);
    }
    void aim_lock(Row& row) const {
        row.target = bias_for(row, row.jacobian.position - row.range.lower);
        row.least = -unbounded;
        row.most = unbounded;
    }
    void aim_limit(Row& row, bool at_lower) const {
        const float gap = at_lower ? row.jacobian.position - row.range.lower : row.range.upper - row.jacobian.position;
        const float parting = gap > 0 ? -std::min(gap, 1e10F) / settings_.substep : bias_for(row, gap);
        row.target = at_lower ? parting : -parting;
        row.least = at_lower ? 0 : -unbounded;
        row.most = at_lower ? unbounded : 0;
    }

    DirectSolver& solver_;
    System& system_;
    SolverBodies bodies_;
    const SubstepSettings& settings_;
    std::span<const Member> members_;
    std::span<Row> rows_;
    std::span<Link> links_;
    double *matrix_, *factor_;
    bool biased_ = false;
};

void DirectSolver::run(std::uint32_t system, JointPass pass, SolverBodies bodies, const SubstepSettings& settings) {
    Pass running(*this, systems_[system], bodies, settings);
    switch (pass) {
    case JointPass::prepare: return running.prepare();
    case JointPass::warm_start: return running.warm_start();
    case JointPass::project: return running.solve(false);
    case JointPass::solve: return running.correct();
    case JointPass::relax: return running.relax();
    case JointPass::finish: return running.finish();
    }
}

} // namespace drft::physics_detail
