// Buoyancy and drag, part by part.
//
// A part that displaces a volume V is lifted by -rho V g at that volume's centroid. At the surface the lift is a spring
// of stiffness k = rho g A, for an area A at the waterline, and the waves that it makes damp it.
//
// A light body would be thrown about by all this, so for the step it has an added mass: half of what it displaces, as a
// ball in truth has, and h c + h^2 k, which integrates its drag c and that spring implicitly.

#include "physics/fluid/submersion.hpp"
#include "physics/world/world.hpp"

#include "base/internal/try.hpp"
#include "collide/internal/shape_measures.hpp"

namespace drft {

using namespace physics_detail;

namespace {

/// Of bobbing and rolling, as a ratio.
constexpr double wave_damping = 0.15;
/// The mean square of the distance from a part's middle to where drag acts, in squares of its reach.
constexpr double drag_lever = 0.25;

/// A body is adrift at this share of the current, or under the surface at so many metres a second up or down.
constexpr float drifting_share = 0.05F, sinking_speed = 2e-3F;

/// The part of a body that is in a fluid.
struct Immersion {
    const FluidOptions* fluid = nullptr;
    Submersion submersion = {};
    /// From the body's centre to the centroid.
    DVec3 arm = {};
};

/// A part is in the first fluid that holds its middle, but for the surface, or is within `fall` metres of it.
Immersion immersion_of(const World& world, const Body& body, const ChildShape& part, DVec3 up, double fall = 0) {
    for (const Fluid& fluid : world.fluids) {
        if (!fluid || (fluid.definition->mask & body.layer) == 0) continue;
        const DAabb& box = fluid.definition->bounds;
        if (!overlaps(box, to_double(body.bounds))) continue;
        const double level = std::max(dot(up, box.min), dot(up, box.max));
        const DVec3 middle = body.world_point(part.middle),
                    place = middle - up * std::max(dot(up, middle) - level, 0.0);
        if (!overlaps(grown(box, 1e-6), DAabb{place, place})) continue;
        const Pose pose = body.pose_of(part);
        const DQuat rotation = normalize(to_double(pose.rotation));
        const Submersion submersion = submersion_of(part.shape, rotate(conjugate(rotation), middle - pose.position),
                                                    rotate(conjugate(rotation), up), level - dot(up, pose.position));
        if (submersion.depth > -fall)
            return {&*fluid.definition, submersion,
                    pose.position - body.centre + rotate(rotation, submersion.centroid)};
    }
    return {};
}

DVec3 up_of(const World& world) {
    const Vec3 gravity = world.options.gravity;
    if (gravity == Vec3{}) return {0, 1, 0};
    DVec3 up;
    const std::size_t axis = collide_detail::greatest_axis(abs(gravity));
    up[axis] = gravity[axis] < 0 ? 1 : -1;
    return up;
}

/// Seen along a unit direction in its own frame. It is exact for a box and a ball.
double frontal_area(const ChildShape& part, DVec3 direction) {
    const DVec3 size = extent(part.shape.bounds());
    if (part.shape.kind() == ConvexKind::sphere) return pi / 4 * size.x * size.x;
    const double filled = part.volume / (size.x * size.y * size.z);
    return square_root(filled) * dot(abs(direction), DVec3{size.y * size.z, size.z * size.x, size.x * size.y});
}

/// Parts shelter one another. This is the share of their frontal areas that a box round them all has room for.
double exposure_of(const Body& body, Vec3 current) {
    if (body.geometry.parts.size() == 1) return 1;
    const DVec3 heading =
        to_double(rotate(conjugate(body.pose.rotation), normalize(body.linear_velocity - current, {0, 1, 0})));
    DAabb box;
    double sum = 0;
    for (const ChildShape& part : body.geometry.parts) {
        box = merge(box, part.shape.bounds(part.pose));
        sum += frontal_area(part, rotate(conjugate(to_double(part.pose.rotation)), heading));
    }
    const DVec3 size = extent(box);
    return std::min(dot(abs(heading), DVec3{size.y * size.z, size.z * size.x, size.x * size.y}) / sum, 1.0);
}

/// `exposure` is the body's, found by the first part that needs it.
void load_part(const World& world, const Body& body, const ChildShape& part, DVec3 up, std::optional<double>& exposure,
               Load& load) {
    const double h = world.seconds;
    const DVec3 gravity = to_double(world.options.gravity), spin = to_double(body.angular_velocity);
    const double fall = -dot(to_double(body.linear_velocity) + gravity * (h / 2), up) * h;
    const auto [fluid, submersion, arm] = immersion_of(world, body, part, up, std::max(fall, 0.0));
    if (fluid == nullptr) return;
    if (!exposure) exposure = exposure_of(body, fluid->current);
    load.is_adrift |=
        dot(body.linear_velocity, fluid->current) > drifting_share * dot(fluid->current, fluid->current) ||
        (submersion.share >= 1 && __builtin_fabsf(dot(body.linear_velocity, to_float(up))) > sinking_speed);
    const DVec3 velocity = to_double(body.linear_velocity - fluid->current) + cross(spin, arm);
    const double displaced = fluid->density * part.volume * submersion.share;
    const DVec3 heading = rotate(conjugate(to_double(body.pose_of(part).rotation)), normalize(velocity, up));
    const double pressure =
        fluid->density * fluid->drag * *exposure * frontal_area(part, heading) * submersion.share / 2;
    const double lever = drag_lever * part.reach * part.reach;
    const double drag = fluid->damping * displaced + pressure * length(velocity);
    const double spin_drag = fluid->damping * displaced + pressure * length(spin) * part.own_core_reach;
    const double stiffness =
        submersion.share < 1 ? fluid->density * length(gravity) * part.volume / submersion.height : 0;
    const double waves = 2 * wave_damping * square_root(stiffness * displaced) + h * stiffness;

    // For one that lands in this step the spring reaches up, or a flake would hop for ever.
    const DVec3 force = up * (stiffness * std::min(submersion.depth, 0.0)) - gravity * displaced - velocity * drag -
                        up * (waves * dot(velocity, up));
    load.force += to_float(force);
    load.torque += to_float(cross(arm, force) - (spin * spin_drag + (spin - up * dot(spin, up)) * waves) * lever);
    // At an arm a body gives way more easily, by 1 + m r^2 / I.
    const Mat3& inertia = body.geometry.inertia;
    const double ease = 1 + dot(arm, arm) * 3 * body.geometry.mass / (inertia.x.x + inertia.y.y + inertia.z.z);
    load.added_mass += static_cast<float>(ease * (displaced / 2 + h * (std::max(drag, spin_drag) + waves)));
}

Status check_fluid(const World& world, FluidId id) {
    if (world.fluids.holds(id)) return {};
    return Error(ErrorCode::not_found, "fluid %u of generation %u is not in this world", id.index, id.generation);
}

} // namespace

namespace physics_detail {

Status check(const FluidOptions& fluid) {
    for (const DVec3 corner : {fluid.bounds.min, fluid.bounds.max}) DRFT_TRY(check_vector(corner, "a fluid's corner"));
    if (is_empty(fluid.bounds)) return Error(ErrorCode::invalid_argument, "a fluid's bounds are inside out");
    DRFT_TRY(check_vector(to_double(fluid.current), "a fluid's current", max_speed));
    return check_ranges({{"a fluid's density", fluid.density, 0, 1e6},
                         {"a fluid's drag", fluid.drag, 0, 1e3},
                         {"a fluid's damping", fluid.damping, 0, 1e6}});
}

void load_fluids(World& world) {
    if (world.fluids.size() == 0) return;
    const DVec3 up = up_of(world);
    world.tasks().parallel_for(world.awake.size(), body_grain, [&](std::size_t begin, std::size_t end, unsigned) {
        for (std::size_t rank = begin; rank < end; ++rank) {
            const Body& body = world.bodies[world.awake[rank]];
            if (!body.is_movable() || body.is_character) continue;
            std::optional<double> exposure;
            for (const ChildShape& part : body.geometry.parts)
                load_part(world, body, part, up, exposure, world.loads[rank]);
        }
    });
}

} // namespace physics_detail

Result<FluidId> PhysicsWorld::add_fluid(const FluidOptions& options) {
    DRFT_TRY(check_idle(*world_));
    DRFT_TRY(check(options));
    const auto id = world_->fluids.add<FluidId>(options, {}, {});
    if (!id) return out_of_memory("a fluid");
    wake_bodies(options.bounds);
    return id;
}

Status PhysicsWorld::set_fluid(FluidId id, const FluidOptions& options) {
    DRFT_TRY(check_idle(*world_));
    DRFT_TRY(check_fluid(*world_, id));
    DRFT_TRY(check(options));
    Shared<FluidOptions> changed = Shared<FluidOptions>::make(world_->options.allocator, options);
    if (!changed) return out_of_memory("a fluid");
    wake_bodies(std::exchange(world_->fluids.edit(id.index).definition, std::move(changed))->bounds);
    wake_bodies(options.bounds);
    return {};
}

Status PhysicsWorld::remove_fluid(FluidId id) {
    DRFT_TRY(check_idle(*world_));
    DRFT_TRY(check_fluid(*world_, id));
    wake_bodies(world_->fluids[id.index].definition->bounds);
    world_->fluids.remove(id.index);
    return {};
}

Result<double> PhysicsWorld::submerged_volume(BodyId body_id) const {
    DRFT_TRY(check_body(*world_, body_id));
    const Body& body = world_->bodies[body_id.index];
    double volume = 0;
    for (const ChildShape& part : body.geometry.parts)
        volume += part.volume * immersion_of(*world_, body, part, up_of(*world_)).submersion.share;
    return volume;
}

} // namespace drft
