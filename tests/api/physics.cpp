#include <drft/collide/collider_set.hpp>
#include <drft/collide/heightfield.hpp>
#include <drft/physics/character.hpp>
#include <drft/physics/physics_world.hpp>

#include "expect.hpp"

using namespace drft;

constexpr double tick = 1.0 / 60;

void bodies(const ConvexShape& ball) {
    PhysicsWorld world = must(PhysicsWorld::create(PhysicsOptions{.gravity = {},
                                                                  .substeps = 4,
                                                                  .iterations = 1,
                                                                  .speculative_margin = 0.04F,
                                                                  .contact_hertz = 30,
                                                                  .contact_damping = 10,
                                                                  .joint_hertz = 60,
                                                                  .joint_damping = 2,
                                                                  .linear_damping = 0,
                                                                  .angular_damping = 0,
                                                                  .friction_model = FrictionModel::elliptical,
                                                                  .allow_sleep = true,
                                                                  .continuous = true,
                                                                  .tasks = nullptr,
                                                                  .allocator = nullptr}));
    EXPECT(world.options().friction_model != FrictionModel::box);
    const BodyId body = must(world.add_body(ball, BodyOptions{.kind = BodyKind::dynamic,
                                                              .pose = {},
                                                              .linear_velocity = {},
                                                              .angular_velocity = {},
                                                              .density = 1,
                                                              .friction = 0.5F,
                                                              .restitution = 0,
                                                              .gravity_scale = 1,
                                                              .layer = 1,
                                                              .mask = 1,
                                                              .sensor = false,
                                                              .asleep = true,
                                                              .key = 1,
                                                              .user_data = 7}));
    const BodyPart parts[] = {{.shape = ball, .pose = {{9, 0, 0}}}};
    const BodyId other = must(world.add_body(parts, {.kind = BodyKind::kinematic}));
    must(world.remove_body(must(world.add_body(std::span(&ball, 1), {.kind = BodyKind::fixed}))));
    EXPECT(body && body != BodyId{.index = 0, .generation = 0} && world.holds(other) && PhysicsWorld::max_parts >= 256);

    const BodyState state = must(world.state(body));
    EXPECT(state.asleep && state.user_data == 7 && state.centre_of_mass == DVec3{});
    must(world.wake(body));
    world.wake_bodies({{-1, -1, -1}, {1, 1, 1}});
    must(world.set_pose(body, {{0, 1, 0}}));
    must(world.set_velocity(body, {1, 0, 0}, {}));
    must(world.set_layers(body, 2, 2));
    must(world.set_gravity({0, -60, 0}));
    must(world.apply_impulse(body, {state.mass, 0, 0}, DVec3{0, 1, 0}));
    must(world.apply_force(body, {60 * state.mass, 0, 0}, DVec3{0, 1, 0}));
    must(world.apply_angular_impulse(body, {0, 1, 0}));
    must(world.apply_torque(body, {0, 1, 0}));
    must(world.step(tick));
    const Vec3 velocity = must(world.velocity_at(body, must(world.state(body)).centre_of_mass));
    EXPECT(near(velocity.x, 3) && near(velocity.y, -1) && must(world.state(body)).angular_velocity.y > 0);
    must(world.step(tick, [](const DAabb&) { return false; }));
    const PhysicsCounts counts = world.counts();
    EXPECT(counts.bodies == 2 && counts.awake_bodies <= 2 && counts.joints == 0 && counts.contacts == 0);
    EXPECT(counts.threads == 1 && counts.waiting_bodies == 1 && counts.steps == 2);

    must(world.ignore_pair(body, other));
    EXPECT(world.pair_ignored(other, body) && world.allow_pair(body, other) && !world.pair_ignored(body, other));
}

void joints(const ConvexShape& ball) {
    using enum JointKind;
    for (const JointKind kind : {distance, spherical, revolute, prismatic, fixed, cone_twist, six_dof}) {
        PhysicsWorld world = must(PhysicsWorld::create());
        const JointId joint = must(world.add_joint(JointOptions{.kind = kind,
                                                                .body_a = {},
                                                                .body_b = must(world.add_body(ball)),
                                                                .anchor_a = DVec3{1, 0, 0},
                                                                .anchor_b = DVec3{1, 0, 0},
                                                                .axis = {0, 0, 1},
                                                                .length = 1,
                                                                .limits = JointRange{.lower = 0, .upper = 1},
                                                                .swing_limit = 1,
                                                                .linear = {{}, {}, {}},
                                                                .angular = {unlimited_range, {}, {}},
                                                                .motor = {},
                                                                .break_impulse = 1e9F}));
        if (kind == revolute) must(world.set_motor(joint, JointMotor{.speed = 1, .max_force = 10}));
        must(world.step(tick));
        const JointState state = must(world.state(joint));
        EXPECT(!state.broken && is_finite(state.impulse) && near(state.position, 0, 0.1));
        EXPECT(joint && joint != JointId{.index = 0, .generation = 0} && world.remove_joint(joint) &&
               !world.holds(joint));
    }
}

