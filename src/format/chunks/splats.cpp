// SPLT, and the coarse-first order.

#include "base/internal/try.hpp"
#include "format/internal/codecs.hpp"

#include <cmath>

namespace drft {
namespace format_detail {
namespace {

constexpr unsigned cell_bits = 10;
constexpr std::uint32_t cell_count = 1 << cell_bits;

/// Moves bit i to bit 3i.
std::uint32_t spread_bits(std::uint32_t cell) {
    cell = (cell | cell << 16) & 0x030000FF;
    cell = (cell | cell << 8) & 0x0300F00F;
    cell = (cell | cell << 4) & 0x030C30C3;
    return (cell | cell << 2) & 0x09249249;
}

std::uint32_t morton_key(Vec3 position, const Aabb& bounds, DVec3 scale) {
    std::uint32_t key = 0;
    for (unsigned axis = 0; axis < 3; ++axis) {
        const double cell = (double{position[axis]} - bounds.min[axis]) * scale[axis];
        // Adding the double just below one half, then truncating, rounds ties up and nothing else wrongly.
        if (!std::isnan(cell)) key |= spread_bits(static_cast<std::uint32_t>(cell + 0.49999999999999994)) << axis;
    }
    return key;
}

/// A stable sort by the 30 bits above the low 32. It leaves the result in `keyed`.
void sort_by_key(Array<std::uint64_t>& keyed, Array<std::uint64_t>& scratch) {
    for (unsigned shift = 32; shift < 32 + 3 * cell_bits; shift += cell_bits) {
        std::size_t starts[cell_count] = {}, total = 0;
        for (const std::uint64_t item : keyed) ++starts[(item >> shift) % cell_count];
        for (std::size_t& start : starts) total += std::exchange(start, total);
        for (const std::uint64_t item : keyed) scratch[starts[(item >> shift) % cell_count]++] = item;
        keyed.swap(scratch);
    }
}

} // namespace

Result<SplatBlock> read_splat_block(Input in) {
    SplatBlock block;
    const std::uint32_t count = in.read();
    in.read(block.total_count);
    in.read(block.splats.words_per_splat);
    in.read(block.splats.spherical_harmonics);
    in.read(block.splats.bounds);
    in.section("records");
    in.array(block.splats.records, std::uint64_t{count} * block.splats.words_per_splat);
    DRFT_TRY(in.status());
    DRFT_TRY(check(block.splats));
    if (count > block.total_count) return malformed("it holds %u splats of a capture of %u", count, block.total_count);
    return block;
}

Status check(const Splats& splats) {
    if (splats.words_per_splat == 0) return malformed("wordsPerSplat: it is 0");
    if (splats.records.size() % splats.words_per_splat != 0)
        return malformed("records: %zu words are not %u for each splat", splats.records.size(), splats.words_per_splat);
    if (splats.positions.empty()) return {};
    return check_length("positions", 3 * splats.positions.size(), 3 * (splats.records.size() / splats.words_per_splat));
}

void write(Output& out, const Splats& splats, std::span<const std::uint32_t> order, std::size_t first,
           std::size_t count) {
    const std::size_t words = splats.words_per_splat;
    out.put_counts(count, splats.records.size() / words, words, splats.spherical_harmonics);
    out.put(splats.bounds);
    if (order.empty()) return out.put_arrays(splats.records.subspan(first * words, count * words));
    for (const std::uint32_t splat : order.subspan(first, count))
        out.put_arrays(splats.records.subspan(splat * words, words));
}

} // namespace format_detail

Status coarse_first_order(std::span<const Vec3> positions, std::span<std::uint32_t> order, Allocator* allocator) {
    using namespace format_detail;
    const std::size_t count = positions.size();
    if (order.size() != count || count > UINT32_MAX)
        return Error(ErrorCode::invalid_argument, "the order needs room for each of at most 2^32 - 1 splats");
    Array<std::uint64_t> keyed(allocator), scratch(allocator);
    if (!keyed.resize_for_overwrite(count) || !scratch.resize_for_overwrite(count))
        return out_of_memory("ordering splats");

    Aabb bounds;
    for (const Vec3 position : positions) bounds = merge(bounds, position);
    DVec3 scale;
    for (std::size_t axis = 0; axis < 3; ++axis)
        if (bounds.max[axis] > bounds.min[axis])
            scale[axis] = (cell_count - 1) / (double{bounds.max[axis]} - bounds.min[axis]);
    for (std::size_t i = 0; i < count; ++i) keyed[i] = std::uint64_t{morton_key(positions[i], bounds, scale)} << 32 | i;
    sort_by_key(keyed, scratch);

    // `reversed` counts with its bits in reverse: the carry runs from the top down.
    const std::size_t top_bit = std::bit_ceil(count) / 2;
    for (std::size_t reversed = 0, written = 0; written < count;) {
        if (reversed < count) order[written++] = static_cast<std::uint32_t>(keyed[reversed]);
        std::size_t bit = top_bit;
        for (; (reversed & bit) != 0; bit /= 2) reversed ^= bit;
        reversed |= bit;
    }
    return {};
}

} // namespace drft
