// One step of a vehicle's wheels. Each is cast down its suspension, and the impulses of all are found together, by
// sequential impulses on a copy of the chassis. The world's solver then gets them as a force.
//
// Suspension. A wheel that bears a mass m, and has risen by x, pushes with m g + k (x + h x' / 2) + c x' plus its
// anti-roll bar's force, where k = m w^2 and c = 2 z m w. The masses are the most even ones that balance the chassis.
//
// Tyres. Up to its peak slip s, a tyre under a load N is a damper of u N / (s |v|) against the speed at which its tread
// slides, for a speed v over the ground and a grip u. That is rigid at rest, where the tread's deflection holds its
// place too. Its force stays within a circle of u N, and once it slides, it opposes the combined slip.

#include "physics/vehicle/tyres.hpp"

namespace drft::physics_detail {

namespace {

constexpr int iterations = 4;
/// The cosine of the steepest thing that a wheel stands on.
constexpr float least_upward = 0.2F;
/// In radii. A wheel whose ground would lift it by more in a step looks at where the step ends.
constexpr float steep_climb = 0.1F;
/// Metres a second squared: the most that joints and contacts are expected to go on doing to a chassis.
constexpr float most_outside_acceleration = 20;
/// The share of a deflection, or of a rise past the bump stop, that one step corrects.
constexpr float correction = 0.2F;
/// Metres of rolling over which a tread's deflection is forgotten; and metres a second that slip is measured against
/// at least.
constexpr float relaxation_length = 0.02F, least_speed = 1;
/// Ground of under this share of the chassis's mass is taken to lie on something that does not move.
constexpr float light_ground = 0.1F;
/// The share of a tyre's grip that its aids leave it along the wheel, at most and in the hardest turn.
constexpr float aided_grip = 0.95F, least_aided_grip = 0.3F;

float within(float value, float limit) {
    return std::clamp(value, -limit, limit);
}

struct Row {
    Vec3 direction, angular, response;
    /// With the ground's, along it.
    float inverse_mass, ground_inverse_mass, ground_speed;
    float impulse = 0;
};

struct Tyre {
    /// Along the normal, ahead and aside.
    Row rows[3];
    bool touches = false;
    /// The spring's impulse is this less `gain` times the speed along the normal; the bump stop's least such speed.
    float free_impulse, gain, least_speed;
    float grip, rolling_resistance, speed;
    /// While it slides, the shares of its grip ahead and aside.
    float shares[2];
    bool slides;
    float spin;
};

class Step {
public:
    Step(const PhysicsWorld& given, Vehicle& vehicle)
        : given_(given), world_(WorldAccess::of(given)), vehicle_(*vehicle.definition), drivetrain_(vehicle.next),
          wheels_(vehicle.next_elements), chassis_(world_.bodies[vehicle_.chassis.index]),
          dynamics_(chassis_.dynamics()), seconds_(world_.seconds), up_(rotate(chassis_.pose.rotation, Vec3{0, 1, 0})) {
    }