void contacts(const ConvexShape& ball) {
    PhysicsWorld world = must(PhysicsWorld::create());
    const Collider slab[] = {Aabb{{-9, -2, -9}, {9, 0, 9}}};
    const ColliderSet set = must(ColliderSet::create(slab));
    must(world.attach(&set, AttachedSetOptions{.friction = 1, .restitution = 0, .layer = 1, .mask = 1}));
    const BodyId body = must(world.add_body(ball, {.pose = {{0, 1, 0}}}));
    must(world.step(tick));
    EXPECT(world.contact_changes()[0] ==
           ContactEvent{.phase = ContactPhase::enter, .a = body, .b = PhysicsWorld::set_body});
    must(world.step(tick));
    Array<ContactEvent> events;
    EXPECT(world.contact_events(events) && events[0].phase == ContactPhase::stay);

    const BodyFilter filter = {.layer = 1, .mask = 1, .ignore = body, .sensors = true};
    const BodyHit hit = *world.cast_ray({{0, 4, 0}, {0, -8, 0}}, filter);
    EXPECT(near(hit.fraction, 0.5) && hit.body == PhysicsWorld::set_body && hit.part == 0);
    EXPECT(near(world.cast_shape(ball, {{0, 4, 0}}, {0, -8, 0}, filter)->fraction, 0.375));
    BodyId touched[2];
    BodyManifold manifolds[2];
    EXPECT(world.find_overlaps(ball, {{0, 0.9, 0}}, touched, filter) == 1 &&
           world.find_contacts(ball, {{0, 0.9, 0}}, 0, manifolds, filter) == 1);
    EXPECT(manifolds[0].body == touched[0] && manifolds[0].part == 0);
    EXPECT(world.remove_body(body) && world.step(tick) && world.contact_changes()[0].phase == ContactPhase::exit);
}

void walking_and_rewinding() {
    const float heights[4] = {};
    const Heightfield field =
        must(Heightfield::create(heights, {.width = 2, .depth = 2, .spacing = 20, .origin = {-10, 0, -10}}));
    PhysicsWorld world = must(PhysicsWorld::create()), twin = must(PhysicsWorld::create());
    const BodyId floor = must(world.add_body(field, {.kind = BodyKind::fixed}));
    Character walker = must(Character::create({0, 1, 0}, CharacterOptions{.radius = 0.3,
                                                                          .half_height = 0.6,
                                                                          .step_height = 0.3,
                                                                          .slope_cos = 0.7,
                                                                          .max_speed = 5,
                                                                          .acceleration = 40,
                                                                          .deceleration = 30,
                                                                          .air_control = 0.3,
                                                                          .jump_speed = 6,
                                                                          .jump_cutoff = 0.4,
                                                                          .gravity = -20,
                                                                          .coyote_ticks = 6,
                                                                          .jump_buffer_ticks = 6,
                                                                          .slide_boost = 8,
                                                                          .mass = 80,
                                                                          .push_strength = 1,
                                                                          .filter = {},
                                                                          .allocator = nullptr}));
    EXPECT(walker.set_up({0, 1, 0}) && walker.set_gravity_direction({0, -1, 0}) && walker.set_velocity({0, -1, 0}));
    const auto far_below = [](DVec3) { return std::optional(GroundSample{.height = -50, .normal = {0, 1, 0}}); };
    for (int i = 0; i < 30; ++i)
        must(walker.move(
            world, tick,
            CharacterInput{.velocity = {1, 0, 0}, .jump = false, .project_move = true, .ground = far_below}));
    EXPECT(walker.state() == CharacterState::grounded && walker.ground_body() == floor &&
           walker.ground_normal() == walker.up());
    EXPECT(near(walker.velocity().x, 1) && near(walker.position().y, 0.9, 0.01) && walker.options().radius == 0.3);

    Array<std::byte> bytes;
    EXPECT(walker.save(bytes) && walker.teleport({}) && walker.state() == CharacterState::airborne);
    EXPECT(walker.restore(bytes) && walker.state() != CharacterState::sliding && walker.position().x > 0);
    must(world.save(bytes));
    must(twin.restore(bytes, RestoreOptions{.find_surface = [&](std::uint64_t, std::uint64_t) {
                          return std::optional<Surface>(field);
                      }}));
    EXPECT(twin.fingerprint() == world.fingerprint() && twin.holds(floor));
}

int main() {
    const ConvexShape ball = must(ConvexShape::sphere(1));
    bodies(ball);
    joints(ball);
    contacts(ball);
    walking_and_rewinding();
}
