#include "load/internal/mips.hpp"

#include "base/internal/elementary.hpp"
#include "base/internal/try.hpp"

#include <algorithm>
#include <bit>

namespace drft::load_detail {
namespace {

/// Between bytes and linear light in `steps` steps.
struct Curve {
    static constexpr std::size_t steps = 255 * 32;

    explicit Curve(bool srgb) {
        for (std::size_t code = 0; code < 256; ++code) {
            const double value = static_cast<double>(code) / 255;
            to_linear[code] = static_cast<float>((srgb ? linear_from_srgb(value) : value) * steps);
        }
        for (std::size_t step = 0, code = 0; step <= steps; ++step) {
            while (code < 255 && static_cast<float>(2 * step) >= to_linear[code] + to_linear[code + 1]) ++code;
            to_code[step] = static_cast<std::uint8_t>(code);
        }
    }

    float to_linear[256];
    std::uint8_t to_code[steps + 1];
};

/// The last texel of an odd side takes in three, so that none is lost.
void halve(const std::uint8_t* from, std::size_t width, std::size_t height, const Curve& curve, bool weigh_by_alpha,
           std::uint8_t* to) {
    for (std::size_t top = 0, bottom = 0; top < height; top = bottom) {
        bottom = top + 4 > height ? height : top + 2;
        for (std::size_t left = 0, right = 0; left < width; left = right, to += 4) {
            right = left + 4 > width ? width : left + 2;
            float sums[3] = {}, weights = 0;
            std::uint32_t alphas = 0, count = 0;
            for (std::size_t y = top; y < bottom; ++y) {
                for (std::size_t x = left; x < right; ++x, ++count) {
                    const std::uint8_t* texel = from + 4 * (y * width + x);
                    const float weight = weigh_by_alpha ? static_cast<float>(texel[3]) + 0x1p-6F : 1;
                    for (std::size_t c = 0; c < 3; ++c) sums[c] += weight * curve.to_linear[texel[c]];
                    weights += weight;
                    alphas += texel[3];
                }
            }
            const float share = 1 / weights;
            for (std::size_t c = 0; c < 3; ++c)
                to[c] = curve.to_code[static_cast<std::uint32_t>(2 * sums[c] * share + 1) / 2];
            to[3] = static_cast<std::uint8_t>(count == 4 ? (alphas + 2) / 4 : (alphas + count / 2) / count);
        }
    }
}

} // namespace

Result<Image> copy_raw_image(const Texture& texture, Allocator* allocator) {
    DRFT_TRY_ASSIGN(const Bytes texels, raw_texels(texture));
    Image image = {texture.width, texture.height, Array<std::uint8_t>(allocator)};
    if (!image.rgba.append({reinterpret_cast<const std::uint8_t*>(texels.data()), texels.size()}))
        return out_of_memory("an image");
    return image;
}

std::uint32_t MipChain::first_within(std::uint32_t side) const {
    std::uint32_t level = 0;
    while (level + 1 < level_count && std::max(width, height) >> level > side) ++level;
    return level;
}

Result<MipChain> make_mips(const Image& image, MipFilter filter, Array<std::uint8_t>& memory) {
    if (image.rgba.empty() || image.rgba.size() / 4 != std::uint64_t{image.width} * image.height)
        return Error(ErrorCode::malformed, "%zu bytes are not %u x %u texels", image.rgba.size(), image.width,
                     image.height);
    MipChain chain = {image.width, image.height,
                      static_cast<std::uint32_t>(std::bit_width(std::max(image.width, image.height)))};
    const auto bytes_at = [&](std::uint32_t level) {
        return std::size_t{4} * side_at_level(image.width, level) * side_at_level(image.height, level);
    };
    std::size_t total = 0;
    for (std::uint32_t level = 1; level < chain.level_count; ++level) total += bytes_at(level);
    if (!memory.resize_for_overwrite(total)) return out_of_memory("an image's smaller levels");

    const Curve curve(filter.srgb);
    const std::uint8_t* from = image.rgba.data();
    std::uint8_t* to = memory.data();
    chain.levels[0] = std::as_bytes(std::span(from, bytes_at(0)));
    for (std::uint32_t level = 1; level < chain.level_count; from = to, to += bytes_at(level++)) {
        halve(from, side_at_level(image.width, level - 1), side_at_level(image.height, level - 1), curve,
              filter.weigh_by_alpha, to);
        chain.levels[level] = std::as_bytes(std::span(to, bytes_at(level)));
    }
    return chain;
}

} // namespace drft::load_detail
