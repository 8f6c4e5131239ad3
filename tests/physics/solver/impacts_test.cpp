// Blows, spins and gentle pushes come out as mechanics says.

#include "physics/stage.hpp"

#include <algorithm>
#include <cmath>

namespace drft::test {
namespace {

TEST(Impacts, AHeavyBodyDoesNotBounceOffALightOneThatLiesOnTheGround) {
    for (const float density : {50.0F, 1000.0F}) {
        for (const float speed : {5.0F, 40.0F}) {
            Stage stage;
            stage.add_floor();
            stage.add(box_shape(0.1F, 0.01F, 0.1F), {.pose = {{0, 0.01, 0}}});
            const BodyId crate =
                stage.add(box_shape(0.3F, 0.3F, 0.3F),
                          {.pose = {{0, 1, 0}}, .linear_velocity = {0, -speed, 0}, .density = density});
            for (int i = 0; i < 40; ++i) {
                stage.run(1);
                ASSERT_LT(stage.state(crate).linear_velocity.y, 0.1F * speed) << density << ", " << speed << " m/s";
            }
        }
    }
}

TEST(Impacts, MomentumIsKeptAtAnySpeed) {
    scenes::Random random(4);
    for (const float speed : {5.0F, 50.0F, 200.0F}) {
        for (int round = 0; round < 15; ++round) {
            Stage stage({.gravity = {}});
            const ConvexShape slab = box_shape(0.5F, 0.1F, 0.3F);
            const BodyId a =
                stage.add(slab, {.pose = {random.in_cube(0.2) - DVec3{2, 0, 0}, to_float(random.rotation())},
                                 .linear_velocity = {speed, 0, 0}});
            const BodyId b = stage.add(slab, {.pose = {{}, to_float(random.rotation())}});
            stage.run(40);
            const Vec3 sum = stage.state(a).linear_velocity + stage.state(b).linear_velocity;
            EXPECT_LT(length(sum - Vec3{speed, 0, 0}), 1e-3F * speed) << speed << " m/s, round " << round;
        }
    }
}

TEST(Impacts, ANewtonsCradlePassesABlowToItsLastBall) {
    for (const double gap : {0.0, 0.001}) {
        Stage stage;
        std::vector<BodyId> balls;
        for (int i = 0; i < 5; ++i) {
            const DVec3 place = {i * (0.1 + gap) - (i == 0 ? 0.01 : 0), 0, 0};
            const Vec3 velocity = {i == 0 ? 2.0F : 0.0F, 0, 0};
            balls.push_back(stage.add(ball_shape(0.05),
                                      {.pose = {place}, .linear_velocity = velocity, .friction = 0, .restitution = 1}));
            must(stage.world.add_joint({.kind = JointKind::distance,
                                        .body_b = balls.back(),
                                        .anchor_a = place + DVec3{0, 2, 0},
                                        .anchor_b = DVec3{},
                                        .length = 2}));
        }
        stage.run(4);
        for (std::size_t i = 0; i < 5; ++i)
            EXPECT_NEAR(stage.state(balls[i]).linear_velocity.x, i == 4 ? 2 : 0, 0.05) << "ball " << i << ", " << gap;
    }
}

TEST(Impacts, ARackOfBallsBreaksSymmetricallyAndKeepsItsMomentum) {
    Stage stage({.gravity = {}});
    const auto add = [&](DVec3 place, float speed) {
        return stage.add(ball_shape(0.05),
                         {.pose = {place}, .linear_velocity = {speed, 0, 0}, .friction = 0, .restitution = 1});
    };
    const double row = 0.05 * std::sqrt(3.0);
    const BodyId balls[] = {add({-0.11, 0, 0}, 10), add({}, 0), add({row, 0, 0.05}, 0), add({row, 0, -0.05}, 0)};
    stage.run(10);
    Vec3 velocities[4];
    std::ranges::transform(balls, velocities, [&](BodyId ball) { return stage.state(ball).linear_velocity; });
    // The second takes all 10 m/s, leaves each of the last two with 4 root 3, and comes back into the first at 2.
    EXPECT_NEAR(velocities[0].x, -2, 0.1);
    EXPECT_NEAR(length(velocities[2]), 4 * std::sqrt(3.0), 0.1);
    EXPECT_NEAR(velocities[2].z, -velocities[3].z, 0.02);
    EXPECT_NEAR(velocities[0].x + velocities[1].x + velocities[2].x + velocities[3].x, 10, 1e-3);
}

TEST(Impacts, APerfectBounceKeepsItsHeight) {
    Stage stage;
    stage.add_floor();
    const BodyId ball = stage.add(ball_shape(0.1), {.pose = {{0, 1.6, 0}}, .restitution = 1});
    stage.run(660);
    double peak = 0;
    for (int i = 0; i < 90; ++i) {
        stage.run(1);
        peak = std::max(peak, stage.position(ball).y);
    }
    EXPECT_NEAR(peak, 1.6, 0.02);
}

TEST(Impacts, APendulumOfAnyLengthLosesUnderOnePercentInASwing) {
    for (const double length : {0.05, 0.2, 2.0}) {
        for (const double radius : {length / 50, length / 20, length / 5}) {
            Stage stage({.angular_damping = 0});
            const BodyId bob = stage.add(ball_shape(radius), {.pose = {DVec3{0.8, -0.6, 0} * length}});
            JointOptions joint = {.kind = JointKind::spherical, .body_b = bob, .anchor_a = DVec3{}};
            if (radius < length / 20)
                joint.kind = JointKind::distance, joint.anchor_b = DVec3{}, joint.length = static_cast<float>(length);
            must(stage.world.add_joint(joint));
            stage.run(300);
            double highest = -length;
            for (int i = 0; i < 120; ++i) {
                stage.run(1);
                highest = std::max(highest, stage.position(bob).y);
            }
            const double swings = 5 / (3.14159 * std::sqrt(length / 9.81));
            EXPECT_NEAR(1 + highest / length, 0.4, 0.4 * 0.007 * swings) << length << " m, with a bob of " << radius;
        }
    }
}

TEST(Impacts, ACutShotSendsTheBallAlongTheLineOfCentres) {
    for (const double start : {0.3, 0.33, 0.37}) {
        for (const double offset : {0.5, 0.8}) {
            Stage stage({.gravity = {}});
            stage.add(
                ball_shape(0.03),
                {.pose = {{-start, 0, 0.06 * offset}}, .linear_velocity = {2, 0, 0}, .friction = 0, .restitution = 1});
            const BodyId struck = stage.add(ball_shape(0.03), {.friction = 0});
            for (int i = 0; i < 60; ++i) must(stage.world.step(1.0 / 240));
            const Vec3 velocity = stage.state(struck).linear_velocity;
            EXPECT_NEAR(std::atan2(-velocity.z, velocity.x), std::asin(offset), 0.02) << start;
        }
    }
}

TEST(Impacts, ARotorAndAWeldOfOverlappingBarsKeepTheirMomentum) {
    Stage stage({.gravity = {}, .angular_damping = 0});
    const auto add = [&](const ConvexShape& shape, float x) {
        return stage.add(shape,
                         {.pose = {{x, 0, 0}}, .linear_velocity = {0, 3, -20 * x}, .angular_velocity = {0, 20, 0}});
    };
    const BodyId hub = add(box_shape(0.3F, 0.05F, 0.3F), 0);
    for (const float side : {-1.0F, 1.0F})
        must(stage.world.add_joint({.body_a = hub,
                                    .body_b = add(box_shape(1.1F, 0.012F, 0.012F), side),
                                    .anchor_a = DVec3{0.3 * side, 0, 0}}));
    stage.run(240);
    EXPECT_NEAR(stage.state(hub).angular_velocity.y, 20, 0.6);
    EXPECT_NEAR(stage.state(hub).linear_velocity.y, 3, 0.01);
}

TEST(Impacts, AWeightedBallRocksNoHigherAndSleepsUpright) {
    for (const bool sleep : {false, true}) {
        Stage stage({.angular_damping = sleep ? 0.05F : 0, .allow_sleep = sleep});
        stage.add_floor(1);
        const BodyPart parts[] = {{ball_shape(0.3)}, {ball_shape(0.14), {{0, -0.15, 0}}}};
        const BodyId ball = stage.add(parts, {.pose = {{0, 0.3, 0}, axis_angle({0, 0, 1}, 0.3F)}, .friction = 1});
        const auto tilt = [&] { return std::abs(2 * std::asin(stage.state(ball).pose.rotation.z)); };
        for (int i = 0; i < (sleep ? 6000 : 1200) && !stage.state(ball).asleep; ++i) {
            stage.run(1);
            ASSERT_LT(tilt(), 0.305);
        }
        EXPECT_EQ(stage.state(ball).asleep, sleep);
        EXPECT_TRUE(!sleep || tilt() < 0.03) << tilt();
    }
}

TEST(Impacts, APendulumOnALooseStandKeepsSwinging) {
    Stage stage({.angular_damping = 0});
    stage.add_floor();
    const BodyId stand = stage.add(box_shape(0.6F, 0.1F, 0.6F), {.pose = {{0, 0.1, 0}}, .density = 3000});
    const BodyId bob = stage.add(ball_shape(0.08), {.pose = {{0.08, 0.5, 0}}});
    must(stage.world.add_joint({.kind = JointKind::revolute,
                                .body_a = stand,
                                .body_b = bob,
                                .anchor_a = DVec3{0, 1.4, 0},
                                .axis = {0, 0, 1}}));
    stage.run(480);
    double farthest = 0;
    for (int i = 0; i < 120; ++i) {
        stage.run(1);
        farthest = std::max(farthest, stage.position(bob).x);
    }
    EXPECT_NEAR(farthest, 0.08, 0.005);
}

TEST(Impacts, ABladeThatClearsAWallNeverTouchesIt) {
    for (const double hub : {0.0, 0.49}) {
        for (const float spin : {5.0F, 30.0F}) {
            Stage stage({.gravity = {}, .angular_damping = 0}), alone({.gravity = {}, .angular_damping = 0});
            stage.add(box_shape(0.5F, 5, 5), {.kind = BodyKind::fixed, .pose = {{1 + hub + 0.005, 0, 0}}});
            const auto spun = [&](Stage& in) {
                const BodyId blade =
                    in.add(box_shape(0.49F, 0.02F, 0.02F), {.pose = {{hub, 0, 0}},
                                                            .linear_velocity = {0, spin * static_cast<float>(hub), 0},
                                                            .angular_velocity = {0, 0, spin}});
                must(in.world.add_joint(
                    {.kind = JointKind::revolute, .body_b = blade, .anchor_a = DVec3{}, .axis = {0, 0, 1}}));
                in.run(150);
                return in.state(blade).angular_velocity.z;
            };
            EXPECT_NEAR(spun(stage), spun(alone), 0.02 * spin) << hub << ", " << spin;
        }
    }
}

TEST(Impacts, ABoxStaysWhereItIsOnATurntable) {
    Stage stage;
    stage.add(box_shape(3, 0.1F, 3),
              {.kind = BodyKind::kinematic, .pose = {{0, -0.1, 0}}, .angular_velocity = {0, 1.5F, 0}});
    const BodyId box =
        stage.add(box_shape(0.1F, 0.1F, 0.1F),
                  {.pose = {{1, 0.1, 0}}, .linear_velocity = {0, 0, -1.5F}, .angular_velocity = {0, 1.5F, 0}});
    stage.run(1200);
    EXPECT_NEAR(std::hypot(stage.position(box).x, stage.position(box).z), 1, 0.005);
}

TEST(Impacts, ACartAnswersAGentlePushAndCoasts) {
    Stage stage({.angular_damping = 0});
    stage.add_floor();
    const BodyId cart = stage.add(box_shape(1, 0.1F, 0.4F), {.pose = {{0, 0.3, 0}}});
    const ConvexShape wheel = must(ConvexShape::cylinder_between({0, 0, -0.05F}, {0, 0, 0.05F}, 0.3));
    // A rolling disc counts half as much again as its mass.
    double mass = stage.state(cart).mass;
    for (const DVec3 place : {DVec3{0.7, 0.3, 0.55}, {-0.7, 0.3, 0.55}, {0.7, 0.3, -0.55}, {-0.7, 0.3, -0.55}}) {
        const BodyId body = stage.add(wheel, {.pose = {place}});
        mass += 1.5 * stage.state(body).mass;
        must(stage.world.add_joint({.kind = JointKind::revolute, .body_a = cart, .body_b = body, .axis = {0, 0, 1}}));
    }
    for (int i = 0; i < 120; ++i) {
        must(stage.world.apply_force(cart, {40, 0, 0}));
        stage.run(1);
    }
    EXPECT_NEAR(stage.state(cart).linear_velocity.x, 80 / mass, 0.01);
    stage.run(240);
    EXPECT_NEAR(stage.state(cart).linear_velocity.x, 80 / mass, 0.015);
}

} // namespace
} // namespace drft::test
