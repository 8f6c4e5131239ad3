#include <drft/collide/triangle_mesh.hpp>

#include "bake/baked.hpp"

#include <algorithm>

namespace drft::test {
namespace {

TriangleMesh collision_of(const Baked& baked) {
    return must(TriangleMesh::open(baked.file.file().find("xCOL").value()));
}

TEST(BakeCollision, TheMeshHasEverySourceTriangleExactly) {
    const ScenePrimitive ground = sheet(10, hills);
    Scene scene = scene_of({cube(), ground});
    scene.nodes.push_back({.translation = {0, 0, 7}, .mesh = 0});
    for (const bool instances : {false, true}) {
        const Baked baked(scene, {.instances = instances, .simplify_error = 1, .collider = BakeCollider::mesh});
        const TriangleMesh mesh = collision_of(baked);
        ASSERT_EQ(mesh.triangle_count(), 224U);
        EXPECT_EQ((mesh.bytes().data() - baked.sink.bytes().data()) % 64, 0);
        // What is not repeated comes before the instances.
        const std::uint32_t first = instances ? 0 : 12;
        for (std::uint32_t i = 0; i < 600; ++i)
            ASSERT_EQ(mesh.triangle(first + i / 3).corners[i % 3], ground.positions[ground.indices[i]]);
        EXPECT_EQ(mesh.material(first), 1);
        EXPECT_EQ(mesh.material(223), instances ? 0 : 2);
        EXPECT_EQ(mesh.bounds().max.z, 8);
    }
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

TEST(BakeCollision, NamedHullsPastThirtyTwoCollideAsTrianglesWithOrWithoutRegions) {
    Scene scene = scene_of({sheet()});
    scene.meshes.push_back({.name = "UCX_crate", .primitives = {cube(), cube()}});
    for (int i = 0; i < 34; ++i) scene.nodes.push_back({.translation = {2.0 * i, 0, 0}, .mesh = 1});
    for (const double region_size : {0.0, 16.0}) {
        const Baked baked(scene, {.region_size = region_size});
        EXPECT_EQ(baked.report.hulls, 32U);
        EXPECT_EQ(baked.report.collision_triangles, 2 * 24U);
        EXPECT_TRUE(baked.has_note(SceneNoteKind::warning, "past the 32 hulls"));
    }
}

TEST(BakeCollision, HullsOfManyInstancesNeedLittleMemory) {
    // Two heaps of a million triangles in all, and a wire between them that is thinner than a cluster.
    Scene scene =
        scene_of({sheet(50, hills), {.indices = {0, 1, 2}, .positions = {{0, 0, 0}, {41, 0, 30}, {41, 0.02F, 30}}}});
    for (int i = 1; i < 200; ++i) scene.nodes.push_back({.translation = {i % 2 * 60.0, 0, i * 0.01}, .mesh = 0});
    const Baked baked(scene,
                      {.outline_cells = 0, .collider = BakeCollider::hull, .limits = {.max_decoded_bytes = 16 << 20}});
    Aabb held;
    for (const auto& hull : baked.asset.colliders)
        for (const Vec3 point : hull.points) held = merge(held, point);
    EXPECT_GE(baked.report.hulls, 3U);
    EXPECT_TRUE(is_near(held.min, baked.report.bounds.min, 1));
    EXPECT_TRUE(is_near(held.max, baked.report.bounds.max, 1));
}

TEST(BakeCollision, AFieldOfManyInstancesNeedsLittleMemory) {
    Scene scene = scene_of({sheet(50)});
    for (int i = 1; i < 200; ++i) scene.nodes.push_back({.translation = {0, 0, i * 0.01}, .mesh = 0});
    const Baked baked(scene, {.outline_cells = 0, .field_voxel = 0.25, .limits = {.max_decoded_bytes = 4 << 20}});
    ASSERT_EQ(baked.asset.fields.size(), 1U);
    const DistanceField& field = baked.asset.fields[0];
    EXPECT_NEAR(field.samples[0], length(field.bounds.min), 0.003);
    EXPECT_NEAR(field.samples.back(), length(field.bounds.max - Vec3{1, 1, 1.99F}), 0.003);
}

} // namespace
} // namespace drft::test
