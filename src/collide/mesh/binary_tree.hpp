#pragma once

#include <drft/base/array.hpp>
#include <drft/base/math.hpp>

#include "base/internal/dispatch.hpp"

#include <cstdint>
#include <span>

namespace drft::collide_detail {

/// A triangle's box while the tree is built: eight floats, so that one `min` merges two.
struct alignas(32) BuildItem {
    /// Keeps the number's bits an ordinary float, which the arithmetic on its neighbours carries at full speed.
    static constexpr std::uint32_t tag = 0x40000000;

    std::uint32_t triangle() const { return tagged_triangle & ~tag; }

    Vec3 low;
    std::uint32_t tagged_triangle;
    Vec3 negated_high;
    float unused;
};

/// The first stage of a mesh's tree: a binary one, with the best way to gather it into wide nodes worked out.
struct BinaryNode {
    bool is_leaf() const { return item_count != 0; }

    Aabb bounds;
    /// A leaf's first item; otherwise the first child. The second child is the node before this one.
    std::uint32_t first;
    std::uint8_t item_count;
    /// Given n slots of a wide node, n from 2 to 8, the first child takes `first_share[n - 2]` of them. 0 means that
    /// this node does best in one slot, as a wide node of its own with all eight to share out.
    std::uint8_t first_share[7];
};

/// Reorders `items` so that each leaf's are adjacent. The root is the last node. False when out of memory.
DRFT_DECLARE_KERNEL(bool build_binary_tree(std::span<BuildItem> items, Array<BinaryNode>& nodes));

} // namespace drft::collide_detail
