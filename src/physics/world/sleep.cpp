// An island is never stored: waking floods through contacts and joints, and sleep finds islands when a body is ready.

#include "physics/world/world.hpp"

#include "base/internal/try.hpp"

#include <numeric>

namespace drft {

using namespace physics_detail;

namespace {

constexpr float seconds_before_sleep = 1;
/// Metres a second, at the farthest point, below which a body is at rest. For a small body it is less, and for a vast
/// one more, since rounding alone moves that: these many reaches a second.
constexpr float sleep_speed = 0.05F, small_sleep_rate = 0.25F, vast_sleep_rate = 2e-4F;
/// How many times that speed it may have for a moment.
constexpr float tremble_ratio = 8;

void wake_neighbours(World& world, std::uint32_t slot) {
    const auto wake_sleeper = [&](std::uint32_t other) {
        if (world.bodies[other].is_dynamic() && !world.bodies[other].is_awake()) wake_body(world, other);
    };
    for_each_linked(world.pairs, world.bodies[slot].pairs, [&](std::uint32_t index, std::uint32_t other) {
        const Pair& pair = world.pairs[index];
        if (pair.solid && (pair.contact_count > 0 || pair.reported)) wake_sleeper(other);
    });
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
    body.rest_time = 0;
    if (body.is_awake()) return;
    body.rank = static_cast<std::uint32_t>(world.awake.size());
    world.awake.push_back_reserved(slot);
    ++world.awake_count;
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
    const auto of_farthest_point = [&](Vec3 linear, Vec3 angular) {
        const Geometry& geometry = body.geometry;
        if (!geometry.isotropic) angular = rotate(conjugate(body.pose.rotation), angular);
        return length(linear) +
               square_root(std::max(geometry.spin_lever * dot(angular, geometry.inertia * angular), 0.0F));
    };
    if (of_farthest_point(body.linear_velocity, body.angular_velocity) > tremble_ratio * limit) {
        body.rest_time = 0;
        return;
    }
    const float drift = of_farthest_point(body.rest_translation, body.rest_rotation);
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
    const std::span<std::uint32_t> parents = {world.scratch.data(), count},
                                   restless = {world.scratch.data() + count, count};
    std::iota(parents.begin(), parents.end(), 0U);
    restless[0] = 0;
    for (std::size_t i = 1; i < count; ++i) restless[i] = ready(world.awake[i - 1]) ? 0 : 1;
    const auto root = [&](std::uint32_t body) {
        while (parents[body] != body) body = parents[body] = parents[parents[body]];
        return body;
    };
    const auto join = [&](std::uint32_t a, std::uint32_t b) {
        if (world.solver.dynamics(a).inverse_mass == 0) std::swap(a, b);
        const bool both_dynamic = world.solver.dynamics(b).inverse_mass != 0;
        a = root(a);
        b = root(b);
        restless[a] |= restless[b];
        if (both_dynamic) parents[b] = a;
    };
    for (const Solver::ContactItem& contact : world.solver.contacts()) join(contact.a, contact.b);
    for (const JointConstraint& joint : world.solver.joints()) join(joint.a, joint.b);

    std::uint32_t kept = 0;
    for (std::uint32_t i = 1; i < count; ++i) {
        const std::uint32_t slot = world.awake[i - 1];
        Body& body = world.bodies[slot];
        if (restless[root(i)] != 0) {
            body.rank = kept;
            world.awake[kept++] = slot;
        } else {
            body.rank = no_index;
            world.changed_bodies.note(slot);
            body.linear_velocity = body.angular_velocity = {};
        }
    }
    world.awake.truncate(world.awake_count = kept);
}

} // namespace physics_detail

Status PhysicsWorld::wake(BodyId body) {
    DRFT_TRY(check_body(*world_, body));
    wake_island(*world_, body.index);
    return {};
}

void PhysicsWorld::wake_bodies(const DAabb& box) {
    if (is_empty(box)) return;
    const Aabb reach = rounded_out(box);
    visit_around(world_->moving_tree, reach, [&](std::uint32_t slot) {
        if (overlaps(world_->bodies[slot].bounds, reach)) wake_island(*world_, slot);
    });
}

Status PhysicsWorld::set_gravity(Vec3 gravity) {
    DRFT_TRY(check_vector(to_double(gravity), "gravity"));
    world_->options.gravity = gravity;
    for (std::uint32_t slot = 0; slot < world_->bodies.size(); ++slot)
        if (world_->bodies[slot].is_dynamic()) wake_body(*world_, slot);
    return {};
}

} // namespace drft
