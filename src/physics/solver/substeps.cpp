// The substep loop, a soft step: integrate velocities, warm start, solve with a bias that corrects errors, integrate
// positions, and relax without the bias. Restitution comes last.
//
// Relaxing goes through the constraints backward, which makes the two passes one symmetric Gauss-Seidel iteration.
// Under a heavy load, warm-started impulses act as springs; those of a one-way sweep are not symmetric, so they are not
// conservative, and flutter. For a like reason contacts never see the bias of the direct solver, which has no spring to
// give: they would sum its errors into their impulses.
//
// A joint under a force F at an arm r also resists its body's turning, like a spring of stiffness K = |F| |r|. That
// geometric stiffness is what makes a taut chain of light links unstable once h^2 K passes a link's inertia I, so the
// excess is integrated implicitly: (I + h^2 K) (w' - u) = I (w - u) + the impulses. The force turns with the body's
// mean spin u, so only a quiver about that is damped, and a rotor is not braked.

#include "physics/solver/solver.hpp"

#include "base/internal/platform.hpp"

#include <atomic>

namespace drft::physics_detail {

namespace {

/// The least work that is worth handing to another thread.
constexpr std::size_t batch_grain = 4, substep_grain = 256;

/// The blocks of all of a group's stages, numbered in order.
struct Progress {
    alignas(64) std::atomic<std::size_t> claimed = 0;
    alignas(64) std::atomic<std::size_t> done = 0;
};

/// The inverse of a symmetric positive definite matrix plus a multiple of the identity.
Mat3 inverse_of_sum(const Mat3& matrix, double added) {
    const auto inverse =
        symmetric_inverse(to_double(matrix.x) + DVec3{added, 0, 0}, to_double(matrix.y) + DVec3{0, added, 0},
                          to_double(matrix.z) + DVec3{0, 0, added});
    return {to_float(inverse.x), to_float(inverse.y), to_float(inverse.z)};
}

/// Of a quaternion whose length is nearly 1: one step of Newton's method.
Quat renormalized(Quat q) {
    const float scale = 1.5F - 0.5F * ((q.x * q.x + q.y * q.y) + (q.z * q.z + q.w * q.w));
    return {q.x * scale, q.y * scale, q.z * scale, q.w * scale};
}

/// For the body's present orientation, and the geometric stiffness that its joints have summed.
void update_inertia(Dynamics& dynamics, JointedBody& body) {
    if (body.inertia == nullptr) return;
    const Mat3& inverse = body.inverse_inertia;
    const float excess = std::exchange(body.geometric_stiffness, 0.0F) - body.least_moment;
    body.added_inertia = excess > 0 ? std::min(excess, 1e30F) : 0;
    if (body.isotropic) {
        const float each = excess > 0 ? 1 / (3 * body.least_moment + body.added_inertia) : inverse.x.x;
        dynamics.diagonal = {each, each, each};
    } else {
        dynamics.set_inverse_inertia(collide_detail::rotation_matrix(body.rotation * body.start),
                                     excess > 0 ? inverse_of_sum(*body.inertia, body.added_inertia) : inverse);
    }
    dynamics.lock_inertia();
}

} // namespace

/// Every thread walks through the same stages, and does the blocks whose numbers it draws. A block waits only for
/// those of earlier stages, which other threads already hold, so any number of threads may turn up, at any time.
class Solver::Worker {
public:
    Worker(Solver& solver, const Group& group, ContactStorage* contact_storage, JointStorage* joint_storage,
           Progress& progress, std::size_t threads)
        : solver_(solver), group_(group), settings_(solver.levels_[group.level]), bodies_(solver.bodies()),
          progress_(progress), most_blocks_(threads == 1 ? 1 : 2 * threads),
          contact_work_{solver.given_contacts_,
                        solver.traits_.data(),
                        solver.contact_batches_.data() + group.contact_batches.begin,
                        contact_storage,
                        solver.contact_results_.data() + group.contact_batches.begin,
                        bodies_,
                        settings_,
                        !solver.joints_.empty()},
          joint_work_{solver.joint_batches_.data() + group.joint_batches.begin, joint_storage, bodies_, settings_},
          ticket_(draw()) {}

