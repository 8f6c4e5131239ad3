// The KTX 2.0 container, as far as KHR_texture_basisu allows it: one flat image in ETC1S or UASTC. Only the largest
// level is read.

#include "bake/materials/source_image.hpp"
#include "base/internal/try.hpp"
#include "image/internal/basis.hpp"
#include "import/internal/bytes.hpp"

#include <zstd.h>

#include <algorithm>

namespace drft::bake_detail {
namespace {

struct Ktx2Header {
    char identifier[12];
    std::uint32_t format, type_size, width, height, depth, layer_count, face_count, level_count, supercompression;
    std::uint32_t descriptor_offset, descriptor_size, metadata_offset, metadata_size;
    std::uint64_t shared_offset, shared_size;
    std::uint64_t level_offset, level_size, expanded_level_size;
};
static_assert(sizeof(Ktx2Header) == 104);

enum Supercompression : std::uint8_t { plain_level, basis_lz, zstandard };

struct Ktx2File {
    Ktx2Header header;
    bool is_uastc, is_srgb;
    bool has_green_in_alpha; ///< It has two channels, stored as grey and alpha.
    Bytes level, shared;
};

std::optional<Bytes> ktx2_section(Bytes file, std::uint64_t offset, std::uint64_t size) {
    return offset <= file.size() && size <= file.size() - offset ? std::optional(file.subspan(offset, size))
                                                                 : std::nullopt;
}

Result<Ktx2File> parse_ktx2(Bytes file) {
    const Error cut(ErrorCode::malformed, "the KTX2 is cut short");
    if (file.size() < sizeof(Ktx2Header)) return cut;
    const auto header = import_detail::load<Ktx2Header>(file, 0);
    const std::optional<Bytes> descriptor = ktx2_section(file, header.descriptor_offset, header.descriptor_size),
                               shared = ktx2_section(file, header.shared_offset, header.shared_size),
                               level = ktx2_section(file, header.level_offset, header.level_size);
    // The data format descriptor has 28 bytes, and then 16 for each sample.
    if (!descriptor || !shared || !level || descriptor->size() < 44) return cut;
    const auto field = [&](std::size_t at) {
        return at < descriptor->size() ? static_cast<unsigned>((*descriptor)[at]) : 0;
    };
    constexpr unsigned etc1s_model = 163, uastc_model = 166, srgb_transfer = 2, etc1s_green = 4, uastc_red_green = 5;
    const bool is_uastc = field(12) == uastc_model;
    if (!is_uastc && field(12) != etc1s_model)
        return Error(ErrorCode::unsupported, "the KTX2 has Vulkan format %u; save it as ETC1S or UASTC", header.format);
    if (is_uastc ? header.supercompression != plain_level && header.supercompression != zstandard
                 : header.supercompression != basis_lz)
        return Error(ErrorCode::unsupported, "the KTX2 has supercompression scheme %u", header.supercompression);
    if (header.width == 0 || header.height == 0 || header.depth > 1 || header.layer_count > 1 || header.face_count != 1)
        return Error(ErrorCode::unsupported, "the KTX2 is not one flat image");
    return Ktx2File{header,
                    is_uastc,
                    field(14) == srgb_transfer,
                    is_uastc ? field(31) % 16 == uastc_red_green : field(47) % 16 == etc1s_green,
                    *level,
                    *shared};
}

Status decode_uastc_level(const Ktx2File& file, image::Pixels& pixels) {
    if (file.header.supercompression == plain_level) return image::decode_uastc(file.level, file.is_srgb, pixels);
    std::vector<std::byte> blocks(image::block_level_bytes(7, pixels.width, pixels.height));
    if (ZSTD_decompress(blocks.data(), blocks.size(), file.level.data(), file.level.size()) != blocks.size())
        return Error(ErrorCode::malformed, "the KTX2's Zstandard data is damaged");
    return image::decode_uastc(blocks, file.is_srgb, pixels);
}

Status decode_etc1s_level(const Ktx2File& file, image::Pixels& pixels) {
    // The shared data is two counts and four lengths, 20 bytes on each level's slices, and then the codebooks.
    const Error cut(ErrorCode::malformed, "the KTX2's BasisLZ data is cut short");
    if (file.shared.size() < 40) return cut;
    const auto word = [&](std::size_t at) -> std::uint64_t {
        return import_detail::load<std::uint32_t>(file.shared, at);
    };
    const std::uint64_t start = 20 + std::uint64_t{20} * std::max(file.header.level_count, 1U);
    const std::optional<Bytes> endpoints = ktx2_section(file.shared, start, word(4)),
                               selectors = ktx2_section(file.shared, start + word(4), word(8)),
                               tables = ktx2_section(file.shared, start + word(4) + word(8), word(12)),
                               color = ktx2_section(file.level, word(24), word(28)),
                               alpha = ktx2_section(file.level, word(32), word(36));
    if (!endpoints || !selectors || !tables || !color || !alpha) return cut;
    const auto counts = static_cast<std::uint32_t>(word(0));
    return image::decode_etc1s({counts & 0xFFFF, counts >> 16, *endpoints, *selectors, *tables}, *color, *alpha,
                               pixels);
}

} // namespace

Result<SourceImage> open_ktx2(Bytes file) {
    DRFT_TRY_ASSIGN(const Ktx2File parsed, parse_ktx2(file));
    return SourceImage{parsed.is_uastc ? ImageEncoding::uastc : ImageEncoding::etc1s, parsed.header.width,
                       parsed.header.height, file};
}

Result<image::Pixels> decode_ktx2(Bytes file, const Limits& limits) {
    DRFT_TRY_ASSIGN(const Ktx2File parsed, parse_ktx2(file));
    DRFT_TRY_ASSIGN(image::Pixels pixels, image::allocate_pixels(parsed.header.width, parsed.header.height, limits));
    DRFT_TRY(parsed.is_uastc ? decode_uastc_level(parsed, pixels) : decode_etc1s_level(parsed, pixels));
    for (std::size_t i = 0; parsed.has_green_in_alpha && i < pixels.rgba.size(); i += 4) {
        pixels.rgba[i + 1] = std::exchange(pixels.rgba[i + 3], 255);
        pixels.rgba[i + 2] = 0;
    }
    return pixels;
}

} // namespace drft::bake_detail
