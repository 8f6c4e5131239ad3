// Nothing passes through anything, at any speed or spin.

#include <drft/collide/collider_set.hpp>
#include <drft/collide/convex_queries.hpp>

#include "physics/stage.hpp"
#include "scenes/terrain.hpp"

#include <algorithm>
#include <cmath>

namespace drft::test {
namespace {

constexpr PhysicsOptions in_space = {.gravity = {}, .angular_damping = 0, .allow_sleep = false};

TEST(Continuous, ASmallFastBallDoesNotPassThroughOneTriangle) {
    const Vec3 corners[] = {{0, -5, -5}, {0, -5, 5}, {0, 5, 0}};
    const TriangleMesh wall = must(TriangleMesh::build(corners, {{0, 1, 2}}));
    const ColliderSet set = must(ColliderSet::create({{Collider(Surface(wall))}}));
    scenes::Random random(1);
    for (int round = 0; round < 60; ++round) {
        const bool continuous = round > 0;
        Stage stage({.continuous = continuous});
        if (round % 3 == 0) stage.add(Surface(wall), {.kind = BodyKind::fixed});
        if (round % 3 == 1) must(stage.world.attach(&set));
        if (round % 3 == 2) stage.add(box_shape(0.005F, 5, 5), {.kind = BodyKind::fixed});
        const ConvexShape shape = round % 2 == 0 ? ball_shape(0.025) : box_shape(0.1F, 0.02F, 0.03F);
        const Pose start = {DVec3{-5, 0, 0} + random.in_cube(1), to_float(random.rotation())};
        const BodyId shot = stage.add(shape, {.pose = start, .linear_velocity = {200, 0, 0}});
        stage.run(8);
        EXPECT_EQ(stage.position(shot).x < 0, continuous) << round;
    }
}

TEST(Continuous, FastBodiesMeetHeadOnAndOneThatSlidesLosesNoWay) {
    Stage stage({.gravity = {}});
    const BodyId left =
        stage.add(ball_shape(0.05), {.pose = {{-4, 3, 0}}, .linear_velocity = {150, 0, 0}, .restitution = 1});
    stage.add(ball_shape(0.05), {.pose = {{4, 3, 0}}, .linear_velocity = {-150, 0, 0}});
    for (int i = 0; i < 10; ++i)
        stage.add(box_shape(1, 1, 1), {.kind = BodyKind::fixed, .pose = {{2.0 * i, -1, 0}}, .friction = 0});
    const BodyId sled =
        stage.add(box_shape(0.2F, 0.1F, 0.2F), {.pose = {{0, 0.0995, 0}}, .linear_velocity = {90, 0, 0}});
    stage.run(10);
    EXPECT_NEAR(stage.state(left).linear_velocity.x, -150, 0.1);
    EXPECT_NEAR(stage.position(sled).x, 15, 1e-3);
}

TEST(Continuous, AFastBallCatchesWhatMovesAwayAndGivesItItsMomentum) {
    for (const BodyKind kind : {BodyKind::dynamic, BodyKind::kinematic}) {
        for (const float speed : {10.0F, 40.0F, -10.0F}) {
            Stage stage(in_space);
            const BodyId crate =
                stage.add(box_shape(0.5F, 0.5F, 0.5F),
                          {.kind = kind, .pose = {{5, 0, 0}}, .linear_velocity = {speed, 0, 0}, .density = 10});
            const BodyId ball = stage.add(ball_shape(0.05), {.linear_velocity = {200, 0, 0}});
            stage.run(2);
            EXPECT_NEAR(stage.position(crate).x - stage.position(ball).x, 0.55, 1e-4) << speed;
            stage.run(8);
            const float mass = stage.state(ball).mass;
            const float shared = kind == BodyKind::dynamic ? (200 * mass + 10 * speed) / (mass + 10) : speed;
            EXPECT_NEAR(stage.state(crate).linear_velocity.x, shared, 0.1) << speed;
            EXPECT_NEAR(stage.state(ball).linear_velocity.x, shared, 1) << speed;
        }
    }
}

TEST(Continuous, ABlockerDoesNotCarryABallThroughScenery) {
    Stage stage(in_space);
    stage.add(box_shape(20, 0.005F, 20), {.kind = BodyKind::fixed, .pose = {{0, -0.1, 0}}});
    stage.add(box_shape(0.5F, 2, 2),
              {.kind = BodyKind::kinematic, .pose = {{1, 0, 0}}, .linear_velocity = {0, -30, 0}});
    const BodyId ball = stage.add(ball_shape(0.05), {.linear_velocity = {200, 0, 0}});
    stage.run(1);
    EXPECT_GT(stage.position(ball).y, -0.046);
}

/// Runs `scenario` among boxes that are fixed bodies, a mesh, a set's solids, and a mesh in a set.
template <class Scenario>
void among_boxes(const std::vector<Aabb>& boxes, Scenario scenario) {
    scenes::Triangles triangles;
    std::vector<Collider> solids;
    for (const Aabb& box : boxes) {
        scenes::add_box(triangles, box);
        solids.emplace_back(box);
    }
    const TriangleMesh mesh = must(TriangleMesh::build(triangles.positions, triangles.indices));
    const ColliderSet sets[] = {must(ColliderSet::create(solids)),
                                must(ColliderSet::create({{Collider(Surface(mesh))}}))};
    for (int form = 0; form < 4; ++form) {
        SCOPED_TRACE(form);
        Stage stage(in_space);
        if (form < 2) must(stage.world.attach(&sets[form]));
        if (form == 2) stage.add(Surface(mesh), {.kind = BodyKind::fixed});
        for (std::size_t i = 0; i < boxes.size() && form == 3; ++i)
            stage.add(must(ConvexShape::box(extent(boxes[i]) * 0.5F)),
                      {.kind = BodyKind::fixed, .pose = {to_double(centre(boxes[i]))}});
        scenario(stage);
    }
}

TEST(Continuous, APlankStrikesAPostAwayFromItsMiddleAndSwingsRoundIt) {
    among_boxes({{{0.45F, -2, 1.95F}, {0.55F, 2, 2.05F}}}, [](Stage& stage) {
        const BodyId plank = stage.add(box_shape(1, 0.05F, 0.05F), {.linear_velocity = {0, 0, 50}});
        stage.run(3);
        const Pose struck = stage.state(plank).pose;
        EXPECT_GT(rotate(conjugate(struck.rotation), to_float(DVec3{0.5, 0, 2} - struck.position)).z, 0.08)
            << "the post is before it";
        stage.run(10);
        EXPECT_LT(stage.state(plank).linear_velocity.z, 40);
        EXPECT_GT(length(stage.state(plank).angular_velocity), 10);
        EXPECT_GT(stage.position(plank).z, 4);
    });
}

TEST(Continuous, ACratePassesOverASeamAndStrikesTheEndOfAWall) {
    among_boxes({{{1, -1.5F, -2}, {9, -0.4995F, 2}}, {{2.5F, -0.4F, 0.3F}, {2.6F, 2, 5}}}, [](Stage& stage) {
        const BodyId crate = stage.add(box_shape(0.5F, 0.5F, 0.5F), {.linear_velocity = {200, 0, 0}});
        stage.run(1);
        // It strikes at x = 2, off its centre, and swings round the wall's end for the rest of the step.
        EXPECT_NEAR(stage.position(crate).x, 2.2, 0.2);
        EXPECT_GT(closest_points(box_shape(0.5F, 0.5F, 0.5F), stage.state(crate).pose, box_shape(0.05F, 1.2F, 2.35F),
                                 {{2.55, 0.8, 2.65}})
                      ->distance,
                  -0.1);
        EXPECT_LT(stage.state(crate).linear_velocity.x, 180);
    });
}

TEST(Continuous, ATrianglesBackStopsNothingAndHidesNoFront) {
    const Vec3 corners[] = {{0, -5, -5}, {0, 5, 0}, {0, -5, 5}, {1, -5, -5}, {1, -5, 5}, {1, 5, 0}};
    const TriangleMesh walls = must(TriangleMesh::build(corners, {{0, 1, 2, 3, 4, 5}}));
    const ColliderSet set = must(ColliderSet::create({{Collider(Surface(walls))}}));
    for (const bool in_set : {false, true}) {
        Stage stage(in_space);
        if (in_set) must(stage.world.attach(&set));
        if (!in_set) stage.add(Surface(walls), {.kind = BodyKind::fixed});
        const BodyId ball = stage.add(ball_shape(0.05), {.pose = {{-1, 0, 0}}, .linear_velocity = {200, 0, 0}});
        stage.run(1);
        EXPECT_NEAR(stage.position(ball).x, 0.95, 1e-4) << in_set;
    }
}

TEST(Continuous, ThinThingsThatTumbleStayOnTheirSideOfAThinWall) {
    const ConvexShape shapes[] = {box_shape(0.7F, 0.008F, 0.06F), box_shape(1, 0.02F, 0.45F),
                                  must(ConvexShape::capsule(0.004, 0.5)), must(ConvexShape::cylinder(0.012, 0.001))};
    scenes::Random random(2);
    for (int round = 0; round < 24; ++round) {
        among_boxes({{{-300, -0.01F, -300}, {300, 0, 300}}}, [&](Stage& stage) {
            const float speed = round % 3 == 0 ? 4 : round % 3 == 1 ? 40 : 300;
            const BodyId body = stage.add(shapes[round % 4],
                                          {.pose = {DVec3{0, 2.5, 0} + random.in_cube(1), to_float(random.rotation())},
                                           .linear_velocity = Vec3{0.1F, -1, 0.2F} * speed,
                                           .angular_velocity = to_float(random.direction() * 60.0)});
            for (int i = 0; i < 50; ++i) {
                stage.run(1);
                ASSERT_GT(stage.position(body).y, 0) << round;
            }
        });
    }
}

TEST(Continuous, APlankThatSpinsBesideAWallStrikesIt) {
    for (int round = 0; round < 12; ++round) {
        among_boxes({{{-5, -0.02F, -5}, {5, 0, 5}}}, [&](Stage& stage) {
            const ConvexShape shape = box_shape(1, 0.02F, 0.05F);
            const BodyId plank = stage.add(shape, {.pose = {{0, 0.3 + 0.05 * round, 0}},
                                                   .angular_velocity = {0, 0, 20 + 12 * static_cast<float>(round)}});
            for (int i = 0; i < 20; ++i) {
                stage.run(1);
                ASSERT_GT(shape.bounds(stage.state(plank).pose).min.y, -0.02) << round;
            }
            EXPECT_GT(stage.state(plank).linear_velocity.y, 1) << round;
        });
    }
}

TEST(Continuous, ASwungBatOrDoorHitsABallAway) {
    for (int round = 0; round < 30; ++round) {
        Stage stage(in_space);
        const float spin = 10 + 5 * static_cast<float>(round);
        // It is driven as a kinematic body, swings on a hinge, or is started by a motor within the very step.
        BodyOptions options = {.kind = round % 3 == 0 ? BodyKind::kinematic : BodyKind::dynamic, .density = 5000};
        if (round % 3 != 2) options.angular_velocity = {0, 0, spin};
        const BodyId bat = stage.add(box_shape(1, 0.01F, 0.3F), options);
        if (round % 3 != 0)
            must(stage.world.add_joint({.kind = JointKind::revolute,
                                        .body_b = bat,
                                        .axis = {0, 0, 1},
                                        .motor = {spin, round % 3 == 2 ? 1e9F : 0}}));
        const BodyId ball = stage.add(ball_shape(0.03), {.pose = {{0.7, 0.12, 0}}});
        stage.run(3);
        EXPECT_GT(length(stage.state(ball).linear_velocity), 0.6F * spin) << round;
        EXPECT_GT(cross(stage.position(ball), to_double(stage.state(ball).linear_velocity)).z, 0.4 * spin) << round;
    }
}

TEST(Continuous, WhatOnlyPassesCloseByIsNotTouched) {
    among_boxes({{{0.16F, -2, 1}, {1, 2, 1.1F}}}, [](Stage& stage) {
        const BodyId ball = stage.add(ball_shape(0.1), {.pose = {{0, 0, -3}}, .linear_velocity = {0, 0, 150}});
        stage.run(4);
        EXPECT_EQ(stage.state(ball).linear_velocity, (Vec3{0, 0, 150}));
        EXPECT_NEAR(stage.position(ball).z, 7, 1e-5);
    });
}

TEST(Continuous, PlatesThatFallTogetherLandInTheirOrder) {
    Stage stage;
    stage.add_floor();
    std::vector<BodyId> plates;
    plates.reserve(5);
    for (int i = 0; i < 5; ++i)
        plates.push_back(stage.add(box_shape(0.3F, 0.005F, 0.3F),
                                   {.pose = {{0, 0.3 + 0.07 * i, 0}}, .linear_velocity = {0, -40, 0}}));
    stage.run(4);
    for (std::size_t i = 1; i < plates.size(); ++i)
        EXPECT_GT(stage.position(plates[i]).y, stage.position(plates[i - 1]).y + 0.005) << i;
}

TEST(Continuous, ABodyThatIsCrushedIntoAMeshComesBackOut) {
    const TriangleMesh ground = flat_mesh(8, 4);
    for (const ConvexShape& shape : {ball_shape(0.05), box_shape(0.2F, 0.05F, 0.1F)}) {
        Stage stage;
        stage.add(Surface(ground), {.kind = BodyKind::fixed});
        const BodyId body = stage.add(shape, {.pose = {{0.1, 0.05, 0.2}}});
        const BodyId press =
            stage.add(box_shape(1, 0.5F, 1),
                      {.kind = BodyKind::kinematic, .pose = {{0, 0.7, 0}}, .linear_velocity = {0, -0.5F, 0}});
        stage.run(40);
        must(stage.world.remove_body(press));
        stage.run(200);
        EXPECT_GT(stage.position(body).y, 0.049);
    }
}

TEST(Continuous, AFastWallSweepsUpARowOfCratesAwakeOrAsleep) {
    for (const BodyKind kind : {BodyKind::kinematic, BodyKind::dynamic}) {
        for (const bool asleep : {false, true}) {
            Stage stage;
            const BodyId floor = stage.add_floor();
            const BodyId wall = stage.add(box_shape(0.05F, 3, 5), {.kind = kind,
                                                                   .pose = {{-21, 2.95, 0}},
                                                                   .linear_velocity = {40, 0, 0},
                                                                   .density = 1e6F,
                                                                   .gravity_scale = 0});
            must(stage.world.ignore_pair(wall, floor));
            std::vector<BodyId> crates;
            crates.reserve(12);
            for (int i = 0; i < 12; ++i)
                crates.push_back(
                    stage.add(box_shape(0.2F, 0.2F, 0.2F), {.pose = {{0.45 * i - 20, 0.2, 0}}, .asleep = asleep}));
            for (int step = 0; step < 20; ++step) {
                stage.run(1);
                for (const BodyId crate : crates) ASSERT_GT(stage.position(crate).x, stage.position(wall).x) << step;
            }
        }
    }
}

TEST(Continuous, AChainThatIsThrownAtAWallStaysTogether) {
    scenes::Random random(3);
    for (int round = 0; round < 12; ++round) {
        among_boxes({{{-99, -0.02F, -99}, {99, 0, 99}}}, [&](Stage& stage) {
            const Quat rotation = to_float(random.rotation());
            std::vector<BodyId> links;
            for (int i = 0; i < 8; ++i) {
                const DVec3 place = DVec3{0, 3, 0} + rotate(to_double(rotation), DVec3{0.3 * i, 0, 0});
                links.push_back(stage.add(box_shape(0.15F, 0.03F, 0.03F),
                                          {.pose = {place, rotation},
                                           .linear_velocity = {0, -20 - 8 * static_cast<float>(round), 0},
                                           .layer = 2,
                                           .mask = 1}));
                if (i > 0)
                    must(stage.world.add_joint({.kind = JointKind::spherical,
                                                .body_a = links[links.size() - 2],
                                                .body_b = links.back(),
                                                .anchor_b = DVec3{-0.15, 0, 0}}));
            }
            const auto end_of = [&](std::size_t link, double side) {
                const Pose pose = stage.state(links[link]).pose;
                return pose.position + rotate(to_double(pose.rotation), DVec3{0.15 * side, 0, 0});
            };
            for (int step = 0; step < 30; ++step) {
                stage.run(1);
                for (std::size_t i = 1; i < links.size(); ++i) {
                    ASSERT_LT(length(end_of(i, -1) - end_of(i - 1, 1)), 0.015) << round;
                    ASSERT_GT(stage.position(links[i]).y, 0) << round;
                }
            }
        });
    }
}

TEST(Continuous, ASensorSeesWhatCrossesItOnceAtAnySpeed) {
    for (int round = 0; round < 40; ++round) {
        Stage stage(in_space);
        const float speed = 5 * static_cast<float>(1 + round * round);
        const bool sensor_moves = round % 4 == 3, misses = round % 5 == 4;
        stage.add(box_shape(0.01F, 1, 1), {.kind = sensor_moves ? BodyKind::kinematic : BodyKind::fixed,
                                           .linear_velocity = {sensor_moves ? -speed : 0, 0, 0},
                                           .sensor = true});
        const BodyId ball = stage.add(ball_shape(0.02), {.pose = {{-1.03, misses ? 1.1 : 0.9, 0}},
                                                         .linear_velocity = {sensor_moves ? 0 : speed, 0, 0}});
        std::string story;
        for (int i = 0; i < 20; ++i) {
            stage.run(1);
            for (const ContactEvent event : stage.world.contact_changes())
                story += event.phase == ContactPhase::enter ? '<' : '>';
        }
        EXPECT_EQ(story, misses ? "" : "<>") << round;
        EXPECT_EQ(stage.state(ball).linear_velocity.x, sensor_moves ? 0 : speed);
    }
}

TEST(Continuous, AShotRaisesAnEventForTheWallThatStopsItAndNotTheOneBehind) {
    Stage stage(in_space);
    const BodyId near = stage.add(box_shape(0.1F, 1, 1), {.pose = {{2, 0, 0}}});
    stage.add(box_shape(0.1F, 1, 1), {.pose = {{3, 0, 0}}});
    const BodyId shot = stage.add(ball_shape(0.01), {.linear_velocity = {400, 0, 0}, .restitution = 0.5F});
    stage.run(1);
    ASSERT_EQ(stage.world.contact_changes().size(), 1U);
    EXPECT_EQ(stage.world.contact_changes()[0], (ContactEvent{ContactPhase::enter, near, shot}));
    EXPECT_NEAR(stage.state(shot).linear_velocity.x, -200, 1);
}

} // namespace
} // namespace drft::test
