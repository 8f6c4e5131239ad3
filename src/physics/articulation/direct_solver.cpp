// The numeric phase of the direct solver, in double precision.
//
// Limits, motors and friction bound their impulses. They are handled by an active set: a row is either free, and solved
// as an equality, or held at a bound. Rows change sides until none wants to (block principal pivoting). Dozens of
// rows of friction that stick and slip never settle so, and are relaxed one by one before each solve instead.
//
// A loop of joints has redundant rows, whose pivots vanish. Such a lock is left out, so two hinges that disagree do not
// strain against each other. A pivot that is only small is raised to a floor, which makes that row alone compliant.

#include "physics/articulation/direct_solver.hpp"

#include "physics/articulation/spatial.hpp"

#include <algorithm>
#include <limits>

namespace drft::physics_detail {

namespace {

/// The share of an error that one substep corrects (Baumgarte's factor).
constexpr float correction = 0.5F;
/// Rows may be set free for so many rounds; after as many again, all that are bounded stay as they are.
constexpr int pivoting_rounds = 4;
/// More rows of friction than this are pivoted only while they all stick, and nothing touches the links.
constexpr std::ptrdiff_t most_pivoted_friction = 8;
/// Of the floor: a lock with a smaller pivot is redundant.
constexpr double redundant_pivot = 1e-2;
/// In tolerances: the error from which the speed of a correction is checked.
constexpr float checked_error = 1;
/// Contacts do not see a correction, and push back only this share of a link's thickness in a step.
constexpr float unseen_push = 0.1F;
constexpr float unbounded = std::numeric_limits<float>::infinity();

float tolerance_of(const LinearSystem::Row& row, const JointConstraint& joint) {
    if (!row.is_angular()) return joint_tolerance * joint.size;
    return row.kind == LinearSystem::RowKind::lock ? joint_tolerance : limit_tolerance;
}

/// In tolerances.
float error_of(const LinearSystem::Row& row, const JointConstraint& joint) {
    return std::max({row.range.lower - row.position, row.position - row.range.upper, 0.0F}) / tolerance_of(row, joint);
}

} // namespace

void LinearSystem::take_pivot(const Member& member, Row& row, double pivot, double scale) const {
    const double floor = std::max(least_pivots[row.is_angular() ? 1 : 0], 1e-12 * scale);
    pivot += row.softness;
    const double raised = std::max(floor, pivot);
    row.redundant = row.kind == RowKind::lock && pivot < redundant_pivot * floor;
    if (row.redundant) return push(*this, member, row, -std::exchange(row.impulse, 0.0));
    row.compliance = raised - pivot;
    row.inverse_pivot = 1 / raised;
}

class DirectSolver::Pass {
public:
    Pass(DirectSolver& solver, System& system, SolverBodies bodies, const SubstepSettings& settings)
        : system_(system), bodies_(bodies), settings_(settings), members_(system.members.of(solver.members_)),
          rows_(system.rows.of(solver.rows_)), links_(system.links.of(solver.links_)),
          batches_(system.batches.of(solver.batches_)), equations_{members_,
                                                                   rows_,
                                                                   links_,
                                                                   bodies.dynamics,
                                                                   system.least_pivots,
                                                                   system.couplings.of(solver.couplings_),
                                                                   system.matrix.of(solver.matrix_),
                                                                   system.matrix.of(solver.factor_)} {}

    void prepare() {
        linearize();
        for (Member& member : members_) {
            JointConstraint& joint = *member.joint;
            joint.after = {};
            joint.peak_error = joint.first_error = 0;
            joint.work = 0;
            JointLoads left = joint.before;
            for (Row& row : member.rows.of(rows_)) {
                float& load = load_of(row, left);
                row.impulse = load * settings_.substep;
                row.first_error = error_of(row, joint);
                joint.first_error = std::max(joint.first_error, row.first_error);
                if (!row.has_law()) continue;
                follow_law(row);
                load -= static_cast<float>(row.impulse) * rate_;
            }
            member.push_speed = joint.first_error > open_joint_error
                                    ? max_push_speed
                                    : std::min(max_push_speed, max_push_rate * joint.size);
            for (std::size_t side = 0; side < 2; ++side) member.levers[side] = length(joint.frames.arms[side]);
        }
        const auto slips = [](const Row& row) {
            return row.kind == RowKind::friction && __builtin_fabs(row.impulse) > 0.99 * row.most;
        };
        system_.sweeps_friction = std::ranges::count(rows_, RowKind::friction, &Row::kind) > most_pivoted_friction &&
                                  (has_contacts() || std::ranges::any_of(rows_, slips));
    }

