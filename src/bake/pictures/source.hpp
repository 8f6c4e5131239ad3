#pragma once

#include <drft/format/surface.hpp>

#include "image/internal/codecs.hpp"

namespace drft::bake_detail {

enum class PictureKind : std::uint8_t { png, jpeg, webp, blocks, rows };

/// Uncompressed texels of 1 to 4 bytes, as DDS, BMP and TGA files hold them.
struct RowLayout {
    Bytes texels = {};
    std::size_t texel_bytes = 4, row_bytes = 0;
    std::uint32_t masks[4] = {}; ///< Red, green, blue, alpha. A channel without bits is 0, or for alpha opaque.
    Bytes palette = {};          ///< If there is one, a texel is a place in it, and the masks are its entries'.
    std::size_t palette_entry_bytes = 4;
    bool bottom_up = false;
    bool run_length = false; ///< In TGA's packets.
};

/// A picture file whose header has been read. It borrows the file.
struct SourcePicture {
    PictureKind kind = PictureKind::png;
    std::uint32_t width = 0, height = 0;
    Bytes file = {};
    BlockImage blocks = {};
    RowLayout rows = {};
};

/// The kind is told from the content.
Result<SourcePicture> open_picture(Bytes file);
Result<image::Pixels> decode_picture(const SourcePicture& picture, const Limits& limits);

/// Fills in the z of a normal map that stores only x and y.
void complete_normals(image::Pixels& pixels);

/// Of the white ORM texel that a metal with no map of its own is given.
inline constexpr std::string_view plain_metal_name = "plain-metal";

Result<SourcePicture> open_dds(Bytes file);
Result<SourcePicture> open_bmp(Bytes file);
/// TGA has no signature, so this is nothing unless the whole header is plausible.
std::optional<SourcePicture> open_tga(Bytes file);
Result<image::Pixels> decode_rows(const SourcePicture& picture, const Limits& limits);

} // namespace drft::bake_detail
