#include "base/internal/lanes.hpp"
#include "collide/set/set_state.hpp"

#include <algorithm>

// Culling is in f32, relative to each part's origin, and errs toward visiting unless it is exact.

namespace drft::collide_detail {
DRFT_LANES_BEGIN
namespace {

constexpr std::size_t packed_stack_size = PackedTree::root_width + PackedTree::max_depth * node_width;
constexpr std::size_t part_stack_size = SetTree::max_depth * SetTree::width;

/// A bit for each box of a node.
using LaneBits = std::uint64_t;
static_assert(SetTree::width <= PackedTree::root_width && PackedTree::root_width <= 64);

/// `count` is from 1 to 64.
DRFT_INLINE LaneBits first_lanes(std::uint32_t count) {
    return ~LaneBits{0} >> (64 - count);
}

DRFT_INLINE std::uint32_t take_lowest(LaneBits& lanes) {
    const auto lane = static_cast<std::uint32_t>(__builtin_ctzll(lanes));
    lanes &= lanes - 1;
    return lane;
}

/// The greatest float that is at most `value`.
DRFT_INLINE float rounded_down(double value) {
    const auto nearest = static_cast<float>(value);
    const auto word = std::bit_cast<std::int32_t>(nearest);
    return std::bit_cast<float>(word - (word >> 31 | 1) * static_cast<std::int32_t>(nearest > value));
}

class BoxTest {
public:
    /// Meets all that the box does, whatever was lost in taking away the origin or in rounding a shape's bounds.
    DRFT_INLINE static BoxTest loose(const DAabb& box, DVec3 origin) {
        const DVec3 slack = abs(origin) * 0x1p-50;
        const Vec3 low = to_float(box.min - origin - slack), high = to_float(box.max - origin + slack);
        constexpr float less = 1 - 0x1p-22F, more = 1 + 0x1p-22F;
        return {min(low * less, low * more), max(high * less, high * more)};
    }
    /// Meets the boxes that overlap or touch this one, though they too were rounded to nearest.
    DRFT_INLINE static BoxTest rounded(const DAabb& box) { return {to_float(box.min), to_float(box.max)}; }
    /// Meets just the boxes that overlap or touch this one.
    DRFT_INLINE static BoxTest exact(const DAabb& box) {
        return {{-rounded_down(-box.min.x), -rounded_down(-box.min.y), -rounded_down(-box.min.z)},
                {rounded_down(box.max.x), rounded_down(box.max.y), rounded_down(box.max.z)}};
    }

    /// For at most 16 boxes, with no branch.
    DRFT_INLINE LaneBits narrow(const PackedRows& node) const {
        return (eight(node.rows, node.count) | eight(node.rows + 8, node.count) << 8) & first_lanes(node.count);
    }
    DRFT_INLINE LaneBits wide(const std::uint32_t* rows, std::size_t stride, std::uint32_t count) const {
        LaneBits hits = 0;
        for (std::uint32_t first = 0; first < count; first += 8) hits |= eight(rows + first, stride) << first;
        return hits & first_lanes(count);
    }

private:
    DRFT_INLINE BoxTest(Vec3 low, Vec3 high) {
        DRFT_UNROLL
        for (std::size_t axis = 0; axis < 3; ++axis) {
            low_[axis] = F32x8::splat(low[axis]);
            high_[axis] = F32x8::splat(high[axis]);
        }
    }
    DRFT_INLINE I32x8 on_axis(const std::uint32_t* rows, std::size_t stride, std::size_t axis) const {
        return (F32x8::load(rows + axis * stride) <= high_[axis]) &
               (F32x8::load(rows + (axis + 3) * stride) >= low_[axis]);
    }
    DRFT_INLINE LaneBits eight(const std::uint32_t* rows, std::size_t stride) const {
        return bits(on_axis(rows, stride, 0) & on_axis(rows, stride, 1) & on_axis(rows, stride, 2));
    }

