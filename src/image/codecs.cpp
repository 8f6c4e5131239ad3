#include "base/internal/try.hpp"
#include "image/files.hpp"

#include <cinttypes>
#include <string_view>

namespace drft::image {

Result<Pixels> allocate_pixels(std::uint32_t width, std::uint32_t height, const Limits& limits, Allocator* allocator) {
    if (width == 0 || height == 0) return Error(ErrorCode::malformed, "the image is %u x %u texels", width, height);
    const std::uint64_t texels = std::uint64_t{width} * height;
    if (texels > limits.max_decoded_bytes / 4)
        return Error(ErrorCode::limit_exceeded, "an image of %u x %u texels is past max_decoded_bytes (%" PRIu64 ")",
                     width, height, limits.max_decoded_bytes);
    Pixels pixels = {width, height, Array<std::uint8_t>(allocator)};
    if (!pixels.rgba.resize_for_overwrite(texels * 4)) return out_of_memory("an image");
    return pixels;
}

bool is_opaque(PixelView pixels) {
    for (std::size_t i = 3; i < pixels.rgba.size(); i += 4)
        if (pixels.rgba[i] != 255) return false;
    return true;
}

Status check_encodable(PixelView pixels, const char* format_name, std::uint32_t longest_side) {
    if (pixels.width > longest_side || pixels.height > longest_side)
        return Error(ErrorCode::limit_exceeded, "%s holds at most %u texels a side, not %u x %u", format_name,
                     longest_side, pixels.width, pixels.height);
    if (pixels.rgba.empty() || pixels.rgba.size() != std::uint64_t{pixels.width} * pixels.height * 4)
        return Error(ErrorCode::invalid_argument, "%zu bytes are not an image of %u x %u texels", pixels.rgba.size(),
                     pixels.width, pixels.height);
    return {};
}

std::optional<FileKind> identify(Bytes file) {
    const std::string_view text(reinterpret_cast<const char*>(file.data()), file.size());
    if (text.starts_with("\x89PNG\r\n\x1A\n")) return FileKind::png;
    if (text.starts_with("\xFF\xD8\xFF")) return FileKind::jpeg;
    if (text.size() >= 12 && text.starts_with("RIFF") && text.substr(8, 4) == "WEBP") return FileKind::webp;
    return std::nullopt;
}

Result<ImageInfo> read_info(Bytes file) {
    const std::optional<FileKind> kind = identify(file);
    if (!kind) return Error(ErrorCode::unsupported, "the image is not PNG, JPEG or WebP");
    return kind == FileKind::png    ? read_png_info(file)
           : kind == FileKind::jpeg ? read_jpeg_info(file)
                                    : read_webp_info(file);
}

Result<Pixels> decode(Bytes file, const Limits& limits, Allocator* allocator) {
    DRFT_TRY_ASSIGN(const ImageInfo info, read_info(file));
    DRFT_TRY_ASSIGN(Pixels pixels, allocate_pixels(info.width, info.height, limits, allocator));
    DRFT_TRY(info.kind == FileKind::png    ? decode_png(file, pixels)
             : info.kind == FileKind::jpeg ? decode_jpeg(file, pixels)
                                           : decode_webp(file, pixels));
    return pixels;
}

} // namespace drft::image
