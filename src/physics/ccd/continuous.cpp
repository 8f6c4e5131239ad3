// Continuous collision. Before the solver, bodies get the paths that their velocities give, for speculative contacts.
// The solver may send them elsewhere, so afterwards they are swept along the paths that it chose, and any that would
// still pass into something is stopped there, to meet it in the next step.
//
// What stops is a body alone, or a whole articulation, so that no joint is pulled apart. If what it meets is moving,
// it rides along for the rest of the step. That is a new path, so the sweeps go in rounds; the last stops only
// at what is fixed and at meshes, which therefore nothing can pass.

#include "physics/ccd/sweeps.hpp"
#include "physics/ccd/trajectories.hpp"

#include <atomic>

namespace drft::physics_detail {

using namespace collide_detail;

namespace {

constexpr int sweep_rounds = 6;
/// The share of a step below which a body has got nowhere.
constexpr float stalled_time = 1e-3F;

/// Gives a jointed body an earlier rotation. A spin about a rod's length would be far more energy about any other axis,
/// so then it turns back too.
void turn_back(JointedBody& body, Quat rotation, Vec3& spin) {
    const Quat earlier = rotation * body.start;
    const Vec3 own = rotate(conjugate(body.rotation * body.start), spin), kept = rotate(conjugate(earlier), spin);
    if (dot(kept, *body.inertia * kept) > 1.01F * dot(own, *body.inertia * own)) spin = rotate(earlier, own);
    body.rotation = rotation;
}

/// Whether a joint holds a point of it to something fixed, so that its centre goes round that and not straight on.
bool is_pivoted(const World& world, const Body& body) {
    bool pivoted = false;
    for_each_linked(world.joints, body.joints, [&](std::uint32_t index, std::uint32_t other) {
        const Joint& joint = world.joints[index];
        const auto is_locked = [](JointRange range) { return range == JointRange{}; };
        pivoted |=
            world.bodies[other].is_fixed() && !joint.broken && joint.definition.kind != JointKind::distance &&
            std::all_of(joint.definition.ranges, joint.definition.ranges + JointDefinition::first_angular, is_locked);
    });
    return pivoted;
}

class Backstop {
public:
    explicit Backstop(World& world)
        : world_(world), swept_(world.ccd.swept), hits_(world.ccd.hits), stops_(world.ccd.stops) {}

    bool run() {
        if (!renew(hits_, world_.awake.size()) || !renew(swept_, 0) || !swept_.reserve_more(world_.awake.size()))
            return false;
        world_.tasks().parallel_for(world_.awake.size(), 128, [&](std::size_t begin, std::size_t end, unsigned) {
            for (std::size_t rank = begin; rank < end; ++rank) {
                hits_[rank] = false;
                if (keeps_to_prediction(rank)) continue;
                Body& body = body_at(rank);
                const bool was_fast = is_fast(body);
                take_path(body);
                hits_[rank] = body.being_swept = was_fast || is_fast(body) || world_.solver.report(rank + 1).sunk;
            }
        });
        for (std::uint32_t rank = 0; rank < world_.awake.size(); ++rank)
            if (hits_[rank]) swept_.push_back_reserved(rank);
        stops_.clear();
        for (int round = 1; round <= sweep_rounds && !swept_.empty(); ++round) {
            is_last_round_ = round == sweep_rounds;
            patience_ = round <= 2 ? 1 : round == 3 ? 0.5F : 0;
            ++world_.ccd.rounds;
            for (const std::uint32_t rank : swept_) update_fat_bounds(world_, world_.awake[rank]);
            if (!update_pairs(world_)) return false;
            if (!find_impacts()) break;
            if (stops_.empty() && !start_stops()) return false;
            choose_stops();
            apply_stops();
        }
        if (!stops_.empty()) slow_the_stalled();
        return world_.sensor_count == 0 || find_crossed_sensors();
    }

private:
    Body& body_at(std::size_t rank) const { return world_.bodies[world_.awake[rank]]; }
    std::uint32_t articulation_of(const Body& body) const { return world_.solver.articulation_of(body.solver_index()); }
    /// Those of articulations come first.
    Stop& stop_of(const Body& body) const {
        const std::uint32_t articulation = articulation_of(body);
        return stops_[articulation != 0 ? articulation : world_.solver.articulation_count() + body.rank];
    }

