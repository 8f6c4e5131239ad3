// Adding, removing, reading and changing bodies.

#include "physics/world/world.hpp"

#include "base/internal/hash.hpp"
#include "base/internal/try.hpp"
#include "collide/internal/obstacles.hpp"
#include "collide/internal/surface_access.hpp"

#include <atomic>

namespace drft {

using namespace physics_detail;

namespace {

/// The most that a force, torque or impulse may be.
constexpr double max_force = 1e24;

std::uint64_t next_identity() {
    static std::atomic<std::uint64_t> count = 0;
    return ++count;
}

/// Metres of fat bounds on each side of a moving body.
float fat_margin(const Body& body) {
    return std::min(0.03F, 0.1F * body.geometry.reach);
}

/// How far ahead its fat bounds reach: a little over a step's travel. More would make more idle pairs than it saves
/// moves in the tree.
Vec3 predicted_travel(const World& world, const Body& body) {
    const Vec3 travel = limited(body.linear_velocity, max_speed) * world.seconds;
    return travel * (dot(travel, travel) > body.geometry.reach * body.geometry.reach ? 1.05F : 1.5F);
}

Aabb fattened(const Body& body, Vec3 travel) {
    const Aabb ahead = {body.bounds.min + min(travel, Vec3{}), body.bounds.max + max(travel, Vec3{})};
    return grown(merge(ahead, body.swept_bounds), fat_margin(body));
}

Pose normalized(const Pose& pose) {
    return {pose.position, to_float(normalize(to_double(pose.rotation)))};
}

Result<BodyId> add(World& world, const BodyOptions& given, Geometry geometry) {
    DRFT_TRY(check_idle(world));
    BodyOptions options = given;
    options.pose = normalized(given.pose);
    Body body = make_body(options, std::move(geometry), world.next_serial);
    if (!world.bodies.reserve_one()) return out_of_memory("a body");
    DRFT_TRY(admit(world, world.bodies.next_index(), body));
    const std::uint32_t slot = world.bodies.add(std::move(body));
    ++world.next_serial;
    mark_fresh(world, slot);
    const bool at_rest = options.linear_velocity == Vec3{} && options.angular_velocity == Vec3{};
    if (options.kind != BodyKind::fixed && !(options.asleep && at_rest && world.options.allow_sleep))
        wake_body(world, slot);
    world.bodies[slot].was_awake = world.bodies[slot].is_awake();
    return world.id_of(slot);
}

Result<BodyId> add_parts(World& world, std::size_t count, FunctionRef<BodyPart(std::size_t)> part_at,
                         const BodyOptions& options) {
    DRFT_TRY(check(world, options));
    DRFT_TRY_ASSIGN(Geometry geometry, make_geometry(world, count, part_at, options));
    return add(world, options, std::move(geometry));
}

AxisSet axes_of(AxisLocks locks, std::size_t first) {
    return {locks.locks(first), locks.locks(first + 1), locks.locks(first + 2)};
}

/// Calls `apply` with a dynamic body, the vector and its moment about the centre.
template <class Apply>
Status push_body(World& world, BodyId id, const char* what, Vec3 vector, std::optional<DVec3> point, Apply apply) {
    DRFT_TRY(check_idle(world));
    DRFT_TRY(check_body(world, id));
    DRFT_TRY(check_vector(to_double(vector), what, max_force));
    if (point) DRFT_TRY(check_vector(*point, "the point"));
    Body& body = world.bodies[id.index];
    if (!body.is_dynamic() || !body.enabled) return {};
    wake_island(world, id.index);
    apply(body, point ? to_float(cross(*point - body.centre, to_double(vector))) : Vec3{});
    body.linear_velocity = limited(body.linear_velocity, max_speed);
    body.angular_velocity = limited(body.angular_velocity, max_speed);
    body.force = limited(body.force, 1e18F);
    body.torque = limited(body.torque, 1e18F);
    apply_locks(body);
    return {};
}

} // namespace

namespace physics_detail {

World::World(const PhysicsOptions& given)
    : WorldComponents(given.allocator), options(given), materials(given.allocator), bodies(given.allocator),
      joints(given.allocator), pairs(given.allocator), adjacency(given.allocator), contacts(given.allocator),
      fixed_tree(given.allocator), moving_tree(given.allocator), awake(given.allocator), fresh(given.allocator),
      move_buffer(given.allocator), crowd(given.allocator), pending_events(given.allocator),
      ranked_changes(given.allocator), changes(given.allocator), sleep_changes(given.allocator),
      broken_joints(given.allocator), moved(given.allocator), identity(next_identity()),
      changed_bodies(given.allocator), changed_joints(given.allocator), plan(given.allocator), solver(given.allocator),
      pair_changes(given.allocator), listed_bodies(given.allocator), listed_joints(given.allocator),
      overlap_joints(given.allocator), event_pairs(given.allocator), scratch(given.allocator),
      sleep_islands(given.allocator), welded(given.allocator), loads(given.allocator), listed_vehicles(given.allocator),
      listed_cloths(given.allocator), cloth_work(given.allocator),
      ccd{Array<Push>(given.allocator), Array<std::uint32_t>(given.allocator), Array<bool>(given.allocator),
          Array<Stop>(given.allocator)} {}

Result<Owned<World>> make_world(const PhysicsOptions& options) {
    DRFT_TRY(check(options));
    Owned<World> world = Owned<World>::make(options.allocator, options);
    if (!world || !world->bodies.reserve_one() || !world->fresh.reserve(1) || !world->changed_bodies.reserve(1) ||
        !world->move_buffer.reserve(1))
        return out_of_memory("a physics world");
    world->bodies.add(make_body({.kind = BodyKind::fixed}, {}, 0));
    world->bodies[set_slot].margin = options.speculative_margin;
    return world;
}

Result<Geometry> make_geometry(const World& world, std::size_t count, FunctionRef<BodyPart(std::size_t)> part_at,
                               const BodyOptions& options) {
    if (count == 0 || count > PhysicsWorld::max_parts)
        return Error(count == 0 ? ErrorCode::invalid_argument : ErrorCode::limit_exceeded,
                     "a body has %zu parts; it must have from 1 to %zu", count, PhysicsWorld::max_parts);
    Array<ChildShape> parts(world.options.allocator);
    if (!parts.reserve(count)) return out_of_memory("a body's parts");
    for (std::size_t i = 0; i < count; ++i) {
        BodyPart part = part_at(i);
        if (!part.shape) return Error(ErrorCode::invalid_argument, "a body's part %zu is an empty shape", i);
        DRFT_TRY(check(part.pose, "a part's"));
        DRFT_TRY(check_material(world, part.material));
        parts.push_back_reserved({std::move(part.shape), normalized(part.pose), part.material});
    }
    return make_geometry(std::move(parts), options);
}

Result<Geometry> make_geometry(const World&, Surface surface, const BodyOptions& options) {
    const bool moves = options.kind != BodyKind::fixed;
    if (options.kind == BodyKind::dynamic)
        return Error(ErrorCode::invalid_argument, "a mesh or heightfield cannot be dynamic; that needs convex parts");
    if (moves && SurfaceAccess::grid(surface) != nullptr)
        return Error(ErrorCode::invalid_argument, "a heightfield can only be on a fixed body");
    Geometry geometry;
    geometry.surface = surface;
    if (const Aabb box = surface.bounds(); moves && !is_empty(box))
        geometry.reach = geometry.core_reach = length(max(abs(box.min), abs(box.max)));
    return geometry;
}

void take_options(Body& body, const BodyOptions& options) {
    body.layer = options.layer;
    body.mask = options.mask;
    body.kind = options.kind;
    body.order.fixed = body.is_fixed() || body.geometry.surface;
    body.sensor = options.sensor;
    body.enabled = options.enabled;
    body.density = options.density;
    body.friction = options.friction;
    body.restitution = options.restitution;
    body.material = options.material;
    body.gravity_scale = options.gravity_scale;
    body.linear_damping = options.linear_damping;
    body.angular_damping = options.angular_damping;
    body.user_data = options.user_data;
    const auto bits = [](AxisSet axes) { return (axes.x ? 1 : 0) | (axes.y ? 2 : 0) | (axes.z ? 4 : 0); };
    body.locks = {static_cast<std::uint8_t>(bits(options.locked_translation) | bits(options.locked_rotation) << 3)};
}

Body make_body(const BodyOptions& options, Geometry geometry, std::uint64_t serial) {
    Body body;
    body.pose = options.pose;
    body.centre = body.world_point(geometry.centre_of_mass);
    body.order = {false, options.key, serial};
    body.geometry = std::move(geometry);
    body.linear_velocity = options.linear_velocity;
    body.angular_velocity = options.angular_velocity;
    take_options(body, options);
    apply_locks(body);
    return body;
}

BodyState state_of(const Body& body) {
    return {{body.kind,
             body.pose,
             body.linear_velocity,
             body.angular_velocity,
             body.density,
             body.friction,
             body.restitution,
             body.gravity_scale,
             body.layer,
             body.mask,
             body.sensor,
             !body.is_fixed() && !body.is_awake(),
             body.order.key,
             body.user_data,
             body.material,
             body.geometry.custom_mass ? *body.geometry.custom_mass : BodyMass{},
             body.linear_damping,
             body.angular_damping,
             axes_of(body.locks, 0),
             axes_of(body.locks, 3),
             body.enabled},
            body.centre,
            body.geometry.mass};
}

void disturb(World& world, std::uint32_t slot) {
    wake_island(world, slot);
    world.changed_bodies.note(slot);
    const Body& body = world.bodies[slot];
    wake_cloths(world, to_double(body.bounds), slot);
    const auto distrust = [&](Neighbor neighbor) {
        Pair& pair = world.pairs[neighbor.pair()];
        return pair.stale = pair.near;
    };
    for (const Neighbor neighbor : world.neighbors_of(body)) {
        if (!distrust(neighbor) || !body.is_fixed() || body.sensor) continue;
        for (const Neighbor beside : world.neighbors_of(world.bodies[neighbor.body]))
            if (world.bodies[beside.body].is_fixed()) distrust(beside);
    }
}

collide_detail::SurfaceIdentity identity_of(const Body& body) {
    const Geometry& geometry = body.geometry;
    if (SurfaceAccess::grid(*geometry.surface) != nullptr) return collide_detail::identify(*geometry.surface);
    std::uint64_t hash = __atomic_load_n(&geometry.mesh_hash, __ATOMIC_RELAXED);
    if (hash == 0) {
        hash = collide_detail::identify(*geometry.surface).present;
        __atomic_store_n(&geometry.mesh_hash, hash, __ATOMIC_RELAXED);
    }
    return {hash, hash};
}

void measure_body(const World& world, Body& body) {
    body.margin = margin_for(body, world.options.speculative_margin);
    body.bounding_radius = 1.002F * (body.geometry.reach + body.margin / 2);
    find_bounds(body);
}

Status admit(World& world, std::uint32_t slot, Body& body) {
    measure_body(world, body);
    body.fat_bounds = fattened(body, {});
    const std::size_t all = std::size_t{world.bodies.count()} + 1;
    if (!world.awake.reserve_more(all) || !world.fresh.reserve_more(all) || !world.move_buffer.reserve_more(all) ||
        !world.changed_bodies.reserve(slot + std::size_t{1}) || !world.tree_of(body).insert(slot, body.fat_bounds))
        return out_of_memory("a body");
    world.sensor_count += body.sensor ? 1 : 0;
    return {};
}

bool needs_fat_bounds(const World& world, const Body& body) {
    if (merge(body.fat_bounds, body.swept_bounds) != body.fat_bounds) return true;
    // What a rotation may sweep is not taken back at once, or a spinning body would move in the tree twice a step.
    const float spare = 8 * fat_margin(body) + 2 * body.turning_by(body.angular_velocity) * world.seconds;
    return max_component(extent(body.fat_bounds) - extent(body.swept_bounds) -
                         abs(predicted_travel(world, body)) * 2.0F) > spare;
}

void update_fat_bounds(World& world, std::uint32_t slot) {
    Body& body = world.bodies[slot];
    if (!needs_fat_bounds(world, body)) return;
    body.fat_bounds = fattened(body, predicted_travel(world, body));
    world.tree_of(body).move(slot, body.fat_bounds);
    buffer_move(world, slot);
}

void buffer_move(World& world, std::uint32_t slot) {
    if (!std::exchange(world.bodies[slot].in_move_buffer, true)) world.move_buffer.push_back_reserved(slot);
}

void mark_fresh(World& world, std::uint32_t slot) {
    world.changed_bodies.note(slot);
    if (!std::exchange(world.bodies[slot].fresh, true)) world.fresh.push_back_reserved(slot);
    buffer_move(world, slot);
}

} // namespace physics_detail

Result<PhysicsWorld> PhysicsWorld::create(const PhysicsOptions& options) {
    PhysicsWorld world;
    DRFT_TRY_ASSIGN(world.world_, make_world(options));
    return world;
}

Result<BodyId> PhysicsWorld::add_body(const ConvexShape& shape, const BodyOptions& options) {
    return add_body(std::span(&shape, 1), options);
}

Result<BodyId> PhysicsWorld::add_body(std::span<const ConvexShape> shapes, const BodyOptions& options) {
    return add_parts(
        *world_, shapes.size(), [&](std::size_t i) { return BodyPart{shapes[i]}; }, options);
}

Result<BodyId> PhysicsWorld::add_body(std::span<const BodyPart> parts, const BodyOptions& options) {
    return add_parts(
        *world_, parts.size(), [&](std::size_t i) { return parts[i]; }, options);
}

Result<BodyId> PhysicsWorld::add_body(Surface surface, const BodyOptions& options) {
    BodyOptions meant = options;
    // Dynamic is what options say when they say nothing.
    if (meant.kind == BodyKind::dynamic) meant.kind = BodyKind::fixed;
    DRFT_TRY(check(*world_, meant));
    DRFT_TRY_ASSIGN(Geometry geometry, make_geometry(*world_, surface, meant));
    return add(*world_, meant, std::move(geometry));
}

Status PhysicsWorld::remove_body(BodyId body_id) {
    DRFT_TRY(check_idle(*world_));
    World& world = *world_;
    DRFT_TRY(check_not_the_set(world, body_id, "removed"));
    Body& body = world.bodies[body_id.index];
    if (!world.pending_events.reserve_more(body.pairs.count)) return out_of_memory("a removed body's events");
    disturb(world, body_id.index);
    for_each_linked(world.joints, body.joints,
                    [&](std::uint32_t joint, std::uint32_t) { physics_detail::remove_joint(world, joint); });
    for (const Neighbor neighbor : world.neighbors_of(body))
        if (const Pair& pair = world.pairs[neighbor.pair()]; pair.reported)
            world.pending_events.push_back_reserved(world.event_of(pair, ContactPhase::exit));
    for (std::uint32_t i = 0; i < world.vehicles.size(); ++i)
        if (world.vehicles[i] && world.vehicles[i].definition->chassis == body_id) world.vehicles.remove(i);
    remove_pairs(world, body);
    unlist_awake(world, body);
    world.tree_of(body).remove(body_id.index);
    world.sensor_count -= body.sensor ? 1 : 0;
    world.bodies.remove(body_id.index);
    return {};
}

Status PhysicsWorld::attach(const ColliderSet* set, const AttachedSetOptions& options) {
    DRFT_TRY(check_idle(*world_));
    World& world = *world_;
    DRFT_TRY(
        check(world, {.friction = options.friction, .restitution = options.restitution, .material = options.material}));
    disturb(world, set_slot);
    world.set = set;
    world.set_materials = set != nullptr ? options.materials : nullptr;
    Body& body = world.bodies[set_slot];
    body.friction = options.friction;
    body.restitution = options.restitution;
    body.material = options.material;
    body.layer = options.layer;
    body.mask = options.mask;
    body.bounds = body.swept_bounds = body.fat_bounds = set != nullptr ? Aabb{Aabb{}.max, Aabb{}.min} : Aabb{};
    mark_fresh(world, set_slot);
    return {};
}

bool PhysicsWorld::holds(BodyId body) const {
    return world_->bodies.holds(body);
}

Result<BodyState> PhysicsWorld::state(BodyId body) const {
    DRFT_TRY(check_body(*world_, body));
    return state_of(world_->bodies[body.index]);
}

Status PhysicsWorld::list_bodies(Array<BodyId>& bodies) const {
    if (!bodies.reserve(world_->bodies.count())) return out_of_memory("a list of bodies");
    bodies.clear();
    for (std::uint32_t slot = set_slot + 1; slot < world_->bodies.size(); ++slot)
        if (world_->bodies.is_live(slot)) bodies.push_back_reserved(world_->id_of(slot));
    return {};
}

Status PhysicsWorld::list_parts(BodyId body, Array<BodyPart>& parts) const {
    DRFT_TRY(check_body(*world_, body));
    const Children& children = world_->bodies[body.index].geometry.parts;
    if (!parts.reserve(children.size())) return out_of_memory("a list of parts");
    parts.clear();
    for (const ChildShape& child : children) parts.push_back_reserved(child.as_given());
    return {};
}

Result<Surface> PhysicsWorld::surface_of(BodyId body) const {
    DRFT_TRY(check_body(*world_, body));
    if (const std::optional<Surface> surface = world_->bodies[body.index].geometry.surface) return *surface;
    return Error(ErrorCode::not_found, "body %u has no mesh or heightfield", body.index);
}

Result<Vec3> PhysicsWorld::velocity_at(BodyId body_id, DVec3 point) const {
    DRFT_TRY(check_body(*world_, body_id));
    DRFT_TRY(check_vector(point, "the point"));
    const Body& body = world_->bodies[body_id.index];
    return body.linear_velocity + cross(body.angular_velocity, to_float(point - body.centre));
}

Status PhysicsWorld::set_pose(BodyId body_id, const Pose& pose) {
    DRFT_TRY(check_idle(*world_));
    World& world = *world_;
    DRFT_TRY(check_not_the_set(world, body_id, "moved"));
    DRFT_TRY(check(pose, "a body's"));
    disturb(world, body_id.index);
    Body& body = world.bodies[body_id.index];
    body.pose = normalized(pose);
    body.centre = body.world_point(body.geometry.centre_of_mass);
    find_bounds(body);
    update_fat_bounds(world, body_id.index);
    mark_fresh(world, body_id.index);
    return {};
}

Status PhysicsWorld::set_velocity(BodyId body_id, Vec3 linear, Vec3 angular) {
    DRFT_TRY(check_idle(*world_));
    DRFT_TRY(check_body(*world_, body_id));
    Body& body = world_->bodies[body_id.index];
    DRFT_TRY(check(*world_, {.kind = body.kind, .linear_velocity = linear, .angular_velocity = angular}));
    if (body.is_fixed()) return {};
    body.linear_velocity = linear;
    body.angular_velocity = angular;
    body.seconds_to_target = 0;
    apply_locks(body);
    world_->changed_bodies.note(body_id.index);
    wake_island(*world_, body_id.index);
    return {};
}

Status PhysicsWorld::set_layers(BodyId body_id, std::uint32_t layer, std::uint32_t mask) {
    DRFT_TRY(check_idle(*world_));
    DRFT_TRY(check_body(*world_, body_id));
    disturb(*world_, body_id.index);
    world_->bodies[body_id.index].layer = layer;
    world_->bodies[body_id.index].mask = mask;
    mark_fresh(*world_, body_id.index);
    return {};
}

Status PhysicsWorld::apply_impulse(BodyId body_id, Vec3 impulse, std::optional<DVec3> point) {
    return push_body(*world_, body_id, "an impulse", impulse, point, [&](Body& body, Vec3 moment) {
        body.linear_velocity += impulse * body.geometry.inverse_mass;
        body.angular_velocity += body.dynamics().inverse_inertia_times(moment);
    });
}

Status PhysicsWorld::apply_angular_impulse(BodyId body_id, Vec3 impulse) {
    return push_body(*world_, body_id, "an angular impulse", impulse, {}, [&](Body& body, Vec3) {
        body.angular_velocity += body.dynamics().inverse_inertia_times(impulse);
    });
}

Status PhysicsWorld::apply_force(BodyId body_id, Vec3 force, std::optional<DVec3> point) {
    return push_body(*world_, body_id, "a force", force, point, [&](Body& body, Vec3 moment) {
        body.force += force;
        body.torque += moment;
    });
}

Status PhysicsWorld::apply_torque(BodyId body_id, Vec3 torque) {
    return push_body(*world_, body_id, "a torque", torque, {}, [&](Body& body, Vec3) { body.torque += torque; });
}

Status PhysicsWorld::apply_steady_force(BodyId body_id, Vec3 force, DVec3 point) {
    DRFT_TRY(check_idle(*world_));
    DRFT_TRY(check_body(*world_, body_id));
    DRFT_TRY(check_vector(to_double(force), "a force", max_force));
    DRFT_TRY(check_vector(point, "the point"));
    Body& body = world_->bodies[body_id.index];
    if (!body.is_dynamic() || !body.is_awake()) return {};
    body.force = limited(body.force + force, 1e18F);
    body.torque = limited(body.torque + to_float(cross(point - body.centre, to_double(force))), 1e18F);
    return {};
}

PhysicsOptions PhysicsWorld::options() const {
    return world_->options;
}

PhysicsCounts PhysicsWorld::counts() const {
    const World& world = *world_;
    return {world.bodies.count() - 1,
            static_cast<std::uint32_t>(world.awake.size()),
            world.joints.count(),
            static_cast<std::uint32_t>(world.solver.contacts().size()),
            world.tasks().thread_count(),
            world.waiting_count,
            world.steps};
}

std::uint64_t PhysicsWorld::fingerprint() const {
    std::uint32_t forward = 0x811C9DC5, backward = forward;
    for (std::uint32_t slot = set_slot + 1; slot < world_->bodies.size(); ++slot) {
        if (!world_->bodies.is_live(slot)) continue;
        const Body& body = world_->bodies[slot];
        const Vec3 p = to_float(body.pose.position), v = body.linear_velocity, w = body.angular_velocity;
        const Quat q = body.pose.rotation;
        for (const float value : {p.x, p.y, p.z, q.x, q.y, q.z, q.w, v.x, v.y, v.z, w.x, w.y, w.z}) {
            const auto bits = std::bit_cast<std::uint32_t>(value);
            for (unsigned shift = 0; shift < 32; shift += 8) {
                forward = (forward ^ (bits >> shift & 0xFF)) * 0x01000193;
                backward = (backward ^ (bits >> (24 - shift) & 0xFF)) * 0x01000193;
            }
        }
    }
    return std::uint64_t{forward} << 32 | backward;
}

std::uint64_t PhysicsWorld::content_fingerprint() const {
    std::uint64_t sum = 0;
    for (std::uint32_t slot = set_slot + 1; slot < world_->bodies.size(); ++slot) {
        if (!world_->bodies.is_live(slot)) continue;
        const Body& body = world_->bodies[slot];
        Fnv1a hash;
        hash.add_value(body.order.key);
        hash.add_value(body.pose);
        hash.add_value(body.linear_velocity);
        hash.add_value(body.angular_velocity);
        if (body.geometry.surface) hash.add_value(identity_of(body).present);
        sum += mix_bits(hash.value());
    }
    for (const Cloth& cloth : world_->cloths) {
        if (!cloth) continue;
        Fnv1a hash;
        hash.add_value(cloth.state.origin);
        hash.add(std::as_bytes(std::span(cloth.elements)));
        sum += mix_bits(hash.value());
    }
    return sum;
}

} // namespace drft
