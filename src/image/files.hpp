#pragma once

#include "image/internal/codecs.hpp"

namespace drft::image {

inline const std::uint8_t* data_of(Bytes file) {
    return reinterpret_cast<const std::uint8_t*>(file.data());
}

Result<ImageInfo> read_png_info(Bytes file);
Result<ImageInfo> read_jpeg_info(Bytes file);
Result<ImageInfo> read_webp_info(Bytes file);

// Each fills pixels that have the size which the header gave.
Status decode_png(Bytes file, Pixels& pixels);
Status decode_jpeg(Bytes file, Pixels& pixels);
Status decode_webp(Bytes file, Pixels& pixels);

/// Refuses an empty image, one whose bytes do not match its size, and one with a side above `longest_side`.
Status check_encodable(PixelView pixels, const char* format_name, std::uint32_t longest_side);

} // namespace drft::image
