#include "physics/stage.hpp"
#include "support/near.hpp"

#include <algorithm>

namespace drft::test {
namespace {

/// A floor of one material.
struct Ground : Stage {
    explicit Ground(const PhysicsMaterial& made_of, const PhysicsOptions& options = {.angular_damping = 0})
        : Stage(options), material(must(world.add_material(made_of))), floor(add_floor()) {
        must(world.set_material(floor, material));
    }
    BodyId add_crate(const PhysicsMaterial& made_of, Vec3 velocity = {}) {
        return add(box_shape(0.5F, 0.1F, 0.5F),
                   {.pose = {{0, 0.1, 0}}, .linear_velocity = velocity, .material = must(world.add_material(made_of))});
    }

    MaterialId material;
    BodyId floor;
};

TEST(Materials, FrictionsCombineByTheLaterRule) {
    using enum CombineRule;
    for (const auto& [rule, friction] :
         {std::pair{usual, 0.4}, {multiply, 0.16}, {maximum, 0.8}, {minimum, 0.2}, {average, 0.5}}) {
        Ground ground({.friction = 0.2F, .friction_rule = std::min(rule, multiply)});
        const BodyId crate = ground.add_crate({.friction = 0.8F, .friction_rule = rule}, {6, 0, 0});
        ground.run(30);
        EXPECT_NEAR(ground.state(crate).linear_velocity.x, 6 - friction * 9.81 / 2, 0.03) << friction;
    }
}

TEST(Materials, StaticFrictionHoldsWhatWouldKeepSliding) {
    constexpr PhysicsMaterial sticky = {.friction = 0.2F, .static_friction = 0.6F};
    for (const float push : {0.0F, 0.5F}) {
        Ground ground(sticky, {.gravity = {4, -10, 0}});
        const BodyId crate = ground.add_crate(sticky, {push, 0, 0});
        ground.run(60);
        EXPECT_NEAR(ground.state(crate).linear_velocity.x, push == 0 ? 0 : push + 4 - 2, 0.03);
    }
}

TEST(Materials, NothingBouncesUnderItsThreshold) {
    for (const auto& [speed, rebound] : {std::pair{2.5F, 0.0}, {4.0F, 3.2}}) {
        Ground ground({.restitution = 0.8F, .restitution_threshold = 3}, {.gravity = {}});
        const BodyId ball = ground.add(ball_shape(0.2), {.pose = {{0, 0.5, 0}}, .linear_velocity = {0, -speed, 0}});
        ground.run(30);
        EXPECT_NEAR(ground.state(ball).linear_velocity.y, rebound, 0.03);
    }
}

TEST(Materials, RollingResistanceStopsABallInTheDistanceThatItShould) {
    Ground ground({.friction = 1, .rolling_resistance = 0.05F});
    const BodyId ball = ground.add(
        ball_shape(0.25), {.pose = {{0, 0.25, 0}}, .linear_velocity = {2, 0, 0}, .angular_velocity = {0, 0, -8}});
    ground.run(480);
    // Its spin is two fifths as much energy again.
    EXPECT_NEAR(ground.position(ball).x, 1.4 * 2 * 2 / (2 * 0.05 * 9.81), 0.1);
    EXPECT_TRUE(ground.state(ball).asleep);
}

TEST(Materials, ABeltCarriesWhatLiesOnItAndWakesItWhenItStarts) {
    Ground ground({});
    const BodyId crate = ground.add_crate({});
    ground.run(90);
    ASSERT_TRUE(ground.state(crate).asleep);
    must(ground.world.change_material(ground.material, {.surface_velocity = {0, 5, 1.5F}}));
    ground.run(60);
    EXPECT_TRUE(is_near(ground.state(crate).linear_velocity, {0, 0, 1.5F}, 0.01));
}

TEST(Materials, ACrateSlidesOverTheIceOfAMeshAndStopsOnItsGravel) {
    const TriangleMesh mesh = flat_mesh(10, 20);
    Stage stage;
    const MaterialId ice = must(stage.world.add_material({.friction = 0}));
    const BodyId ground = stage.add(Surface(mesh), {});
    std::vector<MaterialId> materials(200);
    Surface(mesh).visit_triangles(mesh.bounds(), [&](const Triangle& triangle) {
        if (std::ranges::all_of(triangle.corners, [](Vec3 corner) { return corner.x <= 0; }))
            materials.at(triangle.index) = ice;
        return true;
    });
    must(stage.world.set_triangle_materials(ground, materials));
    const BodyId crate =
        stage.add(box_shape(0.1F, 0.02F, 0.1F), {.pose = {{-8, 0.02, 0.5}}, .linear_velocity = {5, 0, 0}});
    stage.run(200);
    EXPECT_NEAR(stage.position(crate).x, 5 * 5 / 9.81, 0.15);
}

TEST(Friction, ASlopeIsAsSteepWhicheverWayItFaces) {
    for (const float yaw : {0.0F, 0.4F, 0.785F}) {
        const Vec3 downhill = rotate(axis_angle({0, 1, 0}, yaw), Vec3{1, 0, 0});
        Ground ground({}, {.gravity = downhill * 6.5F - Vec3{0, 10, 0}});
        const BodyId crate = ground.add_crate({});
        ground.run(60);
        EXPECT_TRUE(is_near(ground.state(crate).linear_velocity, downhill * 1.5F, 0.03));
    }
}

TEST(Friction, WhatSlidesAndSpinsStopsDoingBothTogether) {
    Ground ground({});
    const BodyId crate = ground.add_crate({});
    must(ground.world.set_velocity(crate, {10, 0, 0}, {0, 5, 0}));
    ground.run(60);
    EXPECT_GT(ground.state(crate).angular_velocity.y, 0.5);
    ground.run(80);
    EXPECT_TRUE(is_near(ground.state(crate).angular_velocity, {}, 0.01));
}

TEST(Materials, BadOnesAreNamed) {
    Stage stage;
    EXPECT_TRUE(fails(stage.world.add_material({.restitution = 2}), ErrorCode::invalid_argument, "restitution"));
    EXPECT_TRUE(fails(stage.world.set_material(stage.add_floor(), MaterialId{1}), ErrorCode::not_found, "material 1"));
    EXPECT_TRUE(
        fails(stage.world.set_triangle_materials(stage.add_floor(), {}), ErrorCode::invalid_argument, "no mesh"));
}

} // namespace
} // namespace drft::test
