#include "base/internal/elementary.hpp"
#include "physics/stage.hpp"
#include "support/near.hpp"

#include <cmath>

namespace drft::test {
namespace {

struct Sea : Stage {
    explicit Sea(const FluidOptions& options = {}) : water(must(world.add_fluid(options))) {}
    FluidId water;
};

TEST(Buoyancy, ARaftOfAnySizeAndDensityFloatsAtItsDraughtAndSleeps) {
    for (const float size : {0.02F, 1.0F, 30.0F}) {
        for (const float density : {5.0F, 500.0F, 900.0F}) {
            Sea sea;
            const BodyId raft =
                sea.add(box_shape(size, 0.2F * size, size),
                        {.pose = {{0, 0.5 * size, 0}, axis_angle({1, 0, 0}, 0.3F)}, .density = density});
            for (int i = 0; i < 9000 && !sea.state(raft).asleep; ++i) sea.run(1);
            EXPECT_TRUE(sea.state(raft).asleep) << size << ' ' << density;
            EXPECT_NEAR(0.2 * size - sea.position(raft).y, 0.4 * size * density / 1000, 0.01 * size)
                << size << ' ' << density;
            EXPECT_GT(rotate(sea.state(raft).pose.rotation, Vec3{0, 1, 0}).y, 0.998);
        }
    }
}

TEST(Buoyancy, TheSubmergedVolumeOfEveryShapeIsThatOfItsPointsUnderWater) {
    scenes::Random random(5);
    const ConvexShape shapes[] = {ball_shape(0.8), box_shape(0.7F, 0.2F, 0.5F), must(ConvexShape::capsule(0.3, 0.6)),
                                  must(ConvexShape::cylinder(0.7, 0.3)), must(ConvexShape::cylinder(0.5, 0.7, 0.2))};
    for (const ConvexShape& shape : shapes) {
        Sea sea;
        const Pose pose = {{0, random.between(-0.3, 0.3), 0}, to_float(random.rotation())};
        const BodyId body = sea.add(shape, {.pose = pose});
        const ConvexShape speck = ball_shape(1e-6);
        int inside = 0, wet = 0;
        for (int i = 0; i < 30 * 30 * 30; ++i) {
            const int x = i % 30, y = i / 30 % 30, z = i / 900;
            const DVec3 point = DVec3{x - 14.5, y - 14.5, z - 14.5} / 12.0;
            if (sea.world.find_overlaps(speck, {point}, {}) == 0) continue;
            ++inside;
            wet += point.y < 0 ? 1 : 0;
        }
        EXPECT_NEAR(must(sea.world.submerged_volume(body)) / mass_properties(shape).volume, 1.0 * wet / inside, 0.015);
    }
}

TEST(Buoyancy, AStoneSinksAtItsTerminalSpeedAndDriftsWithTheCurrent) {
    Sea sea({.current = {2, 0, 0}, .damping = 0});
    const BodyId stone = sea.add(ball_shape(0.1), {.pose = {{0, -1, 0}}, .density = 2500});
    sea.run(300);
    const auto terminal = static_cast<float>(std::sqrt(8.0 / 3 * 0.1 * 1.5 * 9.81 / 0.5));
    EXPECT_TRUE(is_near(sea.state(stone).linear_velocity, {2, -terminal, 0}, 0.01));
}

TEST(Buoyancy, NothingSleepsWhileItDriftsOrSinksHoweverSlowly) {
    Sea river({.current = {0, 0, 0.05F}}), sea;
    river.add(box_shape(50, 1, 50), {.kind = BodyKind::fixed, .pose = {{0, -4, 0}}});
    const BodyId raft = river.add(box_shape(1, 0.25F, 1), {.density = 500}),
                 stone = river.add(box_shape(0.2F, 0.2F, 0.2F), {.pose = {{5, -2.5, 0}}, .density = 2500}),
                 log = sea.add(box_shape(0.3F, 0.3F, 0.3F), {.pose = {{0, -2, 0}}, .density = 1002});
    river.run(1800);
    sea.run(1800);
    EXPECT_NEAR(river.state(raft).linear_velocity.z, 0.05, 0.002);
    EXPECT_TRUE(river.state(stone).asleep);
    EXPECT_LT(sea.position(log).y, -3);
}

TEST(Buoyancy, AHullInSlicesIsHeldBackAsAWholeOneIs) {
    std::vector<float> speeds;
    for (const int count : {1, 10}) {
        Sea sea;
        const float half = 3 / static_cast<float>(count);
        std::vector<BodyPart> slices;
        slices.reserve(10);
        for (int i = 0; i < count; ++i)
            slices.push_back({box_shape(1, 0.4F, half), {{0, 0, half * (2.0 * i + 1) - 3}}});
        const BodyId boat = must(sea.world.add_body(slices, {.density = 500}));
        for (int i = 0; i < 1200; ++i) {
            must(sea.world.apply_force(boat, {0, 0, 8000}));
            sea.run(1);
        }
        speeds.push_back(sea.state(boat).linear_velocity.z);
    }
    EXPECT_NEAR(speeds[1], speeds[0], 0.05 * speeds[0]);
}

TEST(Buoyancy, ALightRaftBearsALoadAndFollowsTheTide) {
    Sea sea;
    const BodyId raft = sea.add(box_shape(2, 0.25F, 2), {.pose = {{0, 0.2, 0}}, .density = 10});
    sea.add_cube({0, 0.95, 0});
    sea.run(600);
    ASSERT_TRUE(sea.state(raft).asleep);
    must(sea.world.set_fluid(sea.water, {.bounds = {{-9, -9, -9}, {9, -0.1, 9}}}));
    sea.run(600);
    EXPECT_NEAR(sea.position(raft).y, -0.1 + 0.25 - (80 + 500) / 16000.0, 0.003);
    must(sea.world.remove_fluid(sea.water));
    sea.run(60);
    EXPECT_LT(sea.position(raft).y, -4);
    EXPECT_TRUE(fails(sea.world.remove_fluid(sea.water), ErrorCode::not_found, "fluid 0"));
    EXPECT_TRUE(fails(sea.world.add_fluid({.density = -1}), ErrorCode::invalid_argument, "density"));
}

TEST(Buoyancy, AnUprightLogFallsOverAndNothingFloatsBesideThePool) {
    Sea sea({.bounds = {{-5, -9, -5}, {5, 0, 5}}});
    const ConvexShape shape = must(ConvexShape::cylinder(0.15, 1));
    const BodyId log = sea.add(shape, {.pose = {{}, axis_angle({0, 0, 1}, 0.05F)}, .density = 500});
    const BodyId beside = sea.add(shape, {.pose = {{6, 0, 0}}, .density = 500});
    sea.run(600);
    EXPECT_NEAR(rotate(sea.state(log).pose.rotation, Vec3{0, 1, 0}).y, 0, 0.01);
    EXPECT_NEAR(sea.position(log).y, 0, 0.005);
    EXPECT_LT(sea.position(beside).y, -400);
}

} // namespace
} // namespace drft::test
