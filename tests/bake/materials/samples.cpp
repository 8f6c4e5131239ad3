#include "bake/materials/samples.hpp"

#include "image/internal/codecs.hpp"
#include "import/internal/reader.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace drft::test {
namespace {

ScenePrimitive ball() {
    constexpr std::uint32_t cells = 24;
    ScenePrimitive primitive = sheet(cells);
    primitive.normals.resize(primitive.positions.size());
    for (std::size_t v = 0; v < primitive.positions.size(); ++v) {
        const float round = (primitive.positions[v].x - 0.5F) * 2 * std::numbers::pi_v<float>,
                    up = (primitive.positions[v].y - 0.5F) * std::numbers::pi_v<float>;
        primitive.normals[v] = {std::sin(round) * std::cos(up), std::sin(up), std::cos(round) * std::cos(up)};
        primitive.positions[v] = primitive.normals[v] * 0.46F;
        primitive.tangents.push_back({std::cos(round), 0, -std::sin(round), 1});
    }
    return primitive;
}

} // namespace

SceneImage png_of(std::uint32_t width, const std::vector<std::uint32_t>& texels) {
    const std::span<const std::uint8_t> rgba = {reinterpret_cast<const std::uint8_t*>(texels.data()),
                                                4 * texels.size()};
    return {"texels", import_detail::share(
                          must(image::encode_png({width, static_cast<std::uint32_t>(texels.size()) / width, rgba})))};
}

BitWriter& BitWriter::put(std::uint32_t value, unsigned bits) {
    for (unsigned i = 0; i < bits; ++i, ++count) {
        bytes.resize(count / 8 + 1);
        bytes.back() = static_cast<char>(static_cast<unsigned char>(bytes.back()) | (value >> i & 1) << count % 8);
    }
    return *this;
}

std::string ktx2_of(std::uint32_t width, std::uint32_t height, const std::string& level, const std::string& shared) {
    const auto shared_size = static_cast<std::uint32_t>(shared.size()),
               level_size = static_cast<std::uint32_t>(level.size());
    const std::uint32_t is_etc1s = shared.empty() ? 0 : 1;
    BitWriter out;
    for (const std::uint32_t word : {0U,
                                     1U,
                                     width,
                                     height,
                                     0U,
                                     0U,
                                     1U,
                                     1U,
                                     is_etc1s,
                                     104U,
                                     44U,
                                     0U,
                                     0U,
                                     148U,
                                     0U,
                                     shared_size,
                                     0U,
                                     148 + shared_size,
                                     0U,
                                     level_size,
                                     0U,
                                     level_size,
                                     0U,
                                     44U,
                                     0U,
                                     40U << 16 | 2,
                                     0x10100 + (is_etc1s != 0 ? 163U : 166U),
                                     0x303U,
                                     16U,
                                     0U,
                                     0x037F0000U,
                                     0U,
                                     0U,
                                     UINT32_MAX})
        out.put(word, 32);
    return "\xABKTX 20\xBB\r\n\x1A\n" + out.bytes + shared + level;
}

std::string solid_uastc(std::uint32_t color) {
    return BitWriter().put(0x17, 5).put(color, 32).bytes + std::string(11, '\0');
}

