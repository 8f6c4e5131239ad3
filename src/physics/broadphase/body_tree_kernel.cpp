// Walks of the tree of bodies, eight boxes at a time. A moving box is tested by slabs in single precision, with its
// start rounded outward and its exit put off by more than rounding, so that nothing is missed.

#include "physics/broadphase/body_tree.hpp"

#include "base/internal/lanes.hpp"

#include <algorithm>
#include <bit>

namespace drft::physics_detail {
DRFT_LANES_BEGIN
namespace {

using collide_detail::no_index;

constexpr std::size_t stack_size = std::size_t{BodyTree::max_depth} * BodyTree::width;

DRFT_INLINE F32x8 row_of(const BodyTree::Node& node, std::size_t row, std::size_t first) {
    return F32x8::load(node.rows + row * BodyTree::width + first);
}

DRFT_INLINE void fetch_node(const BodyTree::Node& node) {
    DRFT_UNROLL
    for (std::size_t at = 0; at < sizeof node; at += 64) prefetch(&node, at);
}

} // namespace

void walk_around(const BodyTree& tree, const Aabb& box, FunctionRef<void(std::uint32_t)> visit) {
    std::uint32_t stack[stack_size];
    std::size_t depth = 0;
    if (tree.root() != no_index) stack[depth++] = tree.root();
    while (depth > 0) {
        const BodyTree::Node& node = tree.node(stack[--depth]);
        unsigned touching = 0;
        DRFT_UNROLL
        for (unsigned first = 0; first < BodyTree::width; first += 8)
            touching |= bits((row_of(node, 0, first) <= box.max.x) & (row_of(node, 3, first) >= box.min.x) &
                             (row_of(node, 1, first) <= box.max.y) & (row_of(node, 4, first) >= box.min.y) &
                             (row_of(node, 2, first) <= box.max.z) & (row_of(node, 5, first) >= box.min.z))
                        << first;
        for (touching &= (1U << node.count) - 1; touching != 0; touching &= touching - 1) {
            const std::uint32_t child = node.child(static_cast<std::uint32_t>(std::countr_zero(touching)));
            if (node.height == 0)
                visit(child);
            else
                stack[depth++] = child;
        }
    }
}

void walk_along(const BodyTree& tree, const DAabb& box, DVec3 delta, double limit, LeafAhead ahead,
                FunctionRef<double(std::uint32_t)> visit) {
    if (tree.root() == no_index) return;
    // In metres along the longest axis, so that the rates are within a float's range.
    const double scale = std::max(max_component(abs(delta)), 1e-200);
    const Aabb start = rounded_out(box);
    std::size_t near_rows[3], far_rows[3];
    F32x8 rates[3], leads[3], trails[3];
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const bool forward = delta[axis] >= 0;
        near_rows[axis] = forward ? axis : axis + 3;
        far_rows[axis] = forward ? axis + 3 : axis;
        // Bodies' boxes are padded, so a move that runs exactly along a side of one can miss it.
        const double rate = std::min(scale / std::max(__builtin_fabs(delta[axis]), 1e-240), 1e30);
        rates[axis] = F32x8::splat(static_cast<float>(forward ? rate : -rate));
        leads[axis] = F32x8::splat(forward ? start.max[axis] : start.min[axis]);
        trails[axis] = F32x8::splat(forward ? start.min[axis] : start.max[axis]);
    }
    constexpr float generous = 1 + 0x1p-20F;
    float reach = static_cast<float>(std::min(limit * scale, 1e37)) * generous;

    struct Entry {
        float distance;
        /// Twice a node's number, or twice a body's plus one.
        std::uint32_t item;
    } stack[stack_size];
    std::size_t depth = 0;
    stack[depth++] = {0, 2 * tree.root()};
    while (depth > 0) {
        const Entry entry = stack[--depth];
        if (entry.distance > reach) continue;
        if (entry.item % 2 == 1) {
            reach = static_cast<float>(std::min(visit(entry.item / 2) * scale, 1e37)) * generous;
            continue;
        }
        const BodyTree::Node& node = tree.node(entry.item / 2);
        float distances[BodyTree::width];
        unsigned met = 0;
        DRFT_UNROLL
        for (unsigned first = 0; first < BodyTree::width; first += 8) {
            F32x8 enter = F32x8::splat(0), leave = F32x8::splat(reach);
            DRFT_UNROLL
            for (std::size_t axis = 0; axis < 3; ++axis) {
                enter = max((row_of(node, near_rows[axis], first) - leads[axis]) * rates[axis], enter);
                leave = min((row_of(node, far_rows[axis], first) - trails[axis]) * rates[axis], leave);
            }
            enter.store(distances + first);
            met |= bits(enter <= leave * generous) << first;
        }
        const std::size_t floor = depth;
        const std::uint32_t is_leaf = node.height == 0 ? 1 : 0;
        for (met &= (1U << node.count) - 1; met != 0; met &= met - 1) {
            const auto lane = static_cast<std::uint32_t>(std::countr_zero(met));
            const std::uint32_t child = node.child(lane);
            if (is_leaf == 0) fetch_node(tree.node(child));
            for (std::size_t at = 0; is_leaf != 0 && at < ahead.bytes; at += 64)
                prefetch(ahead.first, child * ahead.stride + at);
            std::size_t place = depth++;
            for (; place > floor && stack[place - 1].distance < distances[lane]; --place)
                stack[place] = stack[place - 1];
            stack[place] = {distances[lane], 2 * child + is_leaf};
        }
    }
}

DRFT_LANES_END
} // namespace drft::physics_detail
