#include <drft/world/navigation.hpp>

#include "scenes/random.hpp"
#include "support/counting_allocator.hpp"
#include "tests/bake/regions/worlds.hpp"

#include <algorithm>

namespace drft::test {
namespace {

struct Navigable {
    Navigable(Scene scene, const BakeAgent& agent = {}, double region_size = 0)
        : baked(std::move(scene), {.outline_cells = 0, .region_size = region_size, .navigation = agent}),
          navigation(must(Navigation::open(baked.file.file()))) {
        expect_sound_floor_plan(*baked.asset.navigation);
    }
    PathEnd find(DVec3 from, DVec3 to) { return must(navigation.find_path(from, to, path, {.reach = 1})); }

    Baked baked;
    Navigation navigation;
    Array<DVec3> path;
};

TEST(NavigationMesh, RollingGroundHasNoHoleWhereTilesMeet) {
    ScenePrimitive ground = lawn(48);
    const auto height = [](double x, double z) { return scenes::terrain_height(x * 0.8, z * 0.8) / 2.2; };
    for (Vec3& point : ground.positions) point.y = static_cast<float>(height(point.x, point.z));
    Navigable world(scene_of({ground}), {}, 20);
    const NavigationMesh& plan = *world.baked.asset.navigation;
    for (std::size_t slot = 0; slot < plan.polygons.size(); ++slot) {
        if (plan.polygons[slot] < 0 || plan.neighbours[slot] >= 0) continue;
        const auto [x, z] = plan.vertices[static_cast<std::size_t>(plan.polygons[slot])];
        const float from_middle = std::max(std::abs(static_cast<float>(x) * plan.cell_size - 24),
                                           std::abs(static_cast<float>(z) * plan.cell_size - 24));
        EXPECT_GT(from_middle, 23) << "only the rim is a wall";
    }
    scenes::Random random(2);
    for (int i = 0; i < 50; ++i) {
        DVec3 ends[] = {random.in_cube(22) + DVec3{24, 0, 24}, random.in_cube(22) + DVec3{24, 0, 24}};
        for (DVec3& end : ends) end.y = height(end.x, end.z);
        ASSERT_EQ(world.find(ends[0], ends[1]), PathEnd::reached);
        EXPECT_TRUE(is_near(world.path.back(), ends[1], 0.3));
        double walked = 0;
        for (std::size_t k = 1; k < world.path.size(); ++k) walked += length(world.path[k] - world.path[k - 1]);
        EXPECT_LT(walked, 1.1 * length(ends[1] - ends[0]) + 0.3);
    }
}

TEST(NavigationMesh, AFloorOverAnotherIsReachedByItsRamp) {
    const ScenePrimitive ramp = {.indices = {0, 2, 1, 1, 2, 3},
                                 .positions = {{10, 3, 2}, {18, 0, 2}, {10, 3, 5}, {18, 0, 5}}};
    Navigable world(scene_of({lawn(20), boxes({{{2, 2.8F, 2}, {10, 3, 18}}}), ramp}));
    EXPECT_NEAR(world.navigation.nearest_point({5, 0.9, 15})->y, 0, 0.05);
    EXPECT_NEAR(world.navigation.nearest_point({5, 3.9, 15})->y, 3, 0.05);
    EXPECT_FALSE(world.navigation.nearest_point({5, 9, 15}));
    ASSERT_EQ(world.find({5, 0, 15}, {5, 3, 15}), PathEnd::reached);
    EXPECT_TRUE(std::ranges::any_of(world.path, [](DVec3 corner) { return corner.x > 16 && corner.z < 6; }));
    ASSERT_EQ(world.find({5, 0, 15}, {5, 0, 4}), PathEnd::reached);
    EXPECT_EQ(world.path.size(), 2U);
}

TEST(NavigationMesh, TheAgentsSizesDecideWhatIsOpen) {
    const auto passes = [](const ScenePrimitive& obstacle, const BakeAgent& agent) {
        return Navigable(scene_of({lawn(12), obstacle}), agent).find({2, 0, 6}, {10, 0, 6}) == PathEnd::reached;
    };
    const ScenePrimitive doorway =
        boxes({{{5.8F, 0, 0}, {6.2F, 4, 5.3F}}, {{5.8F, 0, 6.7F}, {6.2F, 4, 12}}, {{5.8F, 2.1F, 5}, {6.2F, 4, 7}}});
    EXPECT_TRUE(passes(doorway, {}));
    EXPECT_FALSE(passes(doorway, {.radius = 0.8}));
    EXPECT_FALSE(passes(doorway, {.height = 2.3}));
    const ScenePrimitive kerb = boxes({{{5, 0, 0}, {7, 0.3F, 12}}});
    EXPECT_TRUE(passes(kerb, {}));
    EXPECT_FALSE(passes(kerb, {.step = 0.2}));
    const ScenePrimitive ridge = {
        .indices = {0, 3, 1, 1, 3, 4, 1, 4, 2, 2, 4, 5},
        .positions = {{4, 0, 0}, {6, 1.7F, 0}, {8, 0, 0}, {4, 0, 12}, {6, 1.7F, 12}, {8, 0, 12}}};
    EXPECT_TRUE(passes(ridge, {}));
    EXPECT_FALSE(passes(ridge, {.slope = 0.6}));
    for (const BakeAgent agent : {BakeAgent{.step = 0.1}, {.radius = 1}, {.radius = 1, .step = 0}})
        EXPECT_TRUE(passes(ridge, agent)) << agent.radius << " " << agent.step;
    EXPECT_TRUE(Navigable(scene_of({lawn(6)}), {.radius = 1, .step = 0.1, .slope = 1.4})
                    .baked.has_note(SceneNoteKind::warning, "steeper"));
}

TEST(NavigationMesh, NoFloorIsAWarningAndAVastOneAnError) {
    EXPECT_TRUE(
        Baked(scene_of({sheet()}), {.navigation = BakeAgent()}).has_note(SceneNoteKind::warning, "nowhere to stand"));
    Scene one_prop = scene_of({lawn(8), boxes({{{1, 0, 1}, {1.2F, 1, 1.2F}}})});
    one_prop.nodes[1].name = "post-col";
    EXPECT_TRUE(Baked(one_prop, {.navigation = BakeAgent()}).has_note(SceneNoteKind::warning, "--collider mesh"));
    ScenePrimitive vast = lawn(1);
    for (Vec3& point : vast.positions) point *= 1e5F;
    MemorySink sink;
    EXPECT_TRUE(fails(bake(scene_of({vast}), sink, {.navigation = BakeAgent()}), ErrorCode::limit_exceeded, "units"));
    EXPECT_TRUE(
        fails(bake(scene_of({vast}), sink, {.navigation = BakeAgent{.step = 3}}), ErrorCode::invalid_argument, "step"));
}

TEST(NavigationMesh, APathFollowsTheGroundOverAHill) {
    ScenePrimitive ground = lawn(40);
    const auto height = [](double x, double z) { return 4 / (1 + ((x - 20) * (x - 20) + (z - 18) * (z - 18)) / 40); };
    for (Vec3& point : ground.positions) point.y = static_cast<float>(height(point.x, point.z));
    Navigable world(scene_of({ground}));
    for (const double z : {5.0, 20.0, 31.0}) {
        ASSERT_EQ(world.find({3, 0.4, z}, {37, 0.4, 40 - z}), PathEnd::reached);
        EXPECT_LT(world.path.size(), 16U);
        for (std::size_t i = 1; i < world.path.size(); ++i)
            for (int step = 0; step < 20; ++step) {
                const DVec3 point = world.path[i - 1] + (world.path[i] - world.path[i - 1]) * (step / 20.0);
                ASSERT_NEAR(point.y, height(point.x, point.z), 0.4);
            }
    }
}

TEST(NavigationMesh, EveryFloorOfATowerIsReachedByItsRamps) {
    // It passes both Recast's 63 floors and its 8,191 layers.
    constexpr int storeys = 160;
    ScenePrimitive tower;
    const auto add = [&](float x0, float y0, float x1, float y1, float z0, float z1) {
        const auto first = static_cast<std::uint32_t>(tower.positions.size());
        tower.positions.insert(tower.positions.end(), {{x0, y0, z0}, {x1, y1, z0}, {x0, y0, z1}, {x1, y1, z1}});
        for (const std::uint32_t corner : {0U, 2U, 1U, 1U, 2U, 3U}) tower.indices.push_back(first + corner);
    };
    for (int storey = 0; storey < storeys; ++storey) {
        const float y = 2.7F * static_cast<float>(storey);
        add(1, y, 3, y, 1, 5);
        add(3, y, 6, y + 1.35F, 1, 2.8F);
        add(6, y + 1.35F, 8, y + 1.35F, 1, 5);
        add(3, y + 2.7F, 6, y + 1.35F, 3.2F, 5);
    }
    Navigable world(scene_of({tower}));
    for (int storey = 0; storey < storeys; ++storey)
        ASSERT_TRUE(world.navigation.nearest_point({2, 2.7 * storey, 3}, 0.2)) << storey;
    EXPECT_EQ(world.baked.report.navigation_islands, 1U);
    EXPECT_EQ(world.find({2, 0, 3}, {2, 2.7 * (storeys - 1), 3}), PathEnd::reached);
}

TEST(NavigationMesh, FloorsAreFoundAtAnyHeight) {
    Navigable world(
        scene_of({boxes({{{1, -1, 1}, {5, 0, 5}}, {{1, 600, 1}, {5, 601, 5}}, {{1, 700, 1}, {5, 9000, 5}}})}));
    for (const double y : {0, 601, 9000}) EXPECT_TRUE(world.navigation.nearest_point({3, y, 3}, 0.06)) << y;
    EXPECT_EQ(world.baked.report.navigation_islands, 3U);
}

TEST(NavigationMesh, TheReportNamesTheFlagThatJoinsTheLargestIslands) {
    const auto doorway = [](float half_width, float height) {
        return boxes({{{4.8F, 0, 0}, {5.2F, 4, 4 - half_width}},
                      {{4.8F, 0, 4 + half_width}, {5.2F, 4, 8}},
                      {{4.8F, height, 3}, {5.2F, 4, 5}}});
    };
    const ScenePrimitive ridge = {
        .indices = {0, 3, 1, 1, 3, 4, 1, 4, 2, 2, 4, 5},
        .positions = {{3, 0, 0}, {4.5F, 2, 0}, {6, 0, 0}, {3, 0, 8}, {4.5F, 2, 8}, {6, 0, 8}}};
    const std::tuple<ScenePrimitive, const char*, BakeAgent> cases[] = {
        {boxes({{{5, 0, 0}, {8, 0.6F, 8}}}), "--agent-step 0.7 ", {.step = 0.7}},
        {doorway(0.35F, 3), "--agent-radius 0.2 ", {.radius = 0.2}},
        {doorway(0.9F, 1.75F), "--agent-height 1.6 ", {.height = 1.6}},
        {ridge, "--agent-slope 60 ", {.slope = 1.0472}}};
    for (const auto& [obstacle, flag, agent] : cases) {
        const Scene scene = scene_of({lawn(8), obstacle});
        const Baked apart(scene, {.outline_cells = 0, .navigation = BakeAgent()});
        EXPECT_GE(apart.report.navigation_islands, 2U) << flag;
        EXPECT_TRUE(apart.has_note(SceneNoteKind::choice, flag));
        EXPECT_EQ(Navigable(scene, agent).find({1, 0, 4}, {7, 0.3, 4}), PathEnd::reached) << flag;
    }
    const Baked walled(scene_of({lawn(8), doorway(0, 0)}), {.navigation = BakeAgent()});
    EXPECT_EQ(walled.report.navigation_islands, 2U);
    EXPECT_FALSE(walled.has_note(SceneNoteKind::choice, "would join"));
}

TEST(NavigationMesh, ABackdropIsLeftOutByNameOrByBounds) {
    Scene scene = scene_of({lawn(8), boxes({{{-9e3F, -4, -9e3F}, {9e3F, -3, 9e3F}}})});
    scene.nodes.insert(scene.nodes.begin(), {.name = "far"});
    scene.nodes[2].parent = 0;
    for (const BakeOptions& options :
         {BakeOptions{.navigation = BakeAgent(), .navigation_excludes = {"far"}},
          BakeOptions{.navigation = BakeAgent(), .navigation_bounds = DAabb{{-2, -1, -2}, {5, 3, 20}}}}) {
        const Baked baked(scene, options);
        const Navigation navigation = must(Navigation::open(baked.file.file()));
        EXPECT_EQ(baked.report.navigation_islands, 1U);
        EXPECT_NEAR(navigation.nearest_point({9, 0, 4}, 9)->x, options.navigation_bounds ? 4.6 : 7.6, 0.15);
    }
    MemorySink sink;
    EXPECT_TRUE(fails(bake(scene, sink, {.navigation = BakeAgent(), .navigation_excludes = {"near"}}),
                      ErrorCode::invalid_argument, "near"));
}

TEST(NavigationMesh, ALongBakeIsWarnedOfBeforeItStarts) {
    const auto warning_for = [](Scene scene) {
        MemorySink sink;
        const auto give_up = [](const std::string& text) { throw std::runtime_error(text); };
        try {
            must(bake(std::move(scene), sink, {.navigation = BakeAgent(), .early_warning = give_up}));
        } catch (const std::runtime_error& warning) {
            return std::string(warning.what());
        }
        return std::string();
    };
    Scene house = scene_of({boxes({{{0, -20, 0}, {800, 0, 600}}, {{0, 0, 0}, {800, 250, 15}}})});
    EXPECT_TRUE(contains(warning_for(house), "--units cm"));
    house.metres_per_unit = 0.01;
    EXPECT_TRUE(contains(warning_for(house), "--keep-units"));
    Scene town = scene_of({boxes({{{0, 0, 0}, {9, 6, 9}}}), boxes({{{-900, -1, -900}, {900, 0, 900}}})});
    town.nodes[1].name = "plain";
    EXPECT_TRUE(contains(warning_for(town), "--navmesh-exclude \"plain\""));
    EXPECT_EQ(warning_for(scene_of({lawn(8)})), "");
}

TEST(NavigationMesh, AWarmSearchAllocatesNothing) {
    const Navigable world(scene_of({lawn(10), boxes({{{4, 0, 2}, {6, 3, 8}}})}));
    CountingAllocator allocator;
    PathWorkspace workspace(&allocator);
    Array<DVec3> path(&allocator);
    must(world.navigation.find_path({1, 0, 5}, {9, 0, 5}, path, {.workspace = &workspace}));
    const std::vector<DVec3> first(path.begin(), path.end());
    const std::size_t before = allocator.allocations;
    must(world.navigation.find_path({1, 0, 5}, {9, 0, 5}, path, {.workspace = &workspace}));
    EXPECT_EQ(allocator.allocations, before);
    EXPECT_GE(path.size(), 4U);
    EXPECT_TRUE(std::ranges::equal(path, first));
}

} // namespace
} // namespace drft::test
