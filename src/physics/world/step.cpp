// One step: pairs, contacts, the solver, new poses, sleep and events. All that can fail comes before anything moves.

#include "physics/world/world.hpp"

#include "base/internal/elementary.hpp"

#include <tuple>

namespace drft {

using namespace physics_detail;
using collide_detail::rotation_matrix;

namespace {

/// Metres and radians a second, below which a body is at rest.
constexpr float sleep_speed = 0.05F;
/// The broad phase leaves room for this many steps of a body's travel.
constexpr float predicted_steps = 3;
constexpr std::size_t body_grain = 128;

Softness softness(double hertz, double damping, double substep) {
    const double frequency = 2 * pi * std::min(hertz, 0.25 / substep);
    const double drag = 2 * damping + substep * frequency, stiffness = substep * frequency * drag;
    return {static_cast<float>(frequency / drag), static_cast<float>(stiffness / (1 + stiffness)),
            static_cast<float>(1 / (1 + stiffness))};
}

SolverSettings settings_for(const PhysicsOptions& options, double seconds) {
    const double substep = seconds / options.substeps;
    return {.substep = static_cast<float>(substep),
            .substeps = options.substeps,
            .iterations = options.iterations,
            .linear_decay = static_cast<float>(1 / (1 + substep * options.linear_damping)),
            .angular_decay = static_cast<float>(1 / (1 + substep * options.angular_damping)),
            .max_spin = static_cast<float>(pi / seconds),
            .contact = softness(options.contact_hertz, options.contact_damping, substep),
            .ground_contact = softness(2.0 * options.contact_hertz, options.contact_damping, substep),
            .joint = softness(options.joint_hertz, options.joint_damping, substep),
            .elliptical_friction = options.friction_model == FrictionModel::elliptical};
}

/// Euler's equations for a free body, by the implicit midpoint rule, which keeps both energy and angular momentum.
Vec3 gyroscopic_step(const Body& body, float seconds) {
    const Geometry& geometry = body.geometry;
    if (geometry.isotropic) return body.angular_velocity;
    const Mat3 turn = rotation_matrix(body.pose.rotation);
    const Vec3 start = unrotate(turn, body.angular_velocity);
    Vec3 middle = start;
    for (int round = 0; round < 3; ++round)
        middle = start + geometry.inverse_inertia * cross(geometry.inertia * middle, middle) * (seconds / 2);
    const Vec3 change = (middle - start) * 2.0F, end = start + change;
    // Too fast a spin for three rounds must not gain by it.
    const float before = dot(start, geometry.inertia * start), after = dot(end, geometry.inertia * end);
    const Vec3 spin = body.angular_velocity + turn * change;
    return after > 1.0001F * before ? spin * square_root(before / after) : spin;
}

/// For a loop over the awake bodies.
Body& fetch_awake(World& world, std::size_t rank) {
    if (rank + 6 < world.awake.size()) {
        fetch_ahead(&world.bodies[world.awake[rank + 6]], sizeof(Body));
        fetch_ahead(world.bodies[world.awake[rank + 3]].geometry.parts.data(), sizeof(ChildShape));
        fetch_ahead(world.bodies[world.awake[rank + 1]].geometry.parts[0].shape.identity(), 128);
    }
    return world.bodies[world.awake[rank]];
}

void load_body(World& world, const Body& body, const SolverSettings& settings, float seconds) {
    if (body.waiting) [[unlikely]] {
        world.solver.response(body.solver_index()) = {};
        world.solver.motion(body.solver_index()) = {};
        return;
    }
    Response response = body.response();
    response.acceleration = world.options.gravity * body.gravity_scale + body.force * response.inverse_mass;
    response.angular_acceleration = response.spin_from(body.torque);
    world.solver.response(body.solver_index()) = response;
    world.solver.motion(body.solver_index()) = {.velocity = body.velocity,
                                                .spin = limited(gyroscopic_step(body, seconds / 2), settings.max_spin)};
}

void move_body(Body& body, const Motion& motion, float seconds, float margin) {
    if (body.waiting) [[unlikely]] {
        body.force = body.torque = {};
        body.rest_steps = 0;
        return;
    }
    if (motion.turn != Vec3{}) body.pose.rotation = normalize(rotation_by(motion.turn) * body.pose.rotation);
    if (motion.turn != Vec3{} || motion.travel != Vec3{}) {
        constexpr DVec3 edge = {max_magnitude, max_magnitude, max_magnitude};
        const DVec3 local = body.geometry.centre_of_mass;
        const DVec3 arm = local == DVec3{} ? local : rotation_matrix(to_double(body.pose.rotation)) * local;
        body.centre += to_double(motion.travel);
        body.pose.position = min(max(body.centre - arm, -edge), edge);
        if (body.pose.position != body.centre - arm) body.centre = body.pose.position + arm;
    }
    find_bounds(body, margin);
    if (!body.is_dynamic()) return;
    body.velocity = limited(motion.velocity, max_speed);
    body.angular_velocity = motion.spin;
    body.angular_velocity = limited(gyroscopic_step(body, seconds / 2), max_speed);
    body.force = body.torque = {};
    // Being pushed out of an overlap moves a body without giving it speed.
    const float fastest =
        std::max({dot(body.velocity, body.velocity), dot(body.angular_velocity, body.angular_velocity),
                  dot(motion.travel, motion.travel) / (seconds * seconds)});
    body.rest_steps = fastest < sleep_speed * sleep_speed ? std::min(body.rest_steps + 1, 0xFFFFU) : 0;
}

/// Also lists it in `scratch` if it has begun or ceased to touch, or has parted.
bool add_contacts(World& world, std::uint32_t index) {
    const Pair& pair = world.pairs[index];
    if (pair.has_event() && !world.scratch.push_back(index)) return false;
    const Body &a = world.bodies[pair.link.bodies[0]], &b = world.bodies[pair.link.bodies[1]];
    const bool movable_a = a.is_movable(), movable_b = b.is_movable();
    if (!pair.solid || (!movable_a && !movable_b)) return true;
    for (Contact& contact : world.contacts.of(pair))
        if (!world.solver.add(contact, a.solver_index(), movable_a, b.solver_index(), movable_b)) return false;
    return true;
}

bool add_contacts(World& world) {
    world.scratch.clear();
    const World::Plan& plan = world.plan;
    const auto pairs_at = [&](std::size_t i) {
        return i < plan.entries.size() ? plan.pairs_of(plan.entries[i]) : std::span<const std::uint32_t>();
    };
    for (std::size_t i = 0; i < plan.entries.size(); ++i) {
        for (const std::uint32_t index : pairs_at(i + 8)) fetch_ahead(&world.pairs[index], 1);
        for (const std::uint32_t index : pairs_at(i + 4)) {
            for (const Contact& contact : world.contacts.of(world.pairs[index])) fetch_ahead(&contact, 1);
            for (const std::uint32_t body : world.pairs[index].link.bodies) fetch_ahead(&world.bodies[body], 1);
        }
        for (const std::uint32_t index : pairs_at(i))
            if (!add_contacts(world, index)) return false;
    }
    return true;
}

/// Each goes with its first awake dynamic body, in the order of adding.
bool add_joints(World& world) {
    Array<std::uint32_t>& listed = world.listed_joints;
    listed.clear();
    if (world.joints.count() == 0) return true;
    if (!listed.reserve_more(world.joints.count())) return false;
    for (const std::uint32_t slot : world.awake) {
        const Body& body = world.bodies[slot];
        if (!body.is_movable()) continue;
        const std::size_t start = listed.size();
        for_each_linked(world.joints, body.joints, [&](std::uint32_t joint, std::uint32_t other) {
            const bool first = !world.bodies[other].is_movable() || body.rank < world.bodies[other].rank;
            if (first && !world.joints[joint].broken) listed.push_back_reserved(joint);
        });
        std::ranges::sort(std::span(listed).subspan(start), {},
                          [&](std::uint32_t joint) { return world.joints[joint].serial; });
    }
    return std::ranges::all_of(listed, [&](std::uint32_t index) {
        Joint& joint = world.joints[index];
        const Body &a = world.bodies[joint.link.bodies[0]], &b = world.bodies[joint.link.bodies[1]];
        return world.solver.add(
            {&joint.rule, &joint.load, stance_of(world, joint), a.solver_index(), b.solver_index(), 0}, a.is_movable(),
            b.is_movable());
    });
}

bool event_precedes(const RankedEvent& first, const RankedEvent& second) {
    return std::tie(first.a, first.b) < std::tie(second.a, second.b);
}

/// Of the pairs in `scratch`.
void report_events(World& world) {
    world.ranked_changes.swap(world.pending_events);
    world.pending_events.clear();
    for (const std::uint32_t index : world.scratch) {
        Pair& pair = world.pairs[index];
        const bool touching = pair.contact_count > 0;
        if (std::exchange(pair.reported, touching) != touching)
            world.ranked_changes.push_back_reserved(
                world.event_of(pair, touching ? ContactPhase::enter : ContactPhase::exit));
        if (pair.parted) remove_pair(world, index);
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
        const DVec3 travel = to_double(body.velocity) * seconds;
        body.waiting = may_move && body.is_dynamic() && !may_move(merge(now, {now.min + travel, now.max + travel}));
        world.waiting_count += body.waiting ? 1 : 0;
    }
}

bool prepare_step(World& world, double seconds, FunctionRef<bool(const DAabb&)> may_move) {
    if (!find_new_pairs(world) || !update_contacts(world)) return false;
    find_waiting(world, seconds, may_move);
    const std::size_t count = world.awake.size();
    if (!world.solver.begin(count) || !add_contacts(world) || !add_joints(world) ||
        !world.solver.arrange(world.tasks().thread_count()))
        return false;
    const std::size_t events = world.pending_events.size() + world.scratch.size();
    return world.pending_events.reserve_more(world.scratch.size()) &&
           world.ranked_changes.reserve(world.pending_events.capacity()) &&
           (events <= world.changes.capacity() || world.changes.reserve(world.pending_events.capacity())) &&
           world.scratch.reserve_more(2 * count + 2) && world.fractions.resize_for_overwrite(count);
}

void move_bodies(World& world, float seconds) {
    const auto predicted = [&](const Body& body) { return body.velocity * (predicted_steps * seconds); };
    world.tasks().parallel_for(world.awake.size(), body_grain, [&](std::size_t begin, std::size_t end, unsigned) {
        for (std::size_t rank = begin; rank < end; ++rank) {
            Body& body = fetch_awake(world, rank);
            move_body(body, world.solver.motion(rank + 1), seconds, world.options.speculative_margin);
            world.scratch[rank] = needs_fat_bounds(body, predicted(body)) ? 1 : 0;
        }
    });
    for (std::size_t rank = 0; rank < world.awake.size(); ++rank)
        if (world.scratch[rank] != 0)
            update_fat_bounds(world, world.awake[rank], predicted(world.bodies[world.awake[rank]]));
}

} // namespace

Status PhysicsWorld::step(double seconds, FunctionRef<bool(const DAabb&)> may_move) {
    if (!(seconds >= 1e-6 && seconds <= 1))
        return Error(ErrorCode::invalid_argument, "the time step is %g s; it must be from 1e-06 to 1", seconds);
    World& world = *world_;
    if (!prepare_step(world, seconds, may_move)) return out_of_memory("a physics step");
    report_events(world);
    for (const std::uint32_t slot : world.fresh) world.bodies[slot].fresh = false;
    world.fresh.clear();
    static_cast<void>(world.scratch.resize_for_overwrite(2 * world.awake.size() + 2));

    const SolverSettings settings = settings_for(world.options, seconds);
    const auto duration = static_cast<float>(seconds);
    world.tasks().parallel_for(world.awake.size(), body_grain, [&](std::size_t begin, std::size_t end, unsigned) {
        for (std::size_t rank = begin; rank < end; ++rank)
            load_body(world, fetch_awake(world, rank), settings, duration);
    });
    world.solver.run(settings, world.tasks());
    if (world.options.continuous) stop_fast_bodies(world);
    move_bodies(world, duration);
    for (const std::uint32_t index : world.listed_joints) {
        Joint& joint = world.joints[index];
        joint.broken = length(joint.load.impulse) > joint.rule.break_impulse;
        if (joint.rule.motor.speed != 0 && joint.rule.motor.max_force > 0)
            for (const std::uint32_t slot : joint.link.bodies) world.bodies[slot].rest_steps = 0;
    }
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
