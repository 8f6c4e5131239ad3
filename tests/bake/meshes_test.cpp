#include <drft/collide/triangle_mesh.hpp>

#include "bake/baked.hpp"
#include "scenes/random.hpp"
#include "support/folders.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace drft::test {
namespace {

float hills(float x, float y) {
    return 0.05F * std::sin(7 * x) * std::cos(5 * y);
}

void expect_fronts_follow_normals(const Mesh& mesh) {
    for (std::size_t i = 0; i < mesh.indices.size(); i += 3) {
        const auto corner = [&](std::size_t k) { return mesh.positions[mesh.indices[i + k]]; };
        ASSERT_TRUE(
            is_near(normalize(cross(corner(1) - corner(0), corner(2) - corner(0))), mesh.normals[mesh.indices[i]]));
    }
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
    EXPECT_EQ(baked.records<bake_detail::PlacementRecord>().at(0).nodes, (std::vector<std::uint32_t>{0, 1}));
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
            const DQuat turn = spacing > 1 ? to_double(axis_angle({0, 0, 1}, static_cast<float>(copy))) : DQuat();
            const DMat4 move = compose(DVec3{spacing * copy, 0, 0}, turn, DVec3{1, 1, copy == 5 ? last_scale : 1});
            const ScenePrimitive source = sheet(3, hills);
            for (const std::uint32_t index : source.indices) merged.indices.push_back(16 * copy + index);
            for (const Vec3 position : source.positions)
                merged.positions.push_back(to_float(transform_point(move, to_double(position))));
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

/// The stored positions that lie on the plane x = `x`.
std::set<std::array<float, 3>> seam_of(const Mesh& mesh, float x) {
    std::set<std::array<float, 3>> points;
    for (const Vec3 p : mesh.positions)
        if (std::fabs(p.x - x) < 0.01F) points.insert({p.x, p.y, p.z});
    return points;
}

TEST(BakeLattice, NeighboursShareTheirSeamAndSmallPartsStayFine) {
    for (const float width : {3.7F, 900.0F}) {
        ScenePrimitive left = sheet(7, hills), right = left;
        for (Vec3& p : left.positions) p.x = 0.3F - p.x * width;
        for (Vec3& p : right.positions) p.x += 0.3F;
        Scene scene = scene_of({left, right, cube()});
        scene.nodes[2] = {.translation = {-2, 0.5, 1}, .scale = {0.0013, 0.0013, 0.0013}, .mesh = 2};
        const Baked baked(scene);
        EXPECT_EQ(seam_of(baked.mesh(0), 0.3F).size(), 8U);
        EXPECT_EQ(seam_of(baked.mesh(0), 0.3F), seam_of(baked.mesh(1), 0.3F));
        const std::vector<DVec3> corners = baked.corners();
        EXPECT_TRUE(is_near(extent(bounds_of(std::span(corners).last(36))), {0.0013, 0.0013, 0.0013}, 3e-7));
        EXPECT_EQ(baked.mesh(0).positions[1] == Baked(scene, exact).mesh(0).positions[1], width > 100)
            << "exact only where needed";
    }
}

TEST(BakeLattice, AMeshThatEndsInTheMiddleOfAnothersEdgeStaysOnIt) {
    Scene scene = scene_of({sheet(), sheet()});
    scene.nodes[0] = {.translation = {-900, 0, 0}, .scale = {900.3, 900, 1}, .mesh = 0};
    scene.nodes[1].translation = {0.3, 17, 0};
    const Baked baked(scene);
    EXPECT_NEAR(seam_of(baked.mesh(0), 0.3F).begin()->at(0), seam_of(baked.mesh(1), 0.3F).begin()->at(0), 1e-7);
}

TEST(BakeLattice, AMeshBesideAnInstanceAndWideUvsStayExact) {
    ScenePrimitive tile = sheet(7, [](float, float y) { return hills(1, y); }), ground = tile;
    for (Vec2& uv : ground.uv_sets[0]) uv.x *= 333.3F;
    Scene scene = scene_of({tile, ground});
    scene.nodes[1].translation = {1, 0, 0};
    scene.nodes.push_back({.translation = {0, 0, 5}, .mesh = 0});
    const Baked baked(scene);
    EXPECT_EQ(seam_of(baked.mesh(0), 1), seam_of(baked.mesh(1), 1));
    EXPECT_TRUE(std::ranges::equal(baked.mesh(1).uvs, Baked(scene, exact).mesh(1).uvs));
}

/// The height of a mesh over a point of the xy plane.
float height_at(const Mesh& mesh, Vec3 point) {
    for (std::size_t i = 0; i < mesh.indices.size(); i += 3) {
        const auto corner = [&](std::size_t k) { return mesh.positions[mesh.indices[i + k % 3]]; };
        Vec3 weights;
        for (std::size_t k = 0; k < 3; ++k) weights[k] = cross(corner(k + 1) - point, corner(k + 2) - point).z;
        if (max_component(-weights) <= 1e-7F)
            return dot(weights, Vec3{corner(0).z, corner(1).z, corner(2).z}) / (weights.x + weights.y + weights.z);
    }
    return INFINITY;
}

TEST(BakeSimplify, TheSurfaceStaysWithinTheError) {
    for (const bool faceted : {false, true}) {
        ScenePrimitive source = sheet(40, hills);
        if (faceted) source.normals.clear();
        source.uv_sets.clear();
        const Baked baked(scene_of({source}), {.quantise = false, .simplify_error = 0.003});
        EXPECT_LT(baked.report.triangles, 3200U / 5);
        for (const Vec3 point : source.positions) ASSERT_NEAR(height_at(baked.mesh(0), point), point.z, 0.0033);
    }
}

TEST(BakeSimplify, AFlatSheetKeepsOnlyWhatItsAttributesNeed) {
    const BakeOptions options = {.quantise = false, .simplify_error = 0.01};
    EXPECT_EQ(Baked(scene_of({sheet(16)}), options).report.triangles, 2U);
    ScenePrimitive warped = sheet(16);
    warped.uv_sets[0][100].x += 0.02F;
    const Baked baked(scene_of({warped}), options);
    EXPECT_EQ(std::ranges::count(baked.mesh(0).uvs, warped.uv_sets[0][100]), 1);
    EXPECT_LT(baked.report.triangles, 60U);
}

TriangleMesh collision_of(const Baked& baked) {
    return must(TriangleMesh::open(baked.file.file().find("xCOL").value()));
}

TEST(BakeCollision, TheMeshHasEverySourceTriangleExactly) {
    const ScenePrimitive ground = sheet(10, hills);
    Scene scene = scene_of({cube(), ground});
    scene.nodes.push_back({.translation = {0, 0, 7}, .mesh = 0});
    const Baked baked(scene, {.simplify_error = 1, .collider = BakeCollider::mesh});
    const TriangleMesh mesh = collision_of(baked);
    ASSERT_EQ(mesh.triangle_count(), 224U);
    EXPECT_EQ((mesh.bytes().data() - baked.sink.bytes().data()) % 64, 0);
    for (std::uint32_t i = 0; i < 600; ++i)
        ASSERT_EQ(mesh.triangle(12 + i / 3).corners[i % 3], ground.positions[ground.indices[i]]);
    EXPECT_EQ(mesh.material(12), 1);
    EXPECT_EQ(mesh.material(223), 0);
    EXPECT_EQ(mesh.bounds().max.z, 8);
}

TEST(BakeCollision, BoxesAndHulls) {
    Scene scene = scene_of({cube()});
    scene.nodes.push_back({.translation = {4, 0, 0}, .mesh = 0});
    const Baked boxed(scene, {.collider = BakeCollider::box}), hulled(scene, {.collider = BakeCollider::hull});
    ASSERT_EQ(boxed.asset.colliders.size(), 1U);
    EXPECT_EQ(boxed.asset.colliders[0].points.back(), (Vec3{5, 1, 1}));
    EXPECT_EQ(hulled.asset.colliders.size(), 2U);
    EXPECT_TRUE(hulled.has_note(SceneNoteKind::choice, "error of"));
}

TEST(BakeCollision, NamesMakeCollision) {
    Scene scene = scene_of({cube(), cube(), sheet(), sheet(2), sheet(12, hills)});
    scene.nodes[1].name = "UCX_crate_01";
    scene.nodes[2].name = "floor-col";
    scene.meshes[3].name = "fence-colonly.002";
    scene.nodes[4].name = "UCX_mound";
    const Baked baked(scene);
    EXPECT_EQ(baked.report.triangles, 14U);
    ASSERT_EQ(baked.asset.colliders.size(), 2U);
    EXPECT_EQ(baked.asset.colliders[0].points.size(), 8U);
    EXPECT_EQ(collision_of(baked).triangle_count(), 10U);
    EXPECT_EQ(collision_of(Baked(scene, {.collider = BakeCollider::mesh})).triangle_count(), 22U);
    EXPECT_EQ((*baked.asset.nodes)[1].name, "UCX_crate_01");
}

TEST(BakeStandIns, OutlineAndField) {
    const Baked dense(scene_of({sheet(100, hills)}), {.outline_cells = 10});
    ASSERT_EQ(dense.asset.outlines.size(), 1U);
    EXPECT_GT(dense.report.outline_triangles, 0U);
    EXPECT_LE(dense.report.outline_triangles, 10'000U);

    const Baked modest(scene_of({sheet(40, hills)}));
    EXPECT_GT(modest.report.outline_triangles, 0U);
    EXPECT_LE(modest.report.outline_triangles, 1600U);
    EXPECT_TRUE(modest.has_note(SceneNoteKind::choice, "cells, not 40"));

    const Baked baked(scene_of({cube()}), {.field_voxel = 0.25});
    EXPECT_TRUE(baked.has_note(SceneNoteKind::choice, "no outline"));
    EXPECT_TRUE(baked.asset.outlines.empty());
    const std::span<const float> samples = baked.asset.fields[0].samples;
    EXPECT_NEAR(samples[samples.size() / 2], -0.5, 1e-3);
}

TEST(BakeSplats, RecordsAreTurnedWithTheScene) {
    Scene scene = {.splats = {{.position = {1, 2, 3}, .scale = {1, 2, 0.5F}, .color = {1, 0.5F, -1, 2}}},
                   .splat_harmonics = {{Vec3{0.5F, 0, 0}, Vec3{0, 0.25F, 0}, Vec3{0, 0, 0.5F}}}};
    scene.root_transform = {{1, 0, 0, 0, 0, 0, -1, 0, 0, 1, 0, 0, 0, 0, 0, 1}}; // Z up: (x, y, z) to (x, z, -y).
    const Baked baked(scene);
    const std::span<const std::uint32_t> words = baked.asset.splats->records;
    EXPECT_EQ(baked.asset.splats->bounds.min, (Vec3{1, 3, -2}));
    EXPECT_EQ(words[3], 0xFF0080FFU);
    EXPECT_EQ(words[4] & 0xFFFF, 0x3C00U);
    EXPECT_EQ(words[5] >> 16, 0x3400U);
    EXPECT_EQ(words[6] >> 16, 0x4400U);
    // Red was brightest seen along -y, now +z; green along +z, now +y; blue along -x still.
    EXPECT_EQ(words[8], 0xFF804180U);
    EXPECT_EQ(words[9], 0x80808080U);
    EXPECT_EQ(words[10], 0xFFU);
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
