#include "physics/stage.hpp"
#include "support/near.hpp"

namespace drft::test {
namespace {

TEST(KinematicMesh, ALiftCarriesACrateToItsTargetAndBothSleep) {
    const TriangleMesh deck = flat_mesh(4, 4);
    Stage stage;
    stage.add_floor();
    const BodyId lift = stage.add(Surface(deck), {.kind = BodyKind::kinematic, .pose = {{0, 0.01, 0}}});
    const BodyId crate = stage.add_cube({0.3, 0.51, 0.2});
    stage.run(90);
    ASSERT_TRUE(stage.state(crate).asleep);
    must(stage.world.move_to(lift, {{1, 2, 0}}, 4));
    stage.run(360);
    EXPECT_TRUE(is_near(stage.position(lift), {1, 2, 0}, 1e-4));
    // It hops for a tenth of a second when the lift stops.
    EXPECT_TRUE(is_near(stage.position(crate), {1.325, 2.5, 0.2}, 0.01));
    EXPECT_EQ(stage.world.counts().awake_bodies, 0U);
    EXPECT_EQ(stage.world.cast_ray({{2.5, 5, 0}, {0, -9, 0}})->body, lift);
}

TEST(KinematicMesh, ATurntableTakesACrateRound) {
    const TriangleMesh deck = flat_mesh(6, 10);
    Stage stage;
    stage.add(Surface(deck), {.kind = BodyKind::kinematic, .angular_velocity = {0, 0.5236F, 0}});
    const BodyId crate = stage.add_cube({3, 0.5, 0});
    must(stage.world.set_velocity(crate, {0, 0, -1.5708F}, {0, 0.5236F, 0}));
    stage.run(180);
    EXPECT_TRUE(is_near(stage.position(crate), {0, 0.5, -3}, 0.03));
}

TEST(KinematicMesh, NothingPassesOneAtAnySpeedOfEither) {
    // So wide that nothing is knocked off its edge.
    const TriangleMesh deck = flat_mesh(3, 400);
    scenes::Random random(4);
    for (std::uint32_t i = 0; i < 36; ++i) {
        const float rising = i % 3 == 0 ? 0.1F : i % 3 == 1 ? 20 : 150, falling = i % 2 == 0 ? 0 : 120;
        Stage stage;
        const BodyId paddle =
            stage.add(Surface(deck), {.kind = BodyKind::kinematic, .linear_velocity = {0, rising, 0}});
        const std::vector<BodyPart> parts = assorted_parts(i / 6, random);
        const BodyId body = stage.add(
            parts, {.pose = {{0.3, 2.1, 0}, to_float(random.rotation())}, .linear_velocity = {0, -falling, 0}});
        for (int step = 0; step < 50; ++step) {
            stage.run(1);
            ASSERT_GT(stage.state(body).centre_of_mass.y, stage.position(paddle).y) << i << " at " << step;
        }
    }
}

TEST(KinematicMesh, ASwungOneStrikesABallAtTheSpeedOfItsFace) {
    const TriangleMesh door = flat_mesh(2, 4);
    Stage stage({.gravity = {}});
    stage.add(Surface(door), {.kind = BodyKind::kinematic, .angular_velocity = {0, 0, 12}});
    const BodyId ball = stage.add(ball_shape(0.05), {.pose = {{1.4, 0.5, 0}}, .friction = 0, .restitution = 1});
    stage.run(3);
    EXPECT_NEAR(length(stage.state(ball).linear_velocity), 2 * 12 * 1.486, 3);
}

TEST(KinematicMesh, ItComesAndGoesByAChangeOfKindAndIsSaved) {
    const TriangleMesh deck = flat_mesh(2, 4);
    Stage stage, other;
    const BodyId lift = stage.add(Surface(deck), {});
    EXPECT_EQ(stage.state(lift).kind, BodyKind::fixed);
    const BodyId crate = stage.add_cube({0, 0.5, 0});
    EXPECT_TRUE(fails(stage.world.set_kind(lift, BodyKind::dynamic), ErrorCode::invalid_argument, "convex parts"));
    must(stage.world.set_kind(lift, BodyKind::kinematic));
    must(stage.world.set_velocity(lift, {0, 1, 0}));
    stage.run(30);
    must(other.world.restore(stage.saved(), {[&](std::uint64_t, std::uint64_t) { return Surface(deck); }}));
    stage.run(30);
    other.run(30);
    EXPECT_TRUE(other.saved() == stage.saved());
    must(stage.world.set_kind(lift, BodyKind::fixed));
    stage.run(60);
    EXPECT_NEAR(stage.position(crate).y, 1.5, 0.01);
}

} // namespace
} // namespace drft::test