Scene showroom() {
    ScenePrimitive panel = sheet();
    panel.material = 0;
    panel.variants = {{1, 1}};
    panel.uv_sets.push_back(panel.uv_sets[0]);
    for (Vec2& uv : panel.uv_sets[1]) uv = {uv.y, uv.x * 0.5F};
    panel.normals.assign(4, {0, 0, 1});
    panel.morph_targets = {{"lean", std::vector<Vec3>(4, {0, 0, 1}), {{}, {0.6F, 0, -0.2F}, {}, {}}}};
    Scene scene = scene_of({panel});
    scene.variants = {"day", "night"};
    scene.images = {png_of(2, {0xFF0000FF, 0x8000FF00}),
                    png_of(1, {0xFFFF8080}),
                    {"basis", import_detail::share(ktx2_of(4, 4, solid_uastc(0xFF102030)))}};
    SceneMaterial lacquer = {
        .name = "lacquer",
        .base_color = {0.5F, 0.25F, 0, 1},
        .metallic = 0.25F,
        .roughness = 0.75F,
        .emissive = {2, 1, 0},
        .occlusion_strength = 0.5F,
        .transmission = 0.125F,
        .diffuse_transmission = 0.375F,
        .base_color_map = {.image = 0,
                           .offset = {0.5F, 0},
                           .rotation = 0.5F,
                           .scale = {2, 4},
                           .wrap_u = SceneWrap::clamp,
                           .wrap_v = SceneWrap::mirror,
                           .magnify = MapFilter::nearest,
                           .mip = MipFilter::none},
        .emissive_map = {.image = 2, .scale = {0.3F, 0.7F}},
        .occlusion_map = {.image = 0, .uv_set = 1, .minify = MapFilter::nearest, .mip = MipFilter::nearest},
        .extensions = {1.25F,
                       2,
                       0.5F,
                       {2, 1, 0.5F},
                       0.25F,
                       3,
                       {1, 0.5F, 0.25F},
                       {0.25F, 0.5F, 1},
                       0.75F,
                       0.125F,
                       2,
                       {0.5F, 0, 1},
                       0.625F,
                       0.875F,
                       1.75F,
                       50,
                       600,
                       0.375F,
                       -1}};
    for (std::size_t slot = 5; slot < map_slot_count; ++slot) {
        constexpr std::uint8_t channels[] = {0, 1, 0, 1, 0, 3, 0, 0, 3, 0, 1, 0, 3, 0};
        lacquer.extension_maps.push_back(
            {static_cast<MapSlot>(slot),
             {.image = slot == 9 ? 1 : 0, .offset = {static_cast<float>(slot), 0}, .channel = channels[slot - 5]}});
    }
    scene.materials = {lacquer,
                       {.name = "dark", .base_color = {0, 0, 0.5F, 1}, .unlit = true, .base_color_map = {.image = 1}}};
    scene.meshes.push_back(
        {.lines = {{.indices = {0, 1, 1, 2}, .positions = {{0, 2, 0}, {1, 2, 0}, {1, 3, 0}}}},
         .points = {{.indices = {0, 1}, .positions = {{2, 0, 0}, {3, 1, 0}}, .colors = {{1, 0, 0, 1}, {0, 1, 0, 1}}}}});
    scene.nodes.push_back({.name = "sketch", .mesh = 1});
    scene.nodes.push_back({.name = "lamp", .light = 0});
    scene.lights.push_back({.kind = SceneLightKind::spot});
    scene.clips.push_back({"swing",
                           {{.node = 2, .times = {0, 2}, .values = {0, 0, 0, 0, 8, 0}},
                            {.node = 2, .property = SceneProperty::rotation, .times = {0}, .values = {0, 1, 0, 0}}}});
    return scene;
}

Scene material_balls() {
    constexpr Vec4 red = {0.7F, 0.08F, 0.05F, 1}, gold = {1, 0.75F, 0.35F, 1}, black = {0.01F, 0.01F, 0.01F, 1};
    const std::vector<SceneMaterial> materials = {
        {.base_color = red, .metallic = 0},
        {.base_color = red, .metallic = 0, .roughness = 0.15F},
        {.base_color = gold, .roughness = 0.1F},
        {.base_color = gold, .roughness = 0.6F},
        {.base_color = red, .roughness = 0.5F, .extensions = {.clearcoat = 1}},
        {.base_color = black, .metallic = 0, .extensions = {.sheen_color = {0.3F, 0.4F, 1}, .sheen_roughness = 0.5F}},
        {.base_color = black,
         .metallic = 0,
         .roughness = 0.2F,
         .extensions = {.ior = 2.4F, .specular_color = {0.5F, 2, 1}}},
        {.base_color = {0.2F, 0.2F, 0.2F, 1},
         .roughness = 0.2F,
         .extensions = {.iridescence = 1, .iridescence_ior = 1.7F}},
        {.roughness = 0.2F, .extensions = {.anisotropy = 1, .anisotropy_rotation = 0.8F}},
        {.base_color = {0.3F, 1, 0.4F, 1}, .metallic = 0, .roughness = 0, .transmission = 1},
        {.metallic = 0,
         .roughness = 0,
         .transmission = 1,
         .extensions = {.thickness = 0.4F, .attenuation_distance = 0.4F, .attenuation_color = {0.2F, 0.5F, 1}}},
        {.base_color = black, .metallic = 0, .emissive = {3, 0.5F, 0.1F}}};
    std::vector<ScenePrimitive> primitives(materials.size(), ball());
    primitives.push_back(sheet());
    for (std::size_t i = 0; i < primitives.size(); ++i) primitives[i].material = static_cast<std::int32_t>(i);
    Scene scene = scene_of(primitives);
    for (int i = 0; i < 12; ++i) {
        const int row = i / 4;
        scene.nodes[static_cast<std::size_t>(i)].translation = {i % 4 - 1.5, 1.0 - row, 0};
    }
    scene.nodes.back().translation = {-3, -3, -0.6};
    scene.nodes.back().scale = {6, 6, 1};
    scene.images = {png_of(2, {0xFFD0D0D0, 0xFF606060, 0xFF606060, 0xFFD0D0D0})};
    scene.materials = materials;
    scene.materials.push_back(
        {.metallic = 0, .base_color_map = {.image = 0, .scale = {6, 6}, .magnify = MapFilter::nearest}});
    return scene;
}

std::string studio_hdr() {
    constexpr int width = 256, height = 128;
    std::string file = "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 128 +X 256\n";
    for (int y = 0; y < height; ++y)
        for (int x = 0; x < width; ++x) {
            const bool is_window = x >= 200 && x < 232 && y >= 30 && y < 54;
            file += is_window ? "\xA0\x90\x70\x83" : y < height / 2 ? "\x70\x90\xD0\x80" : "\xA0\x80\x60\x7E";
        }
    return file;
}

} // namespace drft::test