    /// Whether one body goes on its way whatever the other, and all that is joined to it, may do.
    bool overwhelms(const Body& body, const Body& other) const {
        return !body.is_dynamic() ||
               body.geometry.mass > overwhelming_mass * world_.solver.mass_behind(other.solver_index());
    }

    /// Then it has been swept already, and met nothing.
    bool keeps_to_prediction(std::size_t rank) const {
        const Motion& motion = world_.solver.motion(rank + 1);
        const Solver::Report& report = world_.solver.report(rank + 1);
        const Solver::Prediction& predicted = report.prediction;
        return !report.sunk && length(motion.translation - predicted.translation) +
                                       length(motion.rotation - predicted.rotation) * predicted.core_reach <=
                                   predicted.slack;
    }

    /// The straight way to where the solver has the body.
    void take_path(Body& body) const {
        const std::uint32_t index = body.solver_index();
        const Motion& motion = world_.solver.motion(index);
        Vec3 rotation = motion.rotation;
        // Rotations about changing axes do not add, but past half a turn only their sum tells which way it went.
        if (const float squared = dot(rotation, rotation);
            world_.solver.dynamics(index).jointed && squared > 0.01F && squared < 9) {
            const Quat whole = world_.solver.jointed(index).rotation;
            const Vec3 axis = {whole.x, whole.y, whole.z};
            rotation = normalize(axis) * static_cast<float>(2 * arc_tangent(length(axis), whole.w));
        }
        set_path(body, motion.translation, rotation);
    }

    /// Visits those pairs that a body looks after in this round and that may meet, with their slots in order.
    template <class Visit>
    void for_own_pairs(std::uint32_t slot, Visit visit) const {
        const Body& body = world_.bodies[slot];
        for (const Neighbor neighbor : world_.neighbors_of(body)) {
            const Body& other = world_.bodies[neighbor.body];
            if (world_.adjacency.activity(neighbor.pair()) == PairActivity::ignored ||
                (other.is_awake() && other.being_swept && other.rank < body.rank) || !may_approach(body, other))
                continue;
            neighbor.comes_later() ? visit(neighbor.pair(), slot, neighbor.body)
                                   : visit(neighbor.pair(), neighbor.body, slot);
        }
    }

    /// For a loop over the bodies that are swept.
    std::uint32_t fetch_swept(std::size_t i, std::size_t end) const {
        if (i + 3 < end) {
            fetch_ahead(&body_at(swept_[i + 3]), Body::bytes_for_pairs);
            fetch_ahead(world_.neighbors_of(body_at(swept_[i + 2])).data(), 128);
            for (const Neighbor neighbor : world_.neighbors_of(body_at(swept_[i + 1])))
                fetch_ahead(&world_.bodies[neighbor.body], Body::bytes_for_idle_pairs);
        }
        return world_.awake[swept_[i]];
    }

    /// Over 1 if they do not meet.
    SweepHit first_hit(const Pair& pair, SweepGoal goal) const {
        const Body &a = world_.bodies[pair.bodies[0]], &b = world_.bodies[pair.bodies[1]];
        SweepHit first = {2, {}};
        const auto sweep = [&](const Body& body) {
            for (const ChildShape& child : body.geometry.parts)
                first.time = std::min(first.time, sweep_against_fixed(world_, body, child, pair.bodies[1], goal));
        };
        if (b.is_fixed())
            sweep(a);
        else if (b.geometry.surface)
            sweep(seen_from(a, b));
        else
            sweep_against_moving(
                a, b, goal, [&](const ChildSweeps&, SweepHit hit) { first = hit.time < first.time ? hit : first; });
        return first;
    }

