#include "base/internal/try.hpp"
#include "image/files.hpp"

#include <webp/decode.h>
#include <webp/encode.h>

namespace drft::image {
namespace {

int append_bytes(const std::uint8_t* data, std::size_t size, const WebPPicture* picture) {
    return static_cast<Array<std::byte>*>(picture->custom_ptr)->append(std::as_bytes(std::span(data, size))) ? 1 : 0;
}

} // namespace

Result<ImageInfo> read_webp_info(Bytes file) {
    WebPBitstreamFeatures features;
    if (WebPGetFeatures(data_of(file), file.size(), &features) != VP8_STATUS_OK)
        return Error(ErrorCode::malformed, "the WebP's header is damaged");
    if (features.has_animation != 0) return Error(ErrorCode::unsupported, "the WebP is an animation");
    return ImageInfo{FileKind::webp, static_cast<std::uint32_t>(features.width),
                     static_cast<std::uint32_t>(features.height)};
}

Status decode_webp(Bytes file, Pixels& pixels) {
    if (WebPDecodeRGBAInto(data_of(file), file.size(), pixels.rgba.data(), pixels.rgba.size(),
                           static_cast<int>(pixels.width * 4)) == nullptr)
        return Error(ErrorCode::malformed, "the WebP is damaged or cut short");
    return {};
}

Result<Array<std::byte>> encode_webp(PixelView pixels, const WebpOptions& options, Allocator* allocator) {
    DRFT_TRY(check_encodable(pixels, "WebP", WEBP_MAX_DIMENSION));
    if (options.quality < 1 || options.quality > 100)
        return Error(ErrorCode::invalid_argument, "a WebP's quality is 1 to 100, not %d", options.quality);
    WebPConfig config;
    WebPPicture picture;
    if (WebPConfigInit(&config) == 0 || WebPPictureInit(&picture) == 0)
        return Error(ErrorCode::unsupported, "libwebp is not the version that this program was built with");
    config.lossless = options.lossless ? 1 : 0;
    if (!options.lossless) config.quality = static_cast<float>(options.quality);
    config.exact = 1;

    Array<std::byte> file(allocator);
    picture.use_argb = 1;
    picture.width = static_cast<int>(pixels.width);
    picture.height = static_cast<int>(pixels.height);
    picture.writer = append_bytes;
    picture.custom_ptr = &file;
    const bool done = WebPPictureImportRGBA(&picture, pixels.rgba.data(), picture.width * 4) != 0 &&
                      WebPEncode(&config, &picture) != 0;
    WebPPictureFree(&picture);
    if (!done) return out_of_memory("a WebP");
    return file;
}

} // namespace drft::image
