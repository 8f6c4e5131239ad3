// What sleeps, and what must not.

#include "physics/stage.hpp"

#include <cmath>

namespace drft::test {
namespace {

TEST(Sleep, TakesASecondAtAnyStepRate) {
    for (const int rate : {20, 60, 500}) {
        Stage stage;
        stage.add_floor();
        stage.add_cube({0, 0.5, 0});
        while (stage.world.counts().awake_bodies > 0 && stage.world.counts().steps < 2000)
            must(stage.world.step(1.0 / rate));
        EXPECT_NEAR(static_cast<double>(stage.world.counts().steps) / rate, 1.05, 0.06) << rate;
    }
}

TEST(Sleep, APoleThatHasBarelyBegunToToppleFalls) {
    for (const float height : {0.05F, 1.0F, 15.0F}) {
        Stage stage;
        stage.add_floor();
        const float lean = 0.053F, width = height / 20;
        const BodyId pole = stage.add(
            box_shape(width, height, width),
            {.pose = {{0, height * std::cos(lean) + width * std::sin(lean), 0}, axis_angle({0, 0, 1}, lean)}});
        stage.run(900);
        EXPECT_LT(stage.position(pole).y, 2 * width) << height;
    }
}

TEST(Sleep, GoesByTheSpeedOfTheFarthestPointAndByTheBodysSize) {
    Stage stage({.gravity = {}, .angular_damping = 0});
    const BodyId beam = stage.add(box_shape(30, 0.3F, 0.3F), {.angular_velocity = {0, 0.01F, 0}});
    const BodyId bead = stage.add(ball_shape(0.003), {.pose = {{0, 5, 0}}, .linear_velocity = {0.02F, 0, 0}});
    const BodyId crate =
        stage.add(box_shape(0.5F, 0.5F, 0.5F), {.pose = {{0, 9, 0}}, .linear_velocity = {0.02F, 0, 0}});
    stage.run(180);
    EXPECT_FALSE(stage.state(beam).asleep);
    EXPECT_FALSE(stage.state(bead).asleep);
    EXPECT_TRUE(stage.state(crate).asleep);
}

TEST(Sleep, WhatRocksOrSpinsOnOneSpotComesToRest) {
    Stage stage;
    stage.add_floor();
    const BodyPart weighted[] = {{ball_shape(0.1)}, {ball_shape(0.05), {{0, -0.04, 0}}}};
    const BodyId rocker =
        stage.add(weighted, {.pose = {{0, 0.1, 0}, axis_angle({0, 0, 1}, 0.1F)}, .angular_velocity = {0, 0, 0.05F}});
    const BodyId top = stage.add(ball_shape(0.03), {.pose = {{2, 0.03, 0}}, .angular_velocity = {0, 40, 0}});
    stage.run(90);
    EXPECT_FALSE(stage.state(rocker).asleep);
    EXPECT_GT(stage.state(top).angular_velocity.y, 20);
    stage.run(510);
    EXPECT_TRUE(stage.state(rocker).asleep);
    EXPECT_TRUE(stage.state(top).asleep);
}

TEST(Sleep, AVastSlabRestsOnHundredsOfTiles) {
    Stage stage;
    const ConvexShape tile = box_shape(2.5F, 0.5F, 2.5F);
    for (int x = 0; x < 20; ++x)
        for (int z = 0; z < 20; ++z)
            stage.add(tile, {.kind = BodyKind::fixed, .pose = {{5 * x - 47.5, -0.5, 5 * z - 47.5}}});
    const BodyId slab = stage.add(box_shape(49, 0.5F, 49), {.pose = {{0, 0.6, 0}}});
    stage.run(180);
    EXPECT_TRUE(stage.state(slab).asleep);
    EXPECT_LT(length(stage.position(slab) - DVec3{0, 0.5, 0}), 0.005);
}

/// Fourteen capsules, standing with their feet at the pose. Returns the pelvis.
BodyId add_ragdoll(Stage& stage, const Pose& pose) {
    struct Bone {
        int parent;
        Vec3 from, to;
        float radius;
        Vec3 joint;
        /// Radians; a swing of 0 makes a hinge about X.
        float swing;
        JointRange twist;
    };
    std::vector<Bone> bones = {
        {-1, {-0.07F, 1.01F, 0}, {0.07F, 1.01F, 0}, 0.13F, {}, 0, {}},
        {0, {-0.06F, 1.17F, 0}, {0.06F, 1.17F, 0}, 0.12F, {0, 1.11F, 0}, 0.44F, {-0.26F, 0.26F}},
        {1, {-0.08F, 1.29F, 0}, {0.08F, 1.29F, 0}, 0.1F, {0, 1.2F, 0}, 0.44F, {-0.26F, 0.26F}},
        {2, {-0.11F, 1.44F, 0}, {0.11F, 1.44F, 0}, 0.145F, {0, 1.31F, 0}, 0.26F, {-0.17F, 0.17F}},
        {3, {0, 1.59F, 0}, {0, 1.65F, 0}, 0.07F, {0, 1.57F, 0}, 0.79F, {-0.26F, 0.26F}},
        {4, {0, 1.71F, 0}, {0, 1.77F, 0}, 0.0975F, {0, 1.66F, 0}, 0.26F, {-0.26F, 0.26F}}};
    for (const float x : {-1.0F, 1.0F}) {
        const int thigh = static_cast<int>(bones.size());
        bones.push_back(
            {0, {0.09F * x, 0.95F, 0}, {0.11F * x, 0.56F, 0}, 0.09F, {0.09F * x, 0.99F, 0}, 0.17F, {-0.87F, 0.87F}});
        bones.push_back(
            {thigh, {0.11F * x, 0.53F, 0}, {0.11F * x, 0.1F, 0}, 0.075F, {0.11F * x, 0.53F, 0}, 0, {-0.09F, 0.79F}});
        bones.push_back(
            {3, {0.22F * x, 1.48F, 0}, {0.34F * x, 1.26F, 0}, 0.075F, {0.22F * x, 1.48F, 0}, 1.05F, {-0.09F, 0.09F}});
        bones.push_back({thigh + 2,
                         {0.35F * x, 1.24F, 0},
                         {0.47F * x, 0.97F, 0},
                         0.05F,
                         {0.35F * x, 1.24F, 0},
                         0,
                         {-1.05F, 0.09F}});
    }
    std::vector<BodyId> ids;
    for (const Bone& bone : bones) {
        ids.push_back(
            stage.add(must(ConvexShape::hull({{bone.from, bone.to}}, bone.radius)), {.pose = pose, .friction = 0.6F}));
        if (bone.parent < 0) continue;
        const bool is_hinge = bone.swing == 0;
        const JointOptions joint = {.kind = is_hinge ? JointKind::revolute : JointKind::cone_twist,
                                    .body_a = ids[static_cast<std::size_t>(bone.parent)],
                                    .body_b = ids.back(),
                                    .anchor_a = to_double(bone.joint),
                                    .axis = is_hinge          ? Vec3{1, 0, 0}
                                            : ids.size() <= 6 ? Vec3{0, 1, 0}
                                                              : bone.to - bone.from,
                                    .limits = bone.twist,
                                    .swing_limit = bone.swing,
                                    .motor = {0, is_hinge ? 5.0F : 0}};
        must(stage.world.add_joint(joint));
        must(stage.world.ignore_pair(joint.body_a, joint.body_b));
    }
    for (const auto& [a, b] : {std::pair(ids[6], ids[10]), {ids[6], ids[1]}, {ids[10], ids[1]}})
        must(stage.world.ignore_pair(a, b));
    return ids[0];
}

TEST(Sleep, FallenRagdollsSleepWithinFiveSeconds) {
    const TriangleMesh ground = flat_mesh(16, 30);
    scenes::Random random(1);
    for (int round = 0; round < 16; ++round) {
        Stage stage;
        round % 2 == 0 ? stage.add_floor(0.6F)
                       : stage.add(Surface(ground), {.kind = BodyKind::fixed, .friction = 0.6F});
        const BodyId pelvis = add_ragdoll(stage, {{0, 2, 0}, to_float(random.rotation())});
        for (int i = 0; i < 600 && stage.position(pelvis).y > 0.3; ++i) stage.run(1);
        stage.run(300);
        EXPECT_EQ(stage.world.counts().awake_bodies, 0U) << round;
    }
}

TEST(Ragdolls, AThinWallSweepsThemBeforeIt) {
    scenes::Random random(2);
    for (int round = 0; round < 9; ++round) {
        Stage stage;
        stage.add_floor(0.6F);
        const BodyId wall =
            stage.add(box_shape(9, 2, 0.04F), {.kind = BodyKind::kinematic,
                                               .pose = {{0, 1.5, -3}},
                                               .linear_velocity = {0, 0, static_cast<float>(2 << round % 3)}});
        const BodyId pelvis =
            add_ragdoll(stage, {{0, 0.1, 0}, axis_angle({0, 1, 0}, static_cast<float>(random.between(0, 6)))});
        stage.run(150);
        for (std::uint32_t i = 0; i < 14; ++i)
            ASSERT_GT(stage.state({pelvis.index + i, 1}).centre_of_mass.z, stage.position(wall).z) << round;
    }
}

} // namespace
} // namespace drft::test
