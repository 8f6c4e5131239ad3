#include "base/internal/try.hpp"
#include "image/files.hpp"

#include <spng.h>

#include <memory>

namespace drft::image {
namespace {

using Context = std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)>;

Error png_error(int code) {
    if (code == SPNG_EMEM) return out_of_memory("a PNG");
    return Error(ErrorCode::malformed, "the PNG is damaged: %s", spng_strerror(code));
}

Result<Context> open_png(Bytes file) {
    Context context(spng_ctx_new(0), spng_ctx_free);
    if (!context) return out_of_memory("a PNG");
    // Text and profiles are unpacked although they are never used.
    constexpr std::size_t most_metadata = std::size_t{256} << 20;
    spng_set_chunk_limits(context.get(), most_metadata, most_metadata);
    if (const int code = spng_set_png_buffer(context.get(), file.data(), file.size())) return png_error(code);
    return context;
}

int append_bytes(spng_ctx*, void* target, void* data, std::size_t size) {
    return static_cast<Array<std::byte>*>(target)->append({static_cast<const std::byte*>(data), size}) ? 0
                                                                                                       : SPNG_IO_ERROR;
}

} // namespace

Result<ImageInfo> read_png_info(Bytes file) {
    DRFT_TRY_ASSIGN(const Context context, open_png(file));
    spng_ihdr header;
    if (const int code = spng_get_ihdr(context.get(), &header)) return png_error(code);
    // Deflate expands 1,032 times at most, and a texel takes at least a bit.
    if (std::uint64_t{header.width} * header.height / (1032 * 8) > file.size())
        return Error(ErrorCode::malformed, "the PNG is too short for %u x %u texels", header.width, header.height);
    return ImageInfo{FileKind::png, header.width, header.height};
}

Status decode_png(Bytes file, Pixels& pixels) {
    DRFT_TRY_ASSIGN(const Context context, open_png(file));
    if (const int code =
            spng_decode_image(context.get(), pixels.rgba.data(), pixels.rgba.size(), SPNG_FMT_RGBA8, SPNG_DECODE_TRNS))
        return png_error(code);
    return {};
}

Result<Array<std::byte>> encode_png(PixelView pixels, Allocator* allocator) {
    DRFT_TRY(check_encodable(pixels, "PNG", 1u << 28));
    const bool opaque = is_opaque(pixels);
    Array<std::byte> file(allocator);
    Array<std::uint8_t> row(allocator);
    const Context context(spng_ctx_new(SPNG_CTX_ENCODER), spng_ctx_free);
    if (!context || !row.resize(std::size_t{pixels.width} * 3)) return out_of_memory("a PNG");

    spng_ihdr header = {};
    header.width = pixels.width;
    header.height = pixels.height;
    header.bit_depth = 8;
    header.color_type = opaque ? SPNG_COLOR_TYPE_TRUECOLOR : SPNG_COLOR_TYPE_TRUECOLOR_ALPHA;
    spng_set_png_stream(context.get(), append_bytes, &file);
    spng_set_ihdr(context.get(), &header);
    // Level 4 is within a few per cent of the default's size in a third of its time.
    spng_set_option(context.get(), SPNG_IMG_COMPRESSION_LEVEL, 4);
    int code =
        spng_encode_image(context.get(), nullptr, 0, SPNG_FMT_PNG, SPNG_ENCODE_PROGRESSIVE | SPNG_ENCODE_FINALIZE);
    for (std::size_t y = 0; y < pixels.height && code == 0; ++y) {
        std::span<const std::uint8_t> line = pixels.rgba.subspan(y * pixels.width * 4, std::size_t{pixels.width} * 4);
        if (opaque) {
            for (std::size_t x = 0; x < pixels.width; ++x) std::memcpy(&row[3 * x], &line[4 * x], 3);
            line = row;
        }
        code = spng_encode_row(context.get(), line.data(), line.size());
    }
    if (code != SPNG_EOI) return out_of_memory("a PNG");
    return file;
}

} // namespace drft::image