    bool find_impact(std::uint32_t index, std::uint32_t first, std::uint32_t second) {
        const Body &a = world_.bodies[first], &b = world_.bodies[second];
        if (a.sensor || b.sensor || (!a.is_movable() && !b.is_movable()) || (is_last_round_ && !b.order.fixed))
            return false;
        // An articulation would only hold itself up.
        if (articulation_of(a) != 0 && articulation_of(a) == articulation_of(b)) return false;
        // The straight way of a ride may cut through what it goes round with.
        const auto rides = [&](const Body& rider, std::uint32_t slot) {
            return !stops_.empty() && rider.is_awake() && stop_of(rider).carrier == slot &&
                   !(world_.bodies[slot].is_awake() && world_.bodies[slot].being_swept);
        };
        if (rides(a, second) || rides(b, first)) return false;
        // However short its path, contacts have not held a body that is sunk, and had no say in a ride.
        const bool unheld =
            b.order.fixed && can_meet(a, b) &&
            (world_.solver.report(a.solver_index()).sunk || (!stops_.empty() && stop_of(a).whole_ride != Vec3{}));
        const auto was_stopped = [&](const Body& body) {
            return !stops_.empty() && body.is_awake() && stop_of(body).time_reached < 1;
        };
        if (!unheld && !needs_sweep(a, b, !was_stopped(a) && !was_stopped(b))) return false;
        Pair& pair = world_.pairs[index];
        if (pair.ignored || pair.dropped_at == world_.attempts) return false;
        const SweepHit hit = first_hit(pair, unheld ? SweepGoal::unheld : SweepGoal::barrier);
        if (hit.time >= 1) return false;
        pair.impact_time = hit.time;
        pair.struck_at = world_.ccd.rounds;
        const auto approach = [&](const Body& body, float sign) {
            return sign * dot(hit.normal, body.translation) + body.turning;
        };
        pair.b_strikes = approach(b, -1) > approach(a, 1);
        return true;
    }

    bool find_impacts() {
        std::atomic<bool> any = false;
        world_.tasks().parallel_for(swept_.size(), 16, [&](std::size_t begin, std::size_t end, unsigned) {
            for (std::size_t i = begin; i < end; ++i) {
                bool hit = false;
                for_own_pairs(fetch_swept(i, end), [&](std::uint32_t pair, std::uint32_t first, std::uint32_t second) {
                    hit |= find_impact(pair, first, second);
                });
                hits_[i] = hit;
                if (hit) any.store(true, std::memory_order_relaxed);
            }
        });
        return any.load();
    }

    bool start_stops() {
        if (!stops_.resize(world_.solver.articulation_count() + world_.awake.size())) return false;
        for (const JointConstraint& joint : world_.solver.joints()) {
            const std::uint32_t of_a = world_.solver.articulation_of(joint.a),
                                of_b = world_.solver.articulation_of(joint.b);
            if (of_a != 0 && of_b != 0) continue;
            Stop& stop = stops_[of_a + of_b];
            const std::uint32_t anchor = of_a != 0 ? joint.b : joint.a;
            if (stop.anchor == no_index || stop.anchor == set_slot)
                stop.anchor = anchor != 0 ? world_.awake[anchor - 1] : set_slot;
        }
        return true;
    }

    /// Of two that could, the one that strikes stops, unless it is far the heavier.
    void choose_stop(const Pair& pair) {
        const auto [first, second] = pair.bodies;
        const Body &a = world_.bodies[first], &b = world_.bodies[second];
        const auto can_stop = [&](const Body& body, const Body& other) {
            return body.is_movable() && (!stop_of(body).pinned || overwhelms(other, body));
        };
        bool b_stops = can_stop(b, a);
        if (!b_stops && !can_stop(a, b)) return;
        if (b_stops && can_stop(a, b))
            b_stops = pair.b_strikes ? b.geometry.mass < overwhelming_mass * a.geometry.mass
                                     : a.geometry.mass > overwhelming_mass * b.geometry.mass;
        const std::uint32_t striker = b_stops ? second : first, blocker = b_stops ? first : second;
        Stop& stop = stop_of(world_.bodies[striker]);
        const auto order = [&](float time, std::uint32_t one, std::uint32_t other) {
            return std::tuple(time, world_.bodies[one].order, world_.bodies[other].order);
        };
        if (stop.time < 1 && order(stop.time, stop.striker, stop.blocker) < order(pair.impact_time, striker, blocker))
            return;
        stop.time = pair.impact_time;
        stop.striker = striker;
        stop.blocker = blocker;
    }

