#pragma once

#include "bake/baked.hpp"

namespace drft::test {

/// Each texel is 0xAABBGGRR.
SceneImage png_of(std::uint32_t width, const std::vector<std::uint32_t>& texels);

/// Bits from the lowest of each byte up.
struct BitWriter {
    std::string bytes;
    std::size_t count = 0;

    BitWriter& put(std::uint32_t value, unsigned bits);
};

/// A KTX2 file of one level: ETC1S if it has shared data, and otherwise UASTC.
std::string ktx2_of(std::uint32_t width, std::uint32_t height, const std::string& level,
                    const std::string& shared = {});
/// A UASTC block of one color, 0xAABBGGRR.
std::string solid_uastc(std::uint32_t color);

/// A sheet with every factor, sampler and kind of map, a variant and a morph target; lines; points; a light that moves.
Scene showroom();

/// Twelve balls that each show one thing of glTF's model, before a checked wall.
Scene material_balls();
/// A Radiance file of a blue sky over brown ground, with one warm window.
std::string studio_hdr();

} // namespace drft::test
