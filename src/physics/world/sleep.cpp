// An island is never stored: waking floods through contacts and joints, and sleep finds islands when a body is ready.

#include "physics/world/world.hpp"

#include "base/internal/try.hpp"

namespace drft {

using namespace physics_detail;

namespace {

constexpr float seconds_before_sleep = 1;
/// Metres a second, at the farthest point, below which a body is at rest. For a small body it is less, and for a vast
/// one more, since rounding alone moves that: these many reaches a second.
constexpr float sleep_speed = 0.05F, small_sleep_rate = 0.25F, vast_sleep_rate = 2e-4F;
/// How many times that speed it may have for a moment.
constexpr float tremble_ratio = 8;
/// Metres a second squared.
constexpr float balanced_acceleration = 2e-3F;
/// A body rocks in place while it stays within this share of its reach, and goes so many times as far as it gets.
constexpr float rocking_range = 0.25F, rocking_detour = 4;
/// Seconds of that until it is damped and until it is at rest, and the damping for each second. A body of over a
/// metre's reach swings more slowly, and its time goes by the root of that.
constexpr float seconds_before_damping = 2, seconds_of_rocking = 6, rocking_damping = 2;

/// About how far, or how fast, a body's farthest point moves.
float of_farthest_point(const Body& body, Vec3 linear, Vec3 angular) {
    const Geometry& geometry = body.geometry;
    if (!geometry.isotropic) angular = rotate(conjugate(body.pose.rotation), angular);
    return length(linear) + square_root(std::max(geometry.spin_lever * dot(angular, geometry.inertia * angular), 0.0F));
}

void wake_neighbours(World& world, std::uint32_t slot) {
    const auto wake_sleeper = [&](std::uint32_t other) {
        if (world.bodies[other].is_dynamic() && !world.bodies[other].is_awake()) wake_body(world, other);
    };
    for (const Neighbor neighbor : world.neighbors_of(world.bodies[slot])) {
        const Pair& pair = world.pairs[neighbor.pair()];
        if (pair.solid && (pair.contact_count > 0 || pair.reported)) wake_sleeper(neighbor.body);
    }
    for_each_linked(world.joints, world.bodies[slot].joints, [&](std::uint32_t joint, std::uint32_t other) {
        if (!world.joints[joint].broken) wake_sleeper(other);
    });
}

bool is_ready(const Body& body) {
    if (body.is_dynamic()) return body.rest_time >= 0.9999F * seconds_before_sleep;
    return body.linear_velocity == Vec3{} && body.angular_velocity == Vec3{};
}

} // namespace

namespace physics_detail {

void wake_body(World& world, std::uint32_t slot) {
    Body& body = world.bodies[slot];
    restart_rest(body);
    if (body.is_awake() || !body.enabled) return;
    body.rank = static_cast<std::uint32_t>(world.awake.size());
    world.awake.push_back_reserved(slot);
    world.awake_sorted = false;
}

void unlist_awake(World& world, Body& body) {
    if (!body.is_awake()) return;
    // It leaves no gap, so the list never outgrows the room that it has for each body once.
    const std::uint32_t last = world.awake.back();
    world.awake[world.bodies[last].rank = body.rank] = last;
    world.awake.pop_back();
    body.rank = no_index;
    world.awake_sorted = false;
}

// It goes by the mean speed of the farthest point. That lets a loaded body sleep though it still trembles, and keeps
// awake one that is being pushed out of an overlap, which has no velocity.
void update_rest(Body& body, const Motion& motion, float seconds) {
    if (body.rest_time == 0) {
        body.rest_translation = body.rest_rotation = {};
        body.early_drift = 0;
    }
    body.rest_time += seconds;
    body.rest_translation += motion.translation;
    body.rest_rotation += motion.rotation;
    const float reach = body.geometry.reach;
    const float limit = std::max(std::min(sleep_speed, small_sleep_rate * reach), vast_sleep_rate * reach);
    if (of_farthest_point(body, body.linear_velocity, body.angular_velocity) > tremble_ratio * limit) {
        body.rest_time = 0;
        return;
    }
    const float drift = of_farthest_point(body, body.rest_translation, body.rest_rotation);
    if (body.rest_time < seconds_before_sleep / 2 + seconds) body.early_drift = std::max(body.early_drift, drift);
    // However slowly it starts, what gathers speed is toppling or rolling away.
    const bool gathering = drift > std::max(2.5F * body.early_drift, limit * seconds_before_sleep / 10);
    if (drift > limit * std::max(body.rest_time, seconds_before_sleep / 4) || gathering) {
        body.rest_time = 0;
    } else if (body.rest_time >= seconds_before_sleep) {
        // While it waits for its island, older movement fades.
        const float kept = seconds_before_sleep / std::exchange(body.rest_time, seconds_before_sleep);
        body.rest_translation *= kept;
        body.rest_rotation *= kept;
    }
}

void stay_awake_off_balance(Body& body, Vec3 change_of_spin, float seconds) {
    if (length(change_of_spin) * body.geometry.reach > balanced_acceleration * seconds)
        body.rest_time = std::min(body.rest_time, seconds_before_sleep - 1.5F * seconds);
}

// Contacts lose nothing to rolling, so a shard on a ridge would rock for minutes, and one whose contacts come and go
// would tremble for ever. What still moves after seconds of damping is moved by the solver's noise alone.
void update_rocking(Body& body, const Motion& motion, bool touching, float seconds) {
    Rocking& rocking = body.rocking;
    if (!touching && rocking.time == 0) return;
    rocking.translation += motion.translation;
    rocking.rotation += motion.rotation;
    const float progress = of_farthest_point(body, rocking.translation, rocking.rotation);
    if (progress > rocking_range * body.geometry.reach) {
        rocking = {};
        return;
    }
    const float own_seconds = seconds / square_root(std::max(body.geometry.reach, 1.0F));
    rocking.distance += of_farthest_point(body, motion.translation, motion.rotation);
    rocking.time += touching ? own_seconds : -own_seconds;
    if (rocking.time <= 0) rocking = {};
    const bool goes_nowhere = rocking.distance > rocking_detour * progress;
    if (rocking.time >= seconds_of_rocking) {
        if (goes_nowhere) body.rest_time = seconds_before_sleep;
        // Older movement fades.
        const float faded = seconds_of_rocking / rocking.time;
        rocking = {rocking.translation * faded, rocking.rotation * faded, seconds_of_rocking, rocking.distance * faded};
    }
    if (rocking.time < seconds_before_damping || !goes_nowhere) return;
    const float kept = 1 / (1 + rocking_damping * own_seconds);
    body.linear_velocity *= kept;
    body.angular_velocity *= kept;
}

void wake_island(World& world, std::uint32_t slot) {
    const Body& body = world.bodies[slot];
    const bool island_is_awake = body.is_dynamic() && body.is_awake();
    if (!body.is_fixed()) wake_body(world, slot);
    if (island_is_awake) return;
    std::size_t next = world.awake.size();
    wake_neighbours(world, slot);
    while (next < world.awake.size()) wake_neighbours(world, world.awake[next++]);
}

void send_to_sleep(World& world) {
    const auto ready = [&](std::uint32_t slot) { return is_ready(world.bodies[slot]); };
    if (!world.options.allow_sleep || std::ranges::none_of(world.awake, ready)) return;

    // By the solver's numbers. A kinematic body joins no island, but keeps awake those that it touches as it moves.
    const std::size_t count = world.awake.size() + 1;
    UnionFind& islands = world.sleep_islands;
    const std::span<std::uint32_t> restless = world.scratch;
    restless[0] = 0;
    for (std::size_t i = 1; i < count; ++i) restless[i] = ready(world.awake[i - 1]) ? 0 : 1;
    const auto join = [&](std::uint32_t a, std::uint32_t b) {
        if (world.solver.dynamics(a).inverse_mass == 0) std::swap(a, b);
        const std::uint32_t either = restless[islands.root_of(a)] | restless[islands.root_of(b)];
        if (world.solver.dynamics(b).inverse_mass != 0) islands.join(a, b);
        restless[islands.root_of(a)] = either;
    };
    for (const Solver::ContactItem& contact : world.solver.contacts()) {
        join(contact.a, contact.b);
        // A belt keeps awake what it touches, however slowly it runs.
        if (world.solver.traits_of(contact).surface_velocity == Vec3{}) continue;
        for (const std::uint32_t body : {contact.a, contact.b})
            if (world.solver.dynamics(body).inverse_mass != 0) restless[islands.root_of(body)] = 1;
    }
    for (const JointConstraint& joint : world.solver.joints()) join(joint.a, joint.b);

    std::uint32_t kept = 0;
    for (std::uint32_t i = 1; i < count; ++i) {
        const std::uint32_t slot = world.awake[i - 1];
        Body& body = world.bodies[slot];
        if (restless[islands.root_of(i)] != 0) {
            body.rank = kept;
            world.awake[kept++] = slot;
        } else {
            body.rank = no_index;
            body.was_awake = false;
            world.sleep_changes.push_back_reserved({world.id_of(slot), true});
            world.changed_bodies.note(slot);
            body.linear_velocity = body.angular_velocity = {};
        }
    }
    world.awake.truncate(kept);
}

} // namespace physics_detail

Status PhysicsWorld::wake(BodyId body) {
    DRFT_TRY(check_idle(*world_));
    DRFT_TRY(check_body(*world_, body));
    wake_island(*world_, body.index);
    return {};
}

void PhysicsWorld::wake_bodies(const DAabb& box) {
    if (is_empty(box) || world_->is_stepping) return;
    const Aabb reach = rounded_out(box);
    wake_cloths(*world_, box);
    for (const Vehicle& vehicle : world_->vehicles) {
        if (!vehicle) continue;
        const std::uint32_t chassis = vehicle.definition->chassis.index;
        const auto stands_there = [&](const Wheel& wheel) {
            const DVec3 point = world_->bodies[chassis].centre + to_double(wheel.arm);
            return overlaps(grown(DAabb{point, point}, 0.1), box);
        };
        if (std::ranges::any_of(vehicle.elements, stands_there)) wake_island(*world_, chassis);
    }
    visit_around(world_->moving_tree, reach, [&](std::uint32_t slot) {
        if (overlaps(world_->bodies[slot].bounds, reach)) wake_island(*world_, slot);
    });
}

Status PhysicsWorld::set_gravity(Vec3 gravity) {
    DRFT_TRY(check_idle(*world_));
    DRFT_TRY(check_vector(to_double(gravity), "gravity"));
    world_->options.gravity = gravity;
    wake_cloths(*world_, {DAabb{}.max, DAabb{}.min});
    for (std::uint32_t slot = 0; slot < world_->bodies.size(); ++slot)
        if (world_->bodies[slot].is_dynamic()) wake_body(*world_, slot);
    return {};
}

} // namespace drft
