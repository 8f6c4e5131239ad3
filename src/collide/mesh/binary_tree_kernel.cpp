#include "collide/mesh/binary_tree.hpp"

#include "base/internal/lanes.hpp"
#include "collide/mesh/mesh_layout.hpp"

#include <algorithm>
#include <limits>

// Top-down splits by the surface-area heuristic over bins, counting triangles in whole packets. On the way back up,
// a dynamic programme finds the wide nodes of least total area (Ylitie, Karras and Laine, 2017).

namespace drft::collide_detail {
DRFT_LANES_BEGIN
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr std::size_t max_bins = 32;
/// A longer range is binned from about this many of its items.
constexpr std::size_t enough_samples = 2048;
/// From here ranges are halved, which ends within TreeNode::max_depth whatever the input.
constexpr unsigned max_heuristic_depth = TreeNode::max_depth - 25;

struct Range {
    /// Bounds of the items' doubled centres, as low and negated high.
    F32x8 centres;
    BuildItem* begin;
    BuildItem* end;
};

DRFT_INLINE F32x4 doubled_centre(const BuildItem& item) {
    return F32x4::load(&item.low) - F32x4::load(&item.negated_high);
}

Range make_range(BuildItem* begin, BuildItem* end) {
    F32x4 low = F32x4::splat(infinity), high = F32x4::splat(-infinity);
    for (const BuildItem* item = begin; item != end; ++item) {
        low = min(low, doubled_centre(*item));
        high = max(high, doubled_centre(*item));
    }
    return {join(low, -high), begin, end};
}

/// Half the area of each of three boxes, times the packets that its triangles fill.
DRFT_INLINE F32x4 costs(const F32x8 (&boxes)[3], I32x4 counts) {
    F32x4 x = half<0>(boxes[0]) + half<1>(boxes[0]), y = half<0>(boxes[1]) + half<1>(boxes[1]);
    F32x4 z = half<0>(boxes[2]) + half<1>(boxes[2]), unused = z;
    transpose(x, y, z, unused);
    return (x * y + z * (x + y)) * convert<float>((counts + 7) >> 3);
}

/// Items whose centre falls in a bin before `bin` on `axis` go first. A `bin` of 0 means that none was found.
struct Split {
    float origin = 0, scale = 0;
    std::size_t axis = 0;
    int bin = 0;
};

[[gnu::noinline]] Split find_split(const Range& range, std::size_t stride) {
    const auto count = static_cast<std::size_t>(range.end - range.begin);
    const std::size_t bins = std::min(max_bins, 6 + count / 8);
    const F32x4 origin = half<0>(range.centres), size = -half<1>(range.centres) - origin;
    const F32x4 scale =
        select(size > 1e-30F, (static_cast<float>(bins) * 0.999F) / max(size, F32x4::splat(1e-30F)), F32x4::splat(0));

    F32x8 boxes[max_bins][3];
    std::int32_t counts[max_bins][4];
    for (std::size_t bin = 0; bin < bins; ++bin) {
        boxes[bin][0] = boxes[bin][1] = boxes[bin][2] = F32x8::splat(infinity);
        I32x4::splat(0).store(counts[bin]);
    }
    for (std::size_t i = 0; i < count; i += stride) {
        const F32x8 box = F32x8::load(range.begin + i);
        const I32x4 bin_of = convert<std::int32_t>((doubled_centre(range.begin[i]) - origin) * scale);
        DRFT_UNROLL
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const auto bin = static_cast<std::uint32_t>(bin_of[axis]);
            boxes[bin][axis] = min(boxes[bin][axis], box);
            ++counts[bin][axis];
        }
    }

    F32x4 cost_from[max_bins];
    F32x8 merged[3] = {F32x8::splat(infinity), F32x8::splat(infinity), F32x8::splat(infinity)};
    I32x4 total = I32x4::splat(0);
    for (std::size_t bin = bins - 1; bin > 0; --bin) {
        DRFT_UNROLL
        for (std::size_t axis = 0; axis < 3; ++axis) merged[axis] = min(merged[axis], boxes[bin][axis]);
        total += I32x4::load(counts[bin]);
        cost_from[bin] = costs(merged, total);
    }

    // An empty side costs infinity times 0, which is never the least.
    F32x4 best_cost = F32x4::splat(infinity);
    I32x4 best_bin = total = I32x4::splat(0);
    merged[0] = merged[1] = merged[2] = F32x8::splat(infinity);
    for (std::size_t bin = 1; bin < bins; ++bin) {
        DRFT_UNROLL
        for (std::size_t axis = 0; axis < 3; ++axis) merged[axis] = min(merged[axis], boxes[bin - 1][axis]);
        total += I32x4::load(counts[bin - 1]);
        const F32x4 cost = costs(merged, total) + cost_from[bin];
        best_bin = select(cost < best_cost, I32x4::splat(static_cast<int>(bin)), best_bin);
        best_cost = min(cost, best_cost);
    }
    std::size_t axis = best_cost[1] < best_cost[0] ? 1 : 0;
    axis = best_cost[2] < best_cost[axis] ? 2 : axis;
    return {origin[axis], scale[axis], axis, best_bin[axis]};
}