    void warm_start() {
        load_velocities();
        for (const Member& member : members_) {
            for (Row& row : member.rows.of(rows_)) {
                if (row.has_law()) follow_law(row);
                if (row.impulse != 0) push(equations_, member, row, row.impulse);
            }
            const float load = length(linear_impulse(member)) * settings_.substep;
            for (std::size_t side = 0; side < 2; ++side)
                if (const Link& link = links_[member.links[side]]; link.inverse_mass != 0)
                    bodies_.jointed[link.body].geometric_stiffness += load * member.levers[side];
        }
        apply_impulses();
        store_velocities();
    }

    /// It lets contacts see the articulation move as a whole.
    void project() {
        if (has_contacts()) solve(false);
    }

    /// Near a singular pose a small error asks for vast speeds, and along a chain small ones add up to a push through
    /// the ground. So what the bias adds is scaled back.
    void correct() {
        const auto is_open = [](const Member& member) {
            return std::max(member.joint->peak_error, member.joint->first_error) > checked_error;
        };
        if (std::ranges::none_of(members_, is_open)) return solve(true);
        solve(false);
        for (Link& link : links_) link.unbiased = link.velocity;
        for (Row& row : rows_) row.unbiased = row.impulse;
        float push_speed = 0, drift_speed = 0;
        bool far_apart = false;
        for (const Member& member : members_) {
            push_speed = std::max(push_speed, member.push_speed);
            drift_speed = std::max(drift_speed, drift_of(member).linear);
            far_apart |= member.joint->first_error > open_joint_error;
        }
        solve(true);
        const float seconds = settings_.substep * static_cast<float>(settings_.substeps);
        double kept = 1;
        for (const Link& link : links_) {
            const SpatialVector change = link.velocity - link.unbiased;
            double added = length(linear_of(change)), most = 2 * (push_speed + drift_speed);
            if (const JointedBody& body = bodies_.jointed[link.body]; body.has_contacts && !far_apart) {
                added += length(angular_of(change)) * body.reach;
                most = std::min<double>(most, unseen_push * bodies_.dynamics[link.body].thickness / seconds +
                                                  2 * drift_speed + length(linear_of(link.unbiased)) / 2);
            }
            if (added * kept > most) kept = most / added;
        }
        if (kept == 1) return;
        for (Row& row : rows_) row.impulse = row.unbiased + (row.impulse - row.unbiased) * kept;
        for (Link& link : links_) link.velocity = link.unbiased + (link.velocity - link.unbiased) * kept;
        store_velocities();
    }

    void relax() {
        // The links still have the velocities that they have just moved by.
        for (const Member& member : members_)
            for (const Row& row : member.rows.of(rows_).subspan(member.joint->layout.first_law()))
                if (row.kind != RowKind::friction)
                    member.joint->work += static_cast<float>(std::max(row.impulse * rate_of(member, row), 0.0));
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
            JointConstraint& joint = *member.joint;
            joint.after.loads.tension = length(linear_impulse(member)) / settings_.substep;
            joint.first_error = joint.last_error = joint.soft_error = 0;
            // What its impulses do to its two bodies, were they free.
            SpatialVector changes[2];
            for (std::size_t side = 0; side < 2; ++side) {
                SpatialVector sum = {};
                for (const Row& row : member.rows.of(rows_)) sum = sum + row.jacobians[side] * row.impulse;
                changes[side] = response_of(bodies_.dynamics[links_[member.links[side]].body], sum);
            }
            double worst = 0;
            for (const Row& row : member.rows.of(rows_)) {
                load_of(row, joint.after.loads) += static_cast<float>(row.impulse / settings_.substep);
                float& error = row.redundant ? joint.soft_error : joint.last_error;
                error = std::max(error, error_of(row, joint));
                if (!row.redundant) joint.first_error = std::max(joint.first_error, row.first_error);
                if (row.impulse != 0 && !row.has_law())
                    worst = std::max(worst, __builtin_fabs(dot(row.jacobians, changes[0], changes[1])) /
                                                tolerance_of(row, joint));
            }
            joint.soft_error += static_cast<float>(worst) * settings_.joint.compliance();
        }
    }

private:
    /// Metres and radians a second.
    struct Speeds {
        float linear = 0, angular = 0;
    };

    static float& load_of(const Row& row, JointLoads& loads) {
        return (row.kind >= RowKind::drive ? loads.driving : loads.holding)[row.dof];
    }
    double rate_of(const Member& member, const Row& row) const {
        return dot(row.jacobians, links_[member.links[0]].velocity, links_[member.links[1]].velocity);
    }
    /// For a substep and its relaxation.
    void follow_law(Row& row) {
        const RowLaw law =
            row.kind == RowKind::friction ? RowLaw{0, 0, -row.law.friction, row.law.friction, 0} : row.law;
        system_.factored &= row.softness == law.compliance;
        row.target = law.target;
        row.softness = law.compliance;
        row.least = law.least;
        row.most = law.most;
        row.impulse = std::clamp<double>(row.impulse, law.least, law.most);
    }