    void run() {
        const Vec3 gravity = world_.options.gravity * chassis_.gravity_scale;
        linear_ = chassis_.linear_velocity +
                  (gravity + (chassis_.force + air_drag_on(vehicle_, chassis_)) * dynamics_.inverse_mass) * seconds_;
        angular_ = chassis_.angular_velocity + dynamics_.inverse_inertia_times(chassis_.torque) * seconds_;
        // What else pushed the chassis in the last step will do so again, or the dampers would lean on that.
        Vec3 outside_linear, outside_angular;
        if (chassis_.joints.count != 0 || touches_any(chassis_)) {
            const float most = most_outside_acceleration * seconds_;
            outside_linear = limited(chassis_.linear_velocity - drivetrain_.expected_linear, most);
            outside_angular =
                limited(chassis_.angular_velocity - drivetrain_.expected_angular, most / chassis_.geometry.reach);
        }
        linear_ += outside_linear;
        angular_ += outside_angular;
        demand_ = drive(vehicle_, drivetrain_, wheels_, speed_of(world_, vehicle_, wheels_), seconds_);
        for (std::size_t i = 0; i < wheels_.size(); ++i) cast(i);
        set_springs(length(gravity));
        for (int iteration = 0; iteration < iterations; ++iteration) {
            for (std::size_t i = 0; i < wheels_.size(); ++i) solve_suspension(tyres_[i]);
            for (std::size_t i = 0; i < wheels_.size(); ++i) solve_tread(i);
        }
        for (std::size_t i = 0; i < wheels_.size(); ++i) finish(i);
        drivetrain_.expected_linear = limited(linear_ - outside_linear, max_speed);
        drivetrain_.expected_angular = limited(angular_ - outside_angular, max_speed);
    }

private:
    bool touches_any(const Body& body) const {
        return std::ranges::any_of(world_.neighbors_of(body), [&](Neighbor neighbor) {
            const Pair& pair = world_.pairs[neighbor.pair()];
            return pair.solid && pair.contact_count > 0;
        });
    }
    float speed_along(const Row& row) const {
        return dot(row.direction, linear_) + dot(row.angular, angular_) - row.ground_speed +
               row.impulse * row.ground_inverse_mass;
    }
    /// Without the row's own impulse.
    float free_speed(const Row& row) const { return speed_along(row) - row.impulse * row.inverse_mass; }
    void set_impulse(Row& row, float impulse) {
        const float change = impulse - std::exchange(row.impulse, impulse);
        linear_ += row.direction * (change * dynamics_.inverse_mass);
        angular_ += row.response * change;
    }

    void cast(std::size_t i) {
        const WheelOptions& options = vehicle_.wheel_options[i];
        Wheel& wheel = wheels_[i];
        Tyre& tyre = *new (tyres_ + i) Tyre;
        const Quat steered = chassis_.pose.rotation * rotation_by({0, wheel.steer, 0});
        const DVec3 hub = chassis_.world_point(to_double(options.position));
        // It starts above the bump stop, and looks as far below its droop as the step will take it.
        const float above = options.bump + options.radius / 2;
        const float reach = above + options.droop + std::max(-dot(linear_, up_), 0.0F) * seconds_;
        const DVec3 start = hub + to_double(up_ * above);
        const BodyFilter filter = {vehicle_.options.layer, vehicle_.options.mask, vehicle_.chassis, false};
        const auto is_ground = [&](BodyId body) { return !world_.bodies[body.index].is_character; };
        const auto cast_from = [&](DVec3 from) {
            return given_.cast_shape(vehicle_.wheels[i].shape, {from, steered * y_to_axle}, to_double(up_ * -reach),
                                     filter, is_ground);
        };
        std::optional<BodyHit> hit = cast_from(start);
        float drop = hit ? static_cast<float>(hit->fraction) * reach : 0;
        if (hit && dot(hit->normal, up_) < least_upward) {
            // A wall that it brushes must not hide the road.
            hit = given_.cast_ray({start, to_double(up_ * -(reach + options.radius))}, filter, is_ground);
            if (hit) drop = static_cast<float>(hit->fraction) * (reach + options.radius) - options.radius;
        }
        const BodyId last_ground = std::exchange(wheel.ground, {});
        tyre.touches = hit && dot(hit->normal, up_) >= least_upward;
        wheel.compression = tyre.touches ? above - drop : -options.droop;
        if (!tyre.touches) return;
        if (hit->body != last_ground) wheel.deflection[0] = wheel.deflection[1] = 0;
        wheel.ground = hit->body;
        wheel.normal = hit->normal;
        const Vec3 travel = (chassis_.linear_velocity - world_.bodies[hit->body.index].linear_velocity) * seconds_,
                   across = travel - up_ * dot(travel, up_), slope = hit->normal / dot(hit->normal, up_);
        if (const float climb = -dot(across, slope); climb > steep_climb * options.radius) {
            // A kerb's edge is steep, but soon ends. The ground is taken as the chord from here to there.
            const std::optional<BodyHit> later = cast_from(start + to_double(across));
            const float rise = later ? std::clamp(drop - static_cast<float>(later->fraction) * reach, 0.0F, climb) : 0;
            wheel.normal = normalize(slope + across * ((climb - rise) / dot(across, across)));
        }
        // Where on its width a level tyre touches is all but chance.
        const Vec3 axle = rotate(steered, Vec3{1, 0, 0}),
                   ahead = normalize(cross(axle, wheel.normal), collide_detail::perpendicular(wheel.normal));
        wheel.arm = to_float(hub - chassis_.centre) + up_ * wheel.compression - cross(ahead, axle) * options.radius;
        wheel.material = static_cast<std::uint32_t>(given_.material_at(*hit));
        set_rows(i, {wheel.normal, ahead, cross(wheel.normal, ahead)});
    }

