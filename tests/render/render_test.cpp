#include "image/internal/codecs.hpp"
#include "scenes/random.hpp"
#include "support/folders.hpp"
#include "support/model_file.hpp"
#include "support/process.hpp"

#include <drft/render/renderer.hpp>

#include <bit>
#include <cmath>

// Expected colors are worked out from the shading rules in docs/rendering.md, in linear light.

namespace drft::test {
namespace {

constexpr std::uint32_t side = 64;
/// Of linear light: two steps of an 8-bit image at mid grey.
constexpr float tolerance = 0.015F;
constexpr Vec3 white = {1, 1, 1}, red = {1, 0, 0}, green = {0, 1, 0}, blue = {0, 0, 1}, backdrop = {0.1F, 0.1F, 0.1F};

Mat4 moved_by(Vec3 offset, Vec3 scale = white) {
    return compose<float>(offset, {}, scale);
}

int largest_difference(const Image& a, const Image& b) {
    int largest = 0;
    for (std::size_t i = 0; i < a.rgba.size(); ++i) largest = std::max(largest, std::abs(a.rgba[i] - b.rgba[i]));
    return largest;
}

/// It sees x and y from -2 to 2, from far along +Z, under an even light of 0.5 and no sun.
class Render : public testing::Test {
protected:
    Render() {
        frame.width = frame.height = side;
        frame.camera = {.position = {0, 0, 100}, .field_of_view = 2 * std::atan(0.02F)};
        frame.environment = {.toward_sun = {0, 0, 1},
                             .sun = {},
                             .sky = white * 0.5F,
                             .ground = white * 0.5F,
                             .zenith = backdrop,
                             .horizon = backdrop,
                             .nadir = backdrop};
        frame.quality = {.shadow_side = 256, .ambient_occlusion = false};
    }

    void load(LoaderOptions options = {}) {
        options.decoder = &standard_image_decoder();
        bytes = file.write();
        loader.reset();
        loader.emplace(must(Loader::create(renderer, options))).load(source = MemorySource(bytes_of(bytes)));
    }
    void draw() {
        loader->draw();
        frame.lights = loader->lights();
        statistics = must(renderer.render(frame));
        image = must(renderer.read_image());
    }
    void show(const LoaderOptions& options = {}) {
        load(options);
        must(loader->finish());
        draw();
    }

    Vec3 at(float x, float y) const {
        const auto column = static_cast<std::size_t>((x + 2) * side / 4),
                   row = static_cast<std::size_t>((2 - y) * side / 4);
        Vec3 light;
        for (std::size_t c = 0; c < 3; ++c) {
            const float coded = static_cast<float>(image.rgba[4 * (row * side + column) + c]) / 255;
            light[c] = coded <= 0.04045F ? coded / 12.92F : std::pow((coded + 0.055F) / 1.055F, 2.4F);
        }
        return light;
    }
    testing::AssertionResult shows(float x, float y, Vec3 expected, float within = tolerance) const {
        const Vec3 seen = at(x, y);
        if (max_component(abs(seen - expected)) <= within) return testing::AssertionSuccess();
        return testing::AssertionFailure() << "it shows " << seen.x << ", " << seen.y << ", " << seen.z;
    }

