#include "bake/baked.hpp"
#include "scenes/random.hpp"
#include "support/folders.hpp"

#include <algorithm>
#include <cmath>

namespace drft::test {
namespace {

void expect_fronts_follow_normals(const Mesh& mesh) {
    for (std::size_t i = 0; i < mesh.indices.size(); i += 3) {
        const auto corner = [&](std::size_t k) { return mesh.positions[mesh.indices[i + k]]; };
        ASSERT_TRUE(
            is_near(normalize(cross(corner(1) - corner(0), corner(2) - corner(0))), mesh.normals[mesh.indices[i]]));
    }
}

double cache_misses_per_triangle(std::span<const std::uint32_t> indices) {
    std::vector<std::size_t> loaded_at(indices.size(), 0);
    std::size_t misses = 0;
    for (const std::uint32_t index : indices)
        if (loaded_at[index] == 0 || misses - loaded_at[index] >= 16) loaded_at[index] = ++misses;
    return 3.0 * static_cast<double>(misses) / static_cast<double>(indices.size());
}

ScenePrimitive shuffled(ScenePrimitive primitive) {
    scenes::Random random(1);
    for (std::size_t i = primitive.indices.size(); i > 3; i -= 3)
        std::swap_ranges(&primitive.indices[i - 3], &primitive.indices[i - 3] + 3,
                         &primitive.indices[3 * random.below(i / 3 - 1)]);
    return primitive;
}

TEST(BakeMeshes, MissingNormalsAreFlatAndWelded) {
    const Baked baked(scene_of({cube()}), exact);
    EXPECT_EQ(baked.mesh(0).positions.size(), 24U);
    EXPECT_EQ(baked.mesh(0).attributes() & bit_of(Attribute::emissive_color), 0U);
    EXPECT_EQ(baked.asset.head.generator, "drft bake");
    expect_fronts_follow_normals(baked.mesh(0));
}

TEST(BakeMeshes, AMirroredAndStretchedNodeStaysRightSideOut) {
    Scene scene = scene_of({sheet()});
    scene.meshes[0].primitives[0].tangents.assign(4, {1, 0, 0, 1});
    scene.nodes.insert(scene.nodes.begin(), {.scale = {-2, 5, 1}});
    scene.nodes[1] = {.parent = 0, .rotation = to_double(axis_angle({1, 0, 0}, 0.7F)), .mesh = 0};
    const Baked baked(scene, exact);
    expect_fronts_follow_normals(baked.mesh(0));
    EXPECT_EQ(baked.mesh(0).tangents[0], (Vec4{-1, 0, 0, -1}));
    EXPECT_EQ((*baked.asset.nodes)[1].name, "node 1");
    EXPECT_EQ((*baked.asset.nodes)[1].mesh, 0);
}

TEST(BakeMeshes, EveryTriangleIsKeptHoweverSmallOrDegenerate) {
    ScenePrimitive tiny = sheet(8);
    for (Vec3& position : tiny.positions) position *= 1e-7F;
    tiny.uv_sets.clear();
    tiny.indices.insert(tiny.indices.end(), {3, 3, 3});
    const Baked baked(scene_of({tiny}));
    EXPECT_EQ(baked.mesh(0).positions.size(), 81U);
    EXPECT_EQ(baked.mesh(0).indices.size(), tiny.indices.size());
}

TEST(BakeMeshes, TrianglesAreOrderedForTheVertexCache) {
    for (const ScenePrimitive& primitive : {shuffled(sheet(40)), sheet(270), shuffled(sheet(270))}) {
        const Baked baked(scene_of({primitive}), {.outline_cells = 0});
        EXPECT_LT(cache_misses_per_triangle(baked.mesh(0).indices), 0.7);
        EXPECT_EQ(baked.mesh(0).indices.size(), primitive.indices.size());
        EXPECT_EQ(baked.mesh(0).positions.size(), primitive.positions.size());
    }
}

TEST(BakeMeshes, TheBytesDoNotDependOnTheThreads) {
    ScenePrimitive faceted = sheet(150, hills);
    faceted.normals.clear();
    const Scene scene = scene_of({sheet(270, hills), cube(), faceted, sheet(9)});
    ThreadPool pool = must(ThreadPool::create(3));
    EXPECT_TRUE(text_of(Baked(scene).sink.bytes()) == text_of(Baked(scene, {.tasks = &pool}).sink.bytes()));
}

TEST(BakeInstances, RigidReuseIsStoredOnceAndOtherReuseIsNot) {
    Scene scene = scene_of({cube()});
    scene.nodes[0].translation = {3, 0, 0};
    scene.nodes.push_back(
        {.translation = {0, 9, 0}, .rotation = to_double(axis_angle({0, 1, 0}, 1)), .scale = {2, 2, 2}, .mesh = 0});
    scene.nodes.push_back({.scale = {1, 3, 1}, .mesh = 0});
    scene.nodes.push_back({.scale = {-1, 1, 1}, .mesh = 0});
    scene.nodes.push_back({.mesh = 0});
    scene.clips.push_back({.tracks = {{.node = 4, .times = {0}, .values = {0, 0, 0}}}});
    const Baked baked(scene, exact), plain(scene, {.instances = false, .quantise = false});
    EXPECT_EQ(baked.asset.meshes.size(), 4U);
    ASSERT_EQ(baked.asset.instances.size(), 1U);
    EXPECT_EQ(baked.asset.instances[0].matrices[0], Mat4());
    EXPECT_EQ(to_vector(baked.records<format_detail::PlacementRecord>().at(0).nodes),
              (std::vector<std::uint32_t>{0, 1}));
    EXPECT_EQ(plain.asset.meshes.size(), 5U);
    const std::vector<DVec3> corners = baked.corners(), expected = plain.corners();
    ASSERT_EQ(corners.size(), expected.size());
    EXPECT_TRUE(
        is_near(bounds_of(std::span(corners).subspan(36, 36)).max, bounds_of(std::span(expected).subspan(36, 36)).max));
}

TEST(BakeInstances, AForestOfStretchedCopiesIsNotAllStored) {
    Scene scene = scene_of({sheet(1)});
    scene.meshes[0].primitives[0].positions.resize(400'000);
    scene.meshes[0].primitives[0].normals.clear();
    scene.meshes[0].primitives[0].uv_sets.clear();
    for (int i = 0; i < 100; ++i)
        scene.nodes[0].instances.push_back(compose(DVec3{2.0 * i, 0, 0}, DQuat(), DVec3{1, 1 + i / 99.0, 1}));
    const Baked baked(scene);
    EXPECT_EQ(baked.report.instances, 97U);
    EXPECT_TRUE(is_near(bounds_of(baked.corners()).max, {199, 2, 0}));
}

TEST(BakeInstances, CopiesInsideOneMeshAreFoundUnlessTheyMeetOrDiffer) {
    const auto placements = [](double spacing, double last_scale) {
        ScenePrimitive merged;
        for (std::uint32_t copy = 0; copy < 6; ++copy) {
            const DQuat rotation = spacing > 1 ? to_double(axis_angle({0, 0, 1}, static_cast<float>(copy))) : DQuat();
            const DMat4 rigid = compose(DVec3{spacing * copy, 0, 0}, rotation, DVec3{1, 1, copy == 5 ? last_scale : 1});
            const ScenePrimitive source = sheet(3, hills);
            for (const std::uint32_t index : source.indices) merged.indices.push_back(16 * copy + index);
            for (const Vec3 position : source.positions)
                merged.positions.push_back(to_float(transform_point(rigid, to_double(position))));
            merged.normals.resize(merged.positions.size(), {0, 0, 1});
        }
        const Baked baked(scene_of({merged}), exact),
            plain(scene_of({merged}), {.instances = false, .quantise = false});
        EXPECT_EQ(baked.report.triangles, 108U);
        EXPECT_TRUE(is_near(bounds_of(baked.corners()).max, bounds_of(plain.corners()).max));
        return baked.report.instances;
    };
    EXPECT_EQ(placements(4, 1), 6U);
    EXPECT_EQ(placements(4, 1.5), 0U);
    EXPECT_EQ(placements(0, 1), 0U);
}

TEST(BakeLimits, AnExplosionOfCopiesOrOfSizeIsRefused) {
    MemorySink sink;
    Scene scene = scene_of({sheet(30)});
    scene.nodes[0].instances.resize(1000);
    EXPECT_TRUE(fails(bake(scene, sink, {.instances = false, .limits = {.max_decoded_bytes = 1 << 20}}),
                      ErrorCode::limit_exceeded, "max_decoded_bytes"));
    scene.nodes[0] = {.scale = {1e300, 1, 1}, .mesh = 0};
    EXPECT_TRUE(fails(bake(scene, sink), ErrorCode::malformed, "range of a float"));
    EXPECT_TRUE(fails(bake(scene, sink, {.max_hulls = 33}), ErrorCode::invalid_argument, "max_hulls"));
    EXPECT_TRUE(fails(bake({}, sink), ErrorCode::unsupported, "no triangles"));
}

} // namespace
} // namespace drft::test