    F32x8 low_[3], high_[3];
};

DRFT_INLINE void prefetch(const PackedRows& node) {
    DRFT_UNROLL
    for (std::size_t row = 0; row < node_rows; ++row) __builtin_prefetch(node.rows + row * node.count);
}

/// Gives `visitor.leaf` each leaf that the test reaches, and the lanes that it meets there.
template <class Visitor>
DRFT_INLINE void walk_part(const Part& part, const BoxTest& test, Visitor& visitor) {
    std::uint32_t stack[packed_stack_size];
    std::size_t size = 0;
    PackedRows node = part.tree.root();
    for (LaneBits hits = test.wide(node.rows, node.count, node.count);; hits = test.narrow(node)) {
        if (node.is_leaf) {
            visitor.leaf(part, node, hits);
        } else if (hits != 0) {
            const PackedRows first = part.tree.node(PackedNode(node.payload(take_lowest(hits))));
            prefetch(first);
            while (hits != 0) prefetch(part.tree.node(PackedNode(stack[size++] = node.payload(take_lowest(hits)))));
            node = first;
            continue;
        }
        if (size == 0) return;
        node = part.tree.node(PackedNode(stack[--size]));
    }
}

/// Gives `visitor.part` each part that the test meets.
template <class Visitor>
DRFT_INLINE void walk(const SetState& set, const BoxTest& test, Visitor& visitor) {
    if (set.part_tree.root() == no_index) return;
    std::uint32_t stack[part_stack_size];
    std::size_t size = 0;
    for (std::uint32_t index = set.part_tree.root();; index = stack[--size]) {
        const SetTree::Node& node = set.part_tree.node(index);
        for (LaneBits hits = test.wide(node.rows, SetTree::width, node.count); hits != 0;) {
            const std::uint32_t child = node.child(take_lowest(hits));
            if (node.height != 0)
                stack[size++] = child;
            else
                visitor.part(set.parts[child], test);
        }
        if (size == 0) return;
    }
}

template <class Visit>
struct CandidateFinder {
    DRFT_INLINE void part(const Part& part, const BoxTest& test) {
        if (part.origin == DVec3{})
            walk_part(part, test, *this);
        else
            walk_part(part, BoxTest::loose(box, part.origin), *this);
    }
    DRFT_INLINE void leaf(const Part& part, const PackedRows& node, LaneBits hits) {
        while (hits != 0) {
            const std::uint32_t lane = take_lowest(hits);
            visit(Candidate{&part, node.box(lane), node.payload(lane)});
        }
    }

    const DAabb& box;
    Visit& visit;
};

struct SlotCollector {
    DRFT_INLINE void part(const Part& part, const BoxTest&) {
        if (part.origin == DVec3{}) return walk_part(part, BoxTest::exact(box), *this);
        CandidateFinder<SlotCollector> finder = {box, *this};
        walk_part(part, BoxTest::loose(box, part.origin), finder);
    }
    /// The first few are written whether they are there or not. A wrong guess at their number would cost all that the
    /// CPU had gone on to while the leaf came from memory.
    DRFT_INLINE void leaf(const Part& part, const PackedRows& node, LaneBits hits) {
        constexpr std::size_t unconditional = 2;
        if (count + unconditional <= slots.size()) {
            std::uint32_t* const next = slots.data() + count;
            DRFT_UNROLL
            for (std::size_t i = 0; i < unconditional; ++i) {
                LaneBits never_none = hits | LaneBits{1} << (node.count - 1);
                next[i] = part.slot(payload_index(node.payload(take_lowest(never_none))));
                count += hits != 0 ? 1 : 0;
                hits &= hits - 1;
            }
        }
        while (hits != 0) add(part.slot(payload_index(node.payload(take_lowest(hits)))));
    }
    DRFT_INLINE void operator()(const Candidate& candidate) {
        if (overlaps(candidate.bounds(), box)) add(candidate.slot());
    }
    DRFT_INLINE void add(std::uint32_t slot) {
        if (count < slots.size()) slots[count] = slot;
        ++count;
    }

