#pragma once

#include <drft/base/math.hpp>

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace drft::bake_detail {

/// A bounding volume hierarchy over any boxes, split at the median of the longest axis.
class BoxTree {
public:
    explicit BoxTree(std::span<const DAabb> boxes = {});

    /// Calls `visit` with the place of each box whose `separation` is below `reach`, the nearer ones first. No box may
    /// have a greater separation than one that it holds. `visit` may lower `reach`.
    template <class Separation, class Visit>
    void search(const Separation& separation, const double& reach, const Visit& visit) const {
        if (nodes_.empty()) return;
        std::pair<double, std::uint32_t> stack[64] = {{separation(nodes_[0].box), 0}};
        for (std::size_t count = 1; count > 0;) {
            const auto [gap, index] = stack[--count];
            if (!(gap < reach)) continue;
            const Node& node = nodes_[index];
            if (node.is_leaf) {
                visit(node.first);
                continue;
            }
            for (const std::uint32_t child : {node.first, node.first + 1})
                stack[count++] = {separation(nodes_[child].box), child};
            if (stack[count - 2] < stack[count - 1]) std::swap(stack[count - 2], stack[count - 1]);
        }
    }

private:
    struct Node {
        DAabb box;
        std::uint32_t first = 0; ///< The place of a leaf's box, or the first of two children.
        bool is_leaf = true;
    };

    void build(std::size_t index, std::span<Node> leaves);

    std::vector<Node> nodes_;
};

} // namespace drft::bake_detail
