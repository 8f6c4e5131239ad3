#include <drft/collide/collider_set.hpp>
#include <drft/collide/triangle_mesh.hpp>

#include "base/internal/hash.hpp"
#include "scenes/random.hpp"
#include "scenes/terrain.hpp"
#include "support/counting_allocator.hpp"
#include "walker.hpp"

#include <cmath>

namespace drft::test {
namespace {

constexpr CharacterInput east = {.velocity = {5, 0, 0}}, west = {.velocity = {-5, 0, 0}}, jump = {.jump = true};

TEST(Character, LandsSpeedsUpAndStops) {
    Walker walker({0, 3, 0});
    const BodyId floor = walker.add_floor();
    walker.run(1);
    EXPECT_EQ(walker.character.state(), CharacterState::airborne);
    walker.run(60);
    EXPECT_NEAR(walker.at().y, standing_height, 1e-5);
    EXPECT_EQ(walker.character.ground_body(), floor);
    walker.run(3, {.velocity = {90, 0, 0}});
    EXPECT_NEAR(walker.character.velocity().x, 2, 1e-5);
    walker.run(30, {.velocity = {90, 0, 0}});
    EXPECT_EQ(walker.character.velocity(), (Vec3{5, 0, 0}));
    walker.run(4);
    EXPECT_NEAR(walker.character.velocity().x, 3, 1e-5);
    walker.run(10);
    const DVec3 rest = walker.at();
    walker.run(600);
    EXPECT_LT(length(walker.at() - rest), 1e-5);
}

TEST(Character, SlidesAlongWallsAndStopsInCorners) {
    Walker walker;
    walker.add_floor();
    for (int panel = -1; panel < 20; ++panel) walker.add_box({{1, 0, 1.0 * panel}, {2, 3, panel + 1.0}});
    walker.add_box({{-9, 0, 20}, {9, 3, 21}});
    const CharacterInput diagonal = {.velocity = {3, 0, 4}};
    walker.run(60, diagonal);
    for (int tick = 0; tick < 200; ++tick) {
        const double before = walker.at().z;
        walker.run(1, diagonal);
        ASSERT_NEAR(walker.at().z - before, 4 * tick_seconds, 1e-5) << tick;
        ASSERT_NEAR(walker.at().x, 0.649, 1e-5);
    }
    walker.run(100, diagonal);
    EXPECT_LT(length(walker.at() - DVec3{0.649, standing_height, 19.649}), 1e-4);
    walker.run(30, west);
    EXPECT_LT(walker.at().x, -1);
}

TEST(Character, ClimbsAStepAtAnyPhaseAndSpeedButNoHigher) {
    const CharacterOptions options = {.radius = 0.32, .half_height = 0.58};
    for (const double height : {0.05, 0.3, 0.35, 0.37, 0.6}) {
        for (const float speed : {4.6F, 0.5F}) {
            for (int phase = 0; phase < 12; ++phase) {
                Walker walker({phase * 0.0067, 0.901, 0}, options);
                walker.add_floor();
                walker.add_box({{1, 0, -5}, {19, height, 5}});
                for (int tick = 0; tick < (speed > 1 ? 40 : 200); ++tick) {
                    walker.run(1, {.velocity = {speed, 0, 0}});
                    ASSERT_TRUE(walker.is_grounded()) << height << ' ' << speed << ' ' << phase << ' ' << tick;
                }
                const bool climbs = height <= options.step_height;
                ASSERT_NEAR(walker.at().y, climbs ? 0.901 + height : 0.901, 1e-4)
                    << height << ' ' << speed << ' ' << phase;
                ASSERT_TRUE(climbs ? walker.at().x > 1.5 : std::abs(walker.at().x - 0.679) < 1e-4) << walker.at().x;
            }
        }
    }
}

TEST(Character, StopsShortOfABeam) {
    Walker walker({0, 0.901, 0}, {.radius = 0.32, .half_height = 0.58});
    walker.add_floor();
    walker.add_box({{3, 1.4, -5}, {3.3, 1.7, 5}});
    walker.run(120, {.velocity = {4.6F, 0, 0}});
    EXPECT_NEAR(3 - walker.at().x, 0.32, 0.002);
    EXPECT_NEAR(walker.at().y, 0.901, 1e-4);
}

TEST(Character, KeepsItsFeetUpAndDownStairs) {
    Walker walker;
    walker.add_floor();
    for (int step = 0; step < 12; ++step)
        walker.add_box({{1 + 0.28 * step, 0.2 * step, -9}, {12, 0.2 * step + 0.2, 9}});
    for (const float way : {1.0F, -1.0F}) {
        for (int tick = 0; tick < 110; ++tick) {
            walker.run(1, {.velocity = {4 * way, 0, way}});
            ASSERT_TRUE(walker.is_grounded()) << way << ' ' << tick;
        }
        EXPECT_NEAR(walker.at().y, standing_height + (way > 0 ? 2.4 : 0), 1e-4);
    }
    EXPECT_NEAR(walker.at().z, walker.at().x / 4, 0.05) << "the stairs turned it aside";
}

TEST(Character, WalksSlopesUpToItsLimitWithoutLeavingThemOrCreeping) {
    for (const double degrees : {10.0, 45.0}) {
        Walker walker({0, 2, 0});
        walker.add_slope(degrees);
        walker.run(60);
        const DVec3 rest = walker.at();
        walker.run(120);
        EXPECT_LT(length(walker.at() - rest), 1e-4);
        for (const CharacterInput& input : {east, west, west}) {
            for (int tick = 0; tick < 90; ++tick) {
                walker.run(1, input);
                ASSERT_TRUE(walker.is_grounded());
            }
        }
        EXPECT_LT(walker.at().x, -6);
        EXPECT_NEAR(walker.character.ground_normal().y, std::cos(degrees * M_PI / 180), 1e-5);
        walker.run(30, east);
        walker.run(5, {.velocity = east.velocity, .jump = true});
        EXPECT_FALSE(walker.is_grounded());
    }
}

TEST(Character, CannotClimbOrJumpUpASteepSlope) {
    Walker walker({-2, standing_height, 0});
    walker.add_floor();
    walker.add_slope(50);
    for (int tick = 0; tick < 120; ++tick) {
        walker.run(1, {.velocity = {4, 0, 3}});
        ASSERT_TRUE(walker.is_grounded()) << tick;
        ASSERT_NEAR(walker.at().y, standing_height, 0.01);
    }
    EXPECT_GT(walker.at().z, 5.5);
    for (int tick = 0; tick < 300; ++tick) {
        walker.run(1, {.velocity = east.velocity, .jump = tick % 30 < 28});
        ASSERT_LT(walker.at().y, standing_height + 0.95);
    }
}

TEST(Character, TheSlideBoostPointsDownhill) {
    double reached[2];
    for (const int boost : {0, 1}) {
        Walker walker({0, 1.2, 0}, {.slide_boost = 8.0 * boost});
        walker.add_slope(50);
        walker.run(40);
        walker.run(1, jump);
        EXPECT_EQ(walker.character.state(), CharacterState::sliding);
        EXPECT_LT(walker.character.velocity().y, 0);
        reached[boost] = walker.at().x;
    }
    EXPECT_LT(reached[0], -0.5);
    EXPECT_LT(reached[1], reached[0] - 0.5);
}

TEST(Character, CanJumpOutOfACreaseOfSteepSlopes) {
    Walker walker({0.2, 3, 0});
    walker.add_slope(60);
    walker.add_slope(-60);
    walker.run(90);
    ASSERT_TRUE(walker.is_grounded());
    const double low = walker.at().y;
    walker.run(15, jump);
    EXPECT_GT(walker.at().y, low + 0.7);
}

double apex(int ticks_held) {
    Walker walker;
    walker.add_floor();
    walker.run(1);
    double highest = 0;
    for (int tick = 0; tick < 90; ++tick) {
        walker.run(1, {.jump = tick < ticks_held});
        highest = std::max(highest, walker.at().y - standing_height);
    }
    EXPECT_TRUE(walker.is_grounded()) << "holding jump must not jump again";
    return highest;
}

TEST(Character, JumpsHigherTheLongerJumpIsHeld) {
    EXPECT_NEAR(apex(90), 6 * 6 / 40.0 - 6 * tick_seconds / 2, 0.005);
    // Three ticks at 17/3, 16/3 and 5 m/s, and then from 2 m/s.
    EXPECT_NEAR(apex(3), 16 * tick_seconds + 2 * 2 / 40.0 - tick_seconds, 0.005);
}

TEST(Character, CoyoteTimeLastsSixTicks) {
    for (int wait = 0; wait < 9; ++wait) {
        Walker walker;
        const BodyId floor = walker.add_floor();
        walker.run(1);
        must(walker.world.remove_body(floor));
        walker.run(1 + wait);
        walker.run(1, jump);
        EXPECT_EQ(walker.character.velocity().y > 0, wait < 5) << wait;
    }
    Walker walker;
    walker.add_floor();
    walker.run(5, east);
    must(walker.character.teleport({0, 9, 0}));
    walker.run(1, jump);
    EXPECT_LT(length(walker.character.velocity() - Vec3{0, -1.0F / 3, 0}), 1e-6F);
}

TEST(Character, APressIsRememberedForSixTicks) {
    Walker falling({0, 3, 0});
    falling.add_floor();
    int landing = 0;
    for (; !falling.is_grounded(); ++landing) falling.run(1);
    for (int early = 1; early < 10; ++early) {
        Walker walker({0, 3, 0});
        walker.add_floor();
        walker.run(landing - early);
        walker.run(early + 1, jump);
        EXPECT_EQ(!walker.is_grounded(), early <= 6) << early;
    }
}

TEST(Character, ACeilingEndsAJump) {
    Walker walker;
    walker.add_floor();
    walker.add_box({{-5, 2.1, -5}, {5, 3, 5}});
    walker.run(1);
    walker.run(4, jump);
    EXPECT_LE(walker.character.velocity().y, 0);
    EXPECT_LT(walker.at().y, 1.15);
}

TEST(Character, RidesPlatforms) {
    for (const Vec3 velocity : {Vec3{3, 0, -2}, Vec3{0, 4, 0}, Vec3{1, -6, 0}}) {
        Walker walker;
        const BodyId lift = walker.add_box({{-1, -1, -1}, {1, 0, 1}}, {.kind = BodyKind::kinematic});
        walker.run(2);
        must(walker.world.set_velocity(lift, velocity));
        const auto offset = [&] { return walker.at() - must(walker.world.state(lift)).pose.position; };
        for (int tick = 0; tick < 60; ++tick) {
            walker.run(1);
            ASSERT_EQ(walker.character.ground_body(), lift);
        }
        EXPECT_LT(length(offset() - DVec3{0, 0.5 + standing_height, 0}), 1e-3);
        EXPECT_LT(length(walker.character.velocity() - velocity), 1e-3F);
        walker.run(15, jump);
        EXPECT_GT(offset().y, 1.2 + standing_height);
        walker.run(45);
        EXPECT_LT(length(offset() - DVec3{0, 0.5 + standing_height, 0}), 0.1) << "it comes down where it jumped from";
    }
}

TEST(Character, TurnsWithATurntable) {
    Walker walker({2, standing_height, 0});
    const BodyId table = walker.add_box({{-3, -1, -3}, {3, 0, 3}}, {.kind = BodyKind::kinematic});
    walker.run(2);
    must(walker.world.set_velocity(table, {}, {0, static_cast<float>(M_PI / 2), 0}));
    walker.run(300);
    EXPECT_LT(length(walker.at() - DVec3{0, standing_height, -2}), 0.01);
}

TEST(Character, IsPushedByAMovingWallButNotThroughAFixedOne) {
    Walker walker;
    walker.add_floor();
    walker.add_box({{2, 0, -5}, {2.01, 3, 5}});
    walker.add_box({{-3, 0, -5}, {-1, 3, 5}}, {.kind = BodyKind::kinematic, .linear_velocity = {2, 0, 0}});
    walker.run(60);
    EXPECT_NEAR(walker.at().x, 1.351, 0.002);
    walker.run(20);
    EXPECT_NEAR(walker.at().x, 1.649, 0.002);
}

TEST(Character, ClimbsOutOfTheGroundThatItWasPutIn) {
    scenes::Triangles slab;
    scenes::add_box(slab, {{-5, -1, -5}, {5, 0, 5}});
    const TriangleMesh mesh = must(TriangleMesh::build(slab.positions, slab.indices));
    for (const bool on_mesh : {false, true}) {
        Walker walker({0.1, 0.3, 0.1});
        on_mesh ? must(walker.world.add_body(mesh)) : walker.add_floor();
        walker.run(2);
        EXPECT_LT(length(walker.at() - DVec3{0.1, standing_height, 0.1}), 1e-4);
    }
}

TEST(Character, PushesByMass) {
    const auto pushed = [](float density, double strength) {
        Walker walker({0, standing_height, 0}, {.push_strength = strength});
        walker.add_floor();
        const BodyId crate = walker.add_box({{1, 0, -0.5}, {2, 1, 0.5}}, {.density = density, .asleep = true});
        walker.run(120, east);
        const double x = must(walker.world.state(crate)).pose.position.x;
        EXPECT_GT(x - walker.at().x, 0.83);
        return x - 1.5;
    };
    EXPECT_GT(pushed(10, 1), 7);
    EXPECT_LT(pushed(400, 1), pushed(10, 1) - 2);
    EXPECT_GT(pushed(400, 1), 0.5);
    EXPECT_LT(pushed(8000, 1), 0.02);
    EXPECT_LT(pushed(10, 0), 1e-3);
}

TEST(Character, PassesThroughSensorsAndOtherLayers) {
    Walker walker({0, standing_height, 0}, {.filter = {.mask = 1, .sensors = false}});
    walker.add_floor();
    walker.add_box({{1, 0, -5}, {2, 3, 5}}, {.kind = BodyKind::fixed, .sensor = true});
    walker.add_box({{3, 0, -5}, {4, 3, 5}}, {.kind = BodyKind::fixed, .layer = 2});
    walker.run(90, east);
    EXPECT_GT(walker.at().x, 7);
}

TEST(Character, WalksRoundAPlanet) {
    Walker walker({0, 10 + standing_height, 0});
    must(walker.world.add_body(must(ConvexShape::sphere(10)), {.kind = BodyKind::fixed}));
    double lowest = 0;
    for (int tick = 0; tick < 600; ++tick) {
        const Vec3 up = to_float(normalize(walker.at()));
        must(walker.character.set_up(up));
        walker.run(1, {.velocity = cross(up, Vec3{0, 0, 5})});
        ASSERT_TRUE(walker.is_grounded()) << tick;
        lowest = std::min(lowest, walker.at().y);
    }
    EXPECT_NEAR(lowest, -10 - standing_height, 0.01);
}

TEST(Character, GravityFollowsUpUntilItIsGivenADirection) {
    Walker walker;
    must(walker.character.set_up({3, 0, 0}));
    must(walker.character.set_up({0, 1e-7F, 0}));
    walker.run(3);
    EXPECT_LT(length(walker.character.velocity() - Vec3{-1, 0, 0}), 1e-5F);
    must(walker.character.set_velocity({}));
    must(walker.character.set_gravity_direction({2, 0, 0}));
    walker.run(3);
    EXPECT_LT(length(walker.character.velocity() - Vec3{1, 0, 0}), 1e-5F);
}

TEST(Character, FliesWhenItsMoveIsNotProjected) {
    Walker walker({0, standing_height, 0}, {.gravity = 0});
    walker.add_floor();
    walker.run(30, {.velocity = {0, 3, 0}});
    EXPECT_TRUE(walker.is_grounded());
    walker.run(60, {.velocity = {0, 3, 0}, .project_move = false});
    EXPECT_GT(walker.at().y, 3);
}

TEST(Character, StandsOnDescribedGroundWhereNoBodyIs) {
    const auto hill = [](DVec3 at) -> std::optional<GroundSample> {
        if (at.x > 8) return GroundSample{1.6 + 3 * (at.x - 8), normalize(Vec3{-3, 1, 0})};
        return GroundSample{0.2 * at.x, normalize(Vec3{-0.2F, 1, 0})};
    };
    Walker walker({0, 30, 0});
    const BodyId deck = walker.add_box({{-1, 0, -1}, {1, 0.5, 1}});
    walker.run(150, {.ground = hill});
    EXPECT_EQ(walker.character.ground_body(), deck);
    walker.run(60, {.velocity = east.velocity, .ground = hill});
    EXPECT_TRUE(walker.is_grounded() && !walker.character.ground_body());
    EXPECT_NEAR(walker.at().y, 0.2 * walker.at().x + 0.95, 1e-9);
    walker.run(300, {.velocity = east.velocity, .ground = hill});
    EXPECT_NEAR(walker.at().x, 8, 0.15);
    must(walker.character.teleport({4, 50, 0}));
    walker.run(200, {.ground = hill});
    EXPECT_NEAR(walker.at().y, 1.75, 1e-9);
    must(walker.character.teleport({4, 0, 0}));
    walker.run(10, {.ground = hill});
    EXPECT_LT(walker.at().y, 0) << "far below it, it is in a cave";
}

TEST(Character, WanderingThroughClutterItNeverEntersItOrSticks) {
    scenes::Random random(41);
    std::vector<Collider> colliders = {Aabb{{-9, -1, -9}, {9, 0, 9}}, Aabb{{-9, 0, -9}, {-8, 9, 9}},
                                       Aabb{{8, 0, -9}, {9, 9, 9}}, Aabb{{-9, 0, -9}, {9, 9, -8}},
                                       Aabb{{-9, 0, 8}, {9, 9, 9}}};
    for (int piece = 0; piece < 60; ++piece) {
        const DVec3 size = abs(random.in_cube(1)) + DVec3{0.1, 0.1, 0.1};
        const Pose pose = {random.in_cube(8) * DVec3{1, 0.1, 1}, to_float(random.rotation())};
        colliders.emplace_back(
            must(piece % 3 == 0 ? ConvexShape::cylinder(size.x, size.y) : ConvexShape::box(to_float(size))), pose);
    }
    const DVec3 origin = {1e5, 0, 1e5};
    ColliderSet set = must(ColliderSet::create());
    must(set.add(colliders, {.origin = origin}));
    Walker walker(origin + DVec3{0, 4, 0});
    must(walker.world.attach(&set));
    const ConvexShape capsule = must(ConvexShape::capsule(0.35, 0.6));
    int idle_legs = 0;
    for (int leg = 0; leg < 300; ++leg) {
        const CharacterInput input = {.velocity = to_float(random.direction() * 9.0), .jump = leg % 3 == 0};
        const DVec3 start = walker.at();
        for (int tick = 0; tick < 30; ++tick) {
            const DVec3 before = walker.at();
            walker.run(1, input);
            BodyId touched[1];
            ASSERT_EQ(walker.world.find_overlaps(capsule, {walker.at()}, touched), 0U) << leg << ' ' << tick;
            ASSERT_LT(length(walker.at() - before), 0.6) << leg << ' ' << tick;
        }
        idle_legs = length(walker.at() - start) < 0.05 ? idle_legs + 1 : 0;
        ASSERT_LT(idle_legs, 8) << leg;
    }
}

TEST(Character, MovingAndRollingBackAllocateNothing) {
    CountingAllocator allocator;
    Walker walker({0, 2, 0}, {.allocator = &allocator});
    walker.add_floor();
    Array<std::byte> saved;
    must(walker.character.save(saved));
    allocator.fail_from = 0;
    walker.run(60, east);
    must(walker.character.restore(saved));
    EXPECT_EQ(walker.at(), (DVec3{0, 2, 0}));
    EXPECT_TRUE(fails(Character::create({}, {.allocator = &allocator}), ErrorCode::out_of_memory, "out of memory"));
}

TEST(Character, DamagedBytesAreRefusedOrHarmless) {
    Walker walker;
    walker.add_floor();
    walker.run(9, east);
    Array<std::byte> saved;
    must(walker.character.save(saved));
    const DVec3 position = walker.at();
    for (std::size_t size = 0; size < saved.size(); ++size)
        ASSERT_TRUE(fails(walker.character.restore(Bytes(saved).first(size)), ErrorCode::malformed, "saved character"));
    for (std::size_t at = 0; at < saved.size(); ++at) {
        std::vector bytes(saved.begin(), saved.end());
        bytes[at] ^= std::byte{1};
        ASSERT_TRUE(fails(walker.character.restore(bytes), at / 4 == 1 ? ErrorCode::unsupported : ErrorCode::malformed,
                          "saved character"));
    }
    EXPECT_EQ(walker.at(), position);
    for (std::size_t at = 8; at + 8 < saved.size(); ++at) {
        for (const std::byte value : {std::byte{0}, std::byte{0x7F}, std::byte{0xFF}}) {
            std::vector bytes(saved.begin(), saved.end() - 8);
            bytes[at] = value;
            Fnv1a hash;
            hash.add(bytes);
            for (int shift = 0; shift < 64; shift += 8) bytes.push_back(static_cast<std::byte>(hash.value() >> shift));
            if (!walker.character.restore(bytes)) continue;
            walker.run(2, east);
            ASSERT_TRUE(is_finite(walker.at())) << at;
        }
    }
}

TEST(Character, BadInputIsNamedAndChangesNothing) {
    const auto refuses = [](const auto& result, const char* words) {
        return fails(result, ErrorCode::invalid_argument, words);
    };
    EXPECT_TRUE(refuses(Character::create({NAN, 0, 0}), "position"));
    EXPECT_TRUE(refuses(Character::create({}, {.radius = 0}), "radius"));
    EXPECT_TRUE(refuses(Character::create({}, {.slope_cos = 2}), "slope_cos"));
    EXPECT_TRUE(refuses(Character::create({}, {.gravity = NAN}), "gravity"));
    Walker walker({1, 2, 3});
    EXPECT_TRUE(refuses(walker.character.move(walker.world, 0), "time step"));
    EXPECT_TRUE(refuses(walker.character.move(walker.world, 0.1, {.velocity = {0, INFINITY, 0}}), "velocity"));
    EXPECT_TRUE(refuses(walker.character.teleport({0, 0, 1e10}), "position"));
    EXPECT_TRUE(refuses(walker.character.set_velocity({NAN, 0, 0}), "velocity"));
    EXPECT_TRUE(refuses(walker.character.set_up({NAN, 0, 0}), "up"));
    EXPECT_EQ(walker.at(), (DVec3{1, 2, 3}));
}

} // namespace
} // namespace drft::test
