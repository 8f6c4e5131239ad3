// What a game asks of a character beyond walking: crouching, belts, and a body of its own.

#include <drft/collide/triangle_mesh.hpp>

#include "physics/character/walker.hpp"
#include "scenes/terrain.hpp"
#include "support/near.hpp"

#include <algorithm>

namespace drft::test {
namespace {

constexpr CharacterInput eastward = {.velocity = {5, 0, 0}};

TEST(CharacterCrouching, ItGoesUnderABeamAndStandsUpOnlyBeyondIt) {
    Walker walker;
    walker.add_floor();
    walker.add_box({{2, 1.2, -5}, {5, 3, 5}});
    walker.run(60, eastward);
    EXPECT_NEAR(walker.at().x, 1.65, 0.01);
    walker.run(40, {.velocity = {5, 0, 0}, .crouch = true});
    EXPECT_NEAR(walker.character.velocity().x, 2.5, 1e-5);
    walker.run(20);
    EXPECT_TRUE(walker.character.is_crouching() && walker.is_grounded());
    EXPECT_NEAR(walker.at().y, 0.501, 1e-4);
    walker.run(80, eastward);
    EXPECT_TRUE(!walker.character.is_crouching() && walker.at().x > 5);
    EXPECT_NEAR(walker.at().y, standing_height, 1e-4);
}

TEST(CharacterOptionsChange, ItKeepsItsFootItsGroundAndItsSpeed) {
    Walker walker;
    walker.add_floor();
    walker.run(30, eastward);
    must(walker.character.set_options({.radius = 0.5, .half_height = 1, .max_speed = 8}));
    EXPECT_TRUE(walker.is_grounded() && walker.character.velocity().x == 5);
    walker.run(30, {.velocity = {20, 0, 0}});
    EXPECT_NEAR(walker.at().y, 1.501, 1e-4);
    EXPECT_NEAR(walker.character.velocity().x, 8, 1e-5);
    EXPECT_TRUE(fails(walker.character.set_options({.crouch_speed = -1}), ErrorCode::invalid_argument, "crouch_speed"));
}

TEST(CharacterContacts, InACornerTheyAreTheFloorAndBothWalls) {
    Walker walker;
    std::vector<BodyId> expected = {walker.add_floor(), walker.add_box({{1, 0, -5}, {2, 3, 5}}),
                                    walker.add_box({{-5, 0, 1}, {1, 3, 2}})};
    must(walker.character.add_body(walker.world));
    walker.run(60, {.velocity = {3, 0, 3}});
    BodyManifold contacts[8];
    ASSERT_EQ(walker.character.find_contacts(walker.world, contacts), 3U);
    EXPECT_TRUE(std::ranges::is_permutation(std::span(contacts, 3), expected, {}, &BodyManifold::body));
}

TEST(CharacterCrushing, ItNamesThePressOnlyWhileThatIsInIt) {
    Walker walker;
    walker.add_floor();
    const BodyId press = walker.add_box({{-3, 2.5, -3}, {3, 3.5, 3}}, {.kind = BodyKind::kinematic});
    must(walker.world.move_to(press, {{0, 2, 0}}, 1));
    walker.run(30);
    EXPECT_EQ(walker.character.crusher(), BodyId{});
    walker.run(30);
    EXPECT_EQ(walker.character.crusher(), press);
    walker.run(2, {.crouch = true});
    EXPECT_EQ(walker.character.crusher(), BodyId{});
}

TEST(CharacterOnABelt, ItIsCarriedAndJumpsWithTheBeltsSpeedButNotThroughAWall) {
    Walker walker;
    must(walker.world.set_material(walker.add_floor(),
                                   must(walker.world.add_material({.surface_velocity = {2, 0, 0}}))));
    walker.add_box({{8, 0, -5}, {9, 3, 5}});
    walker.run(30);
    const double start = walker.at().x;
    walker.run(60);
    EXPECT_NEAR(walker.at().x, start + 2, 1e-4);
    walker.run(60, {.jump = true});
    EXPECT_NEAR(walker.at().x, start + 4, 1e-3);
    walker.run(200);
    EXPECT_NEAR(walker.at().x, 7.649, 1e-3);
}

TEST(CharacterBody, ItTripsASensorAndIsSeenByRays) {
    Walker walker;
    walker.add_floor();
    const BodyId sensor = walker.add_box({{2, 0, -1}, {3, 2, 1}}, {.kind = BodyKind::fixed, .sensor = true});
    const BodyId body = must(walker.character.add_body(walker.world));
    EXPECT_TRUE(fails(walker.character.add_body(walker.world), ErrorCode::invalid_argument, "already"));
    std::vector<ContactPhase> phases;
    for (int i = 0; i < 90; ++i) {
        walker.run(1, eastward);
        for (const ContactEvent event : walker.world.contact_changes())
            if (event.a == body && event.b == sensor) phases.push_back(event.phase);
    }
    EXPECT_EQ(phases, (std::vector{ContactPhase::enter, ContactPhase::exit}));
    walker.run(120, {.crouch = true});
    const BodyHit top = walker.world.cast_ray({{walker.at().x, 5, 0}, {0, -9, 0}}).value();
    EXPECT_TRUE(top.body == body && must(walker.world.state(body)).asleep);
    EXPECT_NEAR(top.position.y, 1, 0.005);
}

TEST(CharacterBody, ItChangesNothingOfAWalkOverStairsAndCrates) {
    DVec3 ends[2];
    for (const bool has_body : {false, true}) {
        Walker walker;
        walker.add_floor();
        for (int i = 1; i < 4; ++i) walker.add_box({{1.0 * i, 0, -2}, {4, 0.25 * i, 2}});
        walker.add_box({{6, 0, -1}, {8, 0.3, 1}}, {.density = 100});
        walker.add_box({{10, 0, -0.5}, {11, 1, 0.5}}, {.density = 30});
        if (has_body) must(walker.character.add_body(walker.world));
        walker.run(200, eastward);
        ends[has_body ? 1 : 0] = walker.at();
    }
    EXPECT_GT(ends[0].x, 12);
    EXPECT_TRUE(is_near(ends[1], ends[0], 0.05));
}

TEST(CharacterBody, AThrownBodySharesItsMomentumWithIt) {
    for (const float mass : {2.0F, 80.0F, 2000.0F}) {
        Walker walker({0, standing_height, 0}, {.deceleration = 0});
        walker.add_floor();
        must(walker.character.add_body(walker.world));
        const BodyId thrown = walker.add_box({{-3, 0.7, -0.2}, {-2.6, 1.1, 0.2}},
                                             {.linear_velocity = {8, 0, 0}, .gravity_scale = 0, .custom_mass = {mass}});
        walker.run(40);
        const float speed = must(walker.world.state(thrown)).linear_velocity.x, own = walker.character.velocity().x;
        EXPECT_NEAR(mass * speed + 80 * own, mass * 8, 0.1 * mass) << mass;
        EXPECT_NEAR(speed, own, 0.25) << mass;
    }
}

TEST(CharacterBody, ABlastLiftsItAndWhatThatIgnoresIsNotInItsWay) {
    Walker walker;
    walker.add_floor();
    const BodyId body = must(walker.character.add_body(walker.world)),
                 curtain = walker.add_box({{3, 0, -1}, {4, 9, 1}});
    must(walker.world.ignore_pair(body, walker.add_box({{1, 0, -1}, {2, 9, 1}})));
    walker.run(90, {.velocity = {5, 0, 0}, .accept = [&](BodyId other) { return other != curtain; }});
    EXPECT_GT(walker.at().x, 6);
    must(walker.world.apply_impulse(body, {0, 800, 0}));
    walker.run(1);
    EXPECT_NEAR(walker.character.velocity().y, 10 - 20 * tick_seconds, 0.01);
}

TEST(CharacterCrushing, AMeshThatClosesOverItLeavesItWhereItWas) {
    scenes::Triangles block;
    scenes::add_box(block, {{-3, 0, -3}, {3, 2, 3}});
    const TriangleMesh mesh = must(TriangleMesh::build(block.positions, block.indices));
    Walker walker;
    walker.add_floor();
    const BodyId press = must(walker.world.add_body(mesh, {.kind = BodyKind::kinematic, .pose = {{0, 3, 0}}}));
    for (const double height : {0.2, 3.0}) {
        must(walker.world.move_to(press, {{0, height, 0}}, 2));
        walker.run(150);
        EXPECT_EQ(walker.character.crusher(), height < 1 ? press : BodyId{});
        EXPECT_NEAR(walker.at().y, standing_height, 0.01);
    }
}

TEST(CharacterBody, ACrateRestsOnItsHead) {
    Walker walker;
    walker.add_floor();
    must(walker.character.add_body(walker.world));
    const BodyId crate =
        walker.add_box({{-0.3, 2.5, -0.3}, {0.3, 3.1, 0.3}}, {.density = 100, .locked_rotation = {true, true, true}});
    walker.run(150);
    EXPECT_NEAR(must(walker.world.state(crate)).pose.position.y, 2.2, 0.01);
    EXPECT_EQ(walker.world.counts().awake_bodies, 0U);
}

TEST(CharacterBody, TwoBlockEachOtherAndRollBackAlike) {
    Walker walker;
    walker.add_floor();
    Character other = must(Character::create({4, standing_height, 0}, {.mass = 50}));
    must(walker.character.add_body(walker.world));
    must(other.add_body(walker.world));
    const auto play = [&](int ticks) {
        for (int i = 0; i < ticks; ++i) {
            walker.run(1, {.velocity = {5, 0, 0}, .crouch = i % 16 > 8});
            must(other.move(walker.world, tick_seconds, {.velocity = {-5, 0, 0}}));
            ASSERT_GT(length(other.position() - walker.at()), 0.69);
        }
    };
    play(12);
    Array<std::byte> saved[3];
    must(walker.world.save(saved[0]));
    must(walker.character.save(saved[1]));
    must(other.save(saved[2]));
    play(60);
    const auto future = std::tuple(walker.world.content_fingerprint(), walker.at(), other.position());
    EXPECT_NEAR(other.position().x - walker.at().x, 0.7, 0.01);
    must(walker.world.restore(saved[0]));
    must(walker.character.restore(saved[1]));
    must(other.restore(saved[2]));
    play(60);
    EXPECT_TRUE(std::tuple(walker.world.content_fingerprint(), walker.at(), other.position()) == future);
}

} // namespace
} // namespace drft::test
