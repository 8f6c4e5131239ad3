// BC1 to BC5 and BC7, as the Khronos Data Format Specification defines S3TC, RGTC and BPTC.

#include "base/internal/try.hpp"
#include "image/internal/codecs.hpp"

#include <algorithm>
#include <array>

namespace drft::image {
namespace {

using Texel = std::array<std::uint8_t, 4>;
using Block = std::array<Texel, 16>;

/// Takes a block's fields from the low end.
class BlockBits {
public:
    BlockBits(const std::byte* block, std::size_t size) {
        std::memcpy(&low_, block, 8);
        if (size == 16) std::memcpy(&high_, block + 8, 8);
    }

    unsigned take(unsigned count) {
        if (count == 0) return 0;
        const auto value = static_cast<unsigned>(low_ & ((1u << count) - 1));
        low_ = low_ >> count | high_ << (64 - count);
        high_ >>= count;
        return value;
    }

private:
    std::uint64_t low_ = 0, high_ = 0;
};

/// From 4 to 8 bits up to 8.
std::uint8_t widen(unsigned value, unsigned bits) {
    return static_cast<std::uint8_t>(value << (8 - bits) | value >> (2 * bits - 8));
}

std::uint8_t between(unsigned a, unsigned b, unsigned step, unsigned steps) {
    return static_cast<std::uint8_t>((a * (steps - step) + b * step + steps / 2) / steps);
}

/// In BC1 the order of the two ends may choose a palette with a clear texel; elsewhere alpha is left alone.
void decode_colors(BlockBits& bits, bool is_bc1, Block& block) {
    const unsigned ends[2] = {bits.take(16), bits.take(16)};
    Texel palette[4] = {};
    for (std::size_t e = 0; e < 2; ++e)
        palette[e] = {widen(ends[e] >> 11, 5), widen(ends[e] >> 5 & 63, 6), widen(ends[e] & 31, 5), 255};
    const unsigned steps = is_bc1 && ends[0] <= ends[1] ? 2 : 3;
    for (unsigned step = 1; step < steps; ++step)
        for (std::size_t c = 0; c < 4; ++c) palette[step + 1][c] = between(palette[0][c], palette[1][c], step, steps);
    for (Texel& texel : block) std::memcpy(texel.data(), palette[bits.take(2)].data(), is_bc1 ? 4 : 3);
}

void decode_channel(BlockBits& bits, std::size_t channel, Block& block) {
    const unsigned first = bits.take(8), last = bits.take(8);
    std::uint8_t palette[8] = {static_cast<std::uint8_t>(first), static_cast<std::uint8_t>(last), 0, 0, 0, 0, 0, 255};
    const unsigned steps = first > last ? 7 : 5;
    for (unsigned step = 1; step < steps; ++step) palette[step + 1] = between(first, last, step, steps);
    for (Texel& texel : block) texel[channel] = palette[bits.take(3)];
}

/// Field widths in bits.
struct Bc7Mode {
    unsigned subsets, partition, rotation, selector, color, alpha, end_low_bit, subset_low_bit, index, second_index;
};
constexpr Bc7Mode bc7_modes[8] = {
    {3, 4, 0, 0, 4, 0, 1, 0, 3, 0}, {2, 6, 0, 0, 6, 0, 0, 1, 3, 0}, {3, 6, 0, 0, 5, 0, 0, 0, 2, 0},
    {2, 6, 0, 0, 7, 0, 1, 0, 2, 0}, {1, 0, 2, 1, 5, 6, 0, 0, 2, 3}, {1, 0, 2, 0, 7, 8, 0, 0, 2, 2},
    {1, 0, 0, 0, 7, 7, 1, 0, 4, 0}, {2, 6, 0, 0, 5, 5, 1, 0, 2, 0},
};

// Each partition's subset for each texel, from the low end: one bit a texel, then two.
constexpr std::uint16_t two_subsets[64] = {
    0xCCCC, 0x8888, 0xEEEE, 0xECC8, 0xC880, 0xFEEC, 0xFEC8, 0xEC80, 0xC800, 0xFFEC, 0xFE80, 0xE800, 0xFFE8,
    0xFF00, 0xFFF0, 0xF000, 0xF710, 0x008E, 0x7100, 0x08CE, 0x008C, 0x7310, 0x3100, 0x8CCE, 0x088C, 0x3110,
    0x6666, 0x366C, 0x17E8, 0x0FF0, 0x718E, 0x399C, 0xAAAA, 0xF0F0, 0x5A5A, 0x33CC, 0x3C3C, 0x55AA, 0x9696,
    0xA55A, 0x73CE, 0x13C8, 0x324C, 0x3BDC, 0x6996, 0xC33C, 0x9966, 0x0660, 0x0272, 0x04E4, 0x4E40, 0x2720,
    0xC936, 0x936C, 0x39C6, 0x639C, 0x9336, 0x9CC6, 0x817E, 0xE718, 0xCCF0, 0x0FCC, 0x7744, 0xEE22};
constexpr std::uint32_t three_subsets[64] = {
    0xAA685050, 0x6A5A5040, 0x5A5A4200, 0x5450A0A8, 0xA5A50000, 0xA0A05050, 0x5555A0A0, 0x5A5A5050,
    0xAA550000, 0xAA555500, 0xAAAA5500, 0x90909090, 0x94949494, 0xA4A4A4A4, 0xA9A59450, 0x2A0A4250,
    0xA5945040, 0x0A425054, 0xA5A5A500, 0x55A0A0A0, 0xA8A85454, 0x6A6A4040, 0xA4A45000, 0x1A1A0500,
    0x0050A4A4, 0xAAA59090, 0x14696914, 0x69691400, 0xA08585A0, 0xAA821414, 0x50A4A450, 0x6A5A0200,
    0xA9A58000, 0x5090A0A8, 0xA8A09050, 0x24242424, 0x00AA5500, 0x24924924, 0x24499224, 0x50A50A50,
    0x500AA550, 0xAAAA4444, 0x66660000, 0xA5A0A5A0, 0x50A050A0, 0x69286928, 0x44AAAA44, 0x66666600,
    0xAA444444, 0x54A854A8, 0x95809580, 0x96969600, 0xA85454A8, 0x80959580, 0xAA141414, 0x96960000,
    0xAAAA1414, 0xA05050A0, 0xA0A5A5A0, 0x96000000, 0x40804080, 0xA9A8A9A8, 0xAAAAAA44, 0x2A4A5254};

// The texels, besides texel 0, whose index is a bit shorter: one hexadecimal digit for each partition.
constexpr char second_of_two[] = "FFFFFFFFFFFFFFFFF282288F28228822FF6828FF28222FF66268FF22FFFFF22F";
constexpr char second_of_three[] = "33FF83FF88666533338F336A588685FF8F356A8FF3F5FFFF3F55585A5A8DFC33";
constexpr char third_of_three[] = "F883FF38FFFFFFF8F8F3F8F83F6AFFA8F3FAA89A6F8F3668F3FFFFFFFFFF3FF8";

unsigned anchor_bit(char digit) {
    return 1u << (digit <= '9' ? digit - '0' : digit - 'A' + 10);
}

/// Each texel's share of the second end, in 64ths.
std::array<unsigned, 16> take_weights(BlockBits& bits, unsigned width, unsigned anchors) {
    std::array<unsigned, 16> weights;
    const unsigned steps = (1u << width) - 1;
    for (unsigned i = 0; i < 16; ++i) weights[i] = between(0, 64, bits.take(width - (anchors >> i & 1)), steps);
    return weights;
}

void decode_bc7(BlockBits& bits, Block& block) {
    std::size_t number = 0;
    while (number < 8 && bits.take(1) == 0) ++number;
    if (number == 8) {
        block = {};
        return;
    }
    const Bc7Mode& mode = bc7_modes[number];
    const unsigned partition = bits.take(mode.partition), rotation = bits.take(mode.rotation);
    const bool swapped = bits.take(mode.selector) != 0;

    unsigned ends[6][4];
    for (std::size_t c = 0; c < 4; ++c)
        for (unsigned e = 0; e < 2 * mode.subsets; ++e) ends[e][c] = bits.take(c < 3 ? mode.color : mode.alpha);
    const unsigned extra = mode.end_low_bit + mode.subset_low_bit;
    for (unsigned e = 0, low_bit = 0; e < 2 * mode.subsets; ++e) {
        if (mode.end_low_bit != 0 || e % 2 == 0) low_bit = bits.take(extra);
        for (std::size_t c = 0; c < 4; ++c) {
            const unsigned width = c < 3 ? mode.color : mode.alpha;
            ends[e][c] = width == 0 ? 255 : widen(ends[e][c] << extra | low_bit, width + extra);
        }
    }

    unsigned anchors = 1;
    if (mode.subsets == 2) anchors |= anchor_bit(second_of_two[partition]);
    if (mode.subsets == 3) anchors |= anchor_bit(second_of_three[partition]) | anchor_bit(third_of_three[partition]);
    std::array<unsigned, 16> color = take_weights(bits, mode.index, anchors);
    std::array<unsigned, 16> alpha = mode.second_index != 0 ? take_weights(bits, mode.second_index, anchors) : color;
    if (swapped) color.swap(alpha);

    for (unsigned i = 0; i < 16; ++i) {
        const unsigned subset = mode.subsets == 3   ? three_subsets[partition] >> 2 * i & 3
                                : mode.subsets == 2 ? unsigned{two_subsets[partition]} >> i & 1
                                                    : 0;
        for (std::size_t c = 0; c < 4; ++c)
            block[i][c] = between(ends[2 * subset][c], ends[2 * subset + 1][c], c < 3 ? color[i] : alpha[i], 64);
        if (rotation != 0) std::swap(block[i][3], block[i][rotation - 1]);
    }
}

Block decode_block(std::uint32_t format, BlockBits bits) {
    Block block;
    block.fill({0, 0, 0, 255});
    if (format == 2)
        for (Texel& texel : block) texel[3] = widen(bits.take(4), 4);
    if (format == 3) decode_channel(bits, 3, block);
    if (format <= 3) decode_colors(bits, format == 1, block);
    if (format == 4 || format == 5) decode_channel(bits, 0, block);
    if (format == 5) decode_channel(bits, 1, block);
    if (format == 7) decode_bc7(bits, block);
    return block;
}

} // namespace

std::uint64_t block_level_bytes(std::uint32_t format, std::uint32_t width, std::uint32_t height) {
    if (format == 0 || format == 6 || format > 7) return 0;
    const std::uint64_t blocks = ((std::uint64_t{width} + 3) / 4) * ((std::uint64_t{height} + 3) / 4);
    return blocks >> 60 != 0 ? UINT64_MAX : blocks * (format == 1 || format == 4 ? 8 : 16);
}

Result<Pixels> decode_blocks(std::uint32_t format, std::uint32_t width, std::uint32_t height, Bytes blocks,
                             const Limits& limits, Allocator* allocator) {
    const std::size_t block_bytes = block_level_bytes(format, 1, 1);
    if (block_bytes == 0) return Error(ErrorCode::unsupported, "BC%u is not one of BC1 to BC5 and BC7", format);
    if (blocks.size() < block_level_bytes(format, width, height))
        return Error(ErrorCode::malformed, "%zu bytes are too few for %u x %u texels of BC%u", blocks.size(), width,
                     height, format);
    DRFT_TRY_ASSIGN(Pixels pixels, allocate_pixels(width, height, limits, allocator));
    const std::byte* next = blocks.data();
    for (std::size_t top = 0; top < height; top += 4) {
        for (std::size_t left = 0; left < width; left += 4, next += block_bytes) {
            const Block block = decode_block(format, BlockBits(next, block_bytes));
            for (std::size_t y = 0; y < 4 && top + y < height; ++y)
                std::memcpy(&pixels.rgba[((top + y) * width + left) * 4], &block[4 * y],
                            4 * std::min<std::size_t>(4, width - left));
        }
    }
    return pixels;
}

} // namespace drft::image
