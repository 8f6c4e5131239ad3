#include "bake/rigs.hpp"
#include "support/folders.hpp"

#include <algorithm>
#include <cmath>

namespace drft::test {
namespace {

TEST(BakeHierarchy, LightsExtrasAndFurtherPrimitives) {
    const Baked baked(furnished_scene());
    const Light& light = baked.asset.lights[0];
    EXPECT_EQ(light.name, "torch");
    EXPECT_EQ(light.kind, LightKind::spot);
    EXPECT_TRUE(is_near(light.direction, {0, -0.96F, -0.28F}));
    EXPECT_EQ(baked.asset.nodes->back().name, "face#3");
    EXPECT_EQ(baked.asset.nodes->back().parent, 5);
    EXPECT_EQ(
        baked.asset.entities->json,
        R"({"version":1,"schemas":{},"entities":[{"components":{"node":{"index":5,"name":"face"},"extras":{"mood":"calm"}}},)"
        R"({"components":{"node":{"index":7,"name":"other crate"},"extras":{"value":7}}}]})");
}

TEST(BakeSplats, RecordsAreRotatedWithTheScene) {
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

TEST(BakeHierarchy, ANameInAnExtensionChunkKeepsItsBytes) {
    Scene scene = furnished_scene();
    scene.cameras[0].name = "cam\xE9ra";
    const Baked baked(scene);
    EXPECT_TRUE(contains(text_of(baked.file.file().find("xCAM").value()), "cam\xE9ra"));
    EXPECT_EQ(baked.records<format_detail::CameraRecord>().at(0).name, "cam\uFFFDra");
}

} // namespace
} // namespace drft::test
