#include "physics/solver/solver.hpp"

#include "base/internal/platform.hpp"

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
    Worker(Solver& solver, const Group& group, BatchStorage* storage, const SolverSettings& settings,
           Progress& progress, std::size_t threads)
        : solver_(solver), group_(group), settings_(settings), progress_(progress),
          most_pieces_(threads == 1 ? 1 : 2 * threads),
          work_{solver.batches_.data() + group.batches.begin, storage, solver.motions_.data(), solver.responses_.data(),
                settings},
          joints_(solver.joints_.data() + group.joints.begin), ticket_(draw()) {}

    void run() {
        Motion* motions = work_.motions;
        const std::span<const std::uint32_t> bodies = group_.bodies.of(solver_.body_order_);
        all_contacts(ContactPass::prepare);
        stage(0, group_.joints.size(), constraint_grain,
              [&](std::size_t i) { joints_[i].prepare(motions, work_.responses, settings_); });
        for (std::uint32_t substep = 0; substep < settings_.substeps; ++substep) {
            stage(0, bodies.size(), body_grain,
                  [&](std::size_t i) { accelerate(motions[bodies[i]], work_.responses[bodies[i]]); });
            joints([&](JointSolver& joint) { joint.warm_start(motions); });
            contacts(ContactPass::warm_start);
            for (std::uint32_t i = 0; i < settings_.iterations; ++i) {
                joints([&](JointSolver& joint) { joint.solve(motions, settings_, true); });
                contacts(ContactPass::solve);
            }
            stage(0, bodies.size(), body_grain, [&](std::size_t i) { move(motions[bodies[i]]); });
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
    void all_contacts(ContactPass pass) { batches(pass, 0, group_.batches.size(), constraint_grain); }
    void contacts(ContactPass pass) {
        for (const Run run : group_.contact_runs.of(solver_.contact_runs_))
            batches(pass, run.begin, run.end, run.shared ? constraint_grain : SIZE_MAX);
    }
    template <class Pass>
    void joints(Pass pass) {
        for (const Run run : group_.joint_runs.of(solver_.joint_runs_))
            stage(run.begin, run.end, run.shared ? constraint_grain : SIZE_MAX,
                  [&](std::size_t i) { pass(joints_[i]); });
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
    const Group& group_;
    const SolverSettings& settings_;
    Progress& progress_;
    std::size_t most_pieces_;
    ContactWork work_;
    JointSolver* joints_;
    decltype(&scalar::run_contacts) kernel_ = DRFT_KERNEL(active_lane_type(), run_contacts);
    /// The piece that this thread does next, and how many the stages so far have had.
    std::size_t ticket_, passed_ = 0;
};

Solver::Solver(Allocator* allocator)
    : motions_(allocator), responses_(allocator), contact_colours_(allocator), joint_colours_(allocator),
      islands_(allocator), groups_(allocator), body_order_(allocator), contact_order_(allocator),
      joint_order_(allocator), contacts_(allocator), joint_items_(allocator), places_(allocator), batches_(allocator),
      storage_(allocator), joints_(allocator), contact_runs_(allocator), joint_runs_(allocator) {}

bool Solver::begin(std::size_t body_count) {
    contacts_.clear();
    joint_items_.clear();
    bouncy_ = false;
    if (!make_room(motions_, body_count + 1) || !make_room(responses_, body_count + 1)) return false;
    motions_[0] = {};
    responses_[0] = {};
    return contact_colours_.reset(body_count + 1) && joint_colours_.reset(body_count + 1) &&
           islands_.reset(body_count + 1);
}

bool Solver::add(JointItem joint, bool movable_a, bool movable_b) {
    joint.colour = joint_colours_.assign(movable_a ? joint.a : 0, movable_b ? joint.b : 0);
    islands_.add_constraint(joint.a, joint.b);
    return joint_items_.push_back(joint);
}

/// Keeps the items' order within each group.
template <class BodyOf>
bool Solver::sort_by_group(Range items, BodyOf body_of, Array<std::uint32_t>& order, Range Group::*place) {
    if (!make_room(order, items.size())) return false;
    const auto end_for = [&](std::uint32_t item) -> std::uint32_t& {
        return (groups_[islands_.group_of(body_of(item))].*place).end;
    };
    for (std::uint32_t item = items.begin; item < items.end; ++item) ++end_for(item);
    std::uint32_t begin = 0;
    for (Group& group : groups_) begin += std::exchange(group.*place, {begin, begin}).end;
    for (std::uint32_t item = items.begin; item < items.end; ++item) order[end_for(item)++] = item;
    return true;
}

bool Solver::add_colour(Array<Run>& runs, Range& listed, Run colour) {
    colour.shared = colour.shared && colour.end - colour.begin >= 2 * constraint_grain;
    if (!colour.shared && listed.size() != 0 && !runs.back().shared) {
        runs.back().end = colour.end;
        return true;
    }
    if (colour.begin == colour.end) return true;
    ++listed.end;
    return runs.push_back(colour);
}

bool Solver::arrange(unsigned thread_count) {
    groups_.clear();
    batches_.clear();
    contact_runs_.clear();
    joint_runs_.clear();
    const auto count = [](const auto& list) { return static_cast<std::uint32_t>(list.size()); };
    // Motion 0 stands for all that is fixed, and two that move share a group.
    const auto moving_body = [](const auto& constraint) { return std::max(constraint.a, constraint.b); };
    if (!groups_.resize(islands_.pack()) || !make_room(joints_, joint_items_.size()) ||
        !sort_by_group(
            {1, count(motions_)}, [](std::uint32_t body) { return body; }, body_order_, &Group::bodies) ||
        !sort_by_group(
            {0, count(contacts_)}, [&](std::uint32_t i) { return moving_body(contacts_[i]); }, contact_order_,
            &Group::contacts) ||
        !sort_by_group(
            {0, count(joint_items_)}, [&](std::uint32_t i) { return moving_body(joint_items_[i]); }, joint_order_,
            &Group::joints))
        return false;

    const Group& large = groups_[Islands::large_group];
    most_small_batches_ = 0;
    for (Group& group : groups_) {
        group.batches = {count(batches_), count(batches_)};
        group.contact_runs = {count(contact_runs_), count(contact_runs_)};
        group.joint_runs = {count(joint_runs_), count(joint_runs_)};
        if (!arrange_contacts(group, &group == &large) || !arrange_joints(group, &group == &large)) return false;
        if (&group != &large) most_small_batches_ = std::max<std::size_t>(most_small_batches_, group.batches.size());
    }
    const std::size_t sharers =
        (large.batches.size() + large.joints.size()) / (8 * constraint_grain) + large.bodies.size() / (4 * body_grain);
    threads_ = std::clamp<std::size_t>(sharers + groups_.size() - 1, 1, thread_count);
    return make_room(storage_, large.batches.size() + threads_ * most_small_batches_);
}

bool Solver::arrange_contacts(Group& group, bool large) {
    const std::span<const std::uint32_t> items = group.contacts.of(contact_order_);
    places_.clear();
    for (const std::uint32_t item : items) {
        const std::uint32_t bucket = contacts_[item].bucket;
        if (bucket >= places_.size() && !places_.resize((bucket | 3) + std::size_t{1})) return false;
        ++places_[bucket];
    }

    std::uint32_t batch_count = 0;
    for (std::size_t first = 0; first < places_.size(); first += 4) {
        std::uint32_t place = batch_count * batch_width;
        for (std::uint32_t& bucket : std::span(places_).subspan(first, 4)) place += std::exchange(bucket, place);
        const std::uint32_t end = (place + batch_width - 1) / batch_width;
        if (!add_colour(contact_runs_, group.contact_runs, {std::exchange(batch_count, end), end, large})) return false;
    }

    group.batches.end += batch_count;
    if (!batches_.resize(group.batches.end)) return false;
    for (const std::uint32_t number : items) {
        const ContactItem& item = contacts_[number];
        const std::uint32_t place = places_[item.bucket]++, lane = place % batch_width;
        ContactBatch& batch = batches_[group.batches.begin + place / batch_width];
        batch.contacts[lane] = item.contact;
        batch.a[lane] = item.a;
        batch.b[lane] = item.b;
    }
    return true;
}

bool Solver::arrange_joints(Group& group, bool large) {
    const std::span<const std::uint32_t> items = group.joints.of(joint_order_);
    places_.clear();
    for (const std::uint32_t item : items) {
        const std::uint32_t colour = joint_items_[item].colour;
        if (colour >= places_.size() && !places_.resize(colour + std::size_t{1})) return false;
        ++places_[colour];
    }
    std::uint32_t place = 0;
    for (std::uint32_t& colour : places_) {
        place += std::exchange(colour, place);
        if (!add_colour(joint_runs_, group.joint_runs, {colour, place, large})) return false;
    }
    for (const std::uint32_t number : items) {
        const JointItem& item = joint_items_[number];
        new (&joints_[group.joints.begin + places_[item.colour]++])
            JointSolver(*item.rule, *item.load, item.stance, item.a, item.b);
    }
    return true;
}

void Solver::run(const SolverSettings& settings, Tasks& tasks) {
    const Group& large = groups_[Islands::large_group];
    Progress shared;
    std::atomic<std::size_t> next_group = Islands::large_group + 1;
    tasks.parallel_for(threads_, 1, [&](std::size_t worker, std::size_t, unsigned) {
        BatchStorage* const room = storage_.data() + large.batches.size() + worker * most_small_batches_;
        // A thread that finds none left joins those that have begun on the large group.
        for (std::size_t group = 0; (group = next_group.fetch_add(1, std::memory_order_relaxed)) < groups_.size();) {
            Progress own;
            Worker(*this, groups_[group], room, settings, own, 1).run();
        }
        Worker(*this, large, storage_.data(), settings, shared, threads_).run();
    });
}

} // namespace drft::physics_detail
