#include <drft/physics/character.hpp>

#include "tests/bake/physics/stage.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace drft::test {
namespace {

constexpr double tile_side = 4;

BakeOptions cut_into(double region_size, bool instances = true, bool native_only = false) {
    return {
        .instances = instances, .collider = BakeCollider::mesh, .region_size = region_size, .native_only = native_only};
}

/// Node 0 is a lawn from x = -16 to 0. The rest pave x = 0 to 64 and z = 0 to 16 with one tile, modelled in
/// centimetres, of which every third is mirrored.
Scene pavement() {
    ScenePrimitive tile = lawn(4);
    for (Vec3& position : tile.positions) position *= 100;
    Scene scene = scene_of({lawn(16), tile});
    scene.nodes.resize(1);
    scene.nodes[0].translation = {-16, 0, 0};
    for (int i = 0; i < 64; ++i) {
        const int row = i / 16, column = i % 16;
        const bool mirrored = i % 3 == 0;
        scene.nodes.push_back({.translation = {tile_side * (column + (mirrored ? 1 : 0)), 0, tile_side * row},
                               .scale = {mirrored ? -0.01 : 0.01, 0.01, 0.01},
                               .mesh = 1});
    }
    return scene;
}

/// Each triangle's edges, in millimetres, and whether they are convex.
std::multiset<std::array<long, 7>> flagged_edges(const FileCollision& collision) {
    std::multiset<std::array<long, 7>> edges;
    for (const TriangleMesh& mesh : collision.meshes())
        for (std::uint32_t i = 0; i < mesh.triangle_count(); ++i)
            for (unsigned edge = 0; edge < 3; ++edge) {
                const Triangle triangle = mesh.triangle(i);
                const Vec3 a = triangle.corners[edge] * 1000.0F, b = triangle.corners[(edge + 1) % 3] * 1000.0F;
                edges.insert({std::lround(a.x), std::lround(a.y), std::lround(a.z), std::lround(b.x), std::lround(b.y),
                              std::lround(b.z), triangle.convex_edges >> edge & 1});
            }
    return edges;
}

TEST(BakeCollisionInstances, TheyAreTheTrianglesAndSeamsOfAMergedBakeHoweverItIsCut) {
    const Stage merged(pavement(), cut_into(0, false));
    EXPECT_EQ(merged.collision.meshes()[0].instance_count(), 0U);
    const auto expected = flagged_edges(merged.collision);
    EXPECT_EQ(std::ranges::count_if(expected, [](const auto& edge) { return edge[6] != 0; }), 2 * (80 + 16));
    for (const double region_size : {0.0, 3.0, 16.0, 1000.0}) {
        const Stage stage(pavement(), cut_into(region_size));
        EXPECT_TRUE(flagged_edges(stage.collision) == expected) << region_size;
        EXPECT_EQ(stage.baked.report.collision_triangles, merged.baked.report.collision_triangles);
        EXPECT_EQ(stage.baked.file.file().table().count("xPRO"), region_size == 3 || region_size == 16 ? 1U : 0U);
        std::size_t copied = 0;
        for (const Region& region : stage.baked.asset.regions) copied += region.collision_indices.size();
        EXPECT_EQ(copied, region_size > 0 ? expected.size() : 0) << "DriftEngine's copy";
        must(find_faults(stage.baked.file, [](const char* fault) { ADD_FAILURE() << fault; }));
    }
}

TEST(BakeCollisionInstances, EverythingMovesOverThemAndNamesThem) {
    for (const double region_size : {0.0, 16.0}) {
        Stage stage(pavement(), cut_into(region_size));
        PhysicsWorld& world = stage.world;
        const auto node_at = [&](std::uint32_t slot, std::uint32_t triangle) {
            return stage.scenery.collider(slot).surface()->instance_of(triangle).value().id;
        };
        const BodyHit hit = world.cast_ray({{21, 9, 6}, {0, -10, 0}}).value();
        EXPECT_EQ(node_at(hit.part, hit.triangle), 1U + 16 + 5);

        const ConvexShape cube = must(ConvexShape::box({0.4F, 0.4F, 0.4F}));
        const BodyId crate = must(world.add_body(cube, {.pose = {{50, 0.4, 2}}}));
        const BodyId puck =
            must(world.add_body(cube, {.pose = {{-6, 0.4, 4}}, .linear_velocity = {10, 0, 0}, .friction = 0}));
        const VehicleId car = must(world.add_car({}));
        const BodyId chassis = must(world.state(car)).chassis;
        must(world.set_pose(chassis, {{40, 0.2, 8}}));
        const ClothId cloth =
            must(world.add_cloth(ClothGrid{1, 1, 6, 6}, {.pose = {{59.5, 0.3, 11.5}, axis_angle({1, 0, 0}, -1.57F)}}));
        Character walker = must(Character::create({-2, 0.951, 12}));
        for (int i = 0; i < 180; ++i) {
            must(world.step(tick));
            must(walker.move(world, tick, {.velocity = {4, 0, 0}}));
            ASSERT_NEAR(must(world.state(puck)).pose.position.y, 0.4, 0.005) << i;
        }
        EXPECT_GT(must(world.state(puck)).linear_velocity.x, 9.9);
        EXPECT_NEAR(must(world.state(chassis)).pose.position.y, 0, 0.02);
        EXPECT_NEAR(walker.position().y, 0.951, 0.01);
        EXPECT_GT(walker.position().x, 9);
        Vec3 offsets[36];
        must(world.read_cloth(cloth, offsets));
        for (const Vec3 offset : offsets) EXPECT_NEAR(must(world.state(cloth)).origin.y + offset.y, 0.02, 0.03);
        Array<BodyContact> contacts;
        must(world.list_contacts(crate, contacts));
        ASSERT_FALSE(contacts.empty());
        EXPECT_EQ(node_at(contacts[0].b.part, contacts[0].b.triangle), 1U + 12);
    }
}

Scene grove(std::uint32_t copies, std::uint32_t cells) {
    Scene scene = scene_of({sheet(cells, hills)});
    for (std::uint32_t i = 0; i < copies; ++i) {
        const std::uint32_t row = i / 100;
        scene.nodes[0].instances.push_back(compose<double>({2.0 * (i % 100), 0, 2.0 * row}, {}, {1, 1, 1}));
    }
    return scene;
}

TEST(BakeCollisionInstances, ACopyCostsARecordAndNotItsTriangles) {
    for (const double region_size : {0.0, 64.0}) {
        const Stage stage(grove(500, 30), cut_into(region_size, true, true));
        std::size_t bytes = 0;
        for (const ChunkEntry& entry : stage.baked.file.file().table().entries())
            if (entry.code == "xCOL" || entry.code == "xPRO") bytes += entry.size;
        EXPECT_LT(bytes, 1800 * 40 + 500 * 140U);
        const BodyHit hit = stage.world.cast_ray({{14.5, 0.5, 4.9}, {0, 0, -1.5}}).value();
        EXPECT_EQ(stage.scenery.collider(hit.part).surface()->instance_of(hit.triangle).value().copy, 207U);
    }
}

TEST(BakeCollisionInstances, WhatIsFlattenedOrMorphedIsMerged) {
    Scene scene = scene_of({lawn(4)});
    scene.meshes[0].primitives[0].morph_targets.push_back({.positions = std::vector<Vec3>(25, {0, 1, 0})});
    scene.nodes = {{.mesh = 0},
                   {.translation = {10, 0, 0}, .mesh = 0},
                   {.translation = {20, 0, 0}, .scale = {1, 0, 1}, .mesh = 0},
                   {.translation = {30, 0, 0}, .mesh = 0, .morph_weights = {2}}};
    const Stage stage(scene, cut_into(0));
    const TriangleMesh& mesh = stage.collision.meshes()[0];
    ASSERT_EQ(mesh.instance_count(), 3U);
    EXPECT_EQ(mesh.instance(0).id, MeshInstance::no_id);
    for (const double x : {1, 11, 21, 31})
        EXPECT_EQ(stage.world.cast_ray({{x, 8, 1}, {0, -16, 0}}).value().position.y, x > 30 ? 2 : 0) << x;
}

TEST(BakeCollisionInstances, AWorldTooLargeIsRefusedBeforeAnyStage) {
    const auto refusal = [](BakeOptions options, std::uint32_t copies) {
        options.progress = [](const char* stage, double) { ADD_FAILURE() << stage; };
        options.limits.max_decoded_bytes = UINT64_MAX;
        MemorySink sink;
        return bake(grove(copies, 200), sink, options);
    };
    EXPECT_TRUE(fails(refusal(cut_into(64), 5000), ErrorCode::limit_exceeded, "--native-only"));
    EXPECT_TRUE(fails(refusal(cut_into(0, false), 3000), ErrorCode::limit_exceeded, "a file holds 4"));
    EXPECT_TRUE(fails(refusal(cut_into(0, false), 500), ErrorCode::limit_exceeded, "--regions"));
    EXPECT_TRUE(fails(refusal(cut_into(0), 60'000), ErrorCode::limit_exceeded, "--regions"));
}

} // namespace
} // namespace drft::test
