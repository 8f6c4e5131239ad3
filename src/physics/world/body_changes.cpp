// Changing what a body is, while it keeps its id, its joints and its place in the order.

#include "physics/world/world.hpp"

#include "base/internal/try.hpp"

namespace drft {

using namespace physics_detail;

namespace {

/// What a pair must keep while it is made again.
struct KeptPair {
    std::uint32_t other;
    bool ignored, reported;
    RankedEvent exit;
};

/// A body's kind and whether it is a sensor decide its tree, and the order and nature of its pairs.
class Refiling {
public:
    Refiling(World& world, std::uint32_t slot) : world_(world), slot_(slot), kept_(world.options.allocator) {}

    [[nodiscard]] bool prepare() {
        for (const Neighbor neighbor : world_.neighbors_of(world_.bodies[slot_]))
            if (const Pair& pair = world_.pairs[neighbor.pair()]; pair.ignored || pair.reported)
                if (!kept_.push_back(
                        {neighbor.body, pair.ignored, pair.reported, world_.event_of(pair, ContactPhase::exit)}))
                    return false;
        return reserve_pairs(world_, kept_.size(), 0) && world_.pending_events.reserve_more(kept_.size()) &&
               world_.fixed_tree.reserve(world_.bodies.size(), 1) &&
               world_.moving_tree.reserve(world_.bodies.size(), 1);
    }

    void take_out() const {
        Body& body = world_.bodies[slot_];
        remove_pairs(world_, body);
        unlist_awake(world_, body);
        world_.tree_of(body).remove(slot_);
        world_.sensor_count -= body.sensor ? 1 : 0;
    }