    void choose_stops() {
        for (Stop& stop : stops_) stop.time = 1;
        for (std::size_t i = 0; i < swept_.size(); ++i)
            if (hits_[i])
                for_own_pairs(world_.awake[swept_[i]], [&](std::uint32_t pair, std::uint32_t, std::uint32_t) {
                    if (world_.pairs[pair].struck_at == world_.ccd.rounds) choose_stop(world_.pairs[pair]);
                });
        for (Stop& stop : stops_) {
            stop.ride = {};
            stop.ride_rotation = {};
            if (stop.time < 1) stop.carrier = no_index;
            if (stop.time < 1 && stop.pinned && stop.whole_ride == Vec3{} && world_.bodies[stop.blocker].is_fixed() &&
                articulation_of(world_.bodies[stop.striker]) != 0)
                stop.time *= patience_;
            // An articulation leaves the line that was swept, which there is no round left to check.
            stop.time_reached *= is_last_round_ && stop.time < 1 ? 0 : stop.time;
            stop.whole_ride *= is_last_round_ && stop.time < 1 ? 0 : stop.time;
            if (stop.time == 1) continue;
            const Body& carrier = world_.bodies[stop.anchor != no_index ? stop.anchor : stop.blocker];
            const Body& striker = world_.bodies[stop.striker];
            stop.pinned = stop.pinned || carrier.order.fixed;
            const float from = is_last_round_ && articulation_of(striker) != 0 ? 0 : stop.time;
            const float until = carrier.is_movable() ? stop_of(carrier).time : 1;
            if (carrier.is_fixed() || until <= from ||
                (is_last_round_ ? !carrier.order.fixed : stop.pinned && !overwhelms(carrier, striker)))
                continue;
            const Vec3 arm =
                to_float(striker.centre - carrier.centre) + (striker.translation - carrier.translation) * from;
            stop.ride_rotation = rotation_by(carrier.rotation * (until - from));
            stop.ride = carrier.translation * (until - from) + (rotate(stop.ride_rotation, arm) - arm);
            stop.whole_ride += stop.ride;
            if (articulation_of(striker) == 0) stop.carrier = stop.blocker;
        }
    }

    /// A rider's velocity goes round with it, or a ball on a bat would end up flying backward. Against a free carrier
    /// it is their relative velocity that turns, which keeps their momentum and energy.
    void turn_with_carrier(const Body& rider, const Stop& stop) const {
        const Body& carrier = world_.bodies[stop.blocker];
        Vec3& own = world_.solver.motion(rider.solver_index()).linear_velocity;
        if (!carrier.is_awake() || articulation_of(carrier) != 0) {
            own = rotate(stop.ride_rotation, own);
            return;
        }
        Vec3& other = world_.solver.motion(carrier.solver_index()).linear_velocity;
        const Vec3 change = rotate(stop.ride_rotation, own - other) - (own - other);
        const float share =
            carrier.is_movable() ? rider.geometry.mass / (rider.geometry.mass + carrier.geometry.mass) : 0;
        own += change * (1 - share);
        other -= change * share;
    }

    void apply_stops() {
        for (std::uint32_t articulation = 1; articulation < world_.solver.articulation_count(); ++articulation)
            if (Stop& stop = stops_[articulation]; stop.time < 1)
                stop.time_reached = last_closed_time(world_.solver, articulation, stop.time_reached);
        swept_.clear();
        for (std::uint32_t rank = 0; rank < world_.awake.size(); ++rank) {
            Body& body = body_at(rank);
            const Stop& stop = stop_of(body);
            body.being_swept = stop.time < 1;
            if (!body.being_swept) continue;
            swept_.push_back_reserved(rank);
            Motion& motion = world_.solver.motion(rank + 1);
            Vec3 translation = motion.translation * stop.time + stop.ride, rotation = motion.rotation * stop.time;
            if (articulation_of(body) != 0) {
                const TrajectoryKey key = trajectory_at(world_.solver, rank + 1, stop.time_reached);
                translation = key.translation + stop.whole_ride;
                rotation = key.rotation;
                turn_back(world_.solver.jointed(rank + 1), key.orientation, motion.angular_velocity);
            } else if (world_.solver.dynamics(rank + 1).jointed) {
                world_.solver.jointed(rank + 1).rotation = rotation_by(rotation);
            }
            // It has not fallen as far as the solver took it, so it must not have the speed of that fall.
            const float unearned =
                2 * dot(world_.solver.dynamics(rank + 1).acceleration, motion.translation - translation);
            const float squared = dot(motion.linear_velocity, motion.linear_velocity);
            if (unearned > 0 && squared > 0)
                motion.linear_velocity = motion.linear_velocity * square_root(std::max(1 - unearned / squared, 0.0F));
            if (articulation_of(body) == 0 && stop.ride_rotation != Quat{}) turn_with_carrier(body, stop);
            // Rocking would sink it again as fast as it is pushed out.
            if (world_.solver.report(rank + 1).sunk) motion.angular_velocity *= stop.time / 2;
            motion.translation = translation;
            motion.rotation = rotation;
            take_path(body);
        }
    }

