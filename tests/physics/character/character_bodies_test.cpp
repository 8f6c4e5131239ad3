// What a character and the bodies under and over it do to each other.

#include <drft/collide/heightfield.hpp>
#include <drft/collide/triangle_mesh.hpp>

#include "base/internal/hash.hpp"
#include "scenes/random.hpp"
#include "support/folders.hpp"
#include "walker.hpp"

#include <cmath>

namespace drft::test {
namespace {

BodyId add_weighing(Walker& walker, const DAabb& box, double kilograms) {
    const DVec3 size = extent(box);
    return walker.add_box(box, {.density = static_cast<float>(kilograms / (size.x * size.y * size.z))});
}

BodyState state_in(const Walker& walker, BodyId body) {
    return must(walker.world.state(body));
}

TEST(CharacterOnBodies, LooseCubesOfAnyMassDoNotFlingIt) {
    std::vector<float> heights;
    for (int z = 0; z < 61; ++z)
        for (int x = 0; x < 61; ++x) heights.push_back(static_cast<float>(2 * std::sin(0.2 * x) * std::cos(0.2 * z)));
    const Heightfield hills =
        must(Heightfield::create(heights, {.width = 61, .depth = 61, .spacing = 0.5F, .origin = {-15, 0, -15}}));
    for (const auto& [kilograms, half] : {std::pair{0.1, 0.1}, {1.0, 0.15}, {20.0, 0.15}, {100.0, 0.2}}) {
        scenes::Random random(static_cast<std::uint64_t>(10 * kilograms));
        Walker walker;
        must(walker.world.add_body(hills));
        std::vector<Character> runners;
        const auto anywhere = [&](double y) { return random.in_cube(7) * DVec3{1, 0, 1} + DVec3{0, y, 0}; };
        for (int i = 0; i < 40; ++i) {
            const DVec3 at = anywhere(4);
            add_weighing(walker, grown(DAabb{at, at}, half), kilograms);
            if (i % 2 == 0) runners.push_back(must(Character::create(anywhere(3.2))));
        }
        std::vector<DVec3> goals(runners.size());
        int moves_on_cubes = 0;
        for (int step = 0; step < 360; ++step) {
            must(walker.world.step(tick_seconds));
            for (std::size_t i = 0; i < runners.size(); ++i) {
                if (step % 90 == 0) goals[i] = anywhere(0);
                const DVec3 way = (goals[i] - runners[i].position()) * DVec3{5, 0, 5};
                must(runners[i].move(walker.world, tick_seconds, {.velocity = to_float(way)}));
                ASSERT_LT(length(runners[i].velocity() * Vec3{1, 0, 1}), 10) << kilograms << " " << step;
                const Result<BodyState> ground = walker.world.state(runners[i].ground_body());
                moves_on_cubes += ground && ground->mass > 0 ? 1 : 0;
            }
        }
        EXPECT_GT(moves_on_cubes, 5) << kilograms;
    }
}

TEST(CharacterOnBodies, ABoardThatIsKickedFromUnderItLeavesItBehind) {
    Walker walker({0, 0.1 + standing_height, 0});
    walker.add_floor();
    const BodyId board = add_weighing(walker, {{-0.5, 0, -0.5}, {0.5, 0.1, 0.5}}, 2);
    walker.run(30);
    must(walker.world.set_velocity(board, {25, 0, 0}));
    for (int step = 0; step < 60; ++step) {
        walker.run(1);
        ASSERT_LT(std::fabs(walker.character.velocity().x), 1.5F);
    }
    EXPECT_LT(std::fabs(walker.at().x), 0.3);
}

TEST(CharacterOnBodies, CannotDriveARaftByPushingItsMast) {
    Walker walker;
    must(walker.world.set_gravity({}));
    const BodyPart parts[] = {{must(ConvexShape::box({2, 0.1F, 2})), {{0, -0.1, 0}}},
                              {must(ConvexShape::box({0.1F, 1, 1})), {{1, 1, 0}}}};
    const BodyId raft = must(walker.world.add_body(std::span(parts), {.density = 20}));
    walker.run(120, {.velocity = {5, 0, 0}});
    EXPECT_NEAR(walker.at().x, 0.549, 0.01);
    EXPECT_LT(length(state_in(walker, raft).linear_velocity), 0.01F);
}

TEST(CharacterOnBodies, RidesALightPalletOnAPlatform) {
    for (const Vec3 velocity : {Vec3{3, 0, -1}, Vec3{0, 3, 0}}) {
        Walker walker({0, 0.2 + standing_height, 0});
        const BodyId platform = walker.add_box({{-3, -1, -3}, {3, 0, 3}}, {.kind = BodyKind::kinematic});
        const BodyId pallet = add_weighing(walker, {{-0.5, 0, -0.5}, {0.5, 0.2, 0.5}}, 5);
        walker.run(40);
        must(walker.world.set_velocity(platform, velocity));
        walker.run(120);
        EXPECT_EQ(walker.character.ground_body(), pallet);
        EXPECT_LT(length(walker.character.velocity() - velocity), 0.01F);
        EXPECT_LT(length(walker.at() - state_in(walker, pallet).pose.position - DVec3{0, 0.1 + standing_height, 0}),
                  0.2);
    }
}

TEST(CharacterOnBodies, StaysBehindWhenItsGroundIsTeleported) {
    for (const BodyKind kind : {BodyKind::dynamic, BodyKind::kinematic, BodyKind::fixed}) {
        for (const Pose& to : {Pose{{0.3, 0.5, 0}}, Pose{{-2, 0.5, 1}}, Pose{{500, 40, 0}},
                               Pose{{0, 0.5, 0}, axis_angle({0, 1, 0}, 3)}}) {
            Walker walker({0.3, 1 + standing_height, 0});
            walker.add_floor();
            const BodyId crate = walker.add_box({{-0.5, 0, -0.5}, {0.5, 1, 0.5}}, {.kind = kind});
            walker.run(10);
            must(walker.world.set_pose(crate, to));
            walker.run(10);
            EXPECT_LT(length((walker.at() - DVec3{0.3, 0, 0}) * DVec3{1, 0, 1}), 0.005) << to.position.x;
        }
    }
}

TEST(CharacterOnBodies, RidesAFastPlatformAndOneThatIsAnimatedByItsPose) {
    for (const bool by_pose : {false, true}) {
        Walker walker;
        const BodyId platform = walker.add_box({{-1, -1, -1}, {1, 0, 1}}, {.kind = BodyKind::kinematic});
        walker.run(2);
        const float speed = by_pose ? 6 : 90;
        if (!by_pose) must(walker.world.set_velocity(platform, {speed, 0, 0}));
        for (int step = 1; step <= 60; ++step) {
            if (by_pose) must(walker.world.set_pose(platform, {{speed * tick_seconds * step, -0.5, 0}}));
            walker.run(1);
        }
        EXPECT_NEAR(walker.at().x, speed, 1e-3);
    }
}

TEST(CharacterOnBodies, ACrusherNeitherPopsItThroughNorCarriesItOff) {
    for (const double thickness : {0.04, 0.4, 1.5}) {
        for (const float speed : {0.5F, 4.0F}) {
            SCOPED_TRACE(testing::Message() << thickness << " " << speed);
            Walker walker;
            walker.add_floor();
            const BodyId slab = walker.add_box({{-3, 2.1, -3}, {3, 2.1 + thickness, 3}}, {.kind = BodyKind::kinematic});
            for (const float way : {-1.0F, 1.0F}) {
                must(walker.world.set_velocity(slab, {0, way * speed, 0}));
                for (int step = 0; step < static_cast<int>(120 / speed); ++step) {
                    walker.run(1);
                    ASSERT_LT(length(walker.at() - DVec3{0, standing_height, 0}), 0.01) << way << " " << step;
                }
            }
        }
    }
}

TEST(CharacterOnBodies, AThinWallPushesItAlongAtAnySpeed) {
    for (const float speed : {5.0F, 25.0F, 60.0F, 140.0F}) {
        Walker walker;
        walker.add_box({{-500, -1, -50}, {500, 0, 50}});
        const BodyId wall = walker.add_box({{-3.05, 0.01, -5}, {-3, 3, 5}},
                                           {.kind = BodyKind::kinematic, .linear_velocity = {speed, 0, 0}});
        for (int i = 0; i < 60; ++i) {
            walker.run(1);
            ASSERT_GT(walker.at().x, must(walker.world.state(wall)).pose.position.x) << speed << " m/s, tick " << i;
        }
        EXPECT_NEAR(walker.at().x, speed - 3, 0.5);
    }
}

TEST(CharacterOnBodies, WalksAndJumpsAgainstTheWallsOfAFastCarriage) {
    for (const float way : {-3.0F, 3.0F}) {
        Walker walker({0, standing_height + 0.05, 0});
        const auto slab = [](Vec3 half, DVec3 place) { return BodyPart{must(ConvexShape::box(half)), {place}}; };
        const BodyPart parts[] = {slab({2, 0.05F, 1.5F}, {}), slab({0.03F, 2, 1.5F}, {2, 2, 0}),
                                  slab({0.03F, 2, 1.5F}, {-2, 2, 0})};
        const BodyId carriage = must(walker.world.add_body(parts, {.kind = BodyKind::kinematic}));
        const auto place = [&] { return walker.at().x - must(walker.world.state(carriage)).pose.position.x; };
        for (int i = 0; i < 300; ++i) {
            must(walker.world.set_velocity(carriage, {std::min(static_cast<float>(i), 50.0F), 0, 0}));
            walker.run(1, {.velocity = {i > 60 ? way : 0, 0, 0}, .jump = i > 150 && i % 60 < 30});
            ASSERT_LT(std::abs(place()), 1.7) << i;
            ASSERT_TRUE(i < 140 || place() * way > 4.5) << place() << " at tick " << i;
        }
    }
}

TEST(CharacterOnBodies, APistonOrALiftDoesNotPopItEither) {
    for (const bool is_lift : {false, true}) {
        Walker walker;
        if (is_lift) {
            walker.add_box({{-5, 2.5, -5}, {5, 3, 5}});
            walker.add_box({{-3, -0.2, -3}, {3, 0, 3}}, {.kind = BodyKind::kinematic, .linear_velocity = {0, 1, 0}});
        } else {
            walker.add_floor();
            walker.add_box({{1, 0, -5}, {2, 3, 5}});
            walker.add_box({{-1.2, 0, -5}, {-1, 3, 5}}, {.kind = BodyKind::kinematic, .linear_velocity = {1, 0, 0}});
        }
        for (int step = 0; step < 140; ++step) {
            const DVec3 before = walker.at();
            walker.run(1);
            ASSERT_LT(length(walker.at() - before), 0.15) << is_lift << " " << step;
            ASSERT_LT(walker.at().x, 0.65);
            ASSERT_LT(walker.at().y, 1.55);
        }
    }
}

TEST(CharacterOnBodies, TipsASeeSawAgainstLessThanItsMassButNotAgainstMore) {
    for (const double plank_mass : {5.0, 200.0}) {
        for (const double counterweight : {60.0, 100.0}) {
            SCOPED_TRACE(testing::Message() << plank_mass << " " << counterweight);
            Walker walker({1.5, 0.55 + standing_height, 0});
            walker.add_floor();
            walker.add_box({{-2, 0, -0.5}, {-1, 0.45, 0.5}});
            const BodyId plank = add_weighing(walker, {{-2, 0.45, -0.4}, {2, 0.55, 0.4}}, plank_mass);
            must(walker.world.add_joint(
                {.kind = JointKind::revolute, .body_b = plank, .anchor_b = DVec3{}, .axis = {0, 0, 1}}));
            add_weighing(walker, {{-1.7, 0.55, -0.2}, {-1.3, 0.95, 0.2}}, counterweight);
            walker.run(300);
            EXPECT_EQ(walker.character.ground_body(), plank);
            EXPECT_NEAR(walker.at().y - standing_height, counterweight < 80 ? 0.22 : 0.55, 0.05);
            EXPECT_TRUE(state_in(walker, plank).asleep);
        }
    }
}

TEST(CharacterOnBodies, PullsAHangingDeckDownAgainstACounterweightNoFasterThanItFalls) {
    Walker walker;
    const BodyId deck = add_weighing(walker, {{-1, -0.2, -1}, {1, 0, 1}}, 20);
    // The deck's own weight and half of the character's are held.
    for (int step = 0; step < 60; ++step) {
        must(walker.world.apply_force(deck, {0, 60 * 9.81F, 0}));
        walker.run(1);
    }
    const float before = state_in(walker, deck).linear_velocity.y;
    for (int step = 0; step < 60; ++step) {
        must(walker.world.apply_force(deck, {0, 60 * 9.81F, 0}));
        walker.run(1);
    }
    EXPECT_NEAR(state_in(walker, deck).linear_velocity.y - before, -9.81 * 40 / 100, 0.1);
}

TEST(CharacterOnBodies, ARopeBridgeSagsSleepsUnderItAndRisesWhenItLeaves) {
    Walker walker({0, 50, 9});
    BodyId planks[9];
    // Along a shallow arc, with a hinge between each two.
    const auto joint_at = [](int i) { return DVec3{0.5 * (i - 4.5), 0.02 * (i - 4.5) * (i - 4.5), 0}; };
    for (int i = 0; i < 9; ++i) {
        const DVec3 along = joint_at(i + 1) - joint_at(i);
        const auto half = static_cast<float>(length(along) / 2);
        const Pose pose = {joint_at(i) + along * 0.5,
                           axis_angle({0, 0, 1}, static_cast<float>(std::atan2(along.y, along.x)))};
        planks[i] =
            must(walker.world.add_body(must(ConvexShape::box({0.23F, 0.03F, 0.5F})), {.pose = pose, .density = 400}));
        must(walker.world.add_joint({.kind = JointKind::revolute,
                                     .body_a = i > 0 ? planks[i - 1] : BodyId{},
                                     .body_b = planks[i],
                                     .anchor_b = DVec3{-half, 0, 0},
                                     .axis = {0, 0, 1}}));
        if (i == 8)
            must(walker.world.add_joint(
                {.kind = JointKind::revolute, .body_b = planks[i], .anchor_b = DVec3{half, 0, 0}, .axis = {0, 0, 1}}));
    }
    walker.run(200);
    const auto middle = [&] { return state_in(walker, planks[4]).pose.position.y; };
    const double unloaded = middle();
    must(walker.character.teleport({0, unloaded + 0.03 + standing_height, 0}));
    walker.run(600);
    EXPECT_EQ(walker.character.ground_body(), planks[4]);
    const double loaded = middle();
    EXPECT_LT(loaded, unloaded - 0.02);
    EXPECT_EQ(walker.world.counts().awake_bodies, 0U);
    must(walker.character.teleport({0, 50, 9}));
    double highest = loaded;
    for (int step = 0; step < 60; ++step) {
        walker.run(1);
        highest = std::max(highest, middle());
    }
    EXPECT_GT(highest, loaded + 0.02);
}

TEST(CharacterOnBodies, ALightCubeUnderfootStaysWhereItIsAndSleeps) {
    const std::vector<float> heights(4);
    const Heightfield floor =
        must(Heightfield::create(heights, {.width = 2, .depth = 2, .spacing = 9, .origin = {-4, 0, -3}}));
    for (const auto& [kilograms, half] :
         {std::pair{0.01, 0.02}, {0.2, 0.05}, {1.0, 0.25}, {30.0, 0.25}, {5000.0, 0.5}}) {
        for (const double off_centre : {0.0, 0.9}) {
            SCOPED_TRACE(testing::Message() << kilograms << " " << off_centre);
            Walker walker({off_centre * half, 2 * half + standing_height + 0.3, 0});
            must(walker.world.add_body(floor));
            const BodyId cube = add_weighing(walker, {{-half, 0, -half}, {half, 2 * half, half}}, kilograms);
            walker.run(180);
            EXPECT_EQ(walker.character.ground_body(), cube);
            EXPECT_LT(length(state_in(walker, cube).pose.position - DVec3{0, half, 0}), half / 5);
            EXPECT_TRUE(state_in(walker, cube).asleep);
        }
    }
}

TEST(CharacterOnBodies, StandsOnTheBackOfATwoSidedFloorAndIsPushedOutOfIt) {
    const Vec3 corners[] = {{-9, 0, -9}, {9, 0, -9}, {9, 0, 9}, {-9, 0, 9}};
    const std::uint32_t facing_down[] = {0, 1, 2, 0, 2, 3};
    const std::uint8_t marks[] = {1, 1};
    const TriangleMesh floor = must(TriangleMesh::build(corners, facing_down, {.two_sided = marks}));
    Walker walker({-2, 0.6, 1});
    must(walker.world.add_body(floor));
    walker.run(60, {.velocity = {5, 0, 0}});
    EXPECT_NEAR(walker.at().y, standing_height, 1e-4);
    EXPECT_GT(walker.at().x, 2.5);
}

TEST(SteadyForce, MovesABodyThatIsAwakeAndNeitherWakesOneNorKeepsItAwake) {
    Walker walker({9, 9, 9});
    walker.add_floor();
    const BodyId crate = add_weighing(walker, {{0, 0, 0}, {1, 1, 1}}, 10),
                 loose = add_weighing(walker, {{0, 50, 0}, {1, 51, 1}}, 10);
    must(walker.world.apply_steady_force(loose, {600, 0, 0}, {0.5, 50.6, 0.5}));
    walker.run(1);
    EXPECT_NEAR(state_in(walker, loose).linear_velocity.x, 1, 1e-5);
    EXPECT_NEAR(state_in(walker, loose).angular_velocity.z, -0.6, 0.01);
    for (int step = 0; step < 120; ++step) {
        must(walker.world.apply_steady_force(crate, {0, -500, 0}, {0.5, 1, 0.5}));
        walker.run(1);
    }
    EXPECT_TRUE(state_in(walker, crate).asleep);
    EXPECT_TRUE(fails(walker.world.apply_steady_force(crate, {NAN, 0, 0}, {}), ErrorCode::invalid_argument, "a force"));
}

TEST(SavedCharacter2, OpensWithItsLoadAndWithFieldsThatItDoesNotKnow) {
    Walker walker({0, 0.5 + standing_height, 0}, {.mass = 70});
    walker.add_floor();
    const BodyId crate = add_weighing(walker, {{-0.5, 0, -0.5}, {0.5, 0.5, 0.5}}, 40);
    const std::string frozen = read_file(source_path("tests/fixtures/character-state-2.bin"));
    Array<std::byte> present;
    must(walker.character.restore(bytes_of(frozen)));
    must(walker.character.save(present));
    std::string grown = std::string(text_of(present).substr(0, present.size() - 8)) + "a field of a later release";
    Fnv1a hash;
    hash.add(bytes_of(grown));
    for (int shift = 0; shift < 64; shift += 8) grown.push_back(static_cast<char>(hash.value() >> shift));
    for (const std::string& bytes : {frozen, grown}) {
        Character character = must(Character::create({}));
        must(character.restore(bytes_of(bytes)));
        EXPECT_EQ(character.options().mass, 70);
        EXPECT_EQ(character.ground_body(), crate);
        Array<std::byte> again;
        must(character.save(again));
        EXPECT_TRUE(text_of(again).substr(8, frozen.size() - 16) == frozen.substr(8, frozen.size() - 16));
    }
}

} // namespace
} // namespace drft::test