    const DAabb& box;
    std::span<std::uint32_t> slots;
    std::size_t count = 0;
};

std::size_t collect(const SetState& set, const DAabb& box, std::span<std::uint32_t> slots) {
    SlotCollector collector = {box, slots};
    walk(set, BoxTest::rounded(box), collector);
    return collector.count;
}

void around(const SetState& set, const DAabb& box, FunctionRef<void(const Candidate&)> visit) {
    CandidateFinder<decltype(visit)> finder = {box, visit};
    walk(set, BoxTest::loose(box, {}), finder);
}

/// Something that a moving box may reach, and the earliest fraction at which it can.
struct Reached {
    float fraction;
    std::uint32_t what;
};

class MovingBoxTest {
public:
    MovingBoxTest(const DAabb& box, DVec3 delta, DVec3 origin) {
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const double low = box.min[axis] - origin[axis], high = box.max[axis] - origin[axis];
            const double slack = std::max(-low, high) * 0x1p-21 + __builtin_fabs(origin[axis]) * 0x1p-50 + 1e-9;
            const bool forward = !(delta[axis] < 0);
            const double speed = std::max(__builtin_fabs(delta[axis]), 1e-30);
            near_row_[axis] = forward ? axis : axis + 3;
            far_row_[axis] = forward ? axis + 3 : axis;
            leading_[axis] = F32x8::splat(static_cast<float>(forward ? high + slack : low - slack));
            trailing_[axis] = F32x8::splat(static_cast<float>(forward ? low - slack : high + slack));
            rate_[axis] = F32x8::splat(static_cast<float>((forward ? 1 : -1) / speed));
        }
    }

    /// Appends the lanes that are reached by `limit`, the nearest last. Returns the new end.
    Reached* operator()(const std::uint32_t* rows, std::size_t stride, std::uint32_t count, float limit,
                        Reached* out) const {
        float entries[PackedTree::root_width];
        LaneBits hits = 0;
        for (std::size_t first = 0; first < count; first += 8) {
            F32x8 entry = F32x8::splat(0), exit = F32x8::splat(limit);
            DRFT_UNROLL
            for (std::size_t axis = 0; axis < 3; ++axis) {
                entry =
                    max((F32x8::load(rows + near_row_[axis] * stride + first) - leading_[axis]) * rate_[axis], entry);
                exit = min((F32x8::load(rows + far_row_[axis] * stride + first) - trailing_[axis]) * rate_[axis], exit);
            }
            entry *= 1 - 0x1p-19F;
            entry.store(entries + first);
            hits |= LaneBits{bits(entry <= exit)} << first;
        }
        Reached* end = out;
        for (hits &= first_lanes(count); hits != 0;) {
            const std::uint32_t lane = take_lowest(hits);
            Reached* place = end++;
            for (; place != out && place[-1].fraction < entries[lane]; --place) *place = place[-1];
            *place = {entries[lane], lane};
        }
        return end;
    }

private:
    F32x8 leading_[3], trailing_[3], rate_[3];
    std::size_t near_row_[3], far_row_[3];
};

void part_along(const Part& part, const MovingBoxTest& test, FunctionRef<double(const Candidate&)> visit,
                float& limit) {
    Reached stack[packed_stack_size];
    Reached* top = stack;
    for (PackedRows node = part.tree.root();; node = part.tree.node(PackedNode(top->what))) {
        Reached* end = test(node.rows, node.count, node.count, limit, top);
        if (node.is_leaf) {
            while (end != top && (--end)->fraction <= limit)
                limit = static_cast<float>(visit({&part, node.box(end->what), node.payload(end->what)}));
        } else {
            for (; top != end; ++top) top->what = node.payload(top->what);
        }
        do {
            if (top == stack) return;
        } while ((--top)->fraction > limit);
    }
}

void along(const SetState& set, const DAabb& box, DVec3 delta, FunctionRef<double(const Candidate&)> visit) {
    if (set.part_tree.root() == no_index) return;
    const MovingBoxTest test(box, delta, {});
    float limit = 1;
    Reached stack[part_stack_size];
    stack[0] = {0, set.part_tree.root()};
    for (Reached* top = stack + 1; top != stack;) {
        if ((--top)->fraction > limit) continue;
        const SetTree::Node& node = set.part_tree.node(top->what);
        Reached* end = test(node.rows, SetTree::width, node.count, limit, top);
        if (node.height != 0) {
            for (; top != end; ++top) top->what = node.child(top->what);
            continue;
        }
        while (end != top && (--end)->fraction <= limit) {
            const Part& part = set.parts[node.child(end->what)];
            part_along(part, MovingBoxTest(box, delta, part.origin), visit, limit);
        }
    }
}

} // namespace

SetWalks set_walks() {
    return {collect, around, along};
}

DRFT_LANES_END
} // namespace drft::collide_detail