    /// What gets nowhere in two steps running would hang there for ever, so it is slowed until contacts can hold it.
    void slow_the_stalled() const {
        for (std::uint32_t rank = 0; rank < world_.awake.size(); ++rank) {
            const Body& body = body_at(rank);
            if (stop_of(body).time_reached > stalled_time || stop_of(body).whole_ride != Vec3{}) continue;
            world_.solver.report(rank + 1).stalled = true;
            if (!body.stalled) continue;
            Motion& motion = world_.solver.motion(rank + 1);
            motion.linear_velocity *= 0.5F;
            motion.angular_velocity *= 0.5F;
        }
    }

    bool find_crossed_sensors() const {
        for (const std::uint32_t slot : world_.awake) world_.bodies[slot].being_swept = is_fast(world_.bodies[slot]);
        bool listed = true;
        for (const std::uint32_t slot : world_.awake) {
            if (!world_.bodies[slot].being_swept) continue;
            for_own_pairs(slot, [&](std::uint32_t index, std::uint32_t first, std::uint32_t second) {
                const Body &a = world_.bodies[first], &b = world_.bodies[second];
                const Pair& pair = world_.pairs[index];
                if ((!a.sensor && !b.sensor) || pair.ignored || pair.contact_count > 0 || !needs_sweep(a, b) ||
                    first_hit(pair, SweepGoal::touch).time > 1)
                    return;
                if (!pair.has_event()) listed &= world_.event_pairs.push_back(index);
                world_.activate(index).crossed = true;
            });
        }
        return listed;
    }

    World& world_;
    /// The ranks of the bodies that this round sweeps, and whether each has hit something.
    Array<std::uint32_t>& swept_;
    Array<bool>& hits_;
    Array<Stop>& stops_;
    bool is_last_round_ = false;
    /// What is kept of the way to scenery that an articulation has met before. One that is being ground into it would
    /// use up the rounds by inches, and have none left to get out of the way of what pushes it.
    float patience_ = 1;
};

} // namespace

bool predict_paths(World& world) {
    Array<bool>& outgrown = world.ccd.hits;
    if (!renew(outgrown, world.awake.size())) return false;
    world.tasks().parallel_for(world.awake.size(), 128, [&](std::size_t begin, std::size_t end, unsigned) {
        for (std::size_t rank = begin; rank < end; ++rank) {
            if (rank + 6 < end) fetch_ahead(&world.bodies[world.awake[rank + 6]], sizeof(Body));
            Body& body = world.bodies[world.awake[rank]];
            // Gravity is left out, or whatever rests would seem to be falling through its floor.
            Vec3 translation = limited(body.linear_velocity, max_speed) * world.seconds;
            const Vec3 rotation =
                limited(body.angular_velocity, max_angular_speed(body, world.seconds)) * world.seconds;
            body.pivot = {};
            body.pushing_mass = 0;
            if (dot(rotation, rotation) > curved_angle * curved_angle && is_pivoted(world, body)) {
                body.pivot = cross(rotation, translation) / dot(rotation, rotation);
                translation = body.pivot - rotate(rotation_by(rotation), body.pivot);
            }
            set_path(body, translation, rotation);
            outgrown[rank] = merge(body.fat_bounds, body.swept_bounds) != body.fat_bounds;
        }
    });
    for (std::size_t rank = 0; rank < world.awake.size(); ++rank)
        if (outgrown[rank]) update_fat_bounds(world, world.awake[rank]);
    return true;
}

bool stop_at_impacts(World& world) {
    return Backstop(world).run();
}

} // namespace drft::physics_detail
