#pragma once

#include <drft/base/array.hpp>
#include <drft/base/file.hpp>
#include <drft/base/limits.hpp>
#include <drft/base/result.hpp>

#include <cstdint>
#include <optional>
#include <span>

// Image files and compressed blocks to RGBA8 and back. Every function may be called from any thread. Color
// profiles, gamma and orientation tags are ignored, as glTF asks.

namespace drft::image {

enum class FileKind : std::uint8_t { png, jpeg, webp };

struct ImageInfo {
    FileKind kind;
    std::uint32_t width, height;
};

/// Rows run from the top with no gaps; four bytes a texel, alpha not premultiplied.
struct PixelView {
    std::uint32_t width = 0, height = 0;
    std::span<const std::uint8_t> rgba;
};

struct Pixels {
    std::uint32_t width = 0, height = 0;
    Array<std::uint8_t> rgba;

    operator PixelView() const { return {width, height, rgba}; }
};

/// Room for an image, not yet written, if `limits.max_decoded_bytes` allows it.
Result<Pixels> allocate_pixels(std::uint32_t width, std::uint32_t height, const Limits& limits = {},
                               Allocator* allocator = nullptr);
bool is_opaque(PixelView pixels);

/// By the first bytes alone.
std::optional<FileKind> identify(Bytes file);
/// Reads only the header.
Result<ImageInfo> read_info(Bytes file);
Result<Pixels> decode(Bytes file, const Limits& limits = {}, Allocator* allocator = nullptr);

/// Whether the file is as long as its own framing says, which is quick to tell. One that is not may still decode.
bool reaches_its_end(Bytes file);
/// Whether Exif data asks for the image to be turned or mirrored.
bool is_turned(Bytes file);
/// A copy with the same texels that asks for neither.
Result<Array<std::byte>> without_orientation(Bytes file, Allocator* allocator = nullptr);

/// Bytes in one level of BC`format` (1 to 5, or 7); 0 for any other format, and the largest value on overflow.
std::uint64_t block_level_bytes(std::uint32_t format, std::uint32_t width, std::uint32_t height);
/// Decodes the level at the start of `blocks`. As on a GPU, BC4 gives (r, 0, 0, 255) and BC5 (r, g, 0, 255).
Result<Pixels> decode_blocks(std::uint32_t format, std::uint32_t width, std::uint32_t height, Bytes blocks,
                             const Limits& limits = {}, Allocator* allocator = nullptr);

struct JpegOptions {
    int quality = 90;         ///< 1 to 100.
    bool full_chroma = false; ///< 4:4:4 in place of 4:2:0.
};

struct WebpOptions {
    int quality = 90; ///< 1 to 100.
    bool lossless = false;
};

/// An opaque image is stored without an alpha channel.
Result<Array<std::byte>> encode_png(PixelView pixels, Allocator* allocator = nullptr);
/// Alpha is dropped.
Result<Array<std::byte>> encode_jpeg(PixelView pixels, const JpegOptions& options = {}, Allocator* allocator = nullptr);
/// The color under transparent texels is kept.
Result<Array<std::byte>> encode_webp(PixelView pixels, const WebpOptions& options = {}, Allocator* allocator = nullptr);

} // namespace drft::image
