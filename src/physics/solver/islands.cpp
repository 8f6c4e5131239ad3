// Finds a step's islands and articulations, and judges how well each was solved.

#include "physics/solver/solver.hpp"

#include <algorithm>

namespace drft::physics_detail {

namespace {

/// In thicknesses of the thinner body: the compression that a contact may have at rest, the depth that one step may
/// add, and the depth at which a body's centre is in danger.
constexpr float contact_tolerance = 0.018F, max_contact_growth = 0.2F, sunk_depth = 0.4F;
/// The ratio of masses from which a load is foreseen, and the strain from which it is not waited for.
constexpr float heavy_load = 8, max_expected_strain = 3;
/// A column of n bodies on springs buckles under its own weight unless its base is compressed by less than about
/// 1 / n^2, so from this height on the tolerance shrinks.
constexpr float buckling_height = 8;
/// In tolerances: the error that one step may add to a joint that is solved by iteration, and directly.
constexpr float max_joint_growth = 16, max_direct_growth = 4;
/// Iteration cannot hold an articulation of more joints than this, or one that weighs so many times one of its links.
constexpr std::uint32_t long_articulation = 24;
constexpr float heavy_articulation = 40;
/// Seconds for which an articulation stays with the direct solver after it last needed to.
constexpr float direct_hold = 0.25F;
/// Against a contact's 1: what a joint costs in a substep.
constexpr std::uint32_t joint_work = 4;

/// An error that a joint began with, and that is being corrected, is no sign of weakness.
float strain_of(const JointConstraint& joint) {
    const bool recovering = joint.last_error < joint.first_error - std::min(0.1F * joint.first_error, 2.0F);
    return recovering ? 0 : joint.last_error;
}

} // namespace

bool Solver::find_islands() {
    islands_.clear();
    if (!islands_.reserve_more(places_.size())) return false;
    for (std::uint32_t body = 1; body < places_.size(); ++body) {
        const std::uint32_t root = island_sets_.root_of(body);
        Place& place = places_[body];
        place.island = root == body ? count_of(islands_) : places_[root].island;
        if (root == body) islands_.push_back_reserved({});
        Island& island = islands_[place.island];
        ++island.body_count;
        // Most constraints are counted from both their ends.
        island.constraint_count += place.contact_count + joint_work * place.joint_count;
        island.level = std::max(island.level, reports_[body].level);
    }
    for (Island& island : islands_) {
        island.constraint_count = (island.constraint_count + 1) / 2;
        if (island.constraint_count != 0) island.highest_level = levels_->highest_for(island.constraint_count);
        island.level = std::min(island.level, island.highest_level);
    }
    return true;
}

bool Solver::find_articulations() {
    articulations_.clear();
    if (!articulations_.resize(1) || !renew(articulated_joints_, joints_.size())) return false;
    if (joints_.empty()) return true;
    for (std::uint32_t body = 1; body < places_.size(); ++body) {
        if (places_[body].joint_count == 0) continue;
        const std::uint32_t root = articulation_sets_.root_of(body);
        places_[body].articulation = root == body ? count_of(articulations_) : places_[root].articulation;
        if (root == body && !articulations_.push_back({.joints = {}, .island = places_[body].island})) return false;
    }
    const auto joints_with = [&](const JointConstraint& joint) -> IndexRange& {
        return articulations_[places_[movable_body(joint)].articulation].joints;
    };
    for (const JointConstraint& joint : joints_) ++joints_with(joint).end;
    std::uint32_t place = 0;
    for (Articulation& articulation : articulations_) place += std::exchange(articulation.joints, {place, place}).end;
    for (JointConstraint& joint : joints_) articulated_joints_[joints_with(joint).end++] = &joint;

    for (Articulation& articulation : articulations_) {
        // One joint is solved exactly by itself, and joints that were asked to be soft stay so.
        articulation.can_be_direct = articulation.joints.size() > 1 && levels_->joint_strictness == 1;
        float mass = 0, lightest_link = 0;
        for (const JointConstraint* joint : articulation.joints.of(articulated_joints_)) {
            articulation.wants_direct |= joint->before.direct_time > 0;
            for (const std::uint32_t body : {joint->a, joint->b}) {
                const std::uint32_t joint_count = places_[body].joint_count;
                if (joint_count != 0) mass += 1 / (dynamics_[body].inverse_mass * static_cast<float>(joint_count));
                if (joint_count > 1) lightest_link = std::max(lightest_link, dynamics_[body].inverse_mass);
            }
        }
        articulation.wants_direct |=
            articulation.joints.size() > long_articulation || mass * lightest_link > heavy_articulation;
    }
    return true;
}

bool Solver::make_systems() {
    for (Articulation& articulation : articulations_) {
        if (!articulation.wants_direct || !articulation.can_be_direct || articulation.system != none) continue;
        const DirectSolver::Outcome outcome = direct_.add(articulation.joints.of(articulated_joints_), bodies());
        if (outcome == DirectSolver::Outcome::out_of_memory) return false;
        articulation.can_be_direct = outcome == DirectSolver::Outcome::added;
        if (articulation.can_be_direct) articulation.system = direct_.system_count() - 1;
    }
    return true;
}

void Solver::review_contacts() {
    const float strictness = levels_->contact_strictness;
    for (std::size_t i = round_ends_[round_count_ - 1]; i < round_ends_[round_count_]; ++i) {
        const ContactBatch& batch = contact_batches_[i];
        const ContactResults& results = contact_results_[i];
        for (std::size_t lane = 0; lane < batch_width && batch.contacts[lane] != ContactBatch::empty; ++lane) {
            const std::uint32_t a = std::max(batch.a[lane], batch.b[lane]), b = std::min(batch.a[lane], batch.b[lane]);
            const float failure = results.growth[lane] * (strictness / max_contact_growth);
            float strain = results.compression[lane] * (strictness / contact_tolerance);
            Island& island = islands_[places_[a].island];
            if (places_[a].contact_count <= 2 && (b == 0 || places_[b].contact_count <= 2) &&
                static_cast<float>(island.body_count) > buckling_height) {
                // The height of the column is its load, in weights of this body.
                const auto& forces = results.forces;
                const Dynamics& body = dynamics_[a];
                const float load = (forces[0][lane] + forces[1][lane]) + (forces[2][lane] + forces[3][lane]);
                const float height = std::min(static_cast<float>(island.body_count),
                                              load * body.inverse_mass / (length(body.acceleration) + 1e-6F));
                strain *= std::max(1.0F, height * height / (buckling_height * buckling_height));
            }
            if (results.sinking[lane] * seconds_ > 0.1F * contact_tolerance) {
                // A far heavier body that is still sinking will not stop until the contact bears its weight.
                const bool a_is_heavy = dynamics_[a].inverse_mass < dynamics_[b].inverse_mass;
                const Dynamics &heavy = dynamics_[a_is_heavy ? a : b], &light = dynamics_[a_is_heavy ? b : a];
                if (heavy.inverse_mass != 0 && light.inverse_mass > heavy_load * heavy.inverse_mass) {
                    const SubstepSettings& settings = (*levels_)[island.level];
                    const float impulse = length(heavy.acceleration) * settings.substep / heavy.inverse_mass;
                    const float expected = impulse * light.inverse_mass * settings.contact.compliance() * strictness /
                                           (contact_tolerance * std::min(heavy.thickness, light.thickness));
                    strain = std::max(strain, expected);
                    if (expected > max_expected_strain)
                        island.expected_strain = std::max(island.expected_strain, expected);
                }
            }
            strain = std::max(strain, failure);
            reports_[a].strain = std::max(reports_[a].strain, strain);
            reports_[b].strain = std::max(reports_[b].strain, strain);
            if (failure > 1) island.failure = std::max(island.failure, failure);
            if (results.depth[lane] <= sunk_depth) continue;
            reports_[a].sunk |= dynamics_[b].inverse_mass == 0;
            reports_[b].sunk |= dynamics_[a].inverse_mass == 0;
        }
    }
}

void Solver::review_joints() {
    const float strictness = levels_->joint_strictness;
    for (Articulation& articulation : std::span(articulations_).subspan(1)) {
        Island& island = islands_[articulation.island];
        if (island.group == none) continue;
        const bool direct = articulation.system != none, can_upgrade = !direct && articulation.can_be_direct;
        const float substep = (*levels_)[island.level].substep;
        for (JointConstraint* joint : articulation.joints.of(articulated_joints_)) {
            float strain = strain_of(*joint) * strictness;
            const float failure =
                (joint->last_error - joint->first_error) * strictness / (direct ? max_direct_growth : max_joint_growth);
            const bool needs_direct = direct ? joint->soft_error > 0.5F : strain > 1;
            joint->after.direct_time =
                needs_direct ? direct_hold : std::max(joint->before.direct_time - seconds_, 0.0F);
            if (can_upgrade) {
                if (failure > 1) island.upgraded = articulation.wants_direct = true;
                continue;
            }
            if (joint->layout.is_distance()) {
                // A rope of length l under tension T swings its ends sideways at w^2 = T / (m l), and h w must stay
                // small.
                const float inverse_mass = dynamics_[joint->a].inverse_mass + dynamics_[joint->b].inverse_mass;
                const float rope = std::max(length(joint->frames.gap), 0.1F * joint->size);
                const float tension = std::max(joint->after.tension, length(joint->after.impulse) / seconds_);
                const float swing = 2 * substep * substep * tension * inverse_mass / rope;
                strain = std::max(strain, swing);
                if (swing > max_expected_strain) island.expected_strain = std::max(island.expected_strain, swing);
            }
            island.failure = std::max(island.failure, failure);
            for (const std::uint32_t body : {joint->a, joint->b})
                reports_[body].strain = std::max({reports_[body].strain, strain, failure});
        }
    }
}

bool Solver::review(bool may_reject) {
    review_contacts();
    review_joints();
    for (const std::uint32_t body : body_order_) reports_[body].level = islands_[places_[body].island].level;
    bool any = false;
    for (Island& island : islands_) {
        const float failure = std::exchange(island.failure, 0.0F),
                    expected = std::exchange(island.expected_strain, 0.0F);
        const bool upgraded = std::exchange(island.upgraded, false),
                   refined = (failure > 1 || expected > 0) && island.level < island.highest_level;
        if (!may_reject || (!upgraded && !refined)) island.group = none;
        any |= island.group != none;
        if (island.group == none || !refined) continue;
        // The depth of an impact falls with h and not h^2, and a body that has been crushed flat understates it.
        const float doubled = 2 * static_cast<float>(round_count_) * failure;
        const std::uint8_t for_impact = failure > 1 ? RefinementLevels::needed(island.level, doubled * doubled, 2) : 0;
        island.level = std::min(island.highest_level,
                                std::max(for_impact, RefinementLevels::needed(island.level, expected, 0.8F)));
    }
    return any;
}

} // namespace drft::physics_detail
