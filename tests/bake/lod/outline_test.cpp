#include "bake/baked.hpp"
#include "bake/geometry/shapes.hpp"
#include "bake/lod/voxel_remesh.hpp"

namespace drft::test {
namespace {

using namespace bake_detail;

RemeshResult outline_of(const Shape& shape, unsigned cells, Tasks* tasks = nullptr) {
    const RemeshSource source = {.surface = shape};
    return voxel_remesh({&source, 1}, cells, SIZE_MAX, tasks).value();
}

TEST(Outline, IsAClosedMeshSunkInsideTheSurface) {
    const Shape torus = torus_shape(1, 0.4F, 160);
    const RemeshResult outline = outline_of(torus, 40);
    for (std::size_t i = 0; i < outline.positions.size(); ++i) {
        const Vec3 point = outline.positions[i], from_core = point - normalize(Vec3{point.x, 0, point.z});
        ASSERT_LT(length(from_core), 0.4F);
        ASSERT_GT(length(from_core), 0.4F - 2 * 0.07F);
        ASSERT_GT(dot(outline.normals[i], normalize(from_core)), 0.95F);
    }
    const double volume = Shape{outline.positions, outline.indices}.volume();
    EXPECT_GT(volume, 0.8 * torus.volume());
    EXPECT_LT(volume, torus.volume());
}

TEST(Outline, LargeTrianglesLeaveNoHoleForTheFloodFill) {
    const RemeshResult outline = outline_of(box_shape({0, 0, 0}, {1, 1, 1}), 10);
    EXPECT_EQ(outline.indices.size(), 6 * 10 * 10 * 6U);
    const RemeshResult rotated = outline_of(box_shape({0, 0, 0}, {1, 1, 1}).rotated(askew), 40);
    EXPECT_NEAR(Shape({rotated.positions, rotated.indices}).volume(), 0.95, 0.1);
}

TEST(Outline, ASheetHasOneThatLiesBehindIt) {
    Shape floor;
    floor.add_quad({0, 5, 0}, {0, 5, 8}, {8, 5, 8}, {8, 5, 0});
    const RemeshResult outline = outline_of(floor, 8);
    EXPECT_EQ(outline.indices.size(), (2 * 64 + 4 * 8) * 6U);
    for (const Vec3 point : outline.positions) ASSERT_NEAR(point.y, 4.7, 1e-5);
}

TEST(Outline, TakesColorsAndCoversEveryPlacement) {
    const Shape box = box_shape({0, 0, 0}, {1, 1, 1});
    const Vec3 red[] = {{1, 0, 0}};
    const float emissive[] = {0.5F};
    const Mat4 placements[] = {compose<float>({-5, 0, 0}, {}, {1, 1, 1}), compose<float>({-2, 0, 0}, {}, {-1, 1, 1})};
    const std::vector<RemeshSource> sources = {{box, red, emissive, placements}, {box, box.positions}};
    const RemeshResult outline = voxel_remesh(sources, 48, SIZE_MAX, nullptr).value();
    int far = 0, mirrored = 0;
    for (std::size_t i = 0; i < outline.positions.size(); ++i) {
        const Vec3 point = outline.positions[i];
        far += point.x < -3.5F;
        if (point.x > -3.5F && point.x < -1) mirrored += dot(outline.normals[i], point - Vec3{-2.5F, 0.5F, 0.5F}) > 0;
        ASSERT_LT(length(outline.colors[i] - (point.x < -1 ? red[0] : point)), point.x < -1 ? 1e-5 : 0.15);
        ASSERT_NEAR(outline.emissive[i], point.x < -1 ? 0.5 : 0, 1e-5);
    }
    EXPECT_GT(far, 300);
    EXPECT_GT(mirrored, 300);
}

TEST(Outline, IsLeftOutPastItsBudgetOrWithNothingToShow) {
    const Shape box = box_shape({0, 0, 0}, {1, 1, 1}), dot = box_shape({1, 1, 1}, {1, 1, 1});
    const RemeshSource source = {.surface = box}, point = {.surface = dot};
    EXPECT_TRUE(voxel_remesh({&source, 1}, 4, 192, nullptr));
    EXPECT_FALSE(voxel_remesh({&source, 1}, 4, 191, nullptr));
    EXPECT_FALSE(voxel_remesh({&point, 1}, 4, 1000, nullptr));
    EXPECT_FALSE(voxel_remesh({}, 4, 1000, nullptr));
}

TEST(Outline, ThreadsChangeNothing) {
    ThreadPool pool = must(ThreadPool::create(3));
    const Shape fine = torus_shape(1, 0.4F, 300).rotated(askew);
    EXPECT_EQ(outline_of(fine, 20).positions, outline_of(fine, 20, &pool).positions);
}

TEST(BakeProxies, OutlineAndField) {
    const Baked dense(scene_of({sheet(100, hills)}), {.outline_cells = 10});
    ASSERT_EQ(dense.asset.outlines.size(), 1U);
    EXPECT_GT(dense.report.outline_triangles, 0U);
    EXPECT_LE(dense.report.outline_triangles, 10'000U);

    const Baked modest(scene_of({sheet(80, hills)}));
    EXPECT_GT(modest.report.outline_triangles, 0U);
    EXPECT_LT(10 * modest.file.file().find("LODM")->size(), modest.report.bytes);
    EXPECT_TRUE(modest.has_note(SceneNoteKind::choice, "cells, not 40"));

    const Baked baked(scene_of({cube()}), {.field_voxel = 0.25});
    EXPECT_TRUE(baked.has_note(SceneNoteKind::choice, "no outline"));
    EXPECT_TRUE(baked.asset.outlines.empty());
    const std::span<const float> samples = baked.asset.fields[0].samples;
    EXPECT_NEAR(samples[samples.size() / 2], -0.5, 1e-3);
}

TEST(BakeOutline, ItIsAtMostATenthOfTheMeshesAsTheyAreStored) {
    for (const double simplify_error : {0.0, 1e-4, 0.01})
        for (const bool has_uvs : {true, false}) {
            ScenePrimitive ground = sheet(120, hills);
            if (!has_uvs) ground.uv_sets.clear();
            const Baked baked(scene_of({ground}), {.simplify_error = simplify_error});
            const LazyFile& file = baked.file.file();
            const std::size_t mesh_bytes = file.find("MSHQ")->size();
            EXPECT_LE(10 * file.find("LODM").value_or(Bytes()).size(), mesh_bytes) << simplify_error;
            EXPECT_TRUE(baked.asset.outlines.empty() ? simplify_error > 0 : mesh_bytes >= 128 << 10) << simplify_error;
        }
}

TEST(BakeOutline, AHeapOfOverlappingBoxesIsWrappedWhole) {
    ScenePrimitive heap;
    const ScenePrimitive box = cube();
    for (std::uint32_t i = 0; i < 400; ++i) {
        const float inset = static_cast<float>(399 - i) / 400;
        for (const std::uint32_t index : box.indices)
            heap.indices.push_back(index + static_cast<std::uint32_t>(heap.positions.size()));
        for (const Vec3 corner : box.positions)
            heap.positions.push_back(corner * (10 - 2 * inset) + Vec3{inset, inset, inset});
    }
    const bake_detail::RemeshSource source = {.surface = {heap.positions, heap.indices}};
    EXPECT_EQ(bake_detail::voxel_remesh({&source, 1}, 24, SIZE_MAX, nullptr)->indices.size(), 3U * 12 * 24 * 24);
}

} // namespace
} // namespace drft::test