    void set_rows(std::size_t i, const Vec3 (&directions)[3]) {
        const WheelOptions& options = vehicle_.wheel_options[i];
        Wheel& wheel = wheels_[i];
        Tyre& tyre = tyres_[i];
        const Body& ground = world_.bodies[wheel.ground.index];
        const PhysicsMaterial material = material_of(world_, ground, static_cast<MaterialId>(wheel.material));
        const Vec3 ground_arm = ground.is_fixed() ? Vec3{} : to_float(chassis_.centre - ground.centre) + wheel.arm;
        const Vec3 belt = rotate(ground.pose.rotation, material.surface_velocity);
        Vec3 velocity = belt - wheel.normal * dot(belt, wheel.normal);
        const bool yields = ground.is_movable() && !is_light_ground(ground, chassis_);
        if (!is_light_ground(ground, chassis_))
            velocity += ground.linear_velocity + cross(ground.angular_velocity, ground_arm);
        const Vec3 over_ground = chassis_.linear_velocity + cross(chassis_.angular_velocity, wheel.arm) - velocity;
        const float forces[3] = {wheel.load, wheel.traction[0], wheel.traction[1]};
        for (std::size_t k = 0; k < 3; ++k) {
            Row& row = tyre.rows[k];
            row.direction = directions[k];
            row.angular = cross(wheel.arm, row.direction);
            row.response = dynamics_.inverse_inertia_times(row.angular);
            const Vec3 lever = cross(ground_arm, row.direction);
            row.ground_inverse_mass =
                yields ? ground.geometry.inverse_mass + dot(lever, ground.dynamics().inverse_inertia_times(lever)) : 0;
            row.inverse_mass = dynamics_.inverse_mass + dot(row.angular, row.response) + row.ground_inverse_mass;
            // The ground's velocity has come about under the last force, so only a change of that moves it.
            row.ground_speed = dot(row.direction, velocity) + forces[k] * seconds_ * row.ground_inverse_mass;
            set_impulse(row, forces[k] * seconds_);
        }

        tyre.speed = __builtin_fabsf(dot(over_ground, directions[1]));
        const float sliding[2] = {dot(over_ground, directions[1]) - wheel.spin * options.radius,
                                  dot(over_ground, directions[2])};
        const Vec3 slips = Vec3{sliding[0] / options.tyre.peak_slip, sliding[1] / options.tyre.peak_side_slip, 0} /
                           std::max(tyre.speed, least_speed);
        wheel.slip = length(slips);
        tyre.slides = wheel.slip > 1;
        const float lost = (1 - options.tyre.sliding_grip) * std::clamp((wheel.slip - 1) / 2, 0.0F, 1.0F);
        tyre.grip = square_root(options.tyre.friction * material.friction) * (1 - lost);
        tyre.rolling_resistance = std::max(options.tyre.rolling_resistance, material.rolling_resistance);
        const Vec3 shares = normalize(abs(slips) + Vec3{0.1F, 0.1F, 0});
        for (std::size_t k = 0; k < 2; ++k) {
            tyre.shares[k] = shares[k];
            const float kept = std::max(1 - tyre.speed * seconds_ / relaxation_length, 0.0F);
            wheel.deflection[k] =
                tyre.slides ? 0 : within((wheel.deflection[k] + sliding[k] * seconds_) * kept, relaxation_length);
        }
    }

