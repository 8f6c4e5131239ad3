// Reads BMP and TGA headers, and decodes uncompressed, palettised and run-length texels.

#include "bake/materials/source_image.hpp"
#include "base/internal/try.hpp"
#include "import/internal/bytes.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace drft::bake_detail {
namespace {

using import_detail::Cursor;
using import_detail::load;

void set_bgr_masks(RawLayout& raw, unsigned bits, bool alpha) {
    const bool narrow = bits == 15 || bits == 16;
    raw.masks[0] = narrow ? 0x7C00 : 0xFF0000;
    raw.masks[1] = narrow ? 0x03E0 : 0xFF00;
    raw.masks[2] = narrow ? 0x001F : 0xFF;
    raw.masks[3] = bits == 32 && alpha ? 0xFF000000 : 0;
}

std::uint32_t to_word(Bytes bytes) {
    std::uint32_t word = 0;
    for (std::size_t i = 0; i < bytes.size(); ++i) word |= std::to_integer<std::uint32_t>(bytes[i]) << 8 * i;
    return word;
}

/// Gives texels in stored order.
class TexelReader {
public:
    explicit TexelReader(const RawLayout& raw) : rows_(raw), cursor_(raw.texels) {}

    std::uint32_t next() {
        bool fresh = true;
        if (rows_.run_length) {
            if (left_in_packet_ == 0) {
                const auto header = cursor_.read<std::uint8_t>();
                left_in_packet_ = (header & 0x7FU) + 1;
                repeats_ = header >= 0x80;
            } else {
                fresh = !repeats_;
            }
            --left_in_packet_;
        }
        if (fresh) texel_ = to_word(cursor_.take(rows_.texel_bytes));
        if (rows_.palette.empty()) return texel_;
        const std::size_t size = rows_.palette_entry_bytes, at = texel_ * size;
        return at + size <= rows_.palette.size() ? to_word(rows_.palette.subspan(at, size)) : 0;
    }
    Cursor& cursor() { return cursor_; }

private:
    const RawLayout& rows_;
    Cursor cursor_;
    std::uint32_t texel_ = 0, left_in_packet_ = 0;
    bool repeats_ = false;
};

} // namespace

Result<SourceImage> open_bmp(Bytes file) {
    constexpr std::size_t file_header_size = 14, least_size = 54;
    constexpr std::uint32_t plain = 0, bit_fields = 3;
    const Error cut_short(ErrorCode::malformed, "it is a BMP file that is damaged or cut short");
    if (file.size() < least_size) return cut_short;
    const std::size_t start = load<std::uint32_t>(file, 10), info_size = load<std::uint32_t>(file, 14);
    const std::int64_t width = load<std::int32_t>(file, 18), height = load<std::int32_t>(file, 22);
    const unsigned bits = load<std::uint16_t>(file, 28), packing = load<std::uint32_t>(file, 30);
    if (info_size < 40 || bits % 8 != 0 || bits == 0 || bits > 32 || (packing != plain && packing != bit_fields))
        return Error(ErrorCode::unsupported, "it is a BMP file that is compressed or has under 8 bits a texel");
    const std::size_t tables = file_header_size + info_size;
    if (width <= 0 || height == 0 || start > file.size() || start < tables || (packing == bit_fields && start < 66))
        return cut_short;

    SourceImage source = {ImageEncoding::raw, static_cast<std::uint32_t>(width),
                          static_cast<std::uint32_t>(std::abs(height)), file};
    RawLayout& raw = source.raw = {.texels = file.subspan(start), .texel_bytes = bits / 8, .bottom_up = height > 0};
    raw.row_bytes = (source.width * raw.texel_bytes + 3) / 4 * 4;
    set_bgr_masks(raw, bits, false);
    if (bits == 8) raw.palette = file.subspan(tables, start - tables);
    if (packing == bit_fields)
        for (std::size_t i = 0; i < (info_size >= 56 ? 4U : 3U); ++i)
            raw.masks[i] = load<std::uint32_t>(file, least_size + 4 * i);
    return source;
}

std::optional<SourceImage> open_tga(Bytes file) {
    constexpr std::size_t header_size = 18;
    constexpr unsigned mapped = 1, gray = 3, packed = 8, right_to_left = 0x10, top_down = 0x20;
    if (file.size() < header_size) return std::nullopt;
    const auto byte = [&](std::size_t offset) { return unsigned{load<std::uint8_t>(file, offset)}; };
    const auto half = [&](std::size_t offset) { return std::uint32_t{load<std::uint16_t>(file, offset)}; };
    const unsigned kind = byte(2) & ~packed, bits = byte(16), color_bits = kind == mapped ? byte(7) : bits;
    const bool is_color = color_bits == 15 || color_bits == 16 || color_bits == 24 || color_bits == 32;
    if (byte(1) > 1 || kind < mapped || kind > gray || half(12) == 0 || half(14) == 0 ||
        (byte(17) & (0xC0 | right_to_left)) != 0)
        return std::nullopt;
    if (kind == gray ? bits != 8 && bits != 16 : !is_color) return std::nullopt;
    if (kind == mapped && (byte(1) == 0 || bits != 8 || half(3) != 0)) return std::nullopt;

    SourceImage source = {ImageEncoding::raw, half(12), half(14), file};
    RawLayout& raw = source.raw = {.texel_bytes = (bits + 7) / 8,
                                   .palette_entry_bytes = (byte(7) + 7) / 8,
                                   .bottom_up = (byte(17) & top_down) == 0,
                                   .run_length = (byte(2) & packed) != 0};
    raw.row_bytes = source.width * raw.texel_bytes;
    Cursor cursor(file);
    cursor.take(header_size + byte(0));
    const Bytes palette = cursor.take(byte(1) * half(5), raw.palette_entry_bytes);
    if (kind == mapped) raw.palette = palette;
    raw.texels = cursor.rest();
    set_bgr_masks(raw, color_bits, (byte(17) & 0xF) != 0);
    if (kind == gray) std::ranges::copy(std::array{0xFFU, 0xFFU, 0xFFU, bits == 16 ? 0xFF00U : 0U}, raw.masks);
    return source;
}

Result<image::Pixels> decode_raw(const SourceImage& source, const Limits& limits) {
    const RawLayout& raw = source.raw;
    const Error cut_short(ErrorCode::malformed, "its texels are cut short");
    const std::size_t most_texels = raw.texels.size() / raw.texel_bytes * (raw.run_length ? 128 : 1);
    if (std::uint64_t{source.width} * source.height > most_texels) return cut_short;
    DRFT_TRY_ASSIGN(image::Pixels pixels, image::allocate_pixels(source.width, source.height, limits));
    TexelReader reader(raw);
    for (std::size_t y = 0; y < source.height; ++y) {
        if (y > 0) reader.cursor().take(raw.row_bytes - source.width * raw.texel_bytes);
        std::uint8_t* out = &pixels.rgba[(raw.bottom_up ? source.height - 1 - y : y) * source.width * 4];
        for (std::size_t x = 0; x < source.width; ++x) {
            const std::uint32_t texel = reader.next();
            for (std::size_t i = 0; i < 4; ++i) {
                const std::uint64_t mask = raw.masks[i];
                *out++ = static_cast<std::uint8_t>(mask != 0 ? ((texel & mask) * 255 + mask / 2) / mask
                                                   : i == 3  ? 255
                                                             : 0);
            }
        }
    }
    if (reader.cursor().overran()) return cut_short;
    return pixels;
}

} // namespace drft::bake_detail
