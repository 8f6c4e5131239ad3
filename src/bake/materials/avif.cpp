// AVIF, through libavif. That library brings several video codecs with it, which would slow the start of every
// command, so it is opened when an image first needs it.

#include "bake/materials/source_image.hpp"
#include "base/internal/try.hpp"

#include <avif/avif.h>

#include <memory>

#include <dlfcn.h>

namespace drft::bake_detail {
namespace {

struct AvifLibrary {
    /// The one whose structs are those of the header. It stays open, since its codecs keep threads and tables.
    void* handle = dlopen(AVIF_VERSION_MAJOR == 0 ? "libavif.so.15" : "libavif.so.16", RTLD_LAZY | RTLD_LOCAL);
    bool is_whole = handle != nullptr;

    template <class Function>
    Function* find(const char* name) {
        void* const address = handle != nullptr ? dlsym(handle, name) : nullptr;
        is_whole = is_whole && address != nullptr;
        return reinterpret_cast<Function*>(address);
    }

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define DRFT_AVIF(name) decltype(avif##name)* name = find<decltype(avif##name)>("avif" #name)
    // NOLINTBEGIN(readability-identifier-naming)
    DRFT_AVIF(DecoderCreate);
    DRFT_AVIF(DecoderDestroy);
    DRFT_AVIF(DecoderSetIOMemory);
    DRFT_AVIF(DecoderParse);
    DRFT_AVIF(DecoderNextImage);
    DRFT_AVIF(RGBImageSetDefaults);
    DRFT_AVIF(ImageYUVToRGB);
    DRFT_AVIF(ResultToString);
    // NOLINTEND(readability-identifier-naming)
#undef DRFT_AVIF

    Status check(avifResult result) const {
        if (result == AVIF_RESULT_OK) return {};
        return Error(ErrorCode::malformed, "the AVIF is damaged or cut short: %s", ResultToString(result));
    }
};

const AvifLibrary& avif_library() {
    static const AvifLibrary library;
    return library;
}

using AvifDecoder = std::unique_ptr<avifDecoder, void (*)(avifDecoder*)>;

Result<AvifDecoder> parse_avif(Bytes file) {
    const AvifLibrary& avif = avif_library();
    if (!avif.is_whole) return Error(ErrorCode::unsupported, "it is AVIF, which needs libavif to be installed");
    AvifDecoder decoder(avif.DecoderCreate(), avif.DecoderDestroy);
    if (decoder == nullptr) return out_of_memory("an image");
    decoder->strictFlags = AVIF_STRICT_DISABLED; // Browsers take the files of early encoders too.
    DRFT_TRY(avif.check(
        avif.DecoderSetIOMemory(decoder.get(), reinterpret_cast<const std::uint8_t*>(file.data()), file.size())));
    DRFT_TRY(avif.check(avif.DecoderParse(decoder.get())));
    return decoder;
}

} // namespace

Result<SourceImage> open_avif(Bytes file) {
    DRFT_TRY_ASSIGN(const AvifDecoder decoder, parse_avif(file));
    return SourceImage{ImageEncoding::avif, decoder->image->width, decoder->image->height, file};
}

Result<image::Pixels> decode_avif(Bytes file, const Limits& limits) {
    const AvifLibrary& avif = avif_library();
    DRFT_TRY_ASSIGN(const AvifDecoder decoder, parse_avif(file));
    DRFT_TRY_ASSIGN(image::Pixels pixels,
                    image::allocate_pixels(decoder->image->width, decoder->image->height, limits));
    DRFT_TRY(avif.check(avif.DecoderNextImage(decoder.get())));
    avifRGBImage rgb = {};
    avif.RGBImageSetDefaults(&rgb, decoder->image);
    if (rgb.width != pixels.width || rgb.height != pixels.height)
        return Error(ErrorCode::malformed, "the AVIF's image is not of the size that its header gives");
    rgb.depth = 8;
    rgb.pixels = pixels.rgba.data();
    rgb.rowBytes = 4 * pixels.width;
    DRFT_TRY(avif.check(avif.ImageYUVToRGB(decoder->image, &rgb)));
    return pixels;
}

} // namespace drft::bake_detail