    bool has_contacts() const {
        return std::ranges::any_of(links_, [&](const Link& link) { return bodies_.jointed[link.body].has_contacts; });
    }

    void load_velocities() {
        for (Link& link : links_) {
            const Motion& motion = bodies_.motions[link.body];
            link.velocity = spatial_of(to_double(motion.linear_velocity), to_double(motion.angular_velocity));
        }
    }
    void apply_impulses() {
        for (Link& link : links_)
            link.velocity = link.velocity + response_of(bodies_.dynamics[link.body], std::exchange(link.impulse, {}));
    }
    void store_velocities() const {
        for (const Link& link : links_) {
            if (link.inverse_mass == 0) continue;
            bodies_.motions[link.body].linear_velocity = to_float(linear_of(link.velocity));
            bodies_.motions[link.body].angular_velocity = to_float(angular_of(link.velocity));
        }
    }
    Vec3 linear_impulse(const Member& member) const {
        DVec3 sum;
        for (const Row& row : member.rows.of(rows_))
            if (!row.is_angular()) sum += linear_of(row.jacobians[1]) * row.impulse;
        return to_float(sum);
    }

    /// Takes the rows as the bodies now stand.
    void linearize() {
        for (const Batch& batch : batches_) {
            LinearizedJoints linearized;
            DRFT_KERNEL(active_lane_type(), linearize_joints)(batch.joints, bodies_, settings_, linearized);
            for (std::size_t lane = 0; lane < batch.joints.count; ++lane) {
                const Member& member = members_[batch.members[lane]];
                for (Row& row : member.rows.of(rows_)) {
                    const JointRow given = linearized.row(row.source, lane);
                    if (row.has_law()) row.law = linearized.law(row.source, lane);
                    row.position = given.position;
                    row.drift = given.drift;
                    row.jacobians[0] = spatial_of(to_double(-given.linear), to_double(-given.angular[0]));
                    row.jacobians[1] = spatial_of(to_double(given.linear), to_double(given.angular[1]));
                }
            }
        }
        if (!system_.is_tree) assemble_skyline(equations_);
        system_.factored = false;
    }

    void solve(bool biased) {
        biased_ = biased;
        load_velocities();
        for (const Member& member : members_) {
            const Speeds most = max_bias(member);
            for (Row& row : member.rows.of(rows_)) {
                if (row.kind == RowKind::lock)
                    row.target = bias_for(row, row.position - row.range.lower, most) - (biased ? row.drift : 0);
                if (row.kind == RowKind::limit && row.impulse != 0) aim_limit(row, row.impulse > 0, most);
                row.free =
                    row.kind == RowKind::limit ? row.impulse != 0 : row.impulse > row.least && row.impulse < row.most;
            }
        }
        if (system_.sweeps_friction) sweep_friction();
        for (int round = 0;; ++round) {
            if (round == 2 * pivoting_rounds)
                for (Row& row : rows_) row.free = row.kind == RowKind::lock;
            const bool clamped = solve_free_rows();
            if (round == 2 * pivoting_rounds || (!clamped && (round >= pivoting_rounds || !free_rows()))) break;
        }
        store_velocities();
    }

    /// Projected Gauss-Seidel, by the mass of each row's own two bodies.
    void sweep_friction() {
        for (const Member& member : members_) {
            for (Row& row : member.rows.of(rows_)) {
                if (row.kind != RowKind::friction) continue;
                row.free = false;
                Link &a = links_[member.links[0]], &b = links_[member.links[1]];
                const SpatialVector of_a = response_of(bodies_.dynamics[a.body], row.jacobians[0]),
                                    of_b = response_of(bodies_.dynamics[b.body], row.jacobians[1]);
                const double inverse_mass = dot(row.jacobians, of_a, of_b);
                if (!(inverse_mass > 0)) continue;
                const double impulse =
                    std::clamp<double>(row.impulse - rate_of(member, row) / inverse_mass, row.least, row.most);
                const double change = impulse - std::exchange(row.impulse, impulse);
                a.velocity = a.velocity + of_a * change;
                b.velocity = b.velocity + of_b * change;
            }
        }
    }