    void put_back() const {
        Body& body = world_.bodies[slot_];
        static_cast<void>(world_.tree_of(body).insert(slot_, body.fat_bounds));
        world_.sensor_count += body.sensor ? 1 : 0;
        for (const KeptPair& kept : kept_) {
            const bool can_touch = !body.order.fixed || !world_.bodies[kept.other].order.fixed;
            if (kept.reported && !can_touch) world_.pending_events.push_back_reserved(kept.exit);
            if (!can_touch && !kept.ignored) continue;
            Pair& pair = world_.activate(add_pair(world_, slot_, kept.other));
            pair.ignored = kept.ignored;
            pair.reported = kept.reported && can_touch;
            world_.changed_bodies.note(pair.bodies[0]);
        }
    }

private:
    World& world_;
    std::uint32_t slot_;
    Array<KeptPair> kept_;
};

/// Its points keep their places and velocities, and its joints their anchors.
void take_geometry(World& world, std::uint32_t slot, Geometry geometry) {
    Body& body = world.bodies[slot];
    const DVec3 shift = geometry.centre_of_mass - body.geometry.centre_of_mass;
    for_each_linked(world.joints, body.joints, [&](std::uint32_t index, std::uint32_t) {
        Joint& joint = world.joints[index];
        joint.definition.anchors[joint.link.bodies[0] == slot ? 0 : 1] -= shift;
        joint.forces = {};
        world.changed_joints.note(index);
    });
    if (body.geometry.surface != geometry.surface) body.triangle_materials = {};
    body.geometry = std::move(geometry);
    const DVec3 before = std::exchange(body.centre, body.world_point(body.geometry.centre_of_mass));
    body.linear_velocity += cross(body.angular_velocity, to_float(body.centre - before));
}

/// What the solver has learnt of a body is saved only while that is dynamic.
void forget_history(Body& body) {
    restart_rest(body);
    body.rest_translation = body.rest_rotation = {};
    body.early_drift = body.energy_debt = body.island_mass = 0;
    body.refinement = {};
    body.stalled = false;
    body.thinning = 1;
    body.seconds_to_target = 0;
}

/// Gives a body those options, which have been checked, and maybe another geometry.
Status rebuild(World& world, std::uint32_t slot, const BodyOptions& options, std::optional<Geometry> geometry) {
    DRFT_TRY(check_idle(world));
    Body& body = world.bodies[slot];
    const bool refiles = options.kind != body.kind || options.sensor != body.sensor ||
                         (geometry && geometry->surface.has_value() != body.geometry.surface.has_value());
    Refiling refiling(world, slot);
    if (refiles && !refiling.prepare()) return out_of_memory("changing a body");
    disturb(world, slot);
    if (refiles) refiling.take_out();
    if (geometry) take_geometry(world, slot, std::move(*geometry));
    take_options(body, options);
    if (body.is_fixed()) body.linear_velocity = body.angular_velocity = {};
    if (!body.is_dynamic()) body.force = body.torque = {};
    if (refiles) forget_history(body);
    apply_locks(body);
    measure_body(world, body);
    if (refiles) refiling.put_back();
    update_fat_bounds(world, slot);
    mark_fresh(world, slot);
    if (body.enabled)
        wake_island(world, slot);
    else
        unlist_awake(world, body);
    body.was_awake &= body.is_awake();
    return {};
}

enum class Remeasure : std::uint8_t { no, yes };

template <class Edit>
Status change(World& world, BodyId id, Remeasure remeasure, Edit edit) {
    DRFT_TRY(check_not_the_set(world, id, "changed"));
    const Body& body = world.bodies[id.index];
    BodyOptions options = static_cast<BodyOptions>(state_of(body));
    edit(options);
    if (options.kind == BodyKind::fixed) options.linear_velocity = options.angular_velocity = {};
    DRFT_TRY(check(world, options));
    if (remeasure == Remeasure::no) return rebuild(world, id.index, options, {});
    if (body.geometry.surface) {
        DRFT_TRY_ASSIGN(Geometry geometry, make_geometry(world, *body.geometry.surface, options));
        return rebuild(world, id.index, options, std::move(geometry));
    }
    const auto part_at = [&](std::size_t i) { return body.geometry.parts[i].as_given(); };
    DRFT_TRY_ASSIGN(Geometry geometry, make_geometry(world, body.geometry.parts.size(), part_at, options));
    return rebuild(world, id.index, options, std::move(geometry));
}

} // namespace

Status PhysicsWorld::set_kind(BodyId body, BodyKind kind) {
    return change(*world_, body, Remeasure::yes, [&](BodyOptions& options) { options.kind = kind; });
}

Status PhysicsWorld::set_shape(BodyId body, const ConvexShape& shape) {
    const BodyPart part = {shape};
    return set_shape(body, std::span(&part, 1));
}

Status PhysicsWorld::set_shape(BodyId body, std::span<const BodyPart> parts) {
    DRFT_TRY(check_not_the_set(*world_, body, "changed"));
    const BodyOptions options = static_cast<BodyOptions>(state_of(world_->bodies[body.index]));
    const auto part_at = [&](std::size_t i) { return parts[i]; };
    DRFT_TRY_ASSIGN(Geometry geometry, make_geometry(*world_, parts.size(), part_at, options));
    return rebuild(*world_, body.index, options, std::move(geometry));
}

Status PhysicsWorld::set_shape(BodyId body, Surface surface) {
    DRFT_TRY(check_not_the_set(*world_, body, "changed"));
    const BodyOptions options = static_cast<BodyOptions>(state_of(world_->bodies[body.index]));
    DRFT_TRY_ASSIGN(Geometry geometry, make_geometry(*world_, surface, options));
    return rebuild(*world_, body.index, options, std::move(geometry));
}

Status PhysicsWorld::set_density(BodyId body, float density) {
    return change(*world_, body, Remeasure::yes, [&](BodyOptions& options) {
        options.density = density;
        options.custom_mass.mass.reset();
    });
}

Status PhysicsWorld::set_mass(BodyId body, const BodyMass& mass) {
    return change(*world_, body, Remeasure::yes, [&](BodyOptions& options) { options.custom_mass = mass; });
}

Status PhysicsWorld::set_material(BodyId body, MaterialId material) {
    return change(*world_, body, Remeasure::no, [&](BodyOptions& options) { options.material = material; });
}

Status PhysicsWorld::set_friction(BodyId body, float friction) {
    return change(*world_, body, Remeasure::no, [&](BodyOptions& options) { options.friction = friction; });
}

Status PhysicsWorld::set_restitution(BodyId body, float restitution) {
    return change(*world_, body, Remeasure::no, [&](BodyOptions& options) { options.restitution = restitution; });
}

Status PhysicsWorld::set_damping(BodyId body, std::optional<float> linear, std::optional<float> angular) {
    return change(*world_, body, Remeasure::no, [&](BodyOptions& options) {
        options.linear_damping = linear;
        options.angular_damping = angular;
    });
}

Status PhysicsWorld::set_gravity_scale(BodyId body, float scale) {
    return change(*world_, body, Remeasure::no, [&](BodyOptions& options) { options.gravity_scale = scale; });
}

Status PhysicsWorld::set_locked_axes(BodyId body, AxisSet translation, AxisSet rotation) {
    return change(*world_, body, Remeasure::no, [&](BodyOptions& options) {
        options.locked_translation = translation;
        options.locked_rotation = rotation;
    });
}

Status PhysicsWorld::set_sensor(BodyId body, bool sensor) {
    return change(*world_, body, Remeasure::no, [&](BodyOptions& options) { options.sensor = sensor; });
}

Status PhysicsWorld::set_enabled(BodyId body, bool enabled) {
    return change(*world_, body, Remeasure::no, [&](BodyOptions& options) { options.enabled = enabled; });
}

Status PhysicsWorld::move_to(BodyId body_id, const Pose& target, double seconds) {
    DRFT_TRY(check_idle(*world_));
    DRFT_TRY(check_body(*world_, body_id));
    DRFT_TRY(check(target, "a target"));
    Body& body = world_->bodies[body_id.index];
    if (body.kind != BodyKind::kinematic)
        return Error(ErrorCode::invalid_argument, "only a kinematic body moves to a target, and body %u is not",
                     body_id.index);
    if (!(seconds >= 1e-6 && seconds <= max_magnitude))
        return Error(ErrorCode::invalid_argument, "the time to a target is %g s; it must be from 1e-06 to 1e+09",
                     seconds);
    const DQuat rotation = normalize(to_double(target.rotation));
    const DVec3 centre = target.position + rotate(rotation, body.geometry.centre_of_mass);
    const DQuat turn = rotation * conjugate(to_double(body.pose.rotation));
    const DVec3 axis = DVec3{turn.x, turn.y, turn.z} * (turn.w < 0 ? -1.0 : 1.0);
    // Less is the rounding of the body's own rotation, and would keep it awake.
    const double angle = length(axis) > 2e-7 ? 2 * arc_tangent(length(axis), __builtin_fabs(turn.w)) : 0;
    const DVec3 way = length(centre - body.centre) > 1e-7 * (1 + body.geometry.reach) ? centre - body.centre : DVec3{};
    if (way == DVec3{} && angle == 0 && !body.is_awake()) return {};
    DRFT_TRY(set_velocity(body_id, to_float(way / seconds), to_float(normalize(axis) * (angle / seconds))));
    body.seconds_to_target = seconds;
    body.target = way != DVec3{} || angle != 0 ? target.position : body.pose.position;
    mark_fresh(*world_, body_id.index);
    return {};
}

} // namespace drft
