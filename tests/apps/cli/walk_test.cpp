// The character, and a ball, on real levels.

#include <drft/collide/triangle_mesh.hpp>
#include <drft/import/import.hpp>

#include "scenes/random.hpp"
#include "support/folders.hpp"
#include "support/process.hpp"
#include "tests/physics/character/walker.hpp"

#include <cmath>
#include <sstream>

namespace drft::test {
namespace {

/// A mesh for each of a model's nodes, or one for them all.
std::vector<TriangleMesh> load_level(const char* model, double scale, bool apart) {
    const Scene scene = must(import_scene(data_path(model)));
    const std::vector<DMat4> transforms = world_transforms(scene);
    std::vector<TriangleMesh> meshes;
    std::vector<Vec3> positions;
    std::vector<std::uint32_t> indices;
    const auto build = [&] {
        meshes.push_back(must(TriangleMesh::build(std::exchange(positions, {}), std::exchange(indices, {}))));
    };
    for (std::size_t node = 0; node < scene.nodes.size(); ++node) {
        if (scene.nodes[node].mesh < 0) continue;
        for (const ScenePrimitive& primitive :
             scene.meshes[static_cast<std::size_t>(scene.nodes[node].mesh)].primitives) {
            for (const std::uint32_t index : primitive.indices)
                indices.push_back(index + static_cast<std::uint32_t>(positions.size()));
            for (const Vec3 position : primitive.positions)
                positions.push_back(to_float(transform_point(transforms[node], to_double(position)) * scale));
        }
        if (apart) build();
    }
    if (!apart) build();
    return meshes;
}

/// Stretches of level road, clear for half a metre all round, that are longer than a tile and so cross a seam.
std::vector<Ray> level_runs(const PhysicsWorld& world) {
    const auto height_at = [&](DVec3 place) {
        const auto hit = world.cast_ray({{place.x, 9, place.z}, {0, -10, 0}});
        return hit && hit->normal.y > 0.9999F ? hit->position.y : -1;
    };
    scenes::Random random(61);
    std::vector<Ray> runs;
    for (int attempt = 0; attempt < 20'000 && runs.size() < 24; ++attempt) {
        Ray run = {{random.between(-60, 22), 0, random.between(-67, 37)},
                   normalize(random.direction() * DVec3{1, 0, 1}) * 11.0};
        run.origin.y = height_at(run.origin);
        bool is_level = run.origin.y > -1;
        for (int sample = -5; is_level && sample < 120; ++sample) {
            for (const double side : {-0.5, -0.25, 0.0, 0.25, 0.5}) {
                const DVec3 place =
                    run.origin + run.delta * (sample / 110.0) + cross(run.delta, DVec3{0, side / 11, 0});
                is_level = is_level && std::abs(height_at(place) - run.origin.y) < 1e-4;
            }
        }
        if (is_level) runs.push_back(run);
    }
    return runs;
}

TEST(Levels, ABallAndTheCharacterCrossTheSeamsOfTheRaceTrack) {
    DRFT_NEEDS_TEST_DATA();
    for (const bool tiles_apart : {false, true}) {
        const std::vector<TriangleMesh> level = load_level("models/gltf/derived/race-track.glb", 1, tiles_apart);
        Walker walker;
        for (const TriangleMesh& mesh : level) must(walker.world.add_body(mesh));
        const std::vector<Ray> runs = level_runs(walker.world);
        ASSERT_EQ(runs.size(), 24U);
        for (const auto& [start, span] : runs) {
            SCOPED_TRACE(testing::Message() << tiles_apart << " from " << start.x << ", " << start.z);
            const Vec3 velocity = to_float(normalize(span) * 5.0);
            const BodyId ball = must(walker.world.add_body(must(ConvexShape::sphere(0.3)),
                                                           {.pose = {start + DVec3{0, 0.3, 0}}, .friction = 0}));
            must(walker.character.teleport(start + DVec3{0, standing_height, 0}));
            must(walker.character.set_velocity(velocity));
            for (int tick = 0; tick < 30; ++tick) must(walker.world.step(tick_seconds));
            must(walker.world.set_velocity(ball, velocity));
            const double rest = must(walker.world.state(ball)).pose.position.y;
            for (int tick = 0; tick < 130; ++tick) {
                must(walker.world.step(tick_seconds));
                const BodyState state = must(walker.world.state(ball));
                ASSERT_LT(length(state.linear_velocity - velocity), 0.02F) << tick;
                ASSERT_NEAR(state.pose.position.y, rest, 0.001) << tick;
            }
            must(walker.world.remove_body(ball));
            for (int tick = 1; tick <= 130; ++tick) {
                walker.run(1, {.velocity = velocity});
                const DVec3 expected =
                    start + DVec3{0, standing_height, 0} + to_double(velocity) * (tick * tick_seconds);
                ASSERT_LT(length(walker.at() - expected), 0.001) << tick;
                ASSERT_TRUE(walker.is_grounded()) << tick;
            }
        }
    }
}

/// Returns how many ticks it spent off the ground on its way to a point on the map.
int walk_to(Walker& walker, DVec3 goal, float speed) {
    int off_the_ground = 0;
    for (int tick = 0; tick < 2000; ++tick) {
        const DVec3 way = (goal - walker.at()) * DVec3{1, 0, 1};
        if (length(way) < 0.1) return off_the_ground;
        walker.run(1, {.velocity = to_float(normalize(way)) * speed});
        off_the_ground += walker.is_grounded() ? 0 : 1;
    }
    ADD_FAILURE() << "it stuck at " << walker.at().x << ", " << walker.at().y << ", " << walker.at().z;
    return off_the_ground;
}

TEST(Levels, TheStairsAndTheRampOfNavTest) {
    DRFT_NEEDS_TEST_DATA();
    const struct {
        DVec3 bottom, top;
    } climbs[] = {{{-18.1, -2.369, 26.5}, {-20.7, 7.93, 2.5}},
                  {{-18.5, -2.367, -1}, {-3.8, 8.236, -8.8}},
                  {{5.8, 8.236, -11}, {-0.5, 15.24, 11.5}}};
    // Its steps are up to 1.53 high, so it is walked at a fifth of its size, and at full size with long legs.
    for (const auto& [scale, step_height] : {std::pair{0.2, 0.35}, {1.0, 1.6}}) {
        const std::vector<TriangleMesh> level = load_level("models/obj/nav_test.obj", scale, false);
        for (const auto& [bottom, top] : climbs) {
            for (const float speed : {1.0F, 5.0F}) {
                SCOPED_TRACE(testing::Message() << "scale " << scale << ", speed " << speed << ", from " << bottom.x);
                Walker walker(bottom * scale + DVec3{0, 1, 0}, {.step_height = step_height});
                must(walker.world.add_body(level[0]));
                walker.run(30);
                for (const DVec3 goal : {top, bottom}) {
                    EXPECT_EQ(walk_to(walker, goal * scale, speed), 0);
                    EXPECT_NEAR((walker.at().y - standing_height) / scale, goal.y, 0.005);
                }
            }
        }
    }
}

// The command line.

constexpr const char* yard =
    "v -9 0 -9\nv -9 0 9\nv 9 0 9\nv 9 0 -9\nv 3 0 -9\nv 3 0 9\nv 3 4 9\nv 3 4 -9\nf 1 2 3 4\nf 5 6 7 8\n";

TEST(WalkCommand, PrintsEachTickOfAFallAndAWalkAlongAWall) {
    const ScratchFolder folder;
    ASSERT_EQ(
        run_drft({"bake", folder.write("yard.obj", yard), "-o", folder / "yard.drft", "--collider", "mesh"}).status, 0);
    const Finished walk =
        run_drft({"walk", folder / "yard.drft", "--from", "-1,2,-5", "--velocity", "4,3", "--ticks", "120"});
    ASSERT_EQ(walk.status, 0) << walk.err;
    std::istringstream lines(walk.out);
    std::string state;
    DVec3 at;
    for (int expected = 1, tick = 0; expected <= 120; ++expected) {
        ASSERT_TRUE(lines >> tick >> at.x >> at.y >> at.z >> state);
        ASSERT_EQ(tick, expected);
        ASSERT_EQ(state, tick < 19 ? "airborne" : "grounded") << tick;
    }
    EXPECT_FALSE(lines >> state);
    EXPECT_NEAR(at.x, 2.649, 1e-4);
    EXPECT_NEAR(at.y, standing_height, 1e-4);
    EXPECT_GT(at.z, 0);
}

TEST(WalkCommand, NamesWhatIsWrong) {
    const ScratchFolder folder;
    const std::string file = folder / "yard.drft";
    ASSERT_EQ(run_drft({"bake", folder.write("yard.obj", yard), "-o", file}).status, 0);
    const auto refuses = [](std::vector<std::string> arguments, int status, const char* words) {
        arguments.insert(arguments.begin(), "walk");
        const Finished walk = run_drft(arguments);
        EXPECT_EQ(walk.status, status);
        EXPECT_EQ(walk.out, "");
        EXPECT_TRUE(contains(walk.err, words));
    };
    refuses({file, "--from", "0,1,0"}, 1, "--collider");
    refuses({folder / "missing.drft", "--from", "0,1,0"}, 1, "missing.drft");
    refuses({file}, 2, "--from");
    refuses({file, "--from", "0,1"}, 2, "--from");
    refuses({file, "--from", "0,1e30,0"}, 2, "position");
    refuses({file, "--from", "0,1,0", "--velocity", "1e99,0"}, 2, "--velocity");
    refuses({file, "--from", "0,1,0", "--ticks", "1.5"}, 2, "whole number");
}

} // namespace
} // namespace drft::test
