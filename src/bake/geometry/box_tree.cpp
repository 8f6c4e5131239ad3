#include "bake/geometry/box_tree.hpp"

#include "bake/geometry/triangles.hpp"

namespace drft::bake_detail {

BoxTree::BoxTree(std::span<const DAabb> boxes) {
    if (boxes.empty()) return;
    std::vector<Node> leaves(boxes.size());
    for (std::uint32_t i = 0; i < boxes.size(); ++i) leaves[i] = {boxes[i], i};
    nodes_.reserve(2 * boxes.size());
    nodes_.resize(1);
    build(0, leaves);
}

void BoxTree::build(std::size_t index, std::span<Node> leaves) {
    if (leaves.size() == 1) {
        nodes_[index] = leaves[0];
        return;
    }
    DAabb centres;
    for (const Node& leaf : leaves) centres = merge(centres, centre(leaf.box));
    const std::size_t axis = longest_axis(centres), half = leaves.size() / 2, children = nodes_.size();
    std::ranges::nth_element(leaves, leaves.begin() + std::ssize(leaves) / 2, {},
                             [&](const Node& leaf) { return std::pair(centre(leaf.box)[axis], leaf.first); });
    nodes_.resize(children + 2);
    build(children, leaves.first(half));
    build(children + 1, leaves.subspan(half));
    nodes_[index] = {merge(nodes_[children].box, nodes_[children + 1].box), static_cast<std::uint32_t>(children),
                     false};
}

} // namespace drft::bake_detail