    void set_springs(float gravity) {
        // The masses are linear in a wheel's place, which is the least-squares way to balance the chassis.
        const auto place_of = [&](std::size_t i) {
            const DVec3 offset = to_double(vehicle_.wheel_options[i].position) - chassis_.geometry.centre_of_mass;
            return DVec3{offset.x, 1, offset.z};
        };
        DVec3 x = {1e-6, 0, 0}, y, z = {0, 0, 1e-6};
        for (std::size_t i = 0; i < wheels_.size(); ++i) {
            const DVec3 place = place_of(i);
            x += place * place.x, y += place, z += place * place.z;
        }
        const DVec3 slope = symmetric_inverse(x, y, z).y;
        const auto rise = [&](std::size_t i) {
            return std::clamp(wheels_[i].compression, -vehicle_.wheel_options[i].droop, vehicle_.wheel_options[i].bump);
        };
        const auto stiffness_of = [&](std::size_t i, float& mass) {
            const double share = std::clamp(dot(slope, place_of(i)), 0.1 / static_cast<double>(wheels_.size()), 1.0);
            const float omega = static_cast<float>(2 * pi) * vehicle_.wheel_options[i].suspension_hertz;
            mass = chassis_.geometry.mass * static_cast<float>(share);
            return mass * omega * omega;
        };
        for (std::size_t i = 0; i < wheels_.size(); ++i) {
            Tyre& tyre = tyres_[i];
            if (!tyre.touches) continue;
            const WheelOptions& options = vehicle_.wheel_options[i];
            const std::size_t partner = vehicle_.wheels[i].partner;
            float mass = 0, other_mass = 0;
            const float stiffness = stiffness_of(i, mass);
            const float bar = (options.anti_roll * stiffness +
                               vehicle_.wheel_options[partner].anti_roll * stiffness_of(partner, other_mass)) /
                              2;
            const float damping = 2 * options.suspension_damping * square_root(stiffness * mass);
            const float upward = std::max(dot(wheels_[i].normal, up_), 0.5F), compression = wheels_[i].compression;
            const float acting = compression >= -options.droop ? seconds_ : 0;
            tyre.free_impulse = acting * (mass * gravity + stiffness * rise(i) + bar * (rise(i) - rise(partner)));
            tyre.gain = acting * (damping + (stiffness / 2 + bar) * seconds_) / upward;
            const float past = (compression - options.bump) * upward / seconds_;
            tyre.least_speed = past > 0 ? std::min(correction * past, max_push_speed / 4) : past;
        }
    }

    void solve_suspension(Tyre& tyre) {
        if (!tyre.touches) return;
        Row& row = tyre.rows[0];
        const float speed = free_speed(row);
        const float spring = (tyre.free_impulse - tyre.gain * speed) / (1 + tyre.gain * row.inverse_mass);
        set_impulse(row, std::max({spring, (tyre.least_speed - speed) / row.inverse_mass, 0.0F}));
    }

    /// The angular impulse that the engine gives a wheel, through its differential.
    float drive_on(std::size_t i) const {
        const std::size_t partner = vehicle_.wheels[i].partner;
        const WheelOptions &own = vehicle_.wheel_options[i], &other = vehicle_.wheel_options[partner];
        const float whole = demand_.torque * seconds_, share = vehicle_.wheels[i].share;
        const float most = __builtin_fabsf(whole) * (share + vehicle_.wheels[partner].share) *
                           (own.differential_lock + other.differential_lock) / 4;
        return whole * share +
               within((wheels_[partner].spin - wheels_[i].spin) * std::min(own.inertia, other.inertia) / 2, most);
    }

