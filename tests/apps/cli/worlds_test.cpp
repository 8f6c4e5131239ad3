// The command line, on real levels and over HTTP.

#include <drft/load/http.hpp>
#include <drft/world/streamed_world.hpp>

#include "scenes/file_server.hpp"
#include "scenes/random.hpp"
#include "support/process.hpp"
#include "tests/bake/regions/worlds.hpp"

#include <algorithm>
#include <sstream>

namespace drft::test {
namespace {

// Loopback is never reached through a proxy.
[[maybe_unused]] const int without_proxy = setenv("no_proxy", "*", 1);

std::string output_of(std::vector<std::string> arguments, std::string_view input = {}) {
    const Finished run = run_drft(std::move(arguments), input);
    EXPECT_EQ(run.status, 0) << run.err;
    return run.out;
}

std::string text(DVec3 point, char separator = ',') {
    return std::to_string(point.x) + separator + std::to_string(point.y) + separator + std::to_string(point.z);
}

/// Word by word, with numbers within a tolerance.
void expect_alike(const std::string& a, const std::string& b, double tolerance) {
    std::istringstream first(a), second(b);
    std::string x, y;
    for (int count = 0; first >> x; ++count) {
        ASSERT_TRUE(second >> y);
        if (std::isalpha(x[0]) != 0 || std::isalpha(y[0]) != 0)
            ASSERT_EQ(x, y) << "word " << count;
        else
            ASSERT_NEAR(std::stod(x), std::stod(y), tolerance) << "word " << count;
    }
    EXPECT_FALSE(second >> y);
}

struct Level {
    const char *name, *model, *region_size;
    DVec3 from, to; ///< On the ground, far apart.
    std::vector<std::string> agent = {};
};

class RealLevel : public testing::TestWithParam<Level> {};

TEST_P(RealLevel, GivesTheSameCastsWalkAndPathWithAndWithoutRegions) {
    DRFT_NEEDS_TEST_DATA();
    const Level& level = GetParam();
    const ScratchFolder folder;
    const std::string whole = folder / "whole.drft", cut = folder / "cut.drft";
    std::vector<std::string> bake = {
        "bake", data_path(level.model), "--navmesh", "--collider", "mesh", "--no-lod", "-o", whole};
    bake.insert(bake.end(), level.agent.begin(), level.agent.end());
    output_of(bake);
    bake.insert(bake.end(), {"-o", cut, "--regions", level.region_size});
    output_of(bake);
    const AssetFile file = must(AssetFile::open(cut.c_str(), {}, {.meshes = false}));
    EXPECT_GE(file.asset().regions.size(), 9U);
    expect_sound_floor_plan(*file.asset().navigation);

    scenes::Random random(8);
    std::string casts;
    const double size = length(level.to - level.from);
    for (int i = 0; i < 400; ++i) {
        const DVec3 origin = level.from + (level.to - level.from) * random.uniform() + DVec3{0, 2, 0};
        casts += text(origin + random.in_cube(1), ' ') + ' ' + text(random.direction() * size, ' ') + '\n';
    }
    const std::string rays = output_of({"cast", whole}, casts);
    EXPECT_GT(std::ranges::count(rays, ' '), 6 * 100);
    expect_alike(output_of({"cast", cut}, casts), rays, 1e-9);
    const auto sweeps = [&](const std::string& path) {
        // One that starts inside several triangles gets the normal of the first, and regions number them anew.
        std::istringstream lines(output_of({"cast", path, "--capsule", "0.3,0.4"}, casts));
        std::string results;
        for (std::string line; std::getline(lines, line);) results += line.starts_with("0 ") ? "stuck\n" : line + '\n';
        return results;
    };
    expect_alike(sweeps(cut), sweeps(whole), 1e-4);

    const DVec3 way = normalize(level.to - level.from) * 5.0;
    const auto walk = [&](const std::string& path) {
        return output_of({"walk", path, "--from=" + text(level.from + DVec3{0, 1.2, 0}),
                          "--velocity=" + std::to_string(way.x) + ',' + std::to_string(way.z)});
    };
    const std::string walked = walk(whole);
    EXPECT_TRUE(contains(walked, "grounded"));
    expect_alike(walk(cut), walked, 1e-4);

    const auto path = [&](const std::string& in) {
        return output_of({"path", in, "--from=" + text(level.from), "--to=" + text(level.to)});
    };
    EXPECT_GE(std::ranges::count(path(cut), '\n'), 2);
    EXPECT_EQ(path(cut), path(whole));
}

INSTANTIATE_TEST_SUITE_P(
    Shared, RealLevel,
    testing::Values(
        Level{"gallery", "models/gltf/vr-gallery.glb", "3", {-3.5, 0, -3.5}, {3.5, 0, 3.5}},
        Level{"track", "models/gltf/derived/race-track.glb", "24", {3.7, 0, 10}, {-18.7, 0, -14}},
        Level{"dungeon", "models/obj/dungeon.obj", "16", {45, 10, -1}, {15, 15.5, -75}, {"--agent-step", "0.9"}},
        Level{"nav_test",
              "models/obj/nav_test.obj",
              "20",
              {-18.1, -2.4, 26.5},
              {-0.5, 15.24, 11.5},
              {"--agent-step", "1.6"}},
        Level{"undulating", "models/obj/undulating.obj", "25", {5005, 0, 5005}, {5090, 0, 5090}}),
    [](const auto& instance) { return instance.param.name; });

class ServedWorld : public testing::Test {
protected:
    const std::string path = source_path("tests/fixtures/world-1.drft"), file = read_file(path);
    const ScratchFolder folder;
};

TEST_F(ServedWorld, AWalkFetchesOnlyItsGroundFromAnyServer) {
    const auto walk = [](const std::string& location) {
        return output_of({"walk", location, "--from", "4,2,56", "--velocity", "5,0", "--ticks", "400"});
    };
    for (const bool honours_ranges : {true, false}) {
        scenes::FileServer server({.honours_ranges = honours_ranges});
        server.serve(bytes_of(file));
        server.refuse_next(1);
        server.start();
        EXPECT_EQ(walk(server.url()), walk(path));
        EXPECT_TRUE(honours_ranges || server.request_count() == 3)
            << "one refused, one that shows it, and the whole file once";
    }
}

TEST_F(ServedWorld, AFileThatIsOnlyTouchedGoesOnAndOneThatIsReplacedStops) {
    scenes::FileServer server;
    server.serve(bytes_of(file));
    server.start();
    HttpSource source(server.url().c_str());
    StreamedWorld world = must(StreamedWorld::create(source, {.paging = {.retry_seconds = 0}}));
    const auto go_to = [&](double x) { return world.finish(std::array{Focus{{x, 0, 56}, 2}}); };
    must(go_to(8));
    server.serve(bytes_of(file));
    must(go_to(24));
    EXPECT_LT(server.sent_bytes(), file.size() / 2);
    const std::string other = read_file(source_path("tests/fixtures/xCOL-1.drft"));
    server.serve(bytes_of(other));
    EXPECT_TRUE(fails(go_to(56), ErrorCode::io, "replaced"));
}

TEST_F(ServedWorld, TheExampleServerEndsAlikeFromDiskAndOverASlowLink) {
    scenes::FileServer server({.bytes_per_second = 4e6, .delay_seconds = 0.005});
    server.serve(bytes_of(file));
    server.start();
    const auto run = [](const std::string& location, const char* ticks) {
        const Finished finished = run_program({program_path("example_server"), location, ticks});
        EXPECT_EQ(finished.status, 0) << finished.err;
        return finished.out;
    };
    const std::string positions = run(path, "60");
    EXPECT_EQ(std::ranges::count(positions, '\n'), 100);
    EXPECT_NE(positions, run(path, "0"));
    EXPECT_EQ(run(server.url(), "60"), positions);
}

TEST_F(ServedWorld, EveryCommandTakesACompressedFile) {
    const std::string model = folder.write("land.glb", scenes::tiles_as_glb(scenes::Countryside(128).meshes)),
                      plain = folder / "plain.drft", small = folder / "small.drft";
    output_of({"bake", model, "-o", plain, "--regions", "32", "--navmesh"});
    EXPECT_TRUE(contains(output_of({"bake", model, "-o", small, "--regions", "32", "--navmesh", "--compress",
                                    "--report", folder / "report.json"}),
                         "compressed to within 0.00049"));
    EXPECT_TRUE(contains(read_file(folder / "report.json"), "precision"));
    EXPECT_TRUE(contains(output_of({"info", small, "--json"}), "\"compressed\": true"));
    output_of({"validate", small});
    output_of({"pack", "-", "-o", folder / "again.drft"}, output_of({"dump", small}));
    output_of({"validate", folder / "again.drft"});
    const auto exported_triangles = [&](const std::string& baked) {
        output_of({"export", baked, "-o", folder / "out.glb"});
        MemorySink sink;
        return must(bake(import_glb(read_file(folder / "out.glb")), sink)).triangles;
    };
    EXPECT_EQ(exported_triangles(small), exported_triangles(plain));

    const std::string bytes = read_file(small);
    scenes::FileServer server;
    server.serve(bytes_of(bytes));
    server.start();
    const DVec3 from = scenes::Countryside::lane(128, 0), to = scenes::Countryside::lane(128, 1);
    const auto walk = [&](const std::string& location) {
        return output_of(
            {"walk", location, "--from=" + text(from + DVec3{0, 1.2, 0}), "--velocity=5,1.7", "--ticks", "300"});
    };
    EXPECT_EQ(walk(server.url()), walk(small));
    expect_alike(walk(small), walk(plain), 0.01);
    const auto route = [&](const std::string& location) {
        return output_of({"path", location, "--from=" + text(from), "--to=" + text(to)});
    };
    EXPECT_EQ(route(small), route(plain));
    const std::string ray = text(to + DVec3{0, 5, 0}, ' ') + " 0 -9 0\n";
    expect_alike(output_of({"cast", small}, ray), output_of({"cast", plain}, ray), 0.002);
}

TEST_F(ServedWorld, CommandsNameWhatIsWrong) {
    const auto refuses = [](std::vector<std::string> arguments, int status, const char* words) {
        const Finished run = run_drft(std::move(arguments));
        EXPECT_EQ(run.status, status);
        EXPECT_TRUE(contains(run.err + run.out, words));
    };
    refuses({"path", path, "--from", "8,0,8", "--to", "24,5,24"}, 1, "no path joins");
    refuses({"path", path, "--from", "8,0,8", "--to", "99,0,0"}, 1, "of the end");
    refuses({"path", source_path("tests/fixtures/xCOL-1.drft"), "--from", "0,0,0", "--to", "1,0,0"}, 1, "--navmesh");
    refuses({"path", path, "--from", "8,0,8"}, 2, "--to");
    refuses({"bake", "any.obj", "--native-only"}, 2, "--regions");
    refuses({"bake", "any.obj", "--agent-radius", "1"}, 2, "--navmesh");
    refuses({"bake", "any.obj", "--navmesh", "--agent-slope", "90"}, 2, "90 degrees");

    const std::string floor = folder.write("floor.obj", "v 0 0 0\nv 0 0 9\nv 9 0 0\nf 1 2 3\n"),
                      bare = folder / "bare.drft";
    output_of({"bake", floor, "-o", bare, "--regions", "8", "--collider", "none", "--navmesh"});
    refuses({"walk", bare, "--from", "2,1,2"}, 1, "no collision");

    std::string damaged = file;
    damaged[must(ChunkTable::read(bytes_of(file))).find("xCOL", 3)->offset + 56] ^= 1;
    const std::string broken = folder.write("damaged.drft", damaged);
    refuses({"validate", broken}, 1, "xSUM");
    refuses({"walk", broken, "--from", "49,2,1"}, 1, "region 3");
    output_of({"walk", broken, "--from", "8,2,56", "--ticks", "5"});
}

} // namespace
} // namespace drft::test
