#include "physics/world/children.hpp"

namespace drft::physics_detail {

std::optional<Children> Children::make(Array<ChildShape> shapes) {
    Allocator* const allocator = shapes.allocator();
    BodyTree tree(allocator);
    for (std::uint32_t i = 0; i < shapes.size() && shapes.size() > most_without_tree; ++i) {
        const DAabb box = shapes[i].shape.bounds(shapes[i].pose);
        // Far more than the rounding of a query that is taken into the body's frame.
        const double pad = 1e-4 + 1e-5 * max_component(max(abs(box.min), abs(box.max)));
        if (!tree.insert(i, rounded_out(grown(box, pad)))) return {};
    }
    Children made;
    made.shared_ = Shared<Whole>::make(allocator, {std::move(shapes), std::move(tree)});
    if (!made.shared_) return {};
    made.shapes_ = made.shared_->shapes;
    return made;
}

} // namespace drft::physics_detail
