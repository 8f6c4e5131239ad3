#include "physics/solver/solver.hpp"

#include "base/platform.hpp"

#include <atomic>

namespace drft::physics_detail {

namespace {

/// The least work that is worth handing to another thread.
constexpr std::size_t constraint_grain = 4, body_grain = 256;

/// The pieces of all of a step's stages, numbered in order.
struct Progress {
    alignas(64) std::atomic<std::size_t> claimed = 0;
    alignas(64) std::atomic<std::size_t> done = 0;
};

/// Scratch arrays are rewritten each step, so growing one need copy nothing.
template <class T>
bool make_room(Array<T>& array, std::size_t count) {
    array.clear();
    return array.resize_for_overwrite(count);
}

} // namespace

/// Every thread walks through the same stages, and does the pieces whose numbers it draws. A piece waits only for
/// those of earlier stages, which other threads already hold, so any number of threads may turn up, at any time.
class Solver::Worker {
public:
    Worker(Solver& solver, const SolverSettings& settings, Progress& progress, std::size_t threads)
        : solver_(solver), settings_(settings), progress_(progress), most_pieces_(threads == 1 ? 1 : 2 * threads),
          work_{solver.batches_.data(), solver.storage_.data(), solver.motions_.data(), solver.responses_.data(),
                settings},
          ticket_(draw()) {}

    void run() {
        Motion* motions = work_.motions;
        all_contacts(ContactPass::prepare);
        stage(0, solver_.joints_.size(), constraint_grain,
              [&](std::size_t i) { solver_.joints_[i].prepare(motions, work_.responses, settings_); });
        for (std::uint32_t substep = 0; substep < settings_.substeps; ++substep) {
            stage(1, solver_.motions_.size(), body_grain,
                  [&](std::size_t i) { accelerate(motions[i], work_.responses[i]); });
            joints([&](JointSolver& joint) { joint.warm_start(motions); });
            contacts(ContactPass::warm_start);
            for (std::uint32_t i = 0; i < settings_.iterations; ++i) {
                joints([&](JointSolver& joint) { joint.solve(motions, settings_, true); });
                contacts(ContactPass::solve);
            }
            stage(1, solver_.motions_.size(), body_grain, [&](std::size_t i) { move(motions[i]); });
            joints([&](JointSolver& joint) { joint.relax(motions, work_.responses, settings_); });
            contacts(ContactPass::relax);
        }
        if (solver_.bouncy_) contacts(ContactPass::bounce);
        all_contacts(ContactPass::store);
    }

private:
    std::size_t draw() { return progress_.claimed.fetch_add(1, std::memory_order_relaxed); }

    template <class Range>
    void stage_of_ranges(std::size_t begin, std::size_t end, std::size_t grain, Range range) {
        const std::size_t count = end - begin;
        if (count == 0) return;
        const std::size_t pieces = std::clamp<std::size_t>(count / grain, 1, most_pieces_);
        for (; ticket_ < passed_ + pieces; ticket_ = draw()) {
            for (unsigned spins = 0; progress_.done.load(std::memory_order_acquire) < passed_; ++spins)
                if (spins > 4000) platform::yield_thread();
            const std::size_t piece = ticket_ - passed_;
            range(begin + count * piece / pieces, begin + count * (piece + 1) / pieces);
            progress_.done.fetch_add(1, std::memory_order_release);
        }
        passed_ += pieces;
    }

    template <class Item>
    void stage(std::size_t begin, std::size_t end, std::size_t grain, Item item) {
        stage_of_ranges(begin, end, grain, [&](std::size_t from, std::size_t to) {
            for (std::size_t i = from; i < to; ++i) item(i);
        });
    }

    void batches(ContactPass pass, std::size_t begin, std::size_t end, std::size_t grain) {
        stage_of_ranges(begin, end, grain, [&](std::size_t from, std::size_t to) { kernel_(work_, pass, from, to); });
    }
    void all_contacts(ContactPass pass) { batches(pass, 0, solver_.batches_.size(), constraint_grain); }
    void contacts(ContactPass pass) {
        for (const Run run : solver_.contact_runs_)
            batches(pass, run.begin, run.end, run.shared ? constraint_grain : SIZE_MAX);
    }
    template <class Pass>
    void joints(Pass pass) {
        for (const Run run : solver_.joint_runs_)
            stage(run.begin, run.end, run.shared ? constraint_grain : SIZE_MAX,
                  [&](std::size_t i) { pass(solver_.joints_[i]); });
    }