/// Without a branch on the side, which would be mispredicted half the time.
[[gnu::noinline]] void partition(const Range& range, const Split& split, Range& first, Range& second) {
    std::int32_t limits[4] = {max_bins, max_bins, max_bins, max_bins};
    limits[split.axis] = split.bin;
    const F32x4 limit = convert<float>(I32x4::load(limits));
    float scales[4] = {};
    scales[split.axis] = split.scale;
    const F32x4 scale = F32x4::load(scales), origin = F32x4::splat(split.origin);
    static constexpr float keep_or_hide[2] = {-infinity, infinity};

    F32x8 first_centres = F32x8::splat(infinity), second_centres = first_centres;
    BuildItem* middle = range.begin;
    for (BuildItem* item = range.begin; item != range.end; ++item) {
        const F32x4 centre = doubled_centre(*item);
        const bool goes_first = all((centre - origin) * scale < limit);
        const F32x8 point = join(centre, -centre), hide = F32x8::splat(keep_or_hide[goes_first]);
        first_centres = min(first_centres, max(point, -hide));
        second_centres = min(second_centres, max(point, hide));
        const F32x8 moved = F32x8::load(item);
        F32x8::load(middle).store(item);
        moved.store(middle);
        middle += goes_first;
    }
    first = {first_centres, range.begin, middle};
    second = {second_centres, middle, range.end};
}

/// The least total area of the wide nodes in a subtree, when it may take 1 to 7 slots of the wide node above it.
struct Costs {
    float with_slots[8] = {};
};

struct Builder {
    bool add_leaf(const Range& range) {
        F32x8 box = F32x8::load(range.begin);
        for (const BuildItem* item = range.begin + 1; item != range.end; ++item) box = min(box, F32x8::load(item));
        return nodes.push_back({.bounds = {{box[0], box[1], box[2]}, {-box[4], -box[5], -box[6]}},
                                .first = static_cast<std::uint32_t>(range.begin - items),
                                .item_count = static_cast<std::uint8_t>(range.end - range.begin),
                                .first_share = {}});
    }

    bool add_parent(std::size_t first, const Costs& of_first, const Costs& of_second, Costs& out) {
        BinaryNode node = {};
        node.bounds = merge(nodes[first].bounds, nodes.back().bounds);
        node.first = static_cast<std::uint32_t>(first);
        float shared[9] = {};
        DRFT_UNROLL
        for (std::size_t slots = 2; slots <= 8; ++slots) {
            // The low bits of a cost carry its share, so one integer minimum finds both.
            std::uint32_t best = 0xFFFFFFFF;
            DRFT_UNROLL
            for (std::uint32_t share = 1; share < slots; ++share) {
                const float cost = of_first.with_slots[share] + of_second.with_slots[slots - share];
                best = std::min(best, (__builtin_bit_cast(std::uint32_t, cost) & 0x7FFFFFF8U) | share);
            }
            shared[slots] = __builtin_bit_cast(float, best & ~7U);
            node.first_share[slots - 2] = static_cast<std::uint8_t>(best & 7U);
        }
        const Vec3 size = extent(node.bounds);
        const float alone = (size.x * size.y + size.z * (size.x + size.y)) + shared[8];
        out.with_slots[1] = alone;
        for (std::size_t slots = 2; slots < 8; ++slots) {
            node.first_share[slots - 2] = alone < shared[slots] ? 0 : node.first_share[slots - 2];
            out.with_slots[slots] = std::min(alone, shared[slots]);
        }
        return nodes.push_back(node);
    }

    bool add(const Range& range, unsigned depth, Costs& out) {
        const auto count = static_cast<std::size_t>(range.end - range.begin);
        if (count <= Packet::max_triangles) return add_leaf(range);

        Split split;
        if (depth < max_heuristic_depth) {
            if (count >= 3 * enough_samples) split = find_split(range, (count / enough_samples) | 1);
            if (split.bin == 0) split = find_split(range, 1);
        }
        Range first, second;
        if (split.bin != 0) {
            partition(range, split, first, second);
        } else {
            first = make_range(range.begin, range.begin + count / 2);
            second = make_range(first.end, range.end);
        }

        Costs of_first, of_second;
        if (!add(first, depth + 1, of_first)) return false;
        const std::size_t first_node = nodes.size() - 1;
        return add(second, depth + 1, of_second) && add_parent(first_node, of_first, of_second, out);
    }

    const BuildItem* items;
    Array<BinaryNode>& nodes;
};

} // namespace

bool build_binary_tree(std::span<BuildItem> items, Array<BinaryNode>& nodes) {
    Costs costs;
    return nodes.reserve(items.size() / 3) &&
           Builder{items.data(), nodes}.add(make_range(items.data(), items.data() + items.size()), 0, costs);
}

DRFT_LANES_END
} // namespace drft::collide_detail
