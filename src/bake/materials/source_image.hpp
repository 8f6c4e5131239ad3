#pragma once

#include <drft/format/surface.hpp>

#include "image/internal/codecs.hpp"

namespace drft::bake_detail {

enum class ImageEncoding : std::uint8_t { png, jpeg, webp, blocks, raw, avif, etc1s, uastc };

/// Uncompressed texels of 1 to 4 bytes, as DDS, BMP and TGA files hold them.
struct RawLayout {
    Bytes texels = {};
    std::size_t texel_bytes = 4, row_bytes = 0;
    std::uint32_t masks[4] = {}; ///< Red, green, blue, alpha. A channel without bits is 0, or for alpha opaque.
    Bytes palette = {};          ///< If there is one, a texel is an index into it, and the masks are its entries'.
    std::size_t palette_entry_bytes = 4;
    bool bottom_up = false;
    bool run_length = false; ///< In TGA's packets.
};

/// An image file whose header has been read. It borrows the file.
struct SourceImage {
    ImageEncoding kind = ImageEncoding::png;
    std::uint32_t width = 0, height = 0;
    Bytes file = {};
    BlockImage blocks = {};
    RawLayout raw = {};

    bool is_ktx2() const { return kind == ImageEncoding::etc1s || kind == ImageEncoding::uastc; }
};

/// The kind is told from the content.
Result<SourceImage> open_image(Bytes file);
Result<image::Pixels> decode_image(const SourceImage& source, const Limits& limits);

/// Fills in the z of a normal map that stores only x and y.
void reconstruct_normal_z(image::Pixels& pixels);

/// Of the white ORM texel that a metal with no map of its own is given.
inline constexpr std::string_view plain_metal_name = "plain-metal";

Result<SourceImage> open_ktx2(Bytes file);
Result<image::Pixels> decode_ktx2(Bytes file, const Limits& limits);
Result<SourceImage> open_avif(Bytes file);
Result<image::Pixels> decode_avif(Bytes file, const Limits& limits);
Result<SourceImage> open_dds(Bytes file);
Result<SourceImage> open_bmp(Bytes file);
/// TGA has no signature, so this is nothing unless the whole header is plausible.
std::optional<SourceImage> open_tga(Bytes file);
Result<image::Pixels> decode_raw(const SourceImage& source, const Limits& limits);

} // namespace drft::bake_detail
