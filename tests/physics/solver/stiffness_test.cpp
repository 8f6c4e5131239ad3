// Small, heavy and jointed things hold under default options.

#include "physics/stage.hpp"

#include <algorithm>
#include <cmath>

namespace drft::test {
namespace {

BodyId add_block(Stage& stage, Vec3 half, DVec3 place, double kilograms, std::uint32_t mask = 0xFFFFFFFF) {
    const double volume = 8.0 * half.x * half.y * half.z;
    return stage.add(must(ConvexShape::box(half)),
                     {.pose = {place}, .density = static_cast<float>(kilograms / volume), .mask = mask});
}

TEST(Stiffness, UntidyStacksOfAnySizeStandAndSleep) {
    const std::pair<Vec3, int> stacks[] = {{{0.0025F, 0.0025F, 0.0025F}, 4},
                                           {{0.01F, 0.01F, 0.01F}, 7},
                                           {{0.03F, 0.03F, 0.03F}, 12},
                                           {{0.1F, 0.01F, 0.07F}, 20},
                                           {{0.012F, 0.001F, 0.012F}, 15},
                                           {{0.5F, 0.5F, 0.5F}, 25},
                                           {{40, 40, 40}, 5}};
    for (const auto& [half, count] : stacks) {
        for (const double seconds : {1.0 / 30, 1.0 / 144}) {
            scenes::Random random(1);
            Stage stage;
            stage.add_floor();
            BodyId top;
            for (int i = 0; i < count; ++i) {
                const DVec3 place = {0.02 * half.x * random.between(-1, 1), half.y * (2 * i + 1.0),
                                     0.02 * half.z * random.between(-1, 1)};
                top = stage.add(must(ConvexShape::box(half)),
                                {.pose = {place, axis_angle({0, 1, 0}, static_cast<float>(random.between(0, 0.2)))}});
            }
            while (stage.world.counts().awake_bodies > 0 &&
                   static_cast<double>(stage.world.counts().steps) * seconds < 10)
                must(stage.world.step(seconds));
            EXPECT_EQ(stage.world.counts().awake_bodies, 0U) << half.y << " m, " << seconds;
            EXPECT_NEAR(stage.position(top).y / half.y + 1, 2 * count, 0.02 * count) << half.y << " m, " << seconds;
        }
    }
}

TEST(Stiffness, AHeavyLoadDoesNotPressIntoWhatCarriesIt) {
    for (const Vec3 half : {Vec3{0.5F, 0.5F, 0.5F}, Vec3{0.4F, 0.02F, 0.4F}, Vec3{0.05F, 0.05F, 0.05F}}) {
        for (const double ratio : {30.0, 1000.0, 5000.0}) {
            Stage stage;
            stage.add_floor();
            add_block(stage, half, {0, half.y, 0}, 1);
            const BodyId load =
                add_block(stage, {half.x, half.x, half.x}, {0.05 * half.x, 2 * half.y + half.x, 0}, ratio);
            for (int i = 0; i < 300; ++i) {
                stage.run(1);
                ASSERT_NEAR(stage.position(load).y, 2 * half.y + half.x, 0.12 * half.y)
                    << half.y << " m, " << ratio << ", step " << i;
            }
            EXPECT_NEAR(stage.position(load).y, 2 * half.y + half.x, 0.04 * half.y) << half.y << " m, " << ratio;
            EXPECT_TRUE(stage.state(load).asleep) << half.y << " m, " << ratio;
        }
    }
}

TEST(Stiffness, SoftOptionsStaySoft) {
    Stage stage({.contact_hertz = 3, .joint_hertz = 2, .allow_sleep = false});
    stage.add_floor();
    const BodyId ball = stage.add(ball_shape(0.5), {.pose = {{0, 0.5, 0}}}),
                 weight = stage.add(ball_shape(0.2), {.pose = {{5, 5, 0}}});
    must(stage.world.add_joint({.kind = JointKind::spherical, .body_b = weight}));
    stage.run(600);
    // g / w^2; against the ground the frequency is doubled.
    EXPECT_NEAR(0.5 - stage.position(ball).y, 9.81 / std::pow(2 * 3.14159 * 6, 2), 2e-3);
    EXPECT_NEAR(5 - stage.position(weight).y, 9.81 / std::pow(2 * 3.14159 * 2, 2), 5e-3);
}

/// Links of 1 kg and 10 cm along X from the world's origin, with a load after the last.
struct Chain {
    Chain(JointKind kind, int count, double load) {
        for (int i = 0; i <= count; ++i) {
            links.push_back(
                add_block(stage, {0.05F, 0.015F, 0.015F}, {0.1 * i + 0.05, 0, 0}, i == count ? load : 1, 0));
            JointOptions joint = {.kind = kind,
                                  .body_a = i > 0 ? links[links.size() - 2] : BodyId{},
                                  .body_b = links.back(),
                                  .axis = {0, 0, 1}};
            if (kind == JointKind::distance)
                joint.length = i > 0 ? 0.1F : 0.05F;
            else
                joint.anchor_b = DVec3{-0.05, 0, 0};
            joints.push_back(must(stage.world.add_joint(joint)));
        }
    }
    /// From centre to centre, which only stretching can lengthen.
    double length_along() const {
        double sum = 0;
        for (std::size_t i = 0; i < links.size(); ++i)
            sum += length(stage.position(links[i]) - (i > 0 ? stage.position(links[i - 1]) : DVec3{}));
        return sum;
    }
    /// Over g.
    double energy() const {
        double sum = 0;
        for (const BodyId link : links) {
            const BodyState body = stage.state(link);
            sum += body.mass * (body.pose.position.y + dot(body.linear_velocity, body.linear_velocity) / (2 * 9.81));
        }
        return sum;
    }

