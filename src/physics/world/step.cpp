// One step: pairs, contacts, the solver, new poses, sleep and events. All that can fail comes before anything moves.

#include "physics/world/world.hpp"

#include <atomic>
#include <tuple>

namespace drft {

using namespace physics_detail;

namespace {

constexpr std::size_t body_grain = 128;

/// For a loop over the awake bodies.
Body& fetch_awake(World& world, std::size_t rank) {
    if (rank + 6 < world.awake.size()) {
        fetch_ahead(&world.bodies[world.awake[rank + 6]], sizeof(Body));
        fetch_ahead(world.bodies[world.awake[rank + 3]].geometry.parts.data(), sizeof(ChildShape));
        fetch_ahead(world.bodies[world.awake[rank + 1]].geometry.parts[0].shape.identity(), 128);
    }
    return world.bodies[world.awake[rank]];
}

/// Also lists it if it may have an event.
bool add_contacts(World& world, std::uint32_t index) {
    const Pair& pair = world.pairs[index];
    if (pair.has_event() && !world.event_pairs.push_back(index)) return false;
    const Body &a = world.bodies[pair.bodies[0]], &b = world.bodies[pair.bodies[1]];
    const bool movable_a = a.is_movable(), movable_b = b.is_movable();
    if (!pair.solid || (!movable_a && !movable_b)) return true;
    const std::uint32_t end = pair.first_contact + pair.contact_count + pair.speculative_count;
    for (std::uint32_t i = pair.first_contact; i < end; ++i)
        if (!world.solver.add(i, world.contacts.data()[i], a.solver_index(), movable_a, b.solver_index(), movable_b))
            return false;
    return true;
}

bool add_contacts(World& world) {
    world.event_pairs.clear();
    const World::Plan& plan = world.plan;
    const auto pairs_at = [&](std::size_t i) {
        return i < plan.entries.size() ? plan.pairs_of(plan.entries[i]) : std::span<const std::uint32_t>();
    };
    for (std::size_t i = 0; i < plan.entries.size(); ++i) {
        for (const std::uint32_t index : pairs_at(i + 8)) fetch_ahead(&world.pairs[index], 1);
        for (const std::uint32_t index : pairs_at(i + 4)) {
            for (const Contact& contact : world.contacts.of(world.pairs[index])) fetch_ahead(&contact, 1);
            for (const std::uint32_t body : world.pairs[index].bodies) fetch_ahead(&world.bodies[body], 1);
        }
        for (const std::uint32_t index : pairs_at(i))
            if (!add_contacts(world, index)) return false;
    }
    return true;
}

JointConstraint constraint_of(const World& world, const Joint& joint) {
    const Body &a = world.bodies[joint.link.bodies[0]], &b = world.bodies[joint.link.bodies[1]];
    const auto size_of = [](const Body& body) { return body.is_dynamic() ? std::min(body.geometry.reach, 1.0F) : 1; };
    return {.a = a.solver_index(),
            .b = b.solver_index(),
            .layout = JointLayout(joint.definition),
            .definition = &joint.definition,
            .size = std::min(size_of(a), size_of(b)),
            .direct_time = joint.direct_time,
            .frames = frames_of(world, joint),
            .before = joint.forces};
}

/// Each goes with its first awake dynamic body, in the order of adding.
bool add_joints(World& world) {
    Array<std::uint32_t>& listed = world.listed_joints;
    listed.clear();
    if (world.joints.count() == 0) return true;
    if (!listed.reserve_more(world.joints.count())) return false;
    for (std::size_t rank = 0; rank < world.awake.size(); ++rank) {
        if (rank + 8 < world.awake.size()) {
            fetch_ahead(&world.bodies[world.awake[rank + 8]].joints, 1);
            fetch_ahead(&world.bodies[world.awake[rank + 8]].rank, 1);
            if (const LinkList ahead = world.bodies[world.awake[rank + 4]].joints; ahead.count != 0)
                fetch_ahead(&world.joints[ahead.first / 2], 1);
        }
        const Body& body = world.bodies[world.awake[rank]];
        if (!body.is_movable()) continue;
        const std::size_t start = listed.size();
        for_each_linked(world.joints, body.joints, [&](std::uint32_t joint, std::uint32_t other) {
            const bool first = !world.bodies[other].is_movable() || body.rank < world.bodies[other].rank;
            if (first && !world.joints[joint].broken) listed.push_back_reserved(joint);
        });
        std::ranges::sort(std::span(listed).subspan(start), {},
                          [&](std::uint32_t joint) { return world.joints[joint].serial; });
    }
    if (!world.solver.begin_joints(listed.size())) return false;
    world.tasks().parallel_for(listed.size(), body_grain, [&](std::size_t begin, std::size_t end, unsigned) {
        for (std::size_t i = begin; i < end; ++i) {
            if (i + 8 < end) {
                fetch_ahead(&world.joints[listed[i + 8]], sizeof(Joint));
                for (const std::uint32_t slot : world.joints[listed[i + 4]].link.bodies)
                    fetch_ahead(&world.bodies[slot], Body::bytes_for_pairs);
            }
            world.solver.joint(i) = constraint_of(world, world.joints[listed[i]]);
        }
    });
    world.solver.connect_joints();
    return true;
}

bool event_precedes(const RankedEvent& first, const RankedEvent& second) {
    return std::tie(first.a, first.b) < std::tie(second.a, second.b);
}

void report_events(World& world) {
    world.ranked_changes.swap(world.pending_events);
    world.pending_events.clear();
    for (const std::uint32_t index : world.event_pairs) {
        Pair& pair = world.pairs[index];
        const bool touching = std::exchange(pair.crossed, false) || pair.contact_count > 0 ||
                              std::ranges::any_of(world.contacts.speculative_of(pair), &Contact::pushed);
        pair.speculative_count = 0;
        pair.expects_impact = false;
        if (std::exchange(pair.reported, touching) != touching)
            world.ranked_changes.push_back_reserved(
                world.event_of(pair, touching ? ContactPhase::enter : ContactPhase::exit));
        // The sweeps may have brought them together again.
        if (std::exchange(pair.parted, false) &&
            have_parted(world.bodies[pair.bodies[0]], world.bodies[pair.bodies[1]]))
            remove_pair(world, index);
    }
    std::ranges::sort(world.ranked_changes, event_precedes);
    world.changes.clear();
    for (const RankedEvent& change : world.ranked_changes) world.changes.push_back_reserved(change.event);
}

void find_waiting(World& world, double seconds, FunctionRef<bool(const DAabb&)> may_move) {
    if (!may_move && world.waiting_count == 0) return;
    world.waiting_count = 0;
    for (const std::uint32_t slot : world.awake) {
        Body& body = world.bodies[slot];
        const DAabb now = to_double(body.bounds);
        const DVec3 travel = to_double(body.linear_velocity) * seconds;
        body.waiting = may_move && body.is_dynamic() && !may_move(merge(now, {now.min + travel, now.max + travel}));
        world.waiting_count += body.waiting ? 1 : 0;
    }
}

/// All that can fail. It changes no body, force or event.
bool solve_step(World& world, double seconds, FunctionRef<bool(const DAabb&)> may_move) {
    if (!update_crowd(world)) return false;
    sort_awake(world);
    if ((world.options.continuous && !predict_paths(world)) || !update_pairs(world) || !update_contacts(world))
        return false;
    find_waiting(world, seconds, may_move);
    const std::size_t count = world.awake.size();
    if (!world.solver.begin(count, world.joints.count() != 0) || !add_contacts(world)) return false;
    world.tasks().parallel_for(count, body_grain, [&](std::size_t begin, std::size_t end, unsigned) {
        for (std::size_t rank = begin; rank < end; ++rank) load_body(world, fetch_awake(world, rank));
    });
    const auto load = [&](std::uint32_t body) { load_body(world, world.bodies[world.awake[body - 1]]); };
    if (!add_joints(world) ||
        !world.solver.solve(world.contacts.data(), RefinementLevels(world.options, seconds), world.seconds,
                            world.tasks(), load) ||
        (world.options.continuous && !stop_at_impacts(world)))
        return false;
    const std::size_t events = world.pending_events.size() + world.event_pairs.size();
    return world.pending_events.reserve_more(world.event_pairs.size()) &&
           world.ranked_changes.reserve(world.pending_events.capacity()) &&
           (events <= world.changes.capacity() || world.changes.reserve(world.pending_events.capacity())) &&
           renew(world.scratch, count + 1) && world.sleep_islands.reset(count + 1);
}

void move_bodies(World& world) {
    world.tasks().parallel_for(world.awake.size(), body_grain, [&](std::size_t begin, std::size_t end, unsigned) {
        for (std::size_t rank = begin; rank < end; ++rank) {
            Body& body = fetch_awake(world, rank);
            move_body(world, body);
            world.scratch[rank] = needs_fat_bounds(world, body) ? 1 : 0;
        }
    });
    for (std::size_t rank = 0; rank < world.awake.size(); ++rank)
        if (world.scratch[rank] != 0) update_fat_bounds(world, world.awake[rank]);
}

void commit_joints(World& world) {
    std::atomic<bool> driven = false;
    const std::span<const std::uint32_t> listed = world.listed_joints;
    world.tasks().parallel_for(listed.size(), 4 * body_grain, [&](std::size_t begin, std::size_t end, unsigned) {
        for (std::size_t i = begin; i < end; ++i) {
            if (i + 8 < end) fetch_ahead(&world.joints[listed[i + 8]].definition.motor, 128);
            Joint& joint = world.joints[listed[i]];
            joint.forces = world.solver.joints()[i].after;
            joint.direct_time = world.solver.joints()[i].direct_time;
            joint.broken = length(joint.forces.impulse) > joint.definition.break_impulse;
            if (joint.definition.is_driven()) driven.store(true, std::memory_order_relaxed);
        }
    });
    if (!driven.load()) return;
    for (const std::uint32_t index : listed)
        if (const Joint& joint = world.joints[index]; joint.definition.is_driven())
            for (const std::uint32_t slot : joint.link.bodies)
                if (world.bodies[slot].is_dynamic()) restart_rest(world.bodies[slot]);
}

} // namespace

Status PhysicsWorld::step(double seconds, FunctionRef<bool(const DAabb&)> may_move) {
    if (!(seconds >= 1e-6 && seconds <= 1))
        return Error(ErrorCode::invalid_argument, "the time step is %g s; it must be from 1e-06 to 1", seconds);
    World& world = *world_;
    world.seconds = static_cast<float>(seconds);
    if (!solve_step(world, seconds, may_move)) return out_of_memory("a physics step");
    world.solver.commit(world.contacts.data(), world.tasks());
    report_events(world);
    for (const std::uint32_t slot : world.fresh) {
        world.bodies[slot].fresh = false;
        world.changed_bodies.note(slot);
    }
    world.fresh.clear();
    move_bodies(world);
    commit_joints(world);
    send_to_sleep(world);
    ++world.steps;
    return {};
}

std::span<const ContactEvent> PhysicsWorld::contact_changes() const {
    return world_->changes;
}

Status PhysicsWorld::contact_events(Array<ContactEvent>& events) const {
    const World& world = *world_;
    const std::size_t most = world.changes.size() +
                             static_cast<std::size_t>(std::ranges::count(world.pairs.places(), true, &Pair::reported));
    if (most > events.capacity() && !events.reserve_more(most - events.size())) return out_of_memory("contact events");
    events.clear();
    for (const Pair& pair : world.pairs.places()) {
        if (!pair.reported) continue;
        const RankedEvent stay = world.event_of(pair, ContactPhase::stay);
        if (!std::ranges::binary_search(world.ranked_changes, stay, event_precedes))
            events.push_back_reserved(stay.event);
    }
    const auto ranked = [&](ContactEvent event) {
        return RankedEvent{world.bodies[event.a.index].order, world.bodies[event.b.index].order, event};
    };
    std::ranges::sort(events, event_precedes, ranked);

    // Merges the changes in, from the back.
    std::size_t stays = events.size(), changes = world.changes.size();
    static_cast<void>(events.resize_for_overwrite(stays + changes));
    while (changes > 0) {
        const bool stay_is_last =
            stays > 0 && event_precedes(world.ranked_changes[changes - 1], ranked(events[stays - 1]));
        const std::size_t place = stays + changes - 1;
        events[place] = stay_is_last ? events[--stays] : world.changes[--changes];
    }
    return {};
}

} // namespace drft
