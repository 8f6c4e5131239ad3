#include "base/internal/lanes.hpp"
#include "format/mesh/array_kernels.hpp"

#include <limits>

namespace drft::format_detail {
DRFT_LANES_BEGIN
namespace {

/// The arrays are short and many, so the CPU's own prefetching starts too late.
DRFT_INLINE void look_ahead(const void* in, const void* out) {
    prefetch(in, 1024);
    prefetch<true>(out, 2048);
}

/// Runs `block(in, out)`, which turns InBytes into OutBytes, over `count` items of which a block holds Items. The
/// last few go through a copy.
template <std::size_t Items, std::size_t InBytes, std::size_t OutBytes, class Block>
DRFT_INLINE void in_blocks(const void* from, std::size_t count, void* to, const Block& block) {
    const auto* in = static_cast<const std::byte*>(from);
    auto* out = static_cast<std::byte*>(to);
    for (; count >= Items; count -= Items, in += InBytes, out += OutBytes) {
        look_ahead(in, out);
        block(in, out);
    }
    if (count == 0) return;
    std::byte last_in[InBytes], last_out[OutBytes];
    // Repeating the given vertices keeps every lane's input valid.
    const std::size_t given = count * (InBytes / Items);
    for (std::size_t at = 0; at < InBytes; at += given)
        std::memcpy(last_in + at, in, given < InBytes - at ? given : InBytes - at);
    block(last_in, last_out);
    std::memcpy(out, last_out, count * (OutBytes / Items));
}

template <class Index>
std::uint32_t largest(const std::byte* indices, std::size_t count) {
    constexpr bool is_short = sizeof(Index) == 2;
    U32x8 most[4] = {};
    const std::size_t bytes = count * sizeof(Index);
    std::size_t at = 0;
    for (; at + sizeof most <= bytes; at += sizeof most) {
        DRFT_UNROLL
        for (std::size_t i = 0; i < 4; ++i) {
            // Of two short indices in a word, the upper decides the comparison, and so does the lower once shifted.
            const U32x8 words = U32x8::load(indices + at + i * sizeof(U32x8));
            most[i] = max(most[i], is_short ? max(words, words << 16) : words);
        }
    }
    const U32x8 lanes = max(max(most[0], most[1]), max(most[2], most[3])) >> (is_short ? 16 : 0);
    std::uint32_t result = 0;
    for (std::size_t i = 0; i < 8; ++i) result = lanes[i] > result ? lanes[i] : result;
    for (; at < bytes; at += sizeof(Index)) {
        Index index;
        std::memcpy(&index, indices + at, sizeof index);
        result = index > result ? index : result;
    }
    return result;
}

ColumnRanges column_ranges(const float* values, std::size_t count, std::uint32_t width) {
    constexpr float far = std::numeric_limits<float>::infinity();
    constexpr std::size_t block = 24; // Whole vertices at every width.
    ColumnRanges ranges = {{far, far, far, far}, {-far, -far, -far, -far}, true};
    const std::size_t total = count * width;
    std::size_t at = 0;
    if (total >= block) {
        F32x8 low[3], high[3];
        for (std::size_t i = 0; i < 3; ++i) high[i] = -(low[i] = F32x8::splat(far));
        I32x8 finite = I32x8::splat(-1);
        for (; at + block <= total; at += block) {
            DRFT_UNROLL
            for (std::size_t i = 0; i < 3; ++i) {
                const F32x8 value = F32x8::load(values + at + 8 * i);
                low[i] = min(value, low[i]);
                high[i] = max(value, high[i]);
                finite &= abs(value) < far;
            }
        }
        ranges.finite = all(finite);
        for (std::size_t i = 0; i < block; ++i) {
            if (low[i / 8][i % 8] < ranges.low[i % width]) ranges.low[i % width] = low[i / 8][i % 8];
            if (high[i / 8][i % 8] > ranges.high[i % width]) ranges.high[i % width] = high[i / 8][i % 8];
        }
    }
    for (; at < total; ++at) {
        const float value = values[at];
        if (value < ranges.low[at % width]) ranges.low[at % width] = value;
        if (value > ranges.high[at % width]) ranges.high[at % width] = value;
        if (!(value > -far && value < far)) ranges.finite = false;
    }
    return ranges;
}

struct WidenIndices {
    DRFT_INLINE void operator()(const std::byte* in, std::byte* out) const {
        load_widened<std::uint16_t, 8>(in).store(out);
        load_widened<std::uint16_t, 8>(in + 16).store(out + 32);
    }
};

void widen_indices(const std::byte* indices, std::size_t count, std::uint32_t* out) {
    in_blocks<16, 32, 64>(indices, count, out, WidenIndices());
}

/// code / (2^Bits - 1), correctly rounded, for a whole code of at most that size. The first product is exact, so
/// fusing changes nothing, and the second too small for its rounding to tell; the tests try every code.
template <int Bits>
DRFT_INLINE F64x4 fraction_of(F64x4 code) {
    constexpr double unit = 1.0 / (1 << Bits);
    return loose_multiply_add(code, F64x4::splat(unit + unit * unit), code * (unit * unit / ((1 << Bits) - 1)));
}

/// fraction_of<16> for four stored codes.
DRFT_INLINE F64x4 fractions_at(const std::byte* codes) {
#ifdef DRFT_LANES_AVX2
    // The quotient's binary digits are the code's, over and over. Three repeats go straight into the mantissa of 16,
    // and one fused step takes the 16 away and adds three more.
    long long packed = 0;
    std::memcpy(&packed, codes, sizeof packed);
    constexpr auto first = static_cast<long long>(0x8080'0100'0100'0100), next = 0x0000'0202'0202'0202LL;
    const __m256i picks = _mm256_setr_epi64x(first, first + next, first + 2 * next, first + 3 * next);
    const __m256d digits = _mm256_castsi256_pd(_mm256_shuffle_epi8(_mm256_set1_epi64x(packed), picks));
    constexpr double twice_over = 1 + 0x1p-48;
    return {{_mm256_fmsub_pd(_mm256_or_pd(digits, _mm256_set1_pd(16)), _mm256_set1_pd(twice_over),
                             _mm256_set1_pd(16 * twice_over))}};
#else
    return fraction_of<16>(convert<double>(load_widened<std::uint16_t, 4>(codes)));
#endif
}

/// Twelve components hold whole vertices at every width: lane i of group j belongs to component (4j + i) % width.
struct Columns {
    template <class T>
    DRFT_INLINE Columns(const T* per_component, std::uint32_t width) {
        double spread[12];
        for (std::uint32_t i = 0, c = 0; i < 12; ++i, c = c + 1 == width ? 0 : c + 1) spread[i] = per_component[c];
        for (std::size_t j = 0; j < 3; ++j) group[j] = F64x4::load(spread + 4 * j);
    }
    F64x4 group[3];
};

struct DecodeRange {
    DRFT_INLINE void operator()(const std::byte* in, std::byte* out) const {
        DRFT_UNROLL
        for (std::size_t j = 0; j < 3; ++j) {
            convert<float>(low.group[j] + fractions_at(in + 8 * j) * span.group[j]).store(out + 16 * j);
        }
    }
    Columns low, span;
};

void decode_range(const std::byte* codes, std::size_t count, std::uint32_t width, const float* low, const float* high,
                  float* out) {
    DecodeRange block = {{low, width}, {high, width}};
    for (std::size_t j = 0; j < 3; ++j) block.span.group[j] -= block.low.group[j];
    in_blocks<12, 24, 48>(codes, count * width, out, block);
}

struct EncodeRange {
    DRFT_INLINE void operator()(const std::byte* in, std::byte* out) const {
        DRFT_UNROLL
        for (std::size_t j = 0; j < 3; ++j) {
            const F64x4 scaled = (convert<double>(F32x4::load(in + 16 * j)) - low.group[j]) / divisor.group[j] * scale;
            // Adding the double just below one half, then truncating, rounds ties up and nothing else wrongly.
            const I32x4 code = convert<std::int32_t>(scaled + 0.49999999999999994);
            const std::uint16_t narrow[4] = {static_cast<std::uint16_t>(code[0]), static_cast<std::uint16_t>(code[1]),
                                             static_cast<std::uint16_t>(code[2]), static_cast<std::uint16_t>(code[3])};
            std::memcpy(out + 8 * j, narrow, sizeof narrow);
        }
    }
    Columns low, divisor;
    double scale;
};

void encode_range(const float* values, std::size_t count, const RangeCoding& coding, std::byte* out) {
    const EncodeRange block = {{coding.low, coding.width}, {coding.divisor, coding.width}, coding.scale};
    in_blocks<12, 48, 24>(values, count * coding.width, out, block);
}

/// Points on the octahedron, and their squared distances from its centre.
struct Directions {
    F64x4 x, y, z, length_squared;
};

/// From octahedral codes within +-32,767.
DRFT_INLINE Directions directions_of(F64x4 p, F64x4 q) {
    const F64x4 a = fraction_of<15>(p), b = fraction_of<15>(q);
    const F64x4 rest_of_a = 1.0 - abs(a), rest_of_b = 1.0 - abs(b);
    const F64x4 z = rest_of_a - abs(b);
    const auto below = z < 0.0;
    const F64x4 x = select(below, with_sign_of(a, rest_of_b), a), y = select(below, with_sign_of(b, rest_of_a), b);
    return {x, y, z, (x * x + y * y) + z * z};
}

/// Likewise from four stored codes, in fewer steps. The last bit of a double may differ, but no float that is decoded.
DRFT_INLINE Directions directions_at(const std::byte* codes) {
    const U32x4 pairs = U32x4::load(codes);
    const I32x4 least = I32x4::splat(-32767);
    const F64x4 p = convert<double>(max(reinterpret<std::int32_t>(pairs << 16) >> 16, least));
    const F64x4 q = convert<double>(max(reinterpret<std::int32_t>(pairs) >> 16, least));
    const F64x4 a = abs(fraction_of<15>(p)), b = abs(fraction_of<15>(q)), rest_of_a = 1.0 - a;
    const F64x4 x = min(a, 1.0 - b), y = min(b, rest_of_a), z = rest_of_a - b;
    return {with_sign_of(p, x), with_sign_of(q, y), z, (x * x + y * y) + z * z};
}

/// Writes four directions of three floats, or of four whose last is 0.
template <std::size_t Width>
DRFT_INLINE void store_directions(const Directions& ways, F64x4 scale, float* out) {
    F32x4 x = convert<float>(ways.x * scale), y = convert<float>(ways.y * scale), z = convert<float>(ways.z * scale);
    if constexpr (Width == 3) {
        const F32x4 xy = shuffle<0, 2, 4, 6>(x, y), yz = shuffle<1, 3, 5, 7>(y, z), zx = shuffle<0, 2, 5, 7>(z, x);
        shuffle<0, 2, 4, 6>(xy, zx).store(out);
        shuffle<0, 2, 5, 7>(yz, xy).store(out + 4);
        shuffle<1, 3, 5, 7>(zx, yz).store(out + 8);
    } else {
        F32x4 w = {};
        transpose(x, y, z, w);
        x.store(out);
        y.store(out + 4);
        z.store(out + 8);
        w.store(out + 12);
    }
}

/// It multiplies where the format divides. The tests try every code, and the floats are the same.
template <std::size_t Width>
void decode_directions(const std::byte* codes, std::size_t count, float* out) {
    // Each of three steps works some fours behind the last. Done in turn, they would leave the CPU waiting on the long
    // chain from a code to its quotient.
    constexpr std::size_t lag = 3, ring = 8;
    Directions ways[ring];
    F64x4 scales[ring];
    const std::size_t fours = count / 4;
    for (std::size_t i = 0; i < fours + 2 * lag; ++i) {
        if (i < fours) ways[i % ring] = directions_at(codes + 16 * i);
        if (const std::size_t at = i - lag; at < fours) scales[at % ring] = 1.0 / sqrt(ways[at % ring].length_squared);
        if (const std::size_t at = i - 2 * lag; at < fours) {
            look_ahead(codes + 16 * at, out + 4 * Width * at);
            store_directions<Width>(ways[at % ring], scales[at % ring], out + 4 * Width * at);
        }
    }
    if (count % 4 == 0) return;
    std::byte last_codes[16] = {};
    float last[4 * Width];
    std::memcpy(last_codes, codes + 16 * fours, count % 4 * 4);
    decode_directions<Width>(last_codes, 4, last);
    std::memcpy(out + 4 * Width * fours, last, count % 4 * sizeof(float[Width]));
}

void decode_tangents(const std::byte* codes, const std::byte* signs, std::size_t count, float* out) {
    constexpr std::size_t cached = 1024;
    constexpr float handedness[2] = {1, -1};
    for (std::size_t first = 0; first < count; first += cached) {
        const std::size_t end = count - first < cached ? count : first + cached;
        decode_directions<4>(codes + 4 * first, end - first, out + 4 * first);
        for (std::size_t i = first; i < end; ++i) out[4 * i + 3] = handedness[signs[i] == std::byte{1} ? 1 : 0];
    }
}

DRFT_INLINE F64x4 floor_of(F64x4 value) {
    const F64x4 truncated = convert<double>(convert<std::int32_t>(value));
    return select(truncated > value, truncated - 1.0, truncated);
}

template <std::size_t Width>
struct EncodeDirections {
    DRFT_INLINE static F64x4 component(const std::byte* in, std::size_t axis) {
        float values[4];
        DRFT_UNROLL
        for (std::size_t i = 0; i < 4; ++i) std::memcpy(values + i, in + 4 * (i * Width + axis), 4);
        return convert<double>(F32x4::load(values));
    }

    DRFT_INLINE void operator()(const std::byte* in, std::byte* out) const {
        const F64x4 x = component(in, 0), y = component(in, 1), z = component(in, 2);
        const F64x4 sum = (abs(x) + abs(y)) + abs(z), a = x / sum, b = y / sum;
        const F64x4 rest_of_a = 1.0 - abs(a), rest_of_b = 1.0 - abs(b);
        const F64x4 first_p = floor_of(select(z < 0.0, select(a >= 0.0, rest_of_b, -rest_of_b), a) * 32767.0);
        const F64x4 first_q = floor_of(select(z < 0.0, select(b >= 0.0, rest_of_a, -rest_of_a), b) * 32767.0);

        F64x4 best = F64x4::splat(-2), best_p = first_p, best_q = first_q;
        DRFT_UNROLL
        for (int candidate = 0; candidate < 4; ++candidate) {
            const F64x4 p = min(first_p + ((candidate & 2) != 0 ? 1.0 : 0.0), F64x4::splat(32767));
            const F64x4 q = min(first_q + ((candidate & 1) != 0 ? 1.0 : 0.0), F64x4::splat(32767));
            const Directions way = directions_of(p, q);
            const F64x4 length = sqrt(way.length_squared);
            const F64x4 score = (way.x / length * x + way.y / length * y) + way.z / length * z;
            const auto better = score > best;
            best = select(better, score, best);
            best_p = select(better, p, best_p);
            best_q = select(better, q, best_q);
        }
        const U32x4 low = reinterpret<std::uint32_t>(convert<std::int32_t>(best_p)) & 0xFFFFU;
        (low | (reinterpret<std::uint32_t>(convert<std::int32_t>(best_q)) << 16)).store(out);
    }
};

void encode_directions(const float* values, std::size_t count, std::uint32_t width, std::byte* out) {
    if (width == 3)
        in_blocks<4, 48, 16>(values, count, out, EncodeDirections<3>());
    else
        in_blocks<4, 64, 16>(values, count, out, EncodeDirections<4>());
}

} // namespace

const ArrayKernels kernels = {largest<std::uint32_t>, largest<std::uint16_t>, column_ranges,
                              widen_indices,          decode_range,           decode_directions<3>,
                              decode_tangents,        encode_range,           encode_directions};

DRFT_LANES_END
} // namespace drft::format_detail
