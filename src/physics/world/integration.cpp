// Gives bodies to the solver and takes them back.
//
// The gyroscopic term of Euler's equations, I w' = (I w) x w, is split from the rest: half a step of it comes before
// the solver and half after. Each half is by the implicit midpoint rule, which keeps energy and angular momentum.

#include "physics/world/world.hpp"

namespace drft::physics_detail {

using collide_detail::rotation_matrix;

namespace {

/// Of its thickness: how far a body may stray from its predicted path without being swept again.
constexpr float stray_ratio = 0.1F;

/// Twice the rotational energy.
float energy_of(const Geometry& geometry, Vec3 local_velocity) {
    return dot(local_velocity, geometry.inertia * local_velocity);
}

Vec3 gyroscopic_step(const Geometry& geometry, const Mat3& axes, Vec3 angular_velocity, float seconds) {
    const float angle = length(angular_velocity) * seconds;
    const Vec3 start = unrotate(axes, angular_velocity);
    // The iteration diverges past about a radian, so a faster spin precesses too slowly instead.
    const float half = seconds / (2 * std::max(1.0F, angle));
    Vec3 middle = start;
    int rounds = angle < 2e-3F ? 1 : angle < 0.03F ? 2 : 3;
    if (const Mat3& tensor = geometry.inertia; is_diagonal(tensor)) {
        const Mat3& inverse = geometry.inverse_inertia;
        const Vec3 rates = Vec3{tensor.y.y - tensor.z.z, tensor.z.z - tensor.x.x, tensor.x.x - tensor.y.y} *
                           Vec3{inverse.x.x, inverse.y.y, inverse.z.z} * half;
        for (; rounds > 0; --rounds)
            middle = start + rates * Vec3{middle.y * middle.z, middle.z * middle.x, middle.x * middle.y};
    }
    for (; rounds > 0; --rounds)
        middle = start + geometry.inverse_inertia * cross(geometry.inertia * middle, middle) * half;
    const Vec3 change = (middle - start) * 2.0F;
    const Vec3 result = angular_velocity + axes * change;
    if (angle < 0.1F) return result;
    const float before = energy_of(geometry, start), after = energy_of(geometry, start + change);
    return after > 1.0001F * before ? result * square_root(before / after) : result;
}

} // namespace

void load_body(World& world, const Body& body) {
    Solver& solver = world.solver;
    const std::uint32_t index = body.solver_index();
    const Geometry& geometry = body.geometry;
    Dynamics dynamics;
    Motion motion;
    float own_share = 1;
    if (!body.waiting) [[likely]] {
        dynamics = body.dynamics();
        // What matters of a large body's errors does not grow with it.
        if (body.is_dynamic()) dynamics.thickness = std::clamp(geometry.thickness, 1e-5F, 0.5F);
        Vec3 acceleration = world.options.gravity * body.gravity_scale + body.force * dynamics.inverse_mass;
        Vec3 torque = body.torque;
        if (!world.loads.empty() && body.is_dynamic()) {
            const Load& load = world.loads[body.rank];
            own_share = geometry.mass / (geometry.mass + load.added_mass);
            acceleration = (acceleration + limited(load.force, 1e18F) * dynamics.inverse_mass) * own_share;
            torque += limited(load.torque, 1e18F);
            dynamics.inverse_mass *= own_share;
            dynamics.diagonal *= own_share;
            dynamics.products *= own_share;
        }
        if (body.is_dynamic()) dynamics.acceleration = body.locks.free_translation(acceleration);
        dynamics.angular_acceleration = dynamics.inverse_inertia_times(torque);
        dynamics.max_angular_speed = max_angular_speed(body, world.seconds);
        motion.linear_velocity = body.linear_velocity;
        motion.angular_velocity = limited(body.angular_velocity, dynamics.max_angular_speed);
        dynamics.has_own_damping = body.linear_damping || body.angular_damping;
        motion.linear_damping = body.linear_damping.value_or(world.options.linear_damping);
        motion.angular_damping = body.angular_damping.value_or(world.options.angular_damping);
        if (!geometry.isotropic && !body.locks.any_rotation())
            motion.angular_velocity = gyroscopic_step(geometry, rotation_matrix(body.pose.rotation),
                                                      motion.angular_velocity, world.seconds / 2);
    }
    dynamics.jointed = body.joints.count != 0;
    if (dynamics.jointed) {
        const Mat3& own = geometry.inverse_inertia;
        const Mat3 inverse = {own.x * own_share, own.y * own_share, own.z * own_share};
        solver.jointed(index) = {.start = body.pose.rotation,
                                 .inertia = body.is_movable() ? &geometry.inertia : nullptr,
                                 .least_moment = 1 / (inverse.x.x + inverse.y.y + inverse.z.z + 1e-30F),
                                 .reach = geometry.reach,
                                 .mean_spin = motion.angular_velocity,
                                 .isotropic = geometry.isotropic,
                                 .has_contacts = body.is_movable() && solver.has_contacts(index),
                                 .inverse_inertia = inverse};
    }
    solver.dynamics(index) = dynamics;
    solver.motion(index) = motion;
    solver.report(index) = {
        .level = body.refinement.level,
        .reach = geometry.reach,
        .spin_lever = geometry.spin_lever,
        .debt = body.energy_debt,
        .prediction = {body.translation, body.rotation, geometry.core_reach,
                       body.expects_impact ? -1 : stray_ratio * std::min(geometry.thickness, 4 * body.margin)}};
}

void move_body(World& world, Body& body) {
    const std::uint32_t index = body.solver_index();
    const Motion& motion = world.solver.motion(index);
    const Geometry& geometry = body.geometry;
    const bool jointed = world.solver.dynamics(index).jointed;
    const Quat start = body.pose.rotation,
               rotation = jointed ? world.solver.jointed(index).rotation : rotation_by(motion.rotation);
    if (motion.rotation != Vec3{}) body.pose.rotation = normalize(rotation * start);
    if (motion.rotation != Vec3{} || motion.translation != Vec3{}) {
        constexpr DVec3 edge = {max_magnitude, max_magnitude, max_magnitude};
        const DVec3 local = geometry.centre_of_mass;
        const DVec3 arm = local == DVec3{} ? local : rotation_matrix(to_double(body.pose.rotation)) * local;
        body.centre += to_double(world.solver.dynamics(index).locks.free_translation(motion.translation));
        body.pose.position = min(max(body.centre - arm, -edge), edge);
        if (body.pose.position != body.centre - arm) body.centre = body.pose.position + arm;
    }
    find_bounds(body);
    if (!body.is_dynamic()) return;
    body.force = body.torque = {};
    if (body.waiting) [[unlikely]]
        return restart_rest(body);

    const Solver::Report& report = world.solver.report(index);
    body.linear_velocity = limited(motion.linear_velocity, max_speed);
    Vec3 angular = limited(motion.angular_velocity, max_speed);
    if (!geometry.isotropic && !body.locks.any_rotation()) {
        const Mat3 axes = rotation_matrix(body.pose.rotation);
        // Contacts saw the inertia as it stood when the step began. A spin that they gave a rod about its length would
        // be far more energy about any other axis, so it turns with the rod.
        if (!jointed && energy_of(geometry, unrotate(axes, angular)) >
                            1.001F * energy_of(geometry, rotate(conjugate(start), angular)))
            angular = rotate(rotation, angular);
        angular = gyroscopic_step(geometry, axes, angular, world.seconds / 2);
    }
    const Vec3 spin_before = std::exchange(body.angular_velocity, limited(angular, max_speed));
    if (body.locks.bits != 0) apply_locks(body);

    body.energy_debt = report.debt;
    body.island_mass = world.solver.island_mass(index);
    body.stalled = report.stalled;
    body.refinement.update(report.level, report.strain, world.seconds);
    update_rest(body, motion, world.seconds);
    if (!world.loads.empty() && world.loads[body.rank].is_adrift) body.rest_time = 0;
    if (geometry.is_rocker) stay_awake_off_balance(body, body.angular_velocity - spin_before, world.seconds);
    if (world.options.allow_sleep) update_rocking(body, motion, report.touching, world.seconds);
}

} // namespace drft::physics_detail
