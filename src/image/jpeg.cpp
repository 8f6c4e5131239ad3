#include "base/internal/try.hpp"
#include "image/files.hpp"

#include <turbojpeg.h>

#include <memory>

namespace drft::image {
namespace {

using Handle = std::unique_ptr<void, decltype(&tjDestroy)>;

struct OpenJpeg {
    Handle handle;
    int width = 0, height = 0, subsampling = 0, color_space = -1;
};

Error jpeg_error(const Handle& handle) {
    return Error(ErrorCode::malformed, "the JPEG is damaged: %s", tjGetErrorStr2(handle.get()));
}

Result<OpenJpeg> open_jpeg(Bytes file) {
    OpenJpeg jpeg = {Handle(tjInitDecompress(), tjDestroy)};
    if (!jpeg.handle) return out_of_memory("a JPEG");
    // This also fails for a warning and for unusual chroma sampling, neither of which stops decoding.
    const int result = tjDecompressHeader3(jpeg.handle.get(), data_of(file), file.size(), &jpeg.width, &jpeg.height,
                                           &jpeg.subsampling, &jpeg.color_space);
    if (jpeg.width > 0 && jpeg.height > 0) return jpeg;
    return result != 0 ? jpeg_error(jpeg.handle) : Error(ErrorCode::malformed, "the JPEG holds no image");
}

/// Four-color files store each ink inverted.
void cmyk_to_rgba(std::span<std::uint8_t> texels) {
    for (std::size_t i = 0; i < texels.size(); i += 4) {
        for (std::size_t c = 0; c < 3; ++c)
            texels[i + c] = static_cast<std::uint8_t>((texels[i + c] * texels[i + 3] + 127) / 255);
        texels[i + 3] = 255;
    }
}

} // namespace

Result<ImageInfo> read_jpeg_info(Bytes file) {
    DRFT_TRY_ASSIGN(const OpenJpeg jpeg, open_jpeg(file));
    return ImageInfo{FileKind::jpeg, static_cast<std::uint32_t>(jpeg.width), static_cast<std::uint32_t>(jpeg.height)};
}

Status decode_jpeg(Bytes file, Pixels& pixels) {
    DRFT_TRY_ASSIGN(const OpenJpeg jpeg, open_jpeg(file));
    const bool is_cmyk = jpeg.color_space == TJCS_CMYK || jpeg.color_space == TJCS_YCCK;
    Handle handle(nullptr, tjDestroy);
    const auto decompress = [&](int flags) {
        handle.reset(tjInitDecompress());
        return tjDecompress2(handle.get(), data_of(file), file.size(), pixels.rgba.data(), jpeg.width, 0, jpeg.height,
                             is_cmyk ? TJPF_CMYK : TJPF_RGBA, TJFLAG_ACCURATEDCT | TJFLAG_LIMITSCANS | flags) == 0;
    };
    if (!decompress(TJFLAG_STOPONWARNING)) {
        // Stray bytes and odd markers are common and harmless; missing data is neither.
        if (tjGetErrorCode(handle.get()) != TJERR_WARNING) return jpeg_error(handle);
        const Error warning = jpeg_error(handle);
        if (std::strstr(warning.message(), "remature end") != nullptr) return warning;
        // A fatal error after a warning is reported as a warning, so the last texel shows whether it got that far.
        pixels.rgba.back() = 0;
        if (!decompress(0) && !is_cmyk && pixels.rgba.back() == 0) return jpeg_error(handle);
    }
    if (is_cmyk) cmyk_to_rgba(pixels.rgba);
    return {};
}

Result<Array<std::byte>> encode_jpeg(PixelView pixels, const JpegOptions& options, Allocator* allocator) {
    DRFT_TRY(check_encodable(pixels, "JPEG", 65500));
    if (options.quality < 1 || options.quality > 100)
        return Error(ErrorCode::invalid_argument, "a JPEG's quality is 1 to 100, not %d", options.quality);
    const Handle handle(tjInitCompress(), tjDestroy);
    unsigned char* bytes = nullptr;
    unsigned long size = 0;
    Array<std::byte> file(allocator);
    const bool done =
        handle &&
        tjCompress2(handle.get(), pixels.rgba.data(), static_cast<int>(pixels.width), 0,
                    static_cast<int>(pixels.height), TJPF_RGBA, &bytes, &size,
                    options.full_chroma ? TJSAMP_444 : TJSAMP_420, options.quality, TJFLAG_ACCURATEDCT) == 0 &&
        file.append({reinterpret_cast<const std::byte*>(bytes), size});
    tjFree(bytes);
    if (!done) return out_of_memory("a JPEG");
    return file;
}

} // namespace drft::image
