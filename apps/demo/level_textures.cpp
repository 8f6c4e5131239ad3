#include "base/internal/try.hpp"
#include "image/internal/codecs.hpp"
#include "model_builder.hpp"

#include <algorithm>
#include <cmath>

namespace drft::demo {
namespace {

constexpr std::uint32_t texture_side = 512;

/// From -0.5 to 0.5, with detail from `cells` across the texture down.
float mottle(float u, float v, int cells, int layer) {
    float sum = 0, weight = 0.45F;
    for (int octave = 0; octave < 4; ++octave, cells *= 3, weight *= 0.62F)
        sum +=
            weight *
            (smooth_noise(u * static_cast<float>(cells), v * static_cast<float>(cells), cells, layer + octave) - 0.5F);
    return sum;
}

/// `texel_at` gives each texel's three coded values, from 0 to 1.
template <class TexelAt>
Result<Array<std::byte>> paint(TexelAt texel_at) {
    DRFT_TRY_ASSIGN(image::Pixels pixels, image::allocate_pixels(texture_side, texture_side));
    std::uint8_t* out = pixels.rgba.data();
    for (std::uint32_t y = 0; y < texture_side; ++y) {
        for (std::uint32_t x = 0; x < texture_side; ++x) {
            const Vec3 texel = texel_at(x, y);
            for (const float value : {texel.x, texel.y, texel.z, 1.0F})
                *out++ = static_cast<std::uint8_t>(std::lround(std::clamp(value, 0.0F, 1.0F) * 255));
        }
    }
    return image::encode_jpeg(pixels, {.quality = 92, .full_chroma = true});
}

float share_of_side(std::uint32_t texel) {
    return (static_cast<float>(texel) + 0.5F) / texture_side;
}

} // namespace

Result<StoneTextures> paint_stones(int courses, int stones_a_course, int layer) {
    std::vector<float> heights(texture_side * texture_side);
    const auto stone_at = [&](std::uint32_t x, std::uint32_t y) {
        const float u = share_of_side(x), v = share_of_side(y), rough = mottle(u, v, 7, layer);
        const float down = v * static_cast<float>(courses);
        const int course = static_cast<int>(down);
        // Each course starts somewhere else, and its joints stray from even spacing.
        const float along = (u + 1 + lattice_value(course, layer, 1)) * static_cast<float>(stones_a_course);
        const auto joint = [&](int stone) {
            return static_cast<float>(stone) + 0.5F * lattice_value(course, stone % stones_a_course, layer);
        };
        int stone = static_cast<int>(along);
        if (along < joint(stone)) --stone;
        const float from_end =
            std::min(along - joint(stone), joint(stone + 1) - along) / static_cast<float>(stones_a_course);
        const float from_side = std::min(down - std::floor(down), std::ceil(down) - down) / static_cast<float>(courses);
        const float face =
            std::clamp((std::min(from_end, from_side) * texture_side + 3 * rough - 0.5F) / 2.5F, 0.0F, 1.0F);

        const auto trait = [&](int which) { return lattice_value(course, stone % stones_a_course, layer + which); };
        heights[y * texture_side + x] = face * (2 - face) * (1 + 0.5F * trait(3)) + 2.2F * rough;
        const Vec3 tone =
            mix({0.95F, 0.89F, 0.8F}, {0.9F, 0.89F, 0.87F}, trait(4)) * (0.86F + 0.15F * trait(5) + 0.22F * rough);
        return mix({0.56F, 0.53F, 0.47F}, tone, face);
    };
    const auto normal_at = [&](std::uint32_t x, std::uint32_t y) {
        const auto at = [&](std::uint32_t column, std::uint32_t row) {
            return heights[row % texture_side * texture_side + column % texture_side];
        };
        // Green points up the texture.
        return normalize(Vec3{at(x - 1, y) - at(x + 1, y), at(x, y + 1) - at(x, y - 1), 2}) * 0.5F +
               Vec3{0.5F, 0.5F, 0.5F};
    };
    StoneTextures textures;
    DRFT_TRY_ASSIGN(textures.albedo, paint(stone_at));
    DRFT_TRY_ASSIGN(textures.normals, paint(normal_at));
    return textures;
}

Result<Array<std::byte>> paint_plaster() {
    return paint([](std::uint32_t x, std::uint32_t y) {
        return Vec3{0.94F, 0.94F, 0.94F} + Vec3{0.17F, 0.2F, 0.23F} * mottle(share_of_side(x), share_of_side(y), 5, 40);
    });
}

} // namespace drft::demo
