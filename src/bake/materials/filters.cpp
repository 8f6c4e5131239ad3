// Image filters. Downsampling is a box filter, in which a source texel weighs by the area a that it covers. Colours are
// averaged in linear light and weighted by alpha too:
//     c = sum a (alpha + e) linear(c_i) / sum a (alpha + e).
// Resampling is bilinear. A normal with no z has z = sqrt(1 - x^2 - y^2).

#include "bake/materials/texture.hpp"
#include "base/internal/try.hpp"
#include "import/internal/color_space.hpp"
#include "import/internal/reader.hpp"

#include <algorithm>
#include <cmath>

namespace drft::bake_detail {
namespace {

std::uint8_t to_level(float fraction) {
    const auto halves = static_cast<unsigned>(std::clamp(fraction, 0.0F, 1.0F) * 510);
    return static_cast<std::uint8_t>((halves + 1) / 2);
}

class SrgbTable {
public:
    SrgbTable() {
        const auto linear = [](std::size_t halves) {
            return import_detail::linear_color(Vec4{static_cast<float>(halves) / 510}).x;
        };
        for (std::size_t i = 0; i < 256; ++i) linear_[i] = linear(2 * i);
        for (std::size_t i = 0; i < 255; ++i) thresholds_[i] = linear(2 * i + 1);
    }
    float decode(std::uint8_t level) const { return linear_[level]; }
    std::uint8_t encode(float linear) const {
        std::size_t level = 0;
        for (std::size_t step = 128; step > 0; step /= 2) level += thresholds_[level + step - 1] <= linear ? step : 0;
        return static_cast<std::uint8_t>(level);
    }

private:
    float linear_[256] = {}, thresholds_[255] = {};
};

/// A map that stores only x and y leaves z at its lowest.
Vec3 decode_normal(const std::uint8_t* texel) {
    Vec3 normal =
        Vec3{static_cast<float>(texel[0]), static_cast<float>(texel[1]), static_cast<float>(texel[2])} / 127.5F -
        Vec3{1, 1, 1};
    if (normal.z <= 0) normal.z = square_root(std::max(1 - normal.x * normal.x - normal.y * normal.y, 0.0F));
    return normal;
}

void encode_normal(Vec3 normal, std::uint8_t* texel) {
    const Vec3 unit = to_float(normalize(to_double(normal), DVec3{0, 0, 1}));
    for (std::size_t i = 0; i < 3; ++i) texel[i] = to_level(unit[i] * 0.5F + 0.5F);
}

/// Calls `visit(source cell, fraction)` for the cells that one of `count` equal parts of `size` cells covers.
template <class Visit>
void for_each_covered(std::uint64_t part, std::uint64_t count, std::uint64_t size, const Visit& visit) {
    const std::uint64_t begin = part * size, end = begin + size;
    for (std::uint64_t cell = begin / count; cell * count < end; ++cell)
        visit(cell, static_cast<float>(std::min(end, (cell + 1) * count) - std::max(begin, cell * count)) /
                        static_cast<float>(size));
}

} // namespace

Result<image::Pixels> downsample(image::PixelView source, std::uint32_t width, std::uint32_t height,
                                 TextureUsage usage) {
    DRFT_TRY_ASSIGN(image::Pixels out, image::allocate_pixels(width, height));
    const SrgbTable srgb;
    std::uint8_t* written = out.rgba.data();
    for (std::size_t y = 0; y < height; ++y)
        for (std::size_t x = 0; x < width; ++x, written += 4) {
            DVec3 sum;
            double alpha = 0, total = 0;
            for_each_covered(y, height, source.height, [&](std::size_t row, float row_fraction) {
                for_each_covered(x, width, source.width, [&](std::size_t column, float column_fraction) {
                    const std::uint8_t* texel = &source.rgba[(row * source.width + column) * 4];
                    const double fraction = row_fraction * column_fraction;
                    // A wholly transparent area keeps its colour, which filtering on the GPU will show at its rim.
                    const double weight = usage == TextureUsage::color ? fraction * (texel[3] + 0.01) : fraction;
                    const auto level = [&](std::size_t i) {
                        return usage == TextureUsage::color ? srgb.decode(texel[i])
                                                            : static_cast<float>(texel[i]) / 255;
                    };
                    sum += to_double(usage == TextureUsage::normal ? decode_normal(texel)
                                                                   : Vec3{level(0), level(1), level(2)}) *
                           weight;
                    alpha += fraction * texel[3];
                    total += weight;
                });
            });
            const Vec3 mean = to_float(sum / total);
            if (usage == TextureUsage::normal)
                encode_normal(mean, written);
            else
                for (std::size_t i = 0; i < 3; ++i)
                    written[i] = usage == TextureUsage::color ? srgb.encode(mean[i]) : to_level(mean[i]);
            written[3] = to_level(static_cast<float>(alpha / 255));
        }
    return out;
}

void reconstruct_normal_z(image::Pixels& pixels) {
    for (std::uint8_t* texel = pixels.rgba.begin(); texel != pixels.rgba.end(); texel += 4)
        texel[2] = to_level(decode_normal(texel).z * 0.5F + 0.5F);
}

void adjust_normals(image::Pixels& pixels, float scale, bool flip_green) {
    scale = std::clamp(scale, -1e6F, 1e6F);
    for (std::uint8_t* texel = pixels.rgba.begin(); texel != pixels.rgba.end(); texel += 4) {
        if (flip_green) texel[1] = static_cast<std::uint8_t>(255 - texel[1]);
        if (scale != 1) encode_normal(decode_normal(texel) * Vec3{scale, scale, 1}, texel);
    }
}

void convert_to_srgb(image::Pixels& pixels, const SceneColorSpace& from) {
    static const SrgbTable srgb;
    double linear[256];
    for (std::size_t i = 0; i < 256; ++i) linear[i] = import_detail::linear_from(from, static_cast<double>(i) / 255);
    for (std::size_t i = 0; i < pixels.rgba.size(); i += 4) {
        std::uint8_t* const texel = &pixels.rgba[i];
        const Vec3 color = to_float(
            import_detail::rec709_from(from.primaries, {linear[texel[0]], linear[texel[1]], linear[texel[2]]}));
        for (std::size_t k = 0; k < 3; ++k) texel[k] = srgb.encode(color[k]);
    }
}

void resample_channel(image::PixelView source, const TextureDesc::Channel& from, bool is_srgb, image::Pixels& out,
                      std::size_t to) {
    static const SrgbTable srgb;
    std::uint8_t levels[256];
    for (std::size_t i = 0; i < 256; ++i)
        levels[i] = is_srgb ? srgb.encode(srgb.decode(static_cast<std::uint8_t>(i)) * from.gain + from.bias)
                            : to_level(static_cast<float>(i) / 255 * from.gain + from.bias);
    if (from.uv_transform == UvTransform() && source.width == out.width && source.height == out.height) {
        for (std::size_t i = 0; i < out.rgba.size(); i += 4) out.rgba[i + to] = levels[source.rgba[i + from.channel]];
        return;
    }
    struct BilinearTaps {
        std::size_t low, high;
        float fraction;
    };
    const auto locate = [](double coordinate, std::size_t size) {
        const double at = (coordinate - std::floor(coordinate) + 1) * static_cast<double>(size) - 0.5;
        const auto low = static_cast<std::size_t>(at);
        return BilinearTaps{low % size, (low + 1) % size, static_cast<float>(at - static_cast<double>(low))};
    };
    for (std::uint32_t y = 0; y < out.height; ++y)
        for (std::uint32_t x = 0; x < out.width; ++x) {
            const DVec2 uv = from.uv_transform({(x + 0.5) / out.width, (y + 0.5) / out.height});
            const BilinearTaps across = locate(uv.x, source.width), down = locate(uv.y, source.height);
            const auto along = [&](std::size_t row) {
                const auto level = [&](std::size_t column) {
                    return static_cast<float>(source.rgba[(row * source.width + column) * 4 + from.channel]);
                };
                return level(across.low) + (level(across.high) - level(across.low)) * across.fraction;
            };
            const float upper = along(down.low);
            out.rgba[(std::size_t{y} * out.width + x) * 4 + to] =
                levels[to_level((upper + (along(down.high) - upper) * down.fraction) / 255)];
        }
}

} // namespace drft::bake_detail
