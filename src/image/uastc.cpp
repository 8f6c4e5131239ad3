// UASTC, from the Khronos Data Format Specification. A block of 4 x 4 texels has up to three subsets, each with two
// endpoints L and H, and a weight w from 0 to 64 for each texel, or two for a block in which one channel goes apart:
//     C = (L (64 - w) + H w + 32) >> 14,   with L and H widened to 16 bits.

#include "image/bit_stream.hpp"
#include "image/internal/basis.hpp"

#include <algorithm>
#include <array>

namespace drft::image {
namespace {

using UastcTexels = std::array<std::array<std::uint8_t, 4>, 16>;

// For each partition, two bits a texel from the lowest: its subset.
constexpr std::uint32_t uastc_halves[] = {0x50505050, 0x40404040, 0x01010101, 0x54505040, 0x05151555, 0x55545450,
                                          0x00010515, 0x01051555, 0x50400000, 0x00000105, 0x55544000, 0x01155555,
                                          0x00000115, 0x00005555, 0x55555500, 0x00555555, 0x55551501, 0x40545555,
                                          0x00405054, 0x00004050, 0x15050100, 0x50545555, 0x15050501, 0x00404050,
                                          0x50545455, 0x14141414, 0x55000055, 0x11111111, 0x00550055, 0x05145041};
constexpr std::uint32_t uastc_thirds[] = {0xA5A50000, 0xAA005555, 0xAA000055, 0x0000AA55, 0x25252525, 0x94949494,
                                          0x58585858, 0x56560202, 0x92929292, 0x55AA0055, 0xA05050A0};
constexpr std::uint32_t uastc_other_halves[] = {0x00005500, 0x10101010, 0x00010505, 0x50504000, 0x55005555,
                                                0x04040404, 0x55555040, 0x50505054, 0x05500005, 0x00005454,
                                                0x15150000, 0x05000005, 0x00005054, 0x55554000, 0x14555555,
                                                0x01050505, 0x01015555, 0x01051450, 0x00005455};

struct UastcMode {
    unsigned code, code_bits;
    unsigned hint_bits; ///< For transcoders.
    unsigned channels;  ///< 2 is luminance and alpha, and 0 a solid block.
    /// An endpoint has these bits, under a digit of that radix.
    unsigned endpoint_bits = 0, radix = 1;
    unsigned weight_bits = 0, planes = 1, subsets = 1;
    std::span<const std::uint32_t> partitions = {};
};

constexpr UastcMode uastc_modes[] = {{0x01, 4, 15, 3, 6, 3, 4},
                                     {0x35, 6, 15, 3, 8, 1, 2},
                                     {0x1D, 5, 15, 3, 4, 1, 3, 1, 2, uastc_halves},
                                     {0x03, 5, 15, 3, 2, 3, 2, 1, 3, uastc_thirds},
                                     {0x13, 5, 15, 3, 3, 5, 2, 1, 2, uastc_halves},
                                     {0x0B, 5, 15, 3, 8, 1, 3},
                                     {0x1B, 5, 15, 3, 5, 5, 2, 2},
                                     {0x07, 5, 15, 3, 3, 5, 2, 1, 2, uastc_other_halves},
                                     {0x17, 5, 0, 0},
                                     {0x0F, 5, 23, 4, 4, 1, 2, 1, 2, uastc_halves},
                                     {0x02, 3, 17, 4, 4, 3, 4},
                                     {0x00, 2, 17, 4, 4, 3, 2, 2},
                                     {0x06, 3, 17, 4, 6, 3, 3},
                                     {0x1F, 5, 23, 4, 8, 1, 1, 2},
                                     {0x0D, 5, 23, 4, 8, 1, 2},
                                     {0x05, 7, 23, 2, 8, 1, 4},
                                     {0x15, 6, 23, 2, 8, 1, 2, 1, 2, uastc_halves},
                                     {0x25, 6, 23, 2, 8, 1, 2, 2},
                                     {0x09, 4, 15, 3, 5, 1, 5}};

/// Repeats a number's bits until they fill `width`.
unsigned replicated(unsigned value, unsigned bits, unsigned width) {
    unsigned filled = 0, count = 0;
    for (; count < width; count += bits) filled = filled << bits | value;
    return filled >> (count - width);
}

/// ASTC's unquantisation. The lowest bit mirrors the value, the others are spread over nine bits, and the digit adds
/// even steps.
unsigned unquantised_endpoint(const UastcMode& mode, unsigned digit, unsigned bits) {
    if (mode.radix == 1) return replicated(bits, mode.endpoint_bits, 8);
    const unsigned x = bits >> 1, mirror = (bits & 1) * 0x1FF;
    const unsigned spread[] = {x * 0x116, x << 7 | x << 1 | x >> 1, x << 6 | x, x << 5 | x >> 3, x << 4 | x >> 4};
    constexpr unsigned steps[] = {93, 26, 22, 6, 5};
    const unsigned range = mode.endpoint_bits - 2;
    return (mirror & 0x80) | ((digit * steps[range] + spread[range]) ^ mirror) >> 2;
}

/// Low and high of each channel of each subset.
std::array<unsigned, 18> take_endpoints(BitStream& stream, const UastcMode& mode) {
    std::array<unsigned, 18> values = {};
    const unsigned count = 2 * mode.channels * mode.subsets, per_group = mode.radix == 3 ? 5 : 3;
    for (unsigned first = 0; mode.radix != 1 && first < count; first += per_group) {
        // As many bits as that many digits need.
        constexpr unsigned trit_bits[] = {0, 2, 4, 5, 7, 8};
        const unsigned digits = std::min(per_group, count - first);
        unsigned group = stream.take(mode.radix == 3 ? trit_bits[digits] : 7);
        for (unsigned i = first; i < first + digits; ++i, group /= mode.radix) values[i] = group % mode.radix;
    }
    for (unsigned i = 0; i < count; ++i)
        values[i] = unquantised_endpoint(mode, values[i], stream.take(mode.endpoint_bits));
    return values;
}

UastcTexels decode_uastc_block(Bytes block, bool srgb) {
    UastcTexels texels;
    texels.fill({255, 0, 255, 255});
    const auto start = static_cast<unsigned>(block[0]);
    const UastcMode* const found = std::ranges::find_if(
        uastc_modes, [&](const UastcMode& candidate) { return start % (1U << candidate.code_bits) == candidate.code; });
    if (found == std::end(uastc_modes)) return texels;
    const UastcMode& mode = *found;
    BitStream stream(block);
    stream.take(mode.code_bits);
    stream.take(mode.hint_bits);
    if (mode.channels == 0) {
        for (std::uint8_t& channel : texels[0]) channel = static_cast<std::uint8_t>(stream.take(8));
        std::fill(texels.begin() + 1, texels.end(), texels[0]);
        return texels;
    }
    std::uint32_t partition = 0;
    if (mode.subsets > 1) {
        const std::uint32_t number = stream.take(mode.subsets == 3 ? 4 : 5);
        if (number >= mode.partitions.size()) return texels;
        partition = mode.partitions[number];
    }
    const unsigned second_plane_channel = mode.planes == 1 ? 4 : mode.channels == 2 ? 3 : stream.take(2);
    const std::array<unsigned, 18> endpoints = take_endpoints(stream, mode);

    unsigned subsets_met = 0;
    for (std::array<std::uint8_t, 4>& texel : texels) {
        const unsigned subset = partition & 3;
        partition >>= 2;
        // The first weights of a subset leave out their top bit, which is 0.
        const unsigned stored_bits = mode.weight_bits - 1 + (subsets_met >> subset & 1);
        subsets_met |= 1U << subset;
        unsigned weights[2] = {};
        for (unsigned plane = 0; plane < mode.planes; ++plane) {
            const unsigned weight = replicated(stream.take(stored_bits), mode.weight_bits, 6);
            weights[plane] = weight > 32 ? weight + 1 : weight;
        }
        for (unsigned channel = 0; channel < 4; ++channel) {
            const unsigned stored = mode.channels == 2 ? channel / 3 : channel,
                           weight = weights[channel == second_plane_channel ? 1 : 0];
            const auto end = [&](unsigned which) {
                const unsigned value =
                    stored < mode.channels ? endpoints[2 * (subset * mode.channels + stored) + which] : 255;
                return value << 8 | (srgb ? 0x80 : value);
            };
            texel[channel] = static_cast<std::uint8_t>((end(0) * (64 - weight) + end(1) * weight + 32) >> 14);
        }
    }
    return texels;
}

} // namespace

Status decode_uastc(Bytes blocks, bool srgb, Pixels& pixels) {
    if (blocks.size() < block_level_bytes(7, pixels.width, pixels.height))
        return Error(ErrorCode::malformed, "it has too few blocks for %u x %u texels", pixels.width, pixels.height);
    for (std::size_t top = 0; top < pixels.height; top += 4)
        for (std::size_t left = 0; left < pixels.width; left += 4, blocks = blocks.subspan(16)) {
            const UastcTexels texels = decode_uastc_block(blocks.first(16), srgb);
            for (std::size_t y = top; y < std::min<std::size_t>(top + 4, pixels.height); ++y)
                for (std::size_t x = left; x < std::min<std::size_t>(left + 4, pixels.width); ++x)
                    std::ranges::copy(texels[y % 4 * 4 + x % 4], &pixels.rgba[4 * (y * pixels.width + x)]);
        }
    return {};
}

} // namespace drft::image
