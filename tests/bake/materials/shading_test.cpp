// glTF's shading model, on baked scenes.

#include <drft/render/renderer.hpp>

#include "bake/materials/samples.hpp"
#include "image/internal/codecs.hpp"
#include "support/folders.hpp"

#include <algorithm>
#include <cmath>

namespace drft::test {
namespace {

/// It sees x from 0 to 4 and y from 0 to 1, from far along +Z, under an even light of 0.5 and no sun.
class GltfShading : public testing::Test {
protected:
    GltfShading() {
        constexpr Vec3 grey = {0.5F, 0.5F, 0.5F};
        frame = {.width = 128,
                 .height = 32,
                 .camera = {{2, 0.5, 100}, {2, 0.5, 0}, 2 * std::atan(0.005F)},
                 .environment = {.toward_sun = {0, 0, 1},
                                 .sun = {},
                                 .sky = grey,
                                 .ground = grey,
                                 .zenith = grey,
                                 .horizon = grey,
                                 .nadir = grey},
                 .quality = {.shadow_side = 0, .ambient_occlusion = false}};
    }

    /// A square for each, side by side.
    static Scene row_of(const std::vector<SceneMaterial>& materials) {
        std::vector<ScenePrimitive> squares(materials.size(), sheet());
        for (std::size_t i = 0; i < squares.size(); ++i) {
            squares[i].material = static_cast<std::int32_t>(i);
            squares[i].normals.assign(4, {0, 0, 1});
            for (Vec3& position : squares[i].positions) position.x += static_cast<float>(i);
        }
        Scene scene = scene_of(squares);
        scene.materials = materials;
        return scene;
    }
    void show(Scene scene) {
        loader.reset();
        source = MemorySource(baked.emplace(std::move(scene)).sink.bytes());
        loader.emplace(must(Loader::create(renderer, {.decoder = &standard_image_decoder()}))).load(source);
        must(loader->finish());
        draw();
    }
    void draw() {
        loader->draw();
        must(renderer.render(frame));
        image = must(renderer.read_image());
    }

    Vec3 levels_at(float x, float y = 0.5F) const {
        const std::uint8_t* texel =
            &image.rgba[4 * (static_cast<std::size_t>((1 - y) * 32) * 128 + static_cast<std::size_t>(x * 32))];
        return {static_cast<float>(texel[0]), static_cast<float>(texel[1]), static_cast<float>(texel[2])};
    }
    /// Before tone mapping, which only takes 0.04 from a color whose channels are all from 0.08 to 0.8.
    Vec3 light_at(float x, float y = 0.5F) const {
        Vec3 light = levels_at(x, y);
        for (std::size_t i = 0; i < 3; ++i) light[i] = std::pow((light[i] / 255 + 0.055F) / 1.055F, 2.4F) + 0.04F;
        return light;
    }

