// A step is solved in rounds. The first takes every island at the level that its bodies ask for; an island whose
// constraints gave way too far is rejected, and taken again from the start in a finer way.

#include "physics/solver/solver.hpp"

namespace drft::physics_detail {

std::pair<TrajectoryKey, TrajectoryKey> Solver::keys_around(std::size_t body, float time) const {
    const TrajectoryKey* next = &trajectories_[body];
    TrajectoryKey from;
    for (; next->time < time; next += jointed_.size()) from = *next;
    return {from, *next};
}

Solver::Solver(Allocator* allocator)
    : motions_(allocator), dynamics_(allocator), jointed_(allocator), trajectories_(allocator), reports_(allocator),
      energies_(allocator), places_(allocator), contacts_(allocator), traits_(allocator), joints_(allocator),
      joint_keys_(allocator), contact_colors_(allocator), joint_colors_(allocator), first_motions_(allocator),
      blows_(allocator), island_sets_(allocator), articulation_sets_(allocator), blow_sets_(allocator),
      islands_(allocator), budgets_(allocator), articulations_(allocator), articulated_joints_(allocator),
      direct_(allocator), groups_(allocator), body_order_(allocator), contact_order_(allocator),
      joint_order_(allocator), system_order_(allocator), buckets_(allocator), kinds_(allocator),
      joint_batches_(allocator), contact_runs_(allocator), joint_runs_(allocator), contact_storage_(allocator),
      joint_storage_(allocator), contact_batches_(allocator), contact_results_(allocator) {}

bool Solver::begin(std::size_t body_count, bool with_joints) {
    contacts_.clear();
    joints_.clear();
    joint_keys_.clear();
    places_.clear();
    bouncy_ = false;
    const std::size_t count = body_count + 1, jointed_count = with_joints ? count : 1;
    traits_.clear();
    if (!traits_.push_back({.is_given = 0}) || !renew(motions_, count) || !renew(dynamics_, count) ||
        !renew(jointed_, jointed_count) || !renew(trajectories_, TrajectoryKey::most * jointed_count) ||
        !renew(reports_, count) || !renew(energies_, count) || !places_.resize(count))
        return false;
    motions_[0] = {};
    dynamics_[0] = {};
    jointed_[0] = {};
    reports_[0] = {};
    return contact_colors_.reset(count) && joint_colors_.reset(jointed_count) && island_sets_.reset(count) &&
           articulation_sets_.reset(jointed_count) && direct_.reset(jointed_count);
}

void Solver::connect_joints() {
    for (std::size_t i = 0; i < joints_.size(); ++i) {
        const JointConstraint& joint = joints_[i];
        const bool movable_a = dynamics_[joint.a].inverse_mass != 0, movable_b = dynamics_[joint.b].inverse_mass != 0;
        link(joint.a, joint.b);
        if (movable_a && movable_b) articulation_sets_.join(joint.a, joint.b);
        places_[joint.a].joint_count += movable_a ? 1 : 0;
        places_[joint.b].joint_count += movable_b ? 1 : 0;
        places_[joint.a].is_held |= !movable_b;
        places_[joint.b].is_held |= !movable_a;
        const std::uint64_t color = joint_colors_.assign(movable_a ? joint.a : 0, movable_b ? joint.b : 0);
        joint_keys_[i] = color << 32 | joint.layout.key();
    }
}

bool Solver::solve(const Contact* contacts, const RefinementLevels& levels, float seconds, Tasks& tasks,
                   LoadBody load) {
    given_contacts_ = contacts;
    levels_ = levels;
    seconds_ = seconds;
    contact_batches_.clear();
    round_count_ = 0;
    first_motions_.clear();
    if ((bouncy_ && !first_motions_.append(motions_)) || !find_islands() || !find_articulations()) return false;
    for (;;) {
        if (!make_systems() || !arrange(tasks.thread_count())) return false;
        run(tasks);
        round_ends_[++round_count_] = contact_batches_.size();
        if (!review(round_count_ < max_rounds)) return (!bouncy_ || pass_on_blows()) && limit_energy();
        for (const std::uint32_t body : body_order_)
            if (islands_[places_[body].island].group != none) load(body);
    }
}

void Solver::count(StepStatistics& statistics) const {
    statistics.contacts = count_of(contacts_);
    statistics.direct_articulations = direct_.system_count();
    for (const Island& island : islands_) {
        if (island.constraint_count == 0) continue;
        ++statistics.islands;
        statistics.refined_islands += island.level != 0 ? 1 : 0;
        statistics.most_substeps = std::max(statistics.most_substeps, levels_[island.level].substeps);
    }
}

void Solver::commit(Contact* contacts, Tasks& tasks) const {
    // A later round overwrites what an earlier one left of a rejected island.
    for (std::size_t round = 0; round < round_count_; ++round) {
        const std::size_t first = round_ends_[round], count = round_ends_[round + 1] - first;
        tasks.parallel_for(count, 256, [&](std::size_t begin, std::size_t end, unsigned) {
            for (std::size_t i = first + begin; i < first + end; ++i) {
                if (i + 2 < first + end)
                    for (const std::uint32_t ahead : contact_batches_[i + 2].contacts)
                        if (ahead != ContactBatch::empty) fetch_ahead(contacts + ahead, sizeof(Contact));
                const ContactBatch& batch = contact_batches_[i];
                const ContactResults& results = contact_results_[i];
                for (std::size_t lane = 0; lane < batch_width && batch.contacts[lane] != ContactBatch::empty; ++lane) {
                    Contact& contact = contacts[batch.contacts[lane]];
                    const auto& friction = results.friction_force;
                    contact.friction_force = {friction[0][lane], friction[1][lane], friction[2][lane]};
                    contact.twist_torque = results.twist_torque[lane];
                    contact.impulse = results.impulse[lane];
                    contact.approach_speed = results.approach_speed[lane];
                    contact.pushed = (results.pushed >> lane & 1) != 0;
                    for (std::size_t k = 0; k < Manifold::max_points; ++k) contact.forces[k] = results.forces[k][lane];
                }
            }
        });
    }
}

} // namespace drft::physics_detail