    void factor() {
        std::uint32_t first = 0;
        while (system_.factored && first < rows_.size() && rows_[first].free == rows_[first].factored_free) ++first;
        if (first == rows_.size()) return;
        system_.is_tree ? factor_tree(equations_) : factor_skyline(equations_, first);
        system_.factored = true;
        // Those that have become redundant have taken their impulses back.
        if (std::ranges::any_of(rows_, &Row::redundant)) apply_impulses();
    }

    /// Returns whether one met a bound, and is now held there.
    bool solve_free_rows() {
        factor();
        for (Row& row : rows_)
            row.change = row.free ? row.target - (row.softness + (biased_ ? row.compliance : 0)) * row.impulse : 0;
        system_.is_tree ? solve_tree(equations_) : solve_skyline(equations_);
        bool clamped = false;
        for (const Member& member : members_) {
            for (Row& row : member.rows.of(rows_)) {
                if (!row.free) continue;
                row.impulse += row.change;
                if (!(row.impulse < row.least || row.impulse > row.most)) continue;
                const double bound = row.impulse < row.least ? row.least : row.most;
                push(equations_, member, row, bound - row.impulse);
                row.impulse = bound;
                row.free = false;
                clamped = true;
            }
        }
        apply_impulses();
        return clamped;
    }

    /// Returns whether any row that was held is now pulled away from its bound.
    bool free_rows() {
        // Metres or radians a second; less is rounding.
        constexpr double slack = 1e-6;
        bool any = false;
        for (const Member& member : members_) {
            for (Row& row : member.rows.of(rows_).subspan(member.joint->layout.lock_count())) {
                if (row.free || (system_.sweeps_friction && row.kind == RowKind::friction)) continue;
                const double rate = rate_of(member, row) + row.softness * row.impulse;
                if (row.kind == RowKind::limit) {
                    const bool is_past = row.position <= row.range.lower || row.position >= row.range.upper;
                    const Speeds most = is_past ? max_bias(member) : Speeds{};
                    aim_limit(row, true, most);
                    if (!(rate < row.target)) aim_limit(row, false, most);
                }
                row.free = (row.impulse < row.most && rate < row.target - slack) ||
                           (row.impulse > row.least && rate > row.target + slack);
                any |= row.free;
            }
        }
        return any;
    }

    /// A joint drifts no faster than its bodies turn, and its anchors go round.
    Speeds drift_of(const Member& member) const {
        Speeds drift;
        for (std::size_t side = 0; side < 2; ++side) {
            const DVec3 spin = angular_of(links_[member.links[side]].velocity);
            double going_round = 0;
            for (const Row& row : member.rows.of(rows_)) {
                const double rate = row.is_angular() ? 0 : dot(angular_of(row.jacobians[side]), spin);
                going_round += rate * rate;
            }
            const float turning = length(to_float(spin));
            drift = {drift.linear + square_root(static_cast<float>(going_round)) / 2, drift.angular + turning / 2};
        }
        return drift;
    }
    /// Beyond this it is fighting a contact, and would pump its bodies along.
    Speeds max_bias(const Member& member) const {
        if (!biased_) return {};
        const Speeds drift = drift_of(member);
        return {member.push_speed + drift.linear, max_angular_push_speed + drift.angular};
    }
    /// The rate that corrects an error.
    float bias_for(const Row& row, float error, Speeds most) const {
        const float limit = row.is_angular() ? most.angular : most.linear;
        return std::clamp(-error * correction_rate_, -limit, limit);
    }
    void aim_limit(Row& row, bool at_lower, Speeds most) const {
        const float gap = at_lower ? row.position - row.range.lower : row.range.upper - row.position;
        const float parting = gap > 0 ? -std::min(gap, 1e10F) * rate_ : bias_for(row, gap, most);
        row.target = at_lower ? parting : -parting;
        row.least = at_lower ? 0 : -unbounded;
        row.most = at_lower ? unbounded : 0;
    }

    System& system_;
    SolverBodies bodies_;
    const SubstepSettings& settings_;
    std::span<Member> members_;
    std::span<Row> rows_;
    std::span<Link> links_;
    std::span<const Batch> batches_;
    LinearSystem equations_;
    float rate_ = 1 / settings_.substep, correction_rate_ = correction * rate_;
    bool biased_ = false;
};

void DirectSolver::run(std::uint32_t system, JointPass pass, SolverBodies bodies, const SubstepSettings& settings) {
    Pass running(*this, systems_[system], bodies, settings);
    switch (pass) {
    case JointPass::prepare: return running.prepare();
    case JointPass::warm_start: return running.warm_start();
    case JointPass::project: return running.project();
    case JointPass::solve: return running.correct();
    case JointPass::relax: return running.relax();
    case JointPass::finish: return running.finish();
    }
}

} // namespace drft::physics_detail
