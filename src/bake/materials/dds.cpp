// Reads the header of a DDS file, legacy or DX10: block-compressed mip chains, and uncompressed texels.

#include <drft/format/four_cc.hpp>

#include "bake/materials/source_image.hpp"
#include "import/internal/bytes.hpp"
#include "import/internal/reader.hpp"

#include <algorithm>
#include <bit>

namespace drft::bake_detail {
namespace {

/// Numbers from DXGI_FORMAT.
enum Dxgi : std::uint32_t {
    rgba8 = 28,
    rgba8_srgb = 29,
    rg8 = 49,
    r8 = 61,
    bc1 = 71,
    bc2 = 74,
    bc3 = 77,
    bc4 = 80,
    bc5 = 83,
    bgra8 = 87,
    bgrx8 = 88,
    bgra8_srgb = 91,
    bgrx8_srgb = 93,
    bc7 = 98,
};

std::uint32_t dxgi_of_legacy(std::uint32_t code) {
    switch (code) {
    case FourCc("DXT1").value(): return bc1;
    case FourCc("DXT2").value():
    case FourCc("DXT3").value(): return bc2;
    case FourCc("DXT4").value():
    case FourCc("DXT5").value(): return bc3;
    case FourCc("ATI1").value():
    case FourCc("BC4U").value(): return bc4;
    case FourCc("ATI2").value():
    case FourCc("BC5U").value(): return bc5;
    default: return 0;
    }
}

/// Each BC format has a typeless twin before it, and an sRGB or a signed one after.
bool describe_blocks(std::uint32_t dxgi, BlockImage& image) {
    constexpr std::pair<std::uint32_t, BlockFormat> families[] = {{bc1, BlockFormat::bc1}, {bc2, BlockFormat::bc2},
                                                                  {bc3, BlockFormat::bc3}, {bc4, BlockFormat::bc4},
                                                                  {bc5, BlockFormat::bc5}, {bc7, BlockFormat::bc7}};
    for (const auto& [plain, format] : families) {
        image.format = format;
        image.srgb = dxgi == plain + 1 && plain != bc4 && plain != bc5;
        if (dxgi == plain - 1 || dxgi == plain || image.srgb) return true;
    }
    return false;
}

std::optional<RawLayout> describe_raw(std::uint32_t dxgi) {
    switch (dxgi) {
    case rgba8:
    case rgba8_srgb: return RawLayout{.masks = {0xFF, 0xFF00, 0xFF0000, 0xFF000000}};
    case bgra8:
    case bgra8_srgb: return RawLayout{.masks = {0xFF0000, 0xFF00, 0xFF, 0xFF000000}};
    case bgrx8:
    case bgrx8_srgb: return RawLayout{.masks = {0xFF0000, 0xFF00, 0xFF, 0}};
    case rg8: return RawLayout{.texel_bytes = 2, .masks = {0xFF, 0xFF00, 0, 0}};
    case r8: return RawLayout{.texel_bytes = 1, .masks = {0xFF, 0xFF, 0xFF, 0}};
    default: return std::nullopt;
    }
}

} // namespace

Result<SourceImage> open_dds(Bytes file) {
    constexpr std::size_t header_size = 128, extended_size = 148;
    constexpr std::uint32_t has_alpha = 0x1, has_code = 0x4, is_luminance = 0x20000, cube_or_volume = 0x200200;
    const Error cut_short(ErrorCode::malformed, "it is a DDS file that is cut short");
    if (file.size() < header_size) return cut_short;
    const auto word = [&](std::size_t offset) { return import_detail::load<std::uint32_t>(file, offset); };
    const std::uint32_t flags = word(80);
    const bool extended = (flags & has_code) != 0 && word(84) == FourCc("DX10").value();
    if (extended && file.size() < extended_size) return cut_short;
    SourceImage source = {ImageEncoding::raw, word(16), word(12), file};
    if (source.width == 0 || source.height == 0) return Error(ErrorCode::malformed, "it is a DDS file of no size");
    if ((word(112) & cube_or_volume) != 0) return Error(ErrorCode::unsupported, "it is a DDS cube map or volume");
    Bytes data = file.subspan(extended ? extended_size : header_size);

    const std::uint32_t dxgi = extended ? word(128) : (flags & has_code) != 0 ? dxgi_of_legacy(word(84)) : 0;
    if (BlockImage& image = source.blocks; describe_blocks(dxgi, image)) {
        source.kind = ImageEncoding::blocks;
        image.width = source.width;
        image.height = source.height;
        const auto full_chain = static_cast<std::uint32_t>(std::bit_width(source.width | source.height));
        for (std::uint32_t level = 0; level < std::clamp(word(28), 1U, full_chain); ++level) {
            const std::uint64_t size =
                image::block_level_bytes(static_cast<std::uint32_t>(image.format), std::max(image.width >> level, 1U),
                                         std::max(image.height >> level, 1U));
            if (size > data.size()) break;
            image.levels[image.level_count++] = data.first(size);
            data = data.subspan(size);
        }
        if (image.level_count == 0) return cut_short;
        return source;
    }

    std::optional<RawLayout> raw = describe_raw(dxgi);
    if (const std::uint32_t bits = word(88); (flags & has_code) == 0 && bits % 8 == 0 && bits >= 8 && bits <= 32) {
        const bool gray = (flags & is_luminance) != 0;
        raw = {
            .texel_bytes = bits / 8,
            .masks = {word(92), word(gray ? 92 : 96), word(gray ? 92 : 100), (flags & has_alpha) != 0 ? word(104) : 0}};
    }
    if (!raw) return Error(ErrorCode::unsupported, "it is a DDS file that is not BC1 to BC5, BC7 or 8 bits a channel");
    source.raw = *raw;
    source.raw.texels = data;
    source.raw.row_bytes = source.width * raw->texel_bytes;
    return source;
}

} // namespace drft::bake_detail