    void accelerate(Motion& motion, const Response& response) const {
        if (response.inverse_mass == 0) return;
        motion.velocity = (motion.velocity + response.acceleration * settings_.substep) * settings_.linear_decay;
        motion.spin = (motion.spin + response.angular_acceleration * settings_.substep) * settings_.angular_decay;
    }
    void move(Motion& motion) const {
        motion.velocity = limited(motion.velocity, max_speed);
        motion.spin = limited(motion.spin, settings_.max_spin);
        motion.travel += motion.velocity * settings_.substep;
        motion.turn += motion.spin * settings_.substep;
    }

    Solver& solver_;
    const SolverSettings& settings_;
    Progress& progress_;
    std::size_t most_pieces_;
    ContactWork work_;
    decltype(&scalar::run_contacts) kernel_ = DRFT_KERNEL(active_lane_type(), run_contacts);
    /// The piece that this thread does next, and how many the stages so far have had.
    std::size_t ticket_, passed_ = 0;
};

Solver::Solver(Allocator* allocator)
    : motions_(allocator), responses_(allocator), contact_colours_(allocator), joint_colours_(allocator),
      contacts_(allocator), joint_items_(allocator), places_(allocator), batches_(allocator), storage_(allocator),
      joints_(allocator), contact_runs_(allocator), joint_runs_(allocator) {}

bool Solver::begin(std::size_t body_count) {
    contacts_.clear();
    joint_items_.clear();
    bouncy_ = false;
    if (!make_room(motions_, body_count + 1) || !make_room(responses_, body_count + 1)) return false;
    motions_[0] = {};
    responses_[0] = {};
    return contact_colours_.reset(body_count + 1) && joint_colours_.reset(body_count + 1);
}

bool Solver::add(JointItem joint, bool movable_a, bool movable_b) {
    joint.colour = joint_colours_.assign(movable_a ? joint.a : 0, movable_b ? joint.b : 0);
    return joint_items_.push_back(joint);
}

bool Solver::add_colour(Array<Run>& runs, std::uint32_t begin, std::uint32_t end) {
    const bool shared = end - begin >= 2 * constraint_grain;
    if (shared || runs.empty() || runs.back().shared) return begin == end || runs.push_back({begin, end, shared});
    runs.back().end = end;
    return true;
}

bool Solver::arrange() {
    return arrange_contacts() && arrange_joints();
}

bool Solver::arrange_contacts() {
    places_.clear();
    contact_runs_.clear();
    if (!places_.resize(4 * std::size_t{contact_colours_.count()})) return false;
    for (const ContactItem& item : contacts_) ++places_[item.bucket];
    std::uint32_t batch_count = 0;
    for (std::size_t colour = 0; colour < contact_colours_.count(); ++colour) {
        std::uint32_t place = batch_count * batch_width;
        for (std::uint32_t& bucket : std::span(places_).subspan(4 * colour, 4)) place += std::exchange(bucket, place);
        const std::uint32_t end = (place + batch_width - 1) / batch_width;
        if (!add_colour(contact_runs_, std::exchange(batch_count, end), end)) return false;
    }
    batches_.clear();
    if (!batches_.resize(batch_count) || !make_room(storage_, batch_count)) return false;
    for (const ContactItem& item : contacts_) {
        const std::uint32_t place = places_[item.bucket]++, lane = place % batch_width;
        ContactBatch& batch = batches_[place / batch_width];
        batch.contacts[lane] = item.contact;
        batch.a[lane] = item.a;
        batch.b[lane] = item.b;
    }
    return true;
}

bool Solver::arrange_joints() {
    places_.clear();
    joint_runs_.clear();
    if (!places_.resize(joint_colours_.count()) || !make_room(joints_, joint_items_.size())) return false;
    for (const JointItem& item : joint_items_) ++places_[item.colour];
    std::uint32_t place = 0;
    for (std::uint32_t& colour : places_) {
        place += std::exchange(colour, place);
        if (!add_colour(joint_runs_, colour, place)) return false;
    }
    for (const JointItem& item : joint_items_)
        new (&joints_[places_[item.colour]++]) JointSolver(*item.rule, *item.load, item.stance, item.a, item.b);
    return true;
}

void Solver::run(const SolverSettings& settings, Tasks& tasks) {
    const std::size_t work =
        (batches_.size() + joints_.size()) / (8 * constraint_grain) + motions_.size() / (4 * body_grain);
    const std::size_t threads = std::clamp<std::size_t>(work, 1, tasks.thread_count());
    Progress progress;
    tasks.parallel_for(threads, 1,
                       [&](std::size_t, std::size_t, unsigned) { Worker(*this, settings, progress, threads).run(); });
}

} // namespace drft::physics_detail