    /// The wheel, its brake and its tread are solved as one, since the wheel is far too light to pass impulses on.
    void solve_tread(std::size_t i) {
        const WheelOptions& options = vehicle_.wheel_options[i];
        const Wheel& wheel = wheels_[i];
        Tyre& tyre = tyres_[i];
        const float radius = options.radius, load = tyre.touches ? tyre.rows[0].impulse : 0;
        const float limit = load > 0 ? tyre.grip * load : 0;
        float driving = drive_on(i);
        float braking = (demand_.brake * options.brake_torque + demand_.drag * vehicle_.wheels[i].share) * seconds_;
        if (limit > 0) {
            const float aside = std::min(__builtin_fabsf(tyre.rows[2].impulse) / limit, 1.0F);
            const float usable =
                limit * radius * std::max(aided_grip * square_root(1 - aside * aside), least_aided_grip);
            if (vehicle_.options.traction_control) driving = within(driving, usable);
            if (vehicle_.options.anti_lock && tyre.speed > least_speed) braking = std::min(braking, usable);
            braking += tyre.rolling_resistance * load * radius;
        }
        braking += drivetrain_.handbrake * options.handbrake_torque * seconds_;
        const float momentum = wheel.spin * options.inertia + driving;
        if (!(limit > 0)) {
            tyre.spin = (momentum - within(momentum, braking)) / options.inertia;
            for (std::size_t k = 1; tyre.touches && k < 3; ++k) set_impulse(tyre.rows[k], 0);
            return;
        }

        Row &ahead = tyre.rows[1], &aside = tyre.rows[2];
        const float bias = correction / seconds_, softness = tyre.speed / limit;
        const float speed = free_speed(ahead) + bias * wheel.deflection[0];
        const float compliance = ahead.inverse_mass + options.tyre.peak_slip * softness;
        const float most = tyre.slides ? limit * tyre.shares[0] : limit;
        float impulse = within(-speed / compliance, most);
        tyre.spin = 0;
        if (const float to_hold = momentum - impulse * radius; __builtin_fabsf(to_hold) > braking) {
            const float spin = (momentum - within(to_hold, braking)) / options.inertia;
            impulse = within((spin * radius - speed) / (compliance + radius * radius / options.inertia), most);
            tyre.spin = spin - impulse * radius / options.inertia;
        }
        set_impulse(ahead, impulse);
        const float sideways = -(free_speed(aside) + bias * wheel.deflection[1]) /
                               (aside.inverse_mass + options.tyre.peak_side_slip * softness);
        set_impulse(aside, within(sideways, square_root(std::max(limit * limit - impulse * impulse, 0.0F))));
    }

    void finish(std::size_t i) {
        Wheel& wheel = wheels_[i];
        const Tyre& tyre = tyres_[i];
        const bool is_driven = demand_.torque != 0 && vehicle_.wheels[i].share > 0;
        wheel.spin = within(tyre.spin, is_driven ? std::max(demand_.top_spin, __builtin_fabsf(wheel.spin)) : max_speed);
        constexpr double turn = 2 * pi;
        const double angle = wheel.angle + double{wheel.spin} * seconds_;
        wheel.angle = static_cast<float>(angle - turn * __builtin_floor(angle / turn));
        wheel.force = {};
        float* const forces[3] = {&wheel.load, &wheel.traction[0], &wheel.traction[1]};
        for (std::size_t k = 0; k < 3; ++k) {
            *forces[k] = tyre.touches ? tyre.rows[k].impulse / seconds_ : 0;
            if (tyre.touches) wheel.force += tyre.rows[k].direction * *forces[k];
        }
        if (wheel.load > 0) return;
        wheel.ground = {};
        wheel.slip = 0;
    }

    const PhysicsWorld& given_;
    const World& world_;
    const VehicleDefinition& vehicle_;
    Drivetrain& drivetrain_;
    std::span<Wheel> wheels_;
    const Body& chassis_;
    Dynamics dynamics_;
    float seconds_;
    Vec3 up_;
    /// The chassis's, as the step will leave them.
    Vec3 linear_, angular_;
    Demand demand_;
    union {
        Tyre tyres_[VehicleOptions::max_wheels];
    };
};

} // namespace

bool is_light_ground(const Body& ground, const Body& chassis) {
    return ground.is_dynamic() && ground.geometry.mass < light_ground * chassis.geometry.mass;
}

Vec3 air_drag_on(const VehicleDefinition& vehicle, const Body& chassis) {
    // It never does more than halve the speed in a second.
    return chassis.linear_velocity *
           -std::min(vehicle.options.air_drag * length(chassis.linear_velocity), chassis.geometry.mass / 2);
}

float speed_of(const World& world, const VehicleDefinition& vehicle, std::span<const Wheel> wheels) {
    const Body& chassis = world.bodies[vehicle.chassis.index];
    Vec3 velocity = chassis.linear_velocity;
    const auto is_carried = [&](const Wheel& wheel) {
        return world.bodies.holds(wheel.ground) && !is_light_ground(world.bodies[wheel.ground.index], chassis);
    };
    if (const auto wheel = std::ranges::find_if(wheels, is_carried); wheel != wheels.end())
        velocity -= world.bodies[wheel->ground.index].linear_velocity;
    return dot(velocity, rotate(chassis.pose.rotation, Vec3{0, 0, 1}));
}

void step_wheels(const PhysicsWorld& world, Vehicle& vehicle) {
    vehicle.begin_step();
    Step(world, vehicle).run();
}

} // namespace drft::physics_detail
