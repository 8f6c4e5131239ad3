#include "physics/broadphase/body_tree.hpp"

#include "base/internal/lanes.hpp"

#include <bit>
#include <cmath>

namespace drft::physics_detail {

using namespace lanes::DRFT_LANES;
using collide_detail::no_index;

namespace {

constexpr std::size_t stack_size = BodyTree::max_depth * BodyTree::width;

F32x4 row_of(const BodyTree::Node& node, std::size_t row, std::size_t first) {
    return F32x4::load(node.rows + row * BodyTree::width + first);
}

} // namespace

void visit_around(const BodyTree& tree, const Aabb& box, FunctionRef<void(std::uint32_t)> visit) {
    std::uint32_t stack[stack_size];
    std::size_t depth = 0;
    if (tree.root() != no_index) stack[depth++] = tree.root();
    while (depth > 0) {
        const BodyTree::Node& node = tree.node(stack[--depth]);
        unsigned touching = 0;
        for (unsigned first = 0; first < BodyTree::width; first += 4) {
            const auto meets = [&](std::size_t axis) {
                return (row_of(node, axis, first) <= box.max[axis]) & (row_of(node, axis + 3, first) >= box.min[axis]);
            };
            touching |= bits(meets(0) & meets(1) & meets(2)) << first;
        }
        for (touching &= (1U << node.count) - 1; touching != 0; touching &= touching - 1) {
            const std::uint32_t child = node.child(static_cast<std::uint32_t>(std::countr_zero(touching)));
            if (node.height == 0)
                visit(child);
            else
                stack[depth++] = child;
        }
    }
}

void visit_along(const BodyTree& tree, const DAabb& box, DVec3 delta, double limit,
                 FunctionRef<double(std::uint32_t)> visit) {
    // Bodies' boxes are padded, so a move that runs exactly along a side of one can miss it.
    DVec3 rate;
    for (std::size_t axis = 0; axis < 3; ++axis) rate[axis] = std::abs(delta[axis]) > 1e-100 ? 1 / delta[axis] : 1e100;

    struct Entry {
        double fraction;
        std::uint32_t index;
        bool is_body;
    } stack[stack_size];
    std::size_t depth = 0;
    if (tree.root() != no_index) stack[depth++] = {0, tree.root(), false};
    while (depth > 0) {
        const Entry entry = stack[--depth];
        if (entry.fraction > limit) continue;
        if (entry.is_body) {
            limit = visit(entry.index);
            continue;
        }
        const BodyTree::Node& node = tree.node(entry.index);
        const std::size_t floor = depth;
        for (std::uint32_t first = 0; first < node.count; first += 4) {
            F64x4 enter = F64x4::splat(0), leave = F64x4::splat(limit);
            for (std::size_t axis = 0; axis < 3; ++axis) {
                const F64x4 low = (convert<double>(row_of(node, axis, first)) - box.max[axis]) * rate[axis];
                const F64x4 high = (convert<double>(row_of(node, axis + 3, first)) - box.min[axis]) * rate[axis];
                enter = max(enter, min(low, high));
                leave = min(leave, max(low, high));
            }
            for (unsigned met = bits(enter <= leave); met != 0; met &= met - 1) {
                const auto lane = static_cast<std::uint32_t>(std::countr_zero(met));
                if (first + lane >= node.count) break;
                std::size_t place = depth++;
                for (; place > floor && stack[place - 1].fraction < enter[lane]; --place)
                    stack[place] = stack[place - 1];
                stack[place] = {enter[lane], node.child(first + lane), node.height == 0};
            }
        }
    }
}

} // namespace drft::physics_detail