    void run() {
        each_body([&](std::uint32_t body) { solver_.measure_energy(body, false); });
        if (group_.joints.size() + group_.systems.size() != 0) {
            stage(0, 1, 1, [&](std::size_t, std::size_t) { recall_geometric_stiffness(); });
            each_body([&](std::uint32_t body) {
                if (bodies_.dynamics[body].jointed) update_inertia(bodies_.dynamics[body], bodies_.jointed[body]);
            });
        }
        contacts(ContactPass::prepare);
        joints(JointPass::prepare);
        articulations(JointPass::prepare);

        for (std::uint32_t substep = 0; substep < settings_.substeps; ++substep) {
            each_body([&](std::uint32_t body) { integrate_velocity(body); });
            joints(JointPass::warm_start);
            articulations(JointPass::warm_start);
            contacts(ContactPass::warm_start);
            hold_locked_axes();
            for (std::uint32_t i = 0; i < settings_.iterations; ++i) {
                joints(JointPass::solve);
                articulations(JointPass::project);
                contacts(ContactPass::solve);
                articulations(JointPass::solve);
                hold_locked_axes();
            }
            each_body([&](std::uint32_t body) { integrate_position(body, substep); });
            articulations(JointPass::relax);
            contacts(ContactPass::relax);
            joints(JointPass::relax);
            hold_locked_axes();
        }
        if (solver_.bouncy_) contacts(ContactPass::restitution);
        hold_locked_axes();
        contacts(ContactPass::finish);
        joints(JointPass::finish);
        articulations(JointPass::finish);
        each_body([&](std::uint32_t body) { solver_.measure_energy(body, true); });
    }

private:
    std::size_t draw() { return progress_.claimed.fetch_add(1, std::memory_order_relaxed); }

    void stage(std::size_t begin, std::size_t end, std::size_t grain,
               FunctionRef<void(std::size_t, std::size_t)> range) {
        const std::size_t count = end - begin;
        if (count == 0) return;
        if (most_blocks_ == 1) return range(begin, end);
        const std::size_t blocks = std::clamp<std::size_t>(count / grain, 1, most_blocks_);
        for (; ticket_ < passed_ + blocks; ticket_ = draw()) {
            for (unsigned spins = 0; progress_.done.load(std::memory_order_acquire) < passed_; ++spins)
                if (spins > 4000) platform::yield_thread();
            const std::size_t block = ticket_ - passed_;
            range(begin + count * block / blocks, begin + count * (block + 1) / blocks);
            progress_.done.fetch_add(1, std::memory_order_release);
        }
        passed_ += blocks;
    }

    template <class Visit>
    void each_body(Visit visit) {
        stage(group_.bodies.begin, group_.bodies.end, substep_grain, [&](std::size_t from, std::size_t to) {
            for (std::size_t i = from; i < to; ++i) visit(solver_.body_order_[i]);
        });
    }

    /// A pass that changes velocities goes color by color.
    void batches(std::span<const Run> runs, bool by_color, bool backward,
                 FunctionRef<void(std::size_t, std::size_t)> range) {
        if (runs.empty()) return;
        if (!by_color) return stage(0, runs.back().end, batch_grain, range);
        for (std::size_t i = 0; i < runs.size(); ++i) {
            const Run run = runs[backward ? runs.size() - 1 - i : i];
            stage(run.begin, run.end, run.shared ? batch_grain : SIZE_MAX, range);
        }
    }
    void contacts(ContactPass pass) {
        batches(group_.contact_runs.of(solver_.contact_runs_),
                pass != ContactPass::prepare && pass != ContactPass::finish, pass == ContactPass::relax,
                [&](std::size_t from, std::size_t to) { run_contacts_(contact_work_, pass, from, to); });
    }
    void joints(JointPass pass) {
        batches(group_.joint_runs.of(solver_.joint_runs_), pass != JointPass::prepare && pass != JointPass::finish,
                pass == JointPass::relax,
                [&](std::size_t from, std::size_t to) { run_joints_(joint_work_, pass, from, to); });
    }
    void articulations(JointPass pass) {
        stage(group_.systems.begin, group_.systems.end, 1, [&](std::size_t from, std::size_t to) {
            for (std::size_t i = from; i < to; ++i)
                solver_.direct_.run(solver_.articulations_[solver_.system_order_[i]].system, pass, bodies_, settings_);
        });
    }

    /// A constraint knows only one mass for a body, so a lock of its translation follows each pass, as one more row.
    void hold_locked_axes() {
        if (!group_.has_locks) return;
        each_body([&](std::uint32_t body) {
            Vec3& velocity = bodies_.motions[body].linear_velocity;
            velocity = bodies_.dynamics[body].locks.free_translation(velocity);
        });
    }

