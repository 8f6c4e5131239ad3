#pragma once

#include <drft/base/file.hpp>
#include <drft/load/images.hpp>

namespace drft::load_detail {

Result<Image> copy_raw_image(const Texture& texture, Allocator* allocator);

constexpr std::uint32_t side_at_level(std::uint32_t side, std::uint32_t level) {
    return side >> level != 0 ? side >> level : 1;
}

/// Views of an image's levels, largest first.
struct MipChain {
    std::uint32_t width = 0, height = 0, level_count = 0;
    Bytes levels[32] = {};

    /// The first level with no side above `side`, or the last.
    std::uint32_t first_within(std::uint32_t side) const;
};

struct MipFilter {
    bool srgb = false;
    /// Keeps the color of clear texels from bleeding into what is seen.
    bool weigh_by_alpha = false;
};

/// Box-filters in linear light down to one texel. Level 0 is the image itself, and the others lie in `memory`.
Result<MipChain> make_mips(const Image& image, MipFilter filter, Array<std::uint8_t>& memory);

} // namespace drft::load_detail
