#pragma once

#include "bake/baking.hpp"
#include "bake/pictures/source.hpp"

#include <array>

namespace drft::bake_detail {

/// How a texture is sampled. The loader tells this from its use, so one picture in two roles is stored twice.
enum class PictureRole : std::uint8_t { color, data, normal };

/// How to make one texture from the scene's pictures.
struct Recipe {
    struct Channel {
        std::int32_t image = -1; ///< None gives 255.
        std::uint8_t channel = 0;
        UvMap uv_map = {}; ///< From the texture's coordinates to the image's.
        friend auto operator<=>(const Channel&, const Channel&) = default;
    };
    PictureRole role = PictureRole::color;
    std::array<Channel, 4> channels = {};
    float normal_scale = 1;
    friend auto operator<=>(const Recipe&, const Recipe&) = default;
};

struct CookedTexture {
    Texture texture = {}; ///< Without its name. It may borrow a source's file.
    Array<std::byte> memory = {};
};

/// `sources` has an entry for each of the scene's images.
Result<CookedTexture> cook(const Recipe& recipe, std::span<const Result<SourcePicture>> sources,
                           const BakeOptions& options);

/// A box filter. Colours are averaged in linear light and by their coverage; normals stay of unit length.
Result<image::Pixels> shrink(image::PixelView source, std::uint32_t width, std::uint32_t height, PictureRole role);
/// Scales the slopes of a tangent-space normal map, and with `flip_green` mirrors them.
void adjust_normals(image::Pixels& pixels, float scale, bool flip_green);
/// Fills one channel of `out`, with bilinear filtering and repeating edges.
void resample_channel(image::PixelView source, const Recipe::Channel& from, image::Pixels& out, std::size_t to);

} // namespace drft::bake_detail
