#include "physics/stage.hpp"
#include "support/near.hpp"

#include <cmath>

namespace drft::test {
namespace {

TEST(BodyChanges, AShelfThatBecomesDynamicFallsWithItsLoadAndKeepsItsExclusions) {
    Stage stage;
    stage.add_floor();
    const BodyId shelf = stage.add(box_shape(1, 0.1F, 1), {.kind = BodyKind::fixed, .pose = {{0, 2, 0}}});
    const BodyId cube = stage.add_cube({0, 2.6, 0}), below = stage.add_cube({0, 0.5, 0});
    must(stage.world.ignore_pair(shelf, below));
    must(stage.world.ignore_pair(cube, below));
    stage.run(90);
    ASSERT_TRUE(stage.state(cube).asleep);
    must(stage.world.set_kind(shelf, BodyKind::dynamic));
    stage.run(90);
    EXPECT_NEAR(stage.state(shelf).mass, 800, 0.01);
    EXPECT_NEAR(stage.position(cube).y, 0.7, 0.01);
}

TEST(BodyChanges, ANewShapeKeepsTheBodysPlaceAndItsJointsAnchor) {
    Stage stage;
    const BodyId body = stage.add_cube({0, 3, 0});
    const JointId joint = must(stage.world.add_joint({.body_b = body, .anchor_b = DVec3{0, 0.5, 0}}));
    const std::vector<BodyPart> parts = {{ball_shape(0.5), {{1, 0, 0}}}};
    must(stage.world.set_shape(body, parts));
    stage.run(30);
    EXPECT_TRUE(is_near(stage.position(body), {0, 3, 0}, 0.005));
    EXPECT_TRUE(is_near(stage.state(body).centre_of_mass, {1, 3, 0}, 0.01));
    Array<BodyPart> read;
    Array<JointId> joints;
    Array<BodyId> bodies;
    must(stage.world.list_parts(body, read));
    must(stage.world.list_joints(joints, body));
    must(stage.world.list_bodies(bodies));
    EXPECT_TRUE(read.size() == 1 && read[0].shape.radius() == 0.5 && read[0].pose.position.x == 1);
    EXPECT_TRUE(std::ranges::equal(joints, std::vector{joint}) && std::ranges::equal(bodies, std::vector{body}));
}

TEST(BodyChanges, AGivenMassCentreAndInertiaDecideWhatAnImpulseDoes) {
    Stage stage;
    const BodyId body = stage.add_cube({});
    must(stage.world.set_mass(body, {4.0F, DVec3{0.25, 0, 0}, InertiaTensor{1, 2, 5, 0, 0, 0}}));
    must(stage.world.apply_impulse(body, {0, 8, 0}, DVec3{1.25, 0, 0}));
    EXPECT_TRUE(is_near(stage.state(body).linear_velocity, {0, 2, 0}));
    EXPECT_TRUE(is_near(stage.state(body).angular_velocity, {0, 0, 1.6F}));
    must(stage.world.set_density(body, 30));
    EXPECT_NEAR(stage.state(body).mass, 30, 1e-4);
}

TEST(BodyChanges, ItsOwnDampingAndGravityGiveItATerminalSpeed) {
    Stage stage;
    const BodyId body = stage.add_cube({});
    must(stage.world.set_damping(body, 5.0F, 2.0F));
    must(stage.world.set_gravity_scale(body, -0.5F));
    must(stage.world.set_velocity(body, {}, {0, 10, 0}));
    stage.run(120);
    EXPECT_NEAR(stage.state(body).linear_velocity.y, 0.5 * 9.81 / 5, 1e-3);
    EXPECT_NEAR(stage.state(body).angular_velocity.y, 10 * std::exp(-4), 0.005);
}

TEST(BodyChanges, LockedAxesKeepAHeapInItsPlane) {
    Stage stage;
    stage.add_floor();
    scenes::Random random(2);
    std::vector<std::pair<BodyId, double>> bodies;
    for (std::uint32_t i = 0; i < 8; ++i) {
        const DVec3 place = DVec3{0, 1.0 + 1.2 * i, 0} + random.in_cube(0.15);
        bodies.emplace_back(stage.add(assorted_parts(i, random), {.pose = {place}}), place.z);
        must(stage.world.set_locked_axes(bodies.back().first, {.z = true}, {.x = true, .y = true}));
    }
    stage.run(200);
    for (const auto& [body, z] : bodies) {
        const Pose pose = stage.state(body).pose;
        EXPECT_NEAR(pose.position.z, z, 1e-6);
        EXPECT_TRUE(is_near(rotate(pose.rotation, Vec3{0, 0, 1}), {0, 0, 1}));
        EXPECT_TRUE(pose.position.y > 0 && pose.position.y < 3);
    }
}

TEST(BodyChanges, WhatIsDisabledOrMadeASensorBearsNothing) {
    for (const bool as_sensor : {false, true}) {
        Stage stage;
        stage.add_floor();
        const BodyId table = stage.add(box_shape(1, 1, 1), {.kind = BodyKind::fixed, .pose = {{0, 1, 0}}});
        const BodyId cube = stage.add_cube({0, 2.5, 0});
        stage.run(90);
        must(as_sensor ? stage.world.set_sensor(table, true) : stage.world.set_enabled(table, false));
        stage.run(60);
        EXPECT_NEAR(stage.position(cube).y, 0.5, 0.01);
        EXPECT_EQ(stage.world.cast_ray({{0, 5, 0}, {0, -9, 0}})->body, as_sensor ? table : cube);
    }
}

TEST(BodyChanges, ADisabledBodyWaitsAndThenGoesOn) {
    Stage stage({.gravity = {}});
    const BodyId body = stage.add(ball_shape(1), {.linear_velocity = {3, 0, 0}, .enabled = false});
    stage.run(60);
    must(stage.world.set_enabled(body, true));
    stage.run(60);
    EXPECT_NEAR(stage.position(body).x, 3, 1e-4);
}

TEST(BodyChanges, AKinematicBodyStopsAtItsTargetAndPushesOnTheWay) {
    Stage stage;
    stage.add_floor();
    const BodyId pusher = stage.add(box_shape(0.5F, 0.5F, 3), {.kind = BodyKind::kinematic, .pose = {{-1, 0.5, 0}}});
    const BodyId cube = stage.add_cube({0, 0.5, 0});
    const Pose target = {{1, 0.5, 0}, axis_angle({0, 1, 0}, 0.1F)};
    must(stage.world.move_to(pusher, target, 2.51));
    stage.run(200);
    EXPECT_TRUE(is_near(stage.position(pusher), target.position));
    EXPECT_NEAR(stage.state(pusher).pose.rotation.y, target.rotation.y, 1e-5);
    EXPECT_NEAR(stage.position(cube).x, 2.05, 0.07);
    EXPECT_TRUE(fails(stage.world.move_to(cube, target, 1), ErrorCode::invalid_argument, "kinematic"));
}

TEST(BodyChanges, ADoorSwingsAboutItsOriginAndNoTimeIsTooShortForIt) {
    for (const double seconds : {1.0, 0.025, 0.001}) {
        Stage stage;
        const BodyId door =
            stage.add(std::vector<BodyPart>{{box_shape(1, 1, 0.1F), {{2, 0, 0}}}}, {.kind = BodyKind::kinematic});
        must(stage.world.move_to(door, {{0, 1, 0}, axis_angle({0, 1, 0}, 1.5F)}, seconds));
        for (int i = 1; i < 70; ++i) {
            stage.run(1);
            ASSERT_TRUE(is_near(stage.position(door), {0, std::min(i * tick / seconds, 1.0), 0}, 1e-4)) << seconds;
        }
        EXPECT_NEAR(stage.state(door).pose.rotation.y, std::sin(0.75), 1e-4);
    }
}

TEST(BodyChanges, AnyNumberOfThemBetweenTwoStepsComeToTheLast) {
    Stage stage, once;
    const BodyId cubes[] = {stage.add_cube({0, 5, 0}), stage.add_cube({3, 5, 0})};
    for (const double x : {0, 3}) once.add_cube({x, 5, 0});
    for (int i = 0; i < 1000; ++i) {
        must(stage.world.set_kind(cubes[i % 2], BodyKind::kinematic));
        must(stage.world.set_kind(cubes[i % 2], BodyKind::dynamic));
        must(stage.world.set_enabled(cubes[0], i % 2 != 0));
    }
    EXPECT_EQ(stage.world.counts().awake_bodies, 2U);
    stage.run(5);
    once.run(5);
    EXPECT_EQ(stage.world.fingerprint(), once.world.fingerprint());
}

TEST(BodyChanges, BadOnesAreNamedAndChangeNothing) {
    Stage stage;
    const BodyId cube = stage.add_cube({});
    const TriangleMesh mesh = flat_mesh(1, 1);
    const std::vector<std::byte> before = stage.saved();
    constexpr ErrorCode bad = ErrorCode::invalid_argument;
    EXPECT_TRUE(fails(stage.world.set_mass(cube, {-1.0F}), bad, "mass"));
    EXPECT_TRUE(fails(stage.world.set_mass(cube, {.inertia = InertiaTensor{1, 1, 1, 2, 0, 0}}), bad, "inertia"));
    EXPECT_TRUE(fails(stage.world.set_shape(cube, Surface(mesh)), bad, "cannot be dynamic"));
    EXPECT_TRUE(fails(stage.world.set_shape(cube, ConvexShape()), bad, "empty shape"));
    EXPECT_TRUE(fails(stage.world.set_kind(PhysicsWorld::set_body, BodyKind::dynamic), bad, "attached set"));
    EXPECT_TRUE(fails(stage.world.set_friction({7, 1}, 1), ErrorCode::not_found, "body 7"));
    EXPECT_TRUE(stage.saved() == before);
}

} // namespace
} // namespace drft::test