    /// The first substep has only the last step's forces to go by.
    void recall_geometric_stiffness() const {
        const auto add = [&](const JointConstraint& joint) {
            const float load = joint.before.tension * settings_.substep * settings_.substep;
            for (std::size_t side = 0; side < 2; ++side)
                if (const std::uint32_t body = side == 0 ? joint.a : joint.b; bodies_.dynamics[body].inverse_mass != 0)
                    bodies_.jointed[body].geometric_stiffness += load * length(joint.frames.arms[side]);
        };
        for (const std::uint32_t joint : group_.joints.of(solver_.joint_order_)) add(solver_.joints_[joint]);
        for (const std::uint32_t articulation : group_.systems.of(solver_.system_order_))
            for (const JointConstraint* joint :
                 solver_.articulations_[articulation].joints.of(solver_.articulated_joints_))
                add(*joint);
    }

    void integrate_velocity(std::uint32_t body) const {
        Motion& motion = bodies_.motions[body];
        const Dynamics& dynamics = bodies_.dynamics[body];
        if (dynamics.inverse_mass == 0) return;
        const float h = settings_.substep;
        const bool own = dynamics.has_own_damping;
        motion.linear_velocity = (motion.linear_velocity + dynamics.acceleration * h) *
                                 (own ? 1 / (1 + h * motion.linear_damping) : settings_.linear_decay);
        motion.angular_velocity = (motion.angular_velocity + dynamics.angular_acceleration * h) *
                                  (own ? 1 / (1 + h * motion.angular_damping) : settings_.angular_decay);
        if (!dynamics.jointed) return;
        JointedBody& jointed = bodies_.jointed[body];
        const Vec3 quiver = motion.angular_velocity - jointed.mean_spin;
        jointed.mean_spin += quiver / static_cast<float>(settings_.substeps);
        if (jointed.added_inertia != 0)
            motion.angular_velocity -= dynamics.inverse_inertia_times(quiver) * jointed.added_inertia;
    }

    void integrate_position(std::uint32_t body, std::uint32_t substep) const {
        Motion& motion = bodies_.motions[body];
        Dynamics& dynamics = bodies_.dynamics[body];
        motion.linear_velocity = limited(motion.linear_velocity, max_speed);
        // Holding back one link's spin opens its joints, so it may have all that the substep can follow.
        const float most_spin = std::max(dynamics.max_angular_speed, dynamics.jointed ? 0.75F / settings_.substep : 0);
        motion.angular_velocity = limited(motion.angular_velocity, most_spin);
        const Vec3 rotation = motion.angular_velocity * settings_.substep;
        motion.translation += motion.linear_velocity * settings_.substep;
        motion.rotation += rotation;
        if (!dynamics.jointed) return;
        JointedBody& jointed = bodies_.jointed[body];
        jointed.rotation = renormalized(rotation_by(rotation) * jointed.rotation);
        update_inertia(dynamics, jointed);
        // Each key is left with the last substep that writes it.
        const std::size_t key = substep * std::min(settings_.substeps, TrajectoryKey::most) / settings_.substeps;
        solver_.trajectories_[key * solver_.jointed_.size() + body] = {
            static_cast<float>(substep + 1) / static_cast<float>(settings_.substeps), motion.translation,
            motion.rotation, jointed.rotation};
    }

    Solver& solver_;
    const Group& group_;
    const SubstepSettings& settings_;
    SolverBodies bodies_;
    Progress& progress_;
    std::size_t most_blocks_;
    ContactWork contact_work_;
    JointWork joint_work_;
    decltype(&scalar::run_contacts) run_contacts_ = DRFT_KERNEL(active_lane_type(), run_contacts);
    decltype(&scalar::run_joints) run_joints_ = DRFT_KERNEL(active_lane_type(), run_joints);
    /// The block that this thread does next, and how many the stages so far have had.
    std::size_t ticket_, passed_ = 0;
};

void Solver::run(Tasks& tasks) {
    // There is at most one large group of each level.
    Progress shared[RefinementLevels::count];
    std::atomic<std::size_t> next_group = 0;
    tasks.parallel_for(threads_, 1, [&](std::size_t worker, std::size_t, unsigned) {
        ContactStorage* const contacts = contact_storage_.end() - (worker + 1) * small_contact_batches_;
        JointStorage* const joints = joint_storage_.end() - (worker + 1) * small_joint_storage_;
        // A thread that finds no small group left joins those that have begun on the large ones.
        for (std::size_t group = 0; (group = next_group.fetch_add(1, std::memory_order_relaxed)) < groups_.size();) {
            Progress own;
            if (!groups_[group].large) Worker(*this, groups_[group], contacts, joints, own, 1).run();
        }
        for (const Group& group : groups_)
            if (group.large)
                Worker(*this, group, contact_storage_.data() + group.contact_storage,
                       joint_storage_.data() + group.joint_storage, shared[group.level], threads_)
                    .run();
    });
}

} // namespace drft::physics_detail