    OffscreenContext context = must(OffscreenContext::create());
    Renderer renderer = must(Renderer::create());
    ModelFile file;
    std::string bytes;
    MemorySource source;
    std::optional<Loader> loader;
    FrameOptions frame;
    FrameStatistics statistics;
    Image image;
};

TEST_F(Render, SkySunHighlightEmissionAndReflection) {
    frame.environment.sky = {0.4F, 0.2F, 0.2F};
    frame.environment.ground = {0, 0.2F, 0.4F};
    frame.environment.sun = white * 0.2F;
    const Vec3 lit = {0.4F, 0.4F, 0.5F};
    const std::vector<float> rough(4, 0.8F), smooth(4, 0);
    const std::vector<Vec3> glow(4, blue);
    const std::vector<Vec4> shaded(4, {0, 0, 1, 1});
    file.add_square({-1.3F, 1, 0}, 0.5F, {{1, 0.5F, 0}});
    file.add_square({0, 1, 0}, 0.5F, {.color = {}, .specular = 0.5F}).arrays.roughness = rough;
    file.add_square({1.3F, 1, 0}, 0.5F, {.color = red, .emissive = 0.25F});
    file.add_square({-1.3F, -1, 0}, 0.5F, {.color = red, .emissive = 0.25F}).arrays.emissive_color = glow;
    file.add_square({0, -1, 0}, 0.5F, {.color = {}}, {.reflectivity = 1}).arrays.roughness = smooth;
    file.add_square({1.3F, -1, 0}, 0.5F).arrays.channel = shaded;
    show();
    EXPECT_TRUE(shows(-1.3F, 1, lit * Vec3{1, 0.5F, 0}));
    EXPECT_TRUE(shows(0, 1, white * 0.1F));
    EXPECT_TRUE(shows(1.3F, 1, {0.65F, 0, 0}));
    EXPECT_TRUE(shows(-1.3F, -1, {0.4F, 0, 0.25F}));
    EXPECT_TRUE(shows(0, -1, Vec3{0.2F, 0.2F, 0.3F} * 0.04F, 0.002F));
    EXPECT_TRUE(shows(1.3F, -1, {0.2F, 0.2F, 0.3F}));
    EXPECT_TRUE(shows(0, 0, backdrop));
}

TEST_F(Render, EveryMap) {
    frame.environment.sky = white * 0.8F;
    frame.environment.ground = white * 0.2F;
    const std::int32_t quarters = file.add_texels(2, {0xFF0000FF, 0xFF00FF00, 0xFFFF0000, 0xFFBCBCBC});
    const std::int32_t metal = file.add_texels(1, {0xFFFFFF80}), upward = file.add_texels(1, {0xFFDADA80});
    file.add_square({-1, 1, 0}, 1, {}, {.albedo = quarters});
    file.add_square({1, 1, 0}, 1, {.color = {}, .emissive = 0.5F}, {.emissive_map = quarters});
    const std::vector<Vec3> glow(4, white);
    file.meshes.back().arrays.emissive_color = glow;
    file.add_square({-1, -1, 0}, 1, {{1, 0.5F, 0}}, {.orm_map = metal, .occlusion_strength = 0.5F});
    file.add_square({1, -1, 0}, 1, {}, {.normal_map = upward});
    show({.texture_wrap = TextureWrap::clamp});
    for (const float x : {-1.0F, 1.0F}) {
        EXPECT_TRUE(shows(x - 0.7F, 1.7F, red * 0.5F));
        EXPECT_TRUE(shows(x + 0.7F, 1.7F, green * 0.5F));
        EXPECT_TRUE(shows(x - 0.7F, 0.3F, blue * 0.5F));
        EXPECT_TRUE(shows(x + 0.7F, 0.3F, white * 0.25F));
    }
    EXPECT_TRUE(shows(-1, -1, Vec3{1, 0.5F, 0} * (0.5F * 0.75F)));
    EXPECT_TRUE(shows(1, -1, white * (0.5F + 0.3F * std::sqrt(0.5F))));
}

TEST_F(Render, GrainAndReliefVaryASurfaceALittle) {
    frame.camera.position.z = 10;
    frame.environment.ground = {};
    const std::vector<float> full(4, 1);
    file.add_square({-0.1F, 0, 0}, 0.1F).arrays.grain = full;
    file.add_square({0.1F, 0, 0}, 0.1F).arrays.relief = full;
    show();
    for (const auto& [left, most] : {std::pair(-1.9F, 0.06F * 0.25F), {0.1F, 0.12F}}) {
        float furthest = 0;
        for (int i = 0; i < 100; ++i)
            furthest =
                std::max(furthest, std::fabs(at(left + 0.018F * float(i), 0.18F * float(i % 10) - 0.9F).x - 0.25F));
        EXPECT_GT(furthest, 0.004F);
        EXPECT_LT(furthest, most + 0.003F);
    }
}

TEST_F(Render, EveryCodecLooksAsItsDecoderSays) {
    scenes::Random random(6);
    image::Pixels plain = must(image::allocate_pixels(side, side));
    for (std::size_t i = 0; i < plain.rgba.size(); ++i) plain.rgba[i] = i % 4 == 1 ? 188 : i % 4 == 3 ? 255 : 0;
    for (const auto& [codec, encoded] : {std::pair(TextureCodec::png, must(image::encode_png(plain))),
                                         std::pair(TextureCodec::jpeg, must(image::encode_jpeg(plain))),
                                         std::pair(TextureCodec::webp, must(image::encode_webp(plain)))}) {
        file = {};
        file.add_square({}, 2, {}, {.albedo = file.add_texture({.codec = codec}, encoded)});
        show();
        EXPECT_TRUE(shows(0, 0, green * 0.25F));
    }

    // Random blocks, a texel to a pixel, against the driver's own decoder. BC7's cover every mode and partition.
    constexpr std::uint32_t texels = 256;
    frame.width = frame.height = texels;
    for (const std::uint32_t format : {1U, 2U, 3U, 4U, 5U, 7U}) {
        std::vector<std::byte> blocks(image::block_level_bytes(format, texels, texels));
        for (std::byte& byte : blocks) byte = static_cast<std::byte>(random.next());
        for (std::size_t block = 0; format == 7 && block < blocks.size() / 16; ++block) {
            const auto start =
                static_cast<std::uint16_t>((random.next() << 7 | (block / 8 % 64) << 1 | 1) << block % 8);
            std::memcpy(&blocks[16 * block], &start, 2);
        }
        const image::Pixels decoded = must(image::decode_blocks(format, texels, texels, blocks));
        file = {};
        file.add_square({}, 2, {}, {.blend = true});
        show();
        const auto draw_with = [&](std::optional<BlockFormat> layout, Bytes data) {
            Part part = loader->parts()[0];
            part.albedo = must(renderer.create_texture({.width = texels, .height = texels, .blocks = layout}));
            must(renderer.write_texture(part.albedo, {0, 0, texels, data}));
            renderer.draw(part);
            must(renderer.render(frame));
            return must(renderer.read_image());
        };
        // Near black, one step of linear light is up to seven of the image's.
        frame.environment.sky = frame.environment.ground = white * 0.02F;
        EXPECT_LE(largest_difference(draw_with(BlockFormat{format}, blocks),
                                     draw_with({}, std::as_bytes(std::span(decoded.rgba)))),
                  1)
            << "BC" << format;
    }
}

TEST_F(Render, BlocksGoThroughTheLoaderAsTheyAreOrDecoded) {
    const std::uint8_t red_block[] = {0x00, 0xF8, 0, 0, 0, 0, 0, 0}, full_block[] = {255, 255, 0, 0, 0, 0, 0, 0};
    for (const auto& [format, block, x] :
         {std::tuple(BlockFormat::bc1, red_block, -1.0F), {BlockFormat::bc4, full_block, 1.0F}}) {
        MemorySink sink;
        must(write_block_image({format, true, 3, 3, 1, {std::as_bytes(std::span(block, 8))}}, sink));
        file.add_square({x, 0, 0}, 1, {}, {.albedo = file.add_texture({"", TextureCodec::blocks, 3, 3}, sink.bytes())});
    }
    show();
    EXPECT_TRUE(shows(-1, 0, red * 0.5F) && shows(1, 0, red * 0.5F));
    EXPECT_EQ(statistics.texture_bytes, 8U + 4 * (9 + 1)) << "BC4 has no sRGB form, so it is decoded";
}

TEST_F(Render, CutOutsAndBackFaces) {
    const std::int32_t half_clear = file.add_texels(2, {0x40FFFFFF, 0xC0FFFFFF});
    file.add_square({-1, 1, 0}, 1, {}, {.albedo = half_clear, .cutout = 0.5F});
    file.add_square({1, 1, 0}, 1, {}, {.albedo = half_clear});
    frame.environment.sun = white * 0.1F;
    for (const float x : {-1.0F, 1.0F})
        file.add(MeshBuilder().add_quad({x - 1, -2, 0}, {x - 1, 0, 0}, {x + 1, 0, 0}, {x + 1, -2, 0}),
                 {.double_sided = x > 0});
    show();
    EXPECT_TRUE(shows(-1.5F, 1, backdrop) && shows(-0.5F, 1, white * 0.6F));
    EXPECT_TRUE(shows(0.5F, 1, white * 0.6F)) << "alpha means nothing to an opaque surface";
    EXPECT_TRUE(shows(-1, -1, backdrop) && shows(1, -1, white * 0.6F));
}

TEST_F(Render, BlendingIsSortedAcrossMergedPartsAndInstances) {
    // From the back: red, green, blue. Red and blue merge, and green's nearer copy comes first in the file.
    file.add_square({0, 0, 1}, 1, {blue}, {.opacity = 0.5F});
    file.add_square({0, 0, -1}, 1, {red}, {.opacity = 0.5F});
    file.add_square({}, 1, {green}, {.opacity = 0.5F});
    const Mat4 matrices[] = {moved_by({1, 0, 2}, white * 0.5F), moved_by({})};
    const InstanceGroup group = {2, matrices};
    file.asset.instances = {&group, 1};
    show();
    EXPECT_EQ(loader->parts().size(), 2U);
    const Vec3 three = backdrop / 8 + (red / 8 + green / 4 + blue / 2) * 0.5F;
    EXPECT_TRUE(shows(0, 0, three));
    EXPECT_TRUE(shows(0.75F, 0, (three + green * 0.5F) / 2));
}

TEST_F(Render, GlassTintsAndFrostBlursWhatIsBehind) {
    file.add_square({-2, 0, -1}, 2);
    file.add_square({2, 0, -1}, 2, {.color = {}});
    file.add_square({0, 1, 0}, 1, {.color = {}}, {.transmission = 0.5F, .tint = {1, 0.5F, 0}});
    file.add_square({0, -1, 0}, 1, {.color = {}}, {.transmission = 1, .frost = 1});
    show();
    EXPECT_TRUE(shows(-0.08F, 1, Vec3{1, 0.5F, 0} * (0.5F * 0.5F * 0.96F)) && shows(0.08F, 1, {}));
    EXPECT_TRUE(shows(-0.9F, -1, white * 0.48F));
    EXPECT_TRUE(shows(0.02F, -1, white * 0.2F, 0.1F));
}

TEST_F(Render, MirroredInstancesKeepTheirFronts) {
    frame.environment.sun = white * 0.1F;
    file.add(MeshBuilder().add_box({}, white * 0.5F, {red}).add_box({0, 0, 0.6F}, white * 0.2F, {green}));
    const Mat4 matrices[] = {moved_by({-1, 0, 0}), moved_by({1, 0, 0}, {-1, 1, 1})};
    const InstanceGroup group = {0, matrices};
    file.asset.instances = {&group, 1};
    show();
    for (const float x : {-1.0F, 1.0F}) EXPECT_TRUE(shows(x, 0, green * 0.6F) && shows(x, 0.4F, red * 0.6F));
    EXPECT_TRUE(shows(0, 0, backdrop));
    EXPECT_EQ(statistics.draws, 1U);
}

TEST_F(Render, PunctualLights) {
    frame.environment.sky = frame.environment.ground = {};
    file.add_square({}, 2);
    const float pi = 3.14159265F;
    const Light lights[] = {
        {.kind = LightKind::point, .position = {-1, 0, 2}, .color = red, .intensity = 2 * pi},
        {.kind = LightKind::spot,
         .position = {1, 0, 2},
         .color = green,
         .intensity = 2 * pi,
         .inner_cone = 0.1F,
         .outer_cone = 0.2F},
        {.kind = LightKind::directional, .direction = {0, -0.8F, -0.6F}, .color = blue, .intensity = pi / 2},
        {.kind = LightKind::point, .position = {0, 0, 2}, .intensity = 100, .range = 1.9F}};
    file.asset.lights = lights;
    show();
    EXPECT_TRUE(shows(-1, 0, {0.5F, 0, 0.3F}));
    EXPECT_TRUE(shows(1, 0, {0.25F * std::sqrt(0.5F), 0.5F, 0.3F}));
    EXPECT_LT(at(1, 0.6F).y, tolerance);
}

TEST_F(Render, TheSunCastsShadowsAndCornersAreDarker) {
    frame.environment.toward_sun = {0.6F, 0, 0.8F};
    frame.environment.sun = white * 0.2F;
    file.add_square({}, 2);
    file.add_square({0.75F, 1, 1}, 0.3F);
    file.add(MeshBuilder().add_box({0, -1, 0}, {0.5F, 0.5F, 0.2F}));
    show();
    EXPECT_TRUE(shows(0, 1, white * 0.5F));
    EXPECT_TRUE(shows(-1, 1, white * 0.66F) && shows(0.75F, 1, white * 0.66F) && shows(0.55F, -1, white * 0.66F));
    frame.quality.ambient_occlusion = true;
    draw();
    EXPECT_TRUE(shows(-1, 1, white * 0.66F));
    EXPECT_LT(at(0.55F, -1).x, 0.6F);
}

TEST_F(Render, ClipsMoveSkinsAndWeightsMoveMorphs) {
    const std::vector<Vec4> first(4), second(4, {1, 0, 0, 0}), half(4, {0.5F, 0, 0, 0});
    Mesh& skinned = file.add_square({-1, -1, 0}, 0.3F).arrays;
    skinned.joints = first;
    skinned.joints2 = second;
    skinned.weights = skinned.weights2 = half;
    std::vector<Vec3> deltas;
    for (int vertex = 0; vertex < 4; ++vertex) deltas.insert(deltas.end(), {{-9, 0, 0}, {0, 4, 0}});
    file.add_square({1, -1, 0}, 0.3F).morph = {2, deltas};
    const SkinJoint joints[2];
    const Mat4 binds[2];
    const Skin skin = {joints, binds};
    const float times[] = {0, 2}, values[] = {0, 0, 0, 0, 8, 0};
    const Track track = {1, TrackProperty::translation, times, values};
    const Clip clip = {"rise", 2, {&track, 1}};
    file.asset.skins = {&skin, 1};
    file.asset.clips = {&clip, 1};
    show();
    for (const float x : {-1.0F, 1.0F}) EXPECT_TRUE(shows(x, -1, white * 0.5F) && shows(x, 1, backdrop));
    loader->pose(0, 1);
    must(loader->set_morph_weights(std::array{0.0F, 0.5F}));
    draw();
    for (const float x : {-1.0F, 1.0F}) EXPECT_TRUE(shows(x, 1, white * 0.5F) && shows(x, -1, backdrop));
}

TEST_F(Render, SplatsAreSortedGaussiansWhoseColorFollowsTheView) {
    const auto word = [](float value) { return std::bit_cast<std::uint32_t>(value); };
    constexpr std::uint32_t quarter = 0x3400, one = 0x3C00, grey = 0x80808080;
    const std::uint32_t records[] = {
        // Red in front of green, both half opaque, with a deviation of 0.5.
        0, word(1), word(1), 0x800000FF, quarter, quarter << 16, quarter << 16, word(0.5F), grey, grey, 0x80, 0, 0,
        word(1), word(-1), 0x8000FF00, quarter, quarter << 16, quarter << 16, word(0.5F), grey, grey, 0x80, 0,
        // Long in x, and bluer when seen along +Z.
        0, word(-1), 0, 0xFF800000, one, quarter << 16, quarter << 16, word(1), grey, 0x8080FF80, 0x80, word(0.4F)};
    file.asset.splats = Splats{.words_per_splat = 12, .bounds = {{0, -1, -1}, {0, 1, 1}}, .records = records};
    frame.environment.zenith = frame.environment.horizon = frame.environment.nadir = {};
    show();
    EXPECT_EQ(statistics.splats, 3U);
    EXPECT_TRUE(shows(0, 1, {0.5F, 0.25F, 0}));
    EXPECT_TRUE(shows(0, -1, blue * 0.076F, 0.004F));
    EXPECT_TRUE(shows(1, -1, blue * (0.076F * std::exp(-0.5F)), 0.004F));
    frame.camera.position.z = -100;
    draw();
    EXPECT_TRUE(shows(0, 1, {0.25F, 0.5F, 0}));
    EXPECT_TRUE(shows(0, -1, blue * 0.444F));
}

TEST_F(Render, EdgesAreSmoothedBrightLightRollsOffAndPartsFadeIn) {
    file.add_square({-1 + 2.0F / side, 1, 0}, 1);
    file.add_square({1, -1, 0}, 1, {.color = {1, 0.1F, 0}, .emissive = 2});
    show();
    EXPECT_TRUE(shows(0.01F, 1, (white * 0.5F + backdrop) / 2));
    EXPECT_GT(at(1, -1).x, 0.9F);
    EXPECT_LT(at(1, -1).x, 0.99F);

    Part part = loader->parts()[0];
    part.reveal = 0.25F;
    renderer.draw(part);
    must(renderer.render(frame));
    image = must(renderer.read_image());
    float mean = 0;
    for (int i = 0; i < 400; ++i) mean += at(-1.6F + float(i % 20) / 16, 0.4F + std::floor(float(i) / 20) / 16).x / 400;
    EXPECT_NEAR(mean, 0.2F, tolerance);
}

TEST_F(Render, TheMergeLeavesTheImageAsItWas) {
    file = crowd_of_parts();
    frame = {.width = 160, .height = 100, .camera = {{2, 4, 9}, {0, 2, 0}}, .quality = {.shadow_side = 256}};
    show({.merge = false});
    EXPECT_EQ(loader->parts().size(), 187U);
    const Image before = std::move(image);
    const std::uint64_t triangles = statistics.triangles;
    show();
    EXPECT_EQ(loader->parts().size(), 7U);
    EXPECT_EQ(statistics.triangles, triangles);
    EXPECT_LE(largest_difference(before, image), 1);
}

TEST(Camera, BoundsAtTheEndOfTheFloatsStillGiveOne) {
    for (const Aabb& bounds : {Aabb{}, Aabb{white * 3e38F, white * 3.4e38F}, Aabb{{}, white * 3.4e38F}})
        EXPECT_TRUE(is_finite(frame_bounds(bounds, 1).position));
}

class RenderCommand : public testing::Test {
protected:
    Finished render(const std::string& input, std::vector<std::string> options = {}) const {
        options.insert(options.begin(), {"render", input, "-o", output, "--size", "48x32"});
        return run_drft(options);
    }
    /// Pixels that are redder than the backdrop.
    int red_pixels() const {
        const image::Pixels pixels = must(image::decode(bytes_of(read_file(output))));
        EXPECT_EQ(pixels.width * 100 + pixels.height, 4832U);
        int count = 0;
        for (std::size_t i = 0; i < pixels.rgba.size(); i += 4)
            count += pixels.rgba[i] > pixels.rgba[i + 2] + 30 ? 1 : 0;
        return count;
    }
    static std::string two_squares() {
        ModelFile file;
        file.add_square({999, 0, 0}, 1, {red},
                        {.albedo = file.add_texture({"broken.png"}, bytes_of("\x89PNG\r\n\x1A\nno more"))});
        file.add_square({1001, 0, 0}, 1, {red});
        return file.write();
    }

