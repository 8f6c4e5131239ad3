#include <drft/render/picture.hpp>

#include "tests/bake/regions/worlds.hpp"

namespace drft::test {
namespace {

/// A lamp on one side of a wall along x = 8, and a pillar.
Scene yard(const SceneLight& lamp, DQuat rotation = {}) {
    Scene scene = scene_of({lawn(16), boxes({{{7.9F, 0, 0}, {8.1F, 6, 16}}, {{1, 0, 1}, {3, 4, 3}}})});
    scene.materials.push_back({.metallic = 0});
    for (SceneMesh& mesh : scene.meshes) mesh.primitives[0].material = 0;
    scene.lights.push_back(lamp);
    scene.nodes.push_back({.translation = {4.5, 3.5, 8.5}, .rotation = rotation, .light = 0});
    return scene;
}

std::pair<Vec4, Vec4> sample_at(const Baked& baked, Vec3 point) {
    const LightVolume& volume = *baked.asset.light_volume;
    const Vec3 place = (point - volume.origin) / volume.spacing + Vec3{0.5F, 0.5F, 0.5F};
    const std::size_t number =
        std::size_t(place.x) + volume.dims.x * (std::size_t(place.y) + volume.dims.y * std::size_t(place.z));
    return {volume.light[number], volume.direction[number]};
}

TEST(LightVolume, ALampFallsOffWithDistanceAndStopsAtWalls) {
    const Baked baked(yard({.color = {1, 0.5F, 0}, .intensity = 18}), {.light_spacing = 1});
    const auto [below, toward] = sample_at(baked, {4.5F, 0.5F, 8.5F});
    EXPECT_TRUE(is_near(Vec3{below.x, below.y, below.z}, {2, 1, 0}, 0.01));
    EXPECT_TRUE(is_near(normalize(Vec3{toward.x, toward.y, toward.z}), {0, 1, 0}));
    EXPECT_EQ(sample_at(baked, {8.5F, 0.5F, 8.5F}).first, (Vec4{0, 0, 0, 1})) << "behind the wall";
    EXPECT_EQ(sample_at(baked, {1.5F, 1.5F, 1.5F}).first, Vec4()) << "in the pillar";
    EXPECT_EQ(sample_at(baked, {4.5F, -0.5F, 8.5F}).first, Vec4()) << "under the ground";
}

TEST(LightVolume, ARoomOfThinWallsIsLitByItsLamp) {
    Scene scene = yard({.intensity = 18});
    scene.meshes[1].primitives[0] = boxes({{{2, -1, 6}, {7, 5, 11}}});
    const Vec4 below = sample_at(Baked(std::move(scene), {.light_spacing = 1}), {4.5F, 0.5F, 8.5F}).first;
    EXPECT_NEAR(below.x, 2, 0.01);
    EXPECT_EQ(below.w, 1);
}

TEST(LightVolume, SpotsAndSunsAreSummedAndLightsThatMoveAreNot) {
    const DQuat downward = to_double(axis_angle({1, 0, 0}, -1.5707964F));
    const Baked spot(
        yard({.kind = SceneLightKind::spot, .intensity = 9, .inner_cone = 0.2F, .outer_cone = 0.4F}, downward),
        {.light_spacing = 1});
    EXPECT_NEAR(sample_at(spot, {4.5F, 0.5F, 8.5F}).first.x, 1, 0.01);
    EXPECT_EQ(sample_at(spot, {4.5F, 0.5F, 11.5F}).first.x, 0);
    const Baked sun(yard({.kind = SceneLightKind::directional, .intensity = 3}, downward), {.light_spacing = 1});
    EXPECT_EQ(sample_at(sun, {12.5F, 0.5F, 2.5F}).first.x, 3);

    Scene moving = yard({});
    moving.clips.push_back({.tracks = {{.node = 2, .times = {0, 1}, .values = {0, 3, 0, 1, 3, 0}}}});
    EXPECT_TRUE(Baked(std::move(moving), {.light_spacing = 1}).has_note(SceneNoteKind::warning, "no fixed light"));
    MemorySink sink;
    EXPECT_TRUE(
        fails(bake(yard({}), sink, {.light_spacing = 0.01}), ErrorCode::limit_exceeded, "give it a spacing of"));
}

TEST(LightVolume, TheRendererShowsItsShadowWithOrWithoutRegions) {
    // The brightness at the lamp's foot, and just behind the wall, seen from above.
    const auto brightness = [](const BakeOptions& options, Shading shading) {
        const Baked baked(yard({.intensity = 9}), options);
        MemorySource source(baked.sink.bytes());
        const Image image = must(render_image(source, {.width = 32,
                                                       .height = 32,
                                                       .camera = Camera{{8, 160, 8.01}, {8, 0, 8}, 0.1F},
                                                       .environment = {.sun = {}, .sky = {}, .ground = {}},
                                                       .quality = {.shadow_side = 0},
                                                       .shading = shading}));
        return std::pair<int, int>(image.rgba[4 * (16 * 32 + 9)], image.rgba[4 * (16 * 32 + 17)]);
    };
    // glTF's tone mapping darkens dim colors.
    for (const auto& [shading, least] : {std::pair(Shading::driftengine, 40), std::pair(Shading::gltf, 30)}) {
        const auto [unbaked, through_the_wall] = brightness({}, shading);
        EXPECT_GT(through_the_wall, least);
        for (const double region_size : {0.0, 8.0}) {
            const auto [lit, shaded] = brightness({.region_size = region_size, .light_spacing = 1}, shading);
            EXPECT_NEAR(lit, unbaked, 25);
            EXPECT_LT(shaded, 5);
        }
    }
}

} // namespace
} // namespace drft::test