    OffscreenContext context = must(OffscreenContext::create());
    Renderer renderer = must(Renderer::create());
    std::optional<Baked> baked;
    MemorySource source;
    std::optional<Loader> loader;
    FrameOptions frame;
    Image image;
};

/// The picture was drawn by three.js 0.188 in Chromium, from an export of this scene, under the same camera and
/// panorama, with antialiasing and NeutralToneMapping. The two differ in how they filter the panorama.
TEST_F(GltfShading, AVariantKeepsTheVerticesColorsThatTheModelsOwnMaterialHides) {
    std::vector<SceneMaterial> materials(2);
    materials[0].base_color = {1, 0, 0, 1};
    for (SceneMaterial& material : materials) material.unlit = true;
    Scene scene = row_of(materials);
    scene.variants = {"white"};
    for (SceneMesh& mesh : scene.meshes) mesh.primitives[0].colors.assign(4, {0.2F, 0.6F, 0.1F, 1});
    scene.meshes[0].primitives[0].variants = {{0, 1}};
    show(scene);
    EXPECT_TRUE(is_near(levels_at(0.5F), {124, 0, 0}, 1));
    loader->show_variant(0);
    draw();
    EXPECT_TRUE(is_near(levels_at(0.5F), {124, 203, 89}, 1));
}

TEST_F(GltfShading, EachMaterialLooksAsItDoesInThreeJs) {
    constexpr double tolerance = 6; // Of 255: the mean difference within each ball's square.
    frame.width = 192;
    frame.height = 144;
    frame.camera = {.position = {0, 0, 4.5}, .field_of_view = 0.6981317F};
    must(renderer.set_environment_map(bytes_of(studio_hdr())));
    show(material_balls());
    const image::Pixels wanted =
        must(image::decode(bytes_of(read_file(source_path("tests/fixtures/material-balls.png")))));
    ASSERT_EQ(wanted.rgba.size(), image.rgba.size());
    for (std::size_t ball = 0; ball < 12; ++ball) {
        const std::size_t left = 8 + ball % 4 * 44, top = 6 + ball / 4 * 44;
        int sum = 0;
        for (std::size_t y = top; y < top + 44; ++y)
            for (std::size_t i = 4 * (y * 192 + left); i < 4 * (y * 192 + left + 44); ++i)
                sum += std::abs(image.rgba[i] - wanted.rgba[i]);
        EXPECT_LE(sum / (3.0 * 44 * 44), tolerance) << "ball " << ball;
    }
}

TEST_F(GltfShading, WhiteSurfacesVanishUnderEvenLightAndColoredOnesShowTheirColor) {
    show(row_of({{.metallic = 0, .roughness = 0.6F},
                 {.roughness = 0.9F},
                 {.base_color = {0.8F, 0.4F, 0.2F, 1}, .roughness = 0},
                 {.base_color = {0.8F, 0.4F, 0.2F, 1}, .metallic = 0, .roughness = 0}}));
    EXPECT_TRUE(is_near(light_at(0.5F), {0.5F, 0.5F, 0.5F}, 0.01));
    EXPECT_TRUE(is_near(light_at(1.5F), {0.5F, 0.5F, 0.5F}, 0.01));
    EXPECT_TRUE(is_near(light_at(2.5F), {0.4F, 0.2F, 0.1F}, 0.01));
    EXPECT_TRUE(is_near(light_at(3.5F), Vec3{0.4F, 0.2F, 0.1F} * 0.96F + Vec3{0.02F, 0.02F, 0.02F}, 0.01));

    // Head on, a lobe of roughness r gives F0 / (4 r^4), besides the diffuse light that F0 leaves.
    frame.environment = {.toward_sun = {0, 0, 1}, .sun = {0.5F, 0.5F, 0.5F}, .sky = {}, .ground = {}};
    draw();
    EXPECT_NEAR(light_at(0.5F).x, 0.5 * (0.96 + 0.04 / (4 * 0.1296)), 0.01);
}

TEST_F(GltfShading, UnlitSurfacesPointsAndLinesShowTheirColorExactlyThroughTheirOwnSamplers) {
    SceneMaterial clamped = {
        .unlit = true,
        .base_color_map = {.image = 0, .scale = {2, 1}, .wrap_u = SceneWrap::clamp, .magnify = MapFilter::nearest}};
    SceneMaterial second = clamped;
    second.base_color_map = {.image = 0, .uv_set = 1, .magnify = MapFilter::nearest};
    Scene scene = row_of({clamped, {.base_color = {1, 0, 1, 1}, .unlit = true}});
    scene.images = {png_of(2, {0xFF0180FF, 0xFFFA0A03})};
    scene.materials.push_back(second);
    scene.variants = {"other"};
    scene.meshes[0].primitives[0].uv_sets.emplace_back(4, Vec2{0.25F, 0.5F});
    for (SceneMesh& mesh : scene.meshes) mesh.primitives[0].variants = {{0, 2}};
    scene.meshes[1].points = {
        {.indices = {0, 1}, .positions = {{2.5F, 0.5F, 0}, {2.5F, 3, 0}}, .colors = {{0, 1, 0, 1}, {0, 1, 0, 1}}}};
    scene.meshes[1].lines = {{.indices = {0, 1}, .positions = {{3, 15.5F / 32, 0}, {4, 15.5F / 32, 0}}}};
    frame.environment.exposure = 0.25F;
    show(scene);
    EXPECT_EQ(levels_at(0.22F), (Vec3{255, 128, 1}));
    EXPECT_EQ(levels_at(0.28F), (Vec3{3, 10, 250}));
    EXPECT_EQ(levels_at(0.6F), (Vec3{3, 10, 250}));
    EXPECT_EQ(levels_at(1.5F), (Vec3{255, 0, 255}));
    EXPECT_EQ(levels_at(2.5F), (Vec3{0, 255, 0}));
    EXPECT_EQ(levels_at(3.5F, 0.49F), (Vec3{255, 255, 255}));

    loader->show_variant(0);
    draw();
    EXPECT_EQ(levels_at(0.6F), (Vec3{255, 128, 1}));
    EXPECT_EQ(levels_at(1.2F), (Vec3{255, 128, 1})) << "the green that its vertices lack is the variant's";

    frame.shading = Shading::driftengine;
    draw();
    EXPECT_EQ(levels_at(2.5F), levels_at(2.9F));
    EXPECT_LT(levels_at(1.5F).x, 128);
}

TEST_F(GltfShading, GlassTintsAbsorbsAndBends) {
    const SceneMaterial thick = {
        .metallic = 0,
        .roughness = 0,
        .transmission = 1,
        .extensions = {.thickness = 2, .attenuation_distance = 1, .attenuation_color = {1, 0.7F, 0.5F}}};
    Scene scene = row_of({{.base_color = {0.5F, 1, 0.25F, 1}, .metallic = 0, .roughness = 0, .transmission = 1},
                          thick,
                          thick,
                          {.base_color = {0.2F, 0.2F, 0.2F, 1}, .unlit = true}});
    // A ray that meets a face at 53 degrees goes on at 32, and so 0.7 aside in a thickness of 2.
    scene.meshes[2].primitives[0].normals.assign(4, {-0.8F, 0, 0.6F});
    show(scene);
    const Vec3 reflected = {0.02F, 0.02F, 0.02F};
    EXPECT_TRUE(is_near(light_at(0.5F), Vec3{0.5F, 1, 0.25F} * 0.48F + reflected, 0.01));
    EXPECT_TRUE(is_near(light_at(1.5F), Vec3{1, 0.49F, 0.25F} * 0.48F + reflected, 0.01));
    EXPECT_NEAR(light_at(2.2F).x, 0.5F, 0.01);
    EXPECT_LT(light_at(2.4F).x, 0.25F);
}

TEST_F(GltfShading, EveryMorphTargetMovesAndTurnsTheSurface) {
    Scene scene = row_of({{.metallic = 0, .extensions = {.specular = 0}}});
    scene.meshes[0].primitives[0].morph_targets.assign(
        12, {"", std::vector<Vec3>(4, {0.25F, 0, 0}), std::vector<Vec3>(4, Vec3{0.8F, 0, -0.4F} / 12.0F)});
    frame.environment = {.toward_sun = {0, 0, 1}, .sun = {0.5F, 0.5F, 0.5F}, .sky = {}, .ground = {}};
    show(scene);
    EXPECT_NEAR(light_at(0.5F).x, 0.5F, 0.01);
    must(loader->set_morph_weights(std::vector<float>(12, 1)));
    draw();
    EXPECT_NEAR(light_at(3.5F).x, 0.3F, 0.01);
    frame.shading = Shading::driftengine;
    draw();
    EXPECT_NEAR(light_at(2.5F).x - 0.04F, 0.5F, 0.01);
}

TEST_F(GltfShading, ADamagedPanoramaIsRefusedByName) {
    EXPECT_TRUE(fails(renderer.set_environment_map(bytes_of("GIF89a")), ErrorCode::unsupported, "environment map"));
}

} // namespace
} // namespace drft::test
