#include <drft/collide/collider_set.hpp>

#include "physics/stage.hpp"
#include "support/near.hpp"

#include <map>

namespace drft::test {
namespace {

/// Down the Y axis: a cube, a mesh, both parts of a compound, and a collider, with tops at 9.5, 7, 5.5, 3.5 and 1.
struct Layers : Stage {
    Layers() {
        must(set.add(std::vector{Aabb{{-1, 0, -1}, {1, 1, 1}}}));
        must(world.attach(&set));
        compound = add(std::vector<BodyPart>{{ball_shape(0.5), {{0, 3, 0}}}, {ball_shape(0.5), {{0, 5, 0}}}}, {});
        sheet = add(Surface(mesh), {.pose = {{0.3, 7, 0.1}}});
        cube = add_cube({0, 9, 0});
    }

    TriangleMesh mesh = flat_mesh(2, 4);
    ColliderSet set = must(ColliderSet::create());
    BodyId compound, sheet, cube;
};

constexpr Ray down_the_layers = {{0, 20, 0}, {0, -20, 0}};

TEST(WorldQueries, AllHitsComeInOrderAndAShortListHasTheNearest) {
    const Layers layers;
    const BodyId bodies[] = {layers.cube, layers.sheet, layers.compound, layers.compound, PhysicsWorld::set_body};
    constexpr double heights[] = {9.5, 7, 5.5, 3.5, 1};
    for (const std::size_t room : {8U, 3U}) {
        std::vector<BodyHit> of_ray(room), of_ball(room);
        const std::size_t count = std::min<std::size_t>(room, 5);
        ASSERT_EQ(layers.world.cast_ray_all(down_the_layers, of_ray), count);
        ASSERT_EQ(layers.world.cast_shape_all(ball_shape(0.2), {{0, 20, 0}}, {0, -20, 0}, of_ball), count);
        for (std::size_t i = 0; i < count; ++i) {
            EXPECT_TRUE(of_ray[i].body == bodies[i] && of_ball[i].body == bodies[i]) << i;
            EXPECT_NEAR(of_ray[i].position.y, heights[i], 1e-4);
            EXPECT_NEAR(of_ball[i].fraction, (20 - 0.2 - heights[i]) / 20, 1e-4);
        }
    }
}

TEST(WorldQueries, APredicateHidesBodiesFromEveryKind) {
    const Layers layers;
    const PhysicsWorld& world = layers.world;
    const auto only_compound = [&](BodyId body) { return body == layers.compound; };
    const auto nothing = [](BodyId) { return false; };
    const ConvexShape ball = ball_shape(0.2), vast = ball_shape(30);
    EXPECT_EQ(world.cast_ray(down_the_layers, {}, only_compound)->part, 1U);
    EXPECT_EQ(world.cast_shape(ball, {{0, 20, 0}}, {0, -20, 0}, {}, only_compound)->body, layers.compound);
    EXPECT_TRUE(world.ray_hits(down_the_layers, {}, only_compound));
    EXPECT_FALSE(world.ray_hits(down_the_layers, {}, nothing));
    EXPECT_FALSE(world.ray_hits({{0, 20, 0}, {0, -10, 0}}));
    EXPECT_TRUE(world.shape_hits(ball, {{0, 20, 0}}, {0, -10.4, 0}));
    EXPECT_FALSE(world.shape_hits(ball, {{0, 20, 0}}, {0, -20, 0}, {}, nothing));
    EXPECT_EQ(world.find_overlaps(vast, {}, {}, {}, only_compound), 1U);
}

TEST(WorldQueries, ClosestPointsAreWithTheNearestOfAnyKind) {
    const Layers layers;
    const struct {
        DVec3 from, nearest;
        BodyId body;
    } cases[] = {{{0, 11, 0}, {0, 9.5, 0}, layers.cube},
                 {{2, 7.8, 1}, {2, 7, 1}, layers.sheet},
                 {{1.5, 3, 0}, {0.5, 3, 0}, layers.compound},
                 {{2, 0.5, 0}, {1, 0.5, 0}, PhysicsWorld::set_body}};
    for (const auto& [from, nearest, body] : cases) {
        const double distance = length(from - nearest) - 0.25;
        const BodyClosestPoints found = layers.world.closest_points(ball_shape(0.25), {from}, 50).value();
        EXPECT_EQ(found.body, body);
        EXPECT_NEAR(found.distance, distance, 1e-4);
        EXPECT_TRUE(is_near(found.on_b, nearest, 1e-3));
        EXPECT_FALSE(layers.world.closest_points(ball_shape(0.25), {from}, distance - 0.01));
    }
}

TEST(DebugDrawing, ItGivesEachEdgeOnceAndANormalAtEachContactPoint) {
    Stage stage;
    stage.add_floor();
    stage.add_cube({0, 0.5, 0});
    must(stage.world.add_joint({.body_b = stage.add(ball_shape(0.5), {.pose = {{9, 9, 9}}})}));
    stage.run(3);
    std::map<DebugLineKind, int> lines;
    const auto count = [&](DVec3, DVec3, DebugLineKind kind) { ++lines[kind]; };
    stage.world.draw(count, {.within = {{-2, -2, -2}, {2, 2, 2}}});
    using enum DebugLineKind;
    EXPECT_EQ(lines, (std::map<DebugLineKind, int>{{fixed, 12}, {awake, 12}, {contact, 4}}));
    stage.world.draw(count);
    EXPECT_GT(lines[joint], 0);

    const StepStatistics statistics = stage.world.statistics();
    EXPECT_TRUE(statistics.contacts == 1 && statistics.islands == 2 && statistics.most_substeps == 4);
}

} // namespace
} // namespace drft::test
