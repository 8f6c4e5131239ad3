#include "import/importing.hpp"

#include <algorithm>
#include <cmath>

namespace drft::test {
namespace {

TEST(Usd, ComposesTheSameStageFromTextAndFromACrate) {
    std::vector<std::uint64_t> digests;
    for (const std::string name : {"yard.usda", "yard.usdc"}) {
        SCOPED_TRACE(name);
        const Scene scene = must(import_bytes("a.usdz", zip_of({{name, sample(name)}, {"paint.png", "paint"}})));
        digests.push_back(measure(scene).digest);
        EXPECT_EQ(measure(scene).triangles, 2 + 2 + 2 * 12 + 1U);
        EXPECT_TRUE(has_bounds(scene, {{-1, -0.25, -3}, {9.75, 4, 0.25}}));
        const std::vector<ScenePrimitive>& tile = scene.meshes.at(0).primitives;
        EXPECT_EQ(scene.meshes.size(), 3U);
        EXPECT_EQ(tile.at(0).colors.at(0), (Vec4{1, 0.5F, 0, 1}));
        EXPECT_EQ(tile.at(1).uv_sets.at(0), (std::vector<Vec2>{{0, 1}, {1, 0.75F}, {0, 1}}));
        const SceneMaterial& paint = scene.materials.at(static_cast<std::size_t>(tile[1].material));
        EXPECT_EQ(paint.metallic, 0.25F);
        EXPECT_EQ(paint.roughness_map, (SceneTexture{.image = 0, .channel = 1}));
        EXPECT_EQ(scene.meshes[2].primitives.at(0).positions.at(1), (Vec3{0, 0, 1}));
        const SceneTrack& turn = scene.clips.at(0).tracks.at(1);
        EXPECT_EQ(turn.times.size(), 5U);
        EXPECT_FLOAT_EQ(turn.times.back(), 1.4F);
        EXPECT_NEAR(std::abs(turn.values.at(6)), 1, 1e-6);
        EXPECT_EQ(std::ranges::count(scene.notes, SceneNoteKind::dropped, &SceneNote::kind), 0) << notes_of(scene);
        sweep_truncations(name, sample(name), 5);
    }
    EXPECT_EQ(digests[0], digests[1]);
}

TEST(Usd, FollowsOtherFilesAndRefusesCircles) {
    const std::string cube = "#usda 1.0\n(defaultPrim = \"c\")\ndef Cube \"c\" { double size = 100 }";
    const Scene scene = must(import_bytes(
        "a.usdz",
        zip_of({{"a.usda", "#usda 1.0\n(subLayers = [@b.usda@])\nover \"x\" { double size = 400 }"},
                {"b.usda",
                 "#usda 1.0\ndef \"x\" (payload = @parts/c.usda@) {}\ndef \"y\" (references = @absent.usda@) {}"},
                {"parts/c.usda", cube}})));
    EXPECT_TRUE(has_bounds(scene, {{-2, -2, -2}, {2, 2, 2}}));
    EXPECT_TRUE(contains(notes_of(scene), "absent.usda"));
    EXPECT_TRUE(
        fails(import_bytes("a.usda", "#usda 1.0\ndef \"a\" (references = </a>) {}"), ErrorCode::malformed, "circle"));
    EXPECT_TRUE(fails(import_bytes("a.usda", "#usda 1.0\ndef \"a\" { def \"b\" (references = </a>) {} }"),
                      ErrorCode::limit_exceeded, "ancestors"));
    EXPECT_TRUE(fails(import_bytes("a.usda", "#usda 1.0\n\ndef Mesh \"a\" { int[] x = [1, two] }"),
                      ErrorCode::malformed, "line 3"));
}

} // namespace
} // namespace drft::test
