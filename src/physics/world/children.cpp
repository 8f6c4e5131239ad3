#include "physics/world/children.hpp"

#include <atomic>

namespace drft::physics_detail {

struct Children::Shared {
    explicit Shared(Array<ChildShape> given) : shapes(std::move(given)), tree(shapes.allocator()) {}

    std::atomic<std::uint32_t> references = 1;
    Array<ChildShape> shapes;
    BodyTree tree;
};

std::optional<Children> Children::make(Array<ChildShape> shapes) {
    void* block = allocator_or_default(shapes.allocator()).allocate(sizeof(Shared), alignof(Shared));
    if (block == nullptr) return {};
    Children made;
    made.shared_ = new (block) Shared(std::move(shapes));
    made.shapes_ = made.shared_->shapes;
    for (std::uint32_t i = 0; i < made.size() && made.size() > most_without_tree; ++i) {
        const DAabb box = made[i].shape.bounds(made[i].pose);
        // Far more than the rounding of a query that is taken into the body's frame.
        const double pad = 1e-4 + 1e-5 * max_component(max(abs(box.min), abs(box.max)));
        if (!made.shared_->tree.insert(i, rounded_out(grown(box, pad)))) return {};
    }
    return made;
}

Children::Children(const Children& other) : shapes_(other.shapes_), shared_(other.shared_) {
    if (shared_ != nullptr) shared_->references.fetch_add(1, std::memory_order_relaxed);
}

Children::~Children() {
    if (shared_ == nullptr || shared_->references.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
    Allocator& allocator = allocator_or_default(shared_->shapes.allocator());
    shared_->~Shared();
    allocator.deallocate(shared_, sizeof(Shared), alignof(Shared));
}

const BodyTree* Children::tree() const {
    return size() > most_without_tree ? &shared_->tree : nullptr;
}

} // namespace drft::physics_detail