    Stage stage;
    std::vector<BodyId> links;
    std::vector<JointId> joints;
};

TEST(Stiffness, AChainThatSwingsALoadHardlyStretchesAndGainsNoEnergy) {
    for (const JointKind kind : {JointKind::spherical, JointKind::revolute, JointKind::distance}) {
        for (const auto& [count, load] : {std::pair{2, 1000.0}, {12, 15.0}, {30, 80.0}, {15, 1000.0}, {10, 5e4}}) {
            Chain chain(kind, count, load);
            const double rest = chain.length_along();
            for (int i = 0; i < 200; ++i) {
                chain.stage.run(1);
                ASSERT_LT(chain.length_along(), 1.01 * rest)
                    << static_cast<int>(kind) << ", " << load << " kg, step " << i;
                ASSERT_LT(chain.energy(), 0.01 * rest * (count + load))
                    << static_cast<int>(kind) << ", " << load << " kg, step " << i;
            }
        }
    }
}

TEST(Stiffness, AWeldedBeamDoesNotDroopAndSleeps) {
    for (const auto& [count, load] : {std::pair{1, 500.0}, {4, 1.0}, {20, 1.0}, {40, 100.0}}) {
        Chain beam(JointKind::fixed, count, load);
        beam.stage.run(180);
        EXPECT_LT(std::abs(beam.stage.position(beam.links.back()).y), 0.002 * beam.length_along()) << count;
        EXPECT_EQ(beam.stage.world.counts().awake_bodies, 0U) << count;
        EXPECT_NEAR(must(beam.stage.world.state(beam.joints[0])).impulse.y / (9.81 * tick), count + load,
                    0.01 * (count + load));
    }
}

TEST(Stiffness, LinksThatOverlapWhereTheirJointsHoldThemLieStillAndSleep) {
    for (const float size : {0.005F, 0.3F}) {
        for (const JointKind kind : {JointKind::fixed, JointKind::revolute}) {
            Stage stage;
            stage.add_floor();
            std::vector<BodyId> links;
            for (int i = 0; i < 4; ++i) {
                links.push_back(
                    stage.add(box_shape(size, size, size), {.pose = {DVec3{1.3 * i, 1, 0.2 * i} * double{size}}}));
                if (i > 0)
                    must(stage.world.add_joint(
                        {.kind = kind, .body_a = links[links.size() - 2], .body_b = links.back(), .axis = {1, 0, 0}}));
            }
            stage.run(180);
            EXPECT_EQ(stage.world.counts().awake_bodies, 0U) << size;
            EXPECT_LT(length(stage.position(links[0]) - DVec3{0, size, 0}), 0.1 * size) << size;
            EXPECT_NEAR(stage.position(links[3]).x - stage.position(links[0]).x, 3.9 * size, 0.05 * size) << size;
        }
    }
}

TEST(Stiffness, ABridgeWithBothEndsFixedBearsALoad) {
    Chain bridge(JointKind::revolute, 30, 1);
    must(bridge.stage.world.add_joint({.kind = JointKind::revolute,
                                       .body_b = bridge.links.back(),
                                       .anchor_b = DVec3{0.05, 0, 0},
                                       .axis = {0, 0, 1}}));
    const double rest = bridge.length_along();
    for (int i = 0; i < 300; ++i) {
        must(bridge.stage.world.apply_force(bridge.links[15], {0, -2000, 0}));
        bridge.stage.run(1);
        ASSERT_LT(bridge.length_along(), 1.01 * rest) << i;
    }
    EXPECT_LT(length(bridge.stage.state(bridge.links[15]).linear_velocity), 0.05F);
}

TEST(Stiffness, AnArmsMotorsAndLimitsHoldAHeavyLoad) {
    Stage stage;
    const BodyId upper = add_block(stage, {0.5F, 0.05F, 0.05F}, {0.5, 0, 0}, 2, 0),
                 fore = add_block(stage, {0.5F, 0.05F, 0.05F}, {1.5, 0, 0}, 2, 0);
    const BodyId load = add_block(stage, {0.2F, 0.2F, 0.2F}, {2.2, 0, 0}, 800, 0);
    const JointId shoulder = must(stage.world.add_joint({.kind = JointKind::revolute,
                                                         .body_b = upper,
                                                         .anchor_a = DVec3{},
                                                         .axis = {0, 0, 1},
                                                         .limits = {-1, 0.5F},
                                                         .motor = {0.25F, 1e5F}}));
    const JointId elbow = must(stage.world.add_joint({.kind = JointKind::revolute,
                                                      .body_a = upper,
                                                      .body_b = fore,
                                                      .anchor_a = DVec3{0.5, 0, 0},
                                                      .axis = {0, 0, 1},
                                                      .limits = {0, 1}}));
    must(stage.world.add_joint({.body_a = fore, .body_b = load}));
    stage.run(60);
    EXPECT_NEAR(must(stage.world.state(shoulder)).position, 0.25, 0.002);
    EXPECT_NEAR(must(stage.world.state(elbow)).position, 0, 0.002);
    stage.run(120);
    EXPECT_NEAR(must(stage.world.state(shoulder)).position, 0.5, 0.002);
    must(stage.world.set_motor(shoulder, {0, 5000}));
    stage.run(120);
    EXPECT_NEAR(must(stage.world.state(shoulder)).position, -1, 0.002) << "the motor is too weak to hold it";
}

TEST(Stiffness, ALightArmsBrakesDoNotSlip) {
    Stage stage;
    BodyId last;
    for (int i = 0; i < 6; ++i) {
        const float girth = 0.05F - 0.006F * static_cast<float>(i);
        const BodyId link = stage.add(box_shape(0.19F, girth, girth), {.pose = {{0.4 * i + 0.2, 0, 0}}});
        must(stage.world.add_joint({.kind = JointKind::revolute,
                                    .body_a = last,
                                    .body_b = link,
                                    .anchor_b = DVec3{-0.2, 0, 0},
                                    .axis = {0, 0, 1},
                                    .motor = {0, 2000}}));
        last = link;
    }
    stage.run(120);
    EXPECT_NEAR(stage.position(last).y, 0, 0.002);
}

TEST(Stiffness, ADoorOnTwoHingesThatDisagreeStillSwings) {
    Stage stage({.angular_damping = 0});
    const BodyId door = add_block(stage, {0.5F, 1, 0.02F}, {0.5, 0, 0}, 20, 0);
    for (const double y : {-0.8, 0.8})
        must(stage.world.add_joint({.kind = JointKind::revolute,
                                    .body_b = door,
                                    .anchor_a = DVec3{0, 1.005 * y, 0},
                                    .anchor_b = DVec3{-0.5, y, 0}}));
    must(stage.world.set_velocity(door, {0, 0, -1}, {0, 2, 0}));
    stage.run(120);
    EXPECT_LT(length(stage.state(door).angular_velocity - Vec3{0, 2, 0}), 0.1F);
    EXPECT_NEAR(length(stage.position(door)), 0.5, 0.005);
}

TEST(Stiffness, ASmallBallRollsAsFastAsALargeOne) {
    for (const double radius : {0.0025, 0.02, 1.0}) {
        Stage stage({.gravity = {1.4F, -9.7F, 0}, .angular_damping = 0});
        stage.add_floor();
        const BodyId ball = stage.add(ball_shape(radius), {.pose = {{0, radius, 0}}});
        stage.run(360);
        EXPECT_NEAR(stage.state(ball).linear_velocity.x, 6, 0.1) << radius;
    }
}

TEST(Stiffness, BoxesPutAtOneSpotSpreadOutCalmly) {
    Stage stage;
    stage.add_floor();
    std::vector<BodyId> boxes(300);
    for (BodyId& box : boxes) box = stage.add_cube({0, 0.5, 0});
    for (int i = 0; i < 40; ++i) {
        stage.run(1);
        ASSERT_LT(stage.world.counts().contacts, 30 * boxes.size()) << i;
        for (const BodyId box : boxes) ASSERT_LT(length(stage.state(box).linear_velocity), 15) << i;
    }
    const auto is_buried = [&](BodyId box) {
        return std::ranges::count_if(
                   boxes, [&](BodyId other) { return length(stage.position(box) - stage.position(other)) < 0.5; }) > 3;
    };
    EXPECT_LT(std::ranges::count_if(boxes, is_buried), 30);
}

} // namespace
} // namespace drft::test
