#include "base/lanes.hpp"
#include "collide/set/set_state.hpp"

#include <algorithm>

// Culling is in f32, relative to each part's origin, and errs toward visiting.

namespace drft::collide_detail {
DRFT_LANES_BEGIN
namespace {

constexpr std::size_t packed_stack_size = PackedTree::max_depth * node_width;
constexpr std::size_t part_stack_size = PartTree::max_depth * node_width;

DRFT_INLINE unsigned first_lanes(std::uint32_t count) {
    return (1U << count) - 1;
}

DRFT_INLINE std::uint32_t take_lowest(unsigned& lanes) {
    const auto lane = static_cast<std::uint32_t>(__builtin_ctz(lanes));
    lanes &= lanes - 1;
    return lane;
}

class BoxTest {
public:
    /// Meets all that the box does, whatever was lost in taking away the origin or in rounding a shape's bounds.
    DRFT_INLINE BoxTest(const DAabb& box, DVec3 origin) {
        const DVec3 slack = abs(origin) * 0x1p-50;
        const Vec3 low = to_float(box.min - origin - slack), high = to_float(box.max - origin + slack);
        DRFT_UNROLL
        for (std::size_t axis = 0; axis < 3; ++axis) {
            low_[axis] = F32x8::splat(std::min(low[axis] * (1 - 0x1p-22F), low[axis] * (1 + 0x1p-22F)));
            high_[axis] = F32x8::splat(std::max(high[axis] * (1 - 0x1p-22F), high[axis] * (1 + 0x1p-22F)));
        }
    }

    DRFT_INLINE unsigned operator()(const std::uint32_t* rows, std::size_t stride, std::uint32_t count) const {
        return (eight(rows, stride) | eight(rows + 8, stride) << 8) & first_lanes(count);
    }

private:
    DRFT_INLINE I32x8 on_axis(const std::uint32_t* rows, std::size_t stride, std::size_t axis) const {
        return (F32x8::load(rows + axis * stride) <= high_[axis]) &
               (F32x8::load(rows + (axis + 3) * stride) >= low_[axis]);
    }
    DRFT_INLINE unsigned eight(const std::uint32_t* rows, std::size_t stride) const {
        return bits(on_axis(rows, stride, 0) & on_axis(rows, stride, 1) & on_axis(rows, stride, 2));
    }

    F32x8 low_[3], high_[3];
};

DRFT_INLINE void prefetch(const PackedTree& tree, PackedNode node) {
    const std::uint32_t* rows = tree.words() + node.first_word();
    DRFT_UNROLL
    for (std::size_t row = 0; row < node_rows; ++row) __builtin_prefetch(rows + row * node.count());
}

template <class Visit>
DRFT_INLINE void walk_part(const Part& part, const BoxTest& test, Visit& visit) {
    std::uint32_t stack[packed_stack_size];
    std::size_t size = 0;
    for (PackedNode node = part.tree.root();;) {
        const std::uint32_t* rows = part.tree.words() + node.first_word();
        const std::size_t stride = node.count();
        const std::uint32_t* payloads = rows + payload_row * stride;
        unsigned hits = test(rows, stride, node.count());
        if (node.is_leaf()) {
            while (hits != 0) {
                const std::uint32_t lane = take_lowest(hits);
                visit(Candidate{&part, read_box(rows, stride, lane), payloads[lane]});
            }
        } else if (hits != 0) {
            node = PackedNode(payloads[take_lowest(hits)]);
            prefetch(part.tree, node);
            while (hits != 0) prefetch(part.tree, PackedNode(stack[size++] = payloads[take_lowest(hits)]));
            continue;
        }
        if (size == 0) return;
        node = PackedNode(stack[--size]);
    }
}

template <class Visit>
DRFT_INLINE void walk(const SetState& set, const DAabb& box, Visit& visit) {
    if (set.part_tree.root() == no_index) return;
    const BoxTest test(box, {});
    std::uint32_t stack[part_stack_size];
    stack[0] = set.part_tree.root();
    for (std::size_t size = 1; size != 0;) {
        const PartTree::Node& node = set.part_tree.node(stack[--size]);
        for (unsigned hits = test(node.rows, node_width, node.count); hits != 0;) {
            const std::uint32_t child = node.child(take_lowest(hits));
            if (node.height != 0)
                stack[size++] = child;
            else if (const Part& part = set.parts[child]; part.origin == DVec3{})
                walk_part(part, test, visit);
            else
                walk_part(part, BoxTest(box, part.origin), visit);
        }
    }
}

struct SlotCollector {
    DRFT_INLINE void operator()(const Candidate& candidate) {
        if (!overlaps(candidate.bounds(), box)) return;
        if (count < slots.size()) slots[count] = candidate.slot();
        ++count;
    }

    const DAabb& box;
    std::span<std::uint32_t> slots;
    std::size_t count = 0;
};

std::size_t collect(const SetState& set, const DAabb& box, std::span<std::uint32_t> slots) {
    SlotCollector collector = {box, slots};
    walk(set, box, collector);
    return collector.count;
}

void around(const SetState& set, const DAabb& box, FunctionRef<void(const Candidate&)> visit) {
    walk(set, box, visit);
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
        float entries[node_width];
        unsigned hits = 0;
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
            hits |= bits(entry <= exit) << first;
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
    stack[0] = {0, part.tree.root().bits()};
    for (Reached* top = stack + 1; top != stack;) {
        if ((--top)->fraction > limit) continue;
        const PackedNode node(top->what);
        const std::uint32_t* rows = part.tree.words() + node.first_word();
        const std::uint32_t* payloads = rows + payload_row * node.count();
        Reached* end = test(rows, node.count(), node.count(), limit, top);
        if (!node.is_leaf()) {
            for (; top != end; ++top) top->what = payloads[top->what];
            continue;
        }
        while (end != top && (--end)->fraction <= limit)
            limit = static_cast<float>(visit({&part, read_box(rows, node.count(), end->what), payloads[end->what]}));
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
        const PartTree::Node& node = set.part_tree.node(top->what);
        Reached* end = test(node.rows, node_width, node.count, limit, top);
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