    const ScratchFolder folder;
    const std::string output = folder / "out.png", bytes = two_squares(), model = folder.write("model.drft", bytes);
};

TEST_F(RenderCommand, FramesTheModelAndShowsWhatTheFirstBytesGive) {
    const Finished whole = render(model);
    EXPECT_EQ(whole.status, 0);
    EXPECT_TRUE(contains(whole.err, "warning: picture 0, \"broken.png\", is left out"));
    const int all = red_pixels();
    EXPECT_GT(all, 48 * 32 / 4);

    EXPECT_EQ(render(model, {"--bytes", std::to_string(bytes.size() - 100)}).status, 0);
    EXPECT_NEAR(red_pixels(), all / 2.0, all / 5.0);
    const std::string cut = folder.write("cut.drft", bytes.substr(0, bytes.size() - 100));
    EXPECT_EQ(render(cut, {"--bytes", std::to_string(bytes.size() - 100)}).status, 0);
    EXPECT_EQ(render(model, {"-o", folder / "out.JPG"}).status, 0);
    EXPECT_EQ(image::identify(bytes_of(read_file(folder / "out.JPG"))), image::FileKind::jpeg);
    EXPECT_EQ(render(model, {"--bytes", "0"}).status, 0);
    EXPECT_EQ(red_pixels(), 0);
    EXPECT_EQ(render(model, {"--from", "1000,0,1", "--to", "1000,0,0"}).status, 0);
    EXPECT_EQ(red_pixels(), 48 * 32);
}

TEST_F(RenderCommand, AnUnknownClipGetsItsNearMatch) {
    std::string clips;
    for (const char* name :
         {"Walking_Backwards", "Sitting_Idle", "Idle", "Jump_Start", "Jump_Land", "Running_Strafe_Left"})
        clips += std::string("<animation_clip name='") + name + "'><instance_animation url='#a'/></animation_clip>";
    const std::string source = folder.write("a.dae",
                                            R"(<COLLADA version="1.4.1"><library_geometries><geometry id="g"><mesh>
        <source id="p"><float_array id="f" count="9">0 0 0 1 0 0 0 1 0</float_array><technique_common>
        <accessor source="#f" count="3" stride="3"><param name="X"/><param name="Y"/><param name="Z"/></accessor>
        </technique_common></source><vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
        <triangles count="1"><input semantic="VERTEX" source="#v" offset="0"/><p>0 1 2</p></triangles></mesh></geometry>
        </library_geometries><library_animations><animation id="a"><source id="k"><float_array>0 1</float_array></source>
        <sampler id="s"><input semantic="INPUT" source="#k"/><input semantic="OUTPUT" source="#k"/></sampler>
        <channel source="#s" target="n/t.X"/></animation></library_animations><library_visual_scenes>
        <visual_scene id="w"><node id="n"><translate sid="t">0 0 0</translate><instance_geometry url="#g"/></node>
        </visual_scene></library_visual_scenes><scene><instance_visual_scene url="#w"/></scene>
        <library_animation_clips>)" + clips + "</library_animation_clips></COLLADA>");
    ASSERT_EQ(run_drft({"bake", source, "-o", folder / "a.drft"}).status, 0);
    EXPECT_TRUE(contains(render(folder / "a.drft", {"--clip", "idle"}).err,
                         "(did you mean \"Idle\"?); the file has 6, which `drft info` lists\n"));
}

TEST_F(RenderCommand, BadInputGivesOneLineAndNoImage) {
    for (const std::string& input :
         {folder / "missing.drft", folder.write("empty.drft", ""), folder.write("wrong.drft", std::string(99, 'v')),
          folder.write("cut.drft", bytes.substr(0, bytes.size() - 100))}) {
        const Finished refused = render(input);
        EXPECT_EQ(refused.status, 1);
        EXPECT_TRUE(contains(refused.err, input));
        EXPECT_EQ(refused.err.find('\n'), refused.err.size() - 1);
    }
    EXPECT_TRUE(contains(render(model, {"--clip", "run"}).err, "no clip is named \"run\""));
    EXPECT_EQ(render(model, {"-o", model}).status, 1);
    EXPECT_EQ(read_file(model), bytes);
    EXPECT_EQ(render(model, {"--size", "0x4"}).status, 2);
    EXPECT_EQ(render(model, {"--from", "1,2,3"}).status, 2);
    EXPECT_FALSE(exists(output));
}

} // namespace
} // namespace drft::test
