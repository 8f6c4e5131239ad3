#pragma once

#include "collide/internal/view.hpp"

#include <atomic>

namespace drft::collide_detail {

/// The head of a shape's one block of memory. Its arrays follow it.
struct ShapeData {
    mutable std::atomic<std::uint32_t> references = 1;
    std::uint32_t bytes = 0;
    Allocator* allocator = nullptr;
    double radius = 0, side_radius = 0;
    /// Where the view's own frame is in the shape's.
    Vec3 centre = {};
    /// ConvexView::points. For a polytope they are its bounds.
    Vec3 ends[2] = {};
    Core core = Core::point;
    std::uint8_t point_count = 0, normal_count = 0;
    std::uint16_t direction_count = 0;
    const Vec3* points = nullptr;
    const Vec3* normals = nullptr;
    const Vec3* directions = nullptr;
    /// The polytope's loops, as indices into `points`.
    const std::uint8_t* loops = nullptr;
    /// In the view's own frame. A box has only its topology here.
    Polytope polytope = {};
};

struct ShapeAccess {
    static const ShapeData& data(const ConvexShape& shape) { return *shape.data_; }
    /// Takes over the reference that new data starts with.
    static ConvexShape adopt(const ShapeData* data) {
        ConvexShape shape;
        shape.data_ = data;
        return shape;
    }
};

/// A sphere that needs no allocator. No copy of its shape may outlive it.
class LocalSphere {
public:
    explicit LocalSphere(double radius) : data_{.references = 2, .radius = radius, .point_count = 1} {
        data_.points = &data_.centre;
    }
    const ConvexShape& shape() const { return shape_; }

private:
    ShapeData data_;
    ConvexShape shape_ = ShapeAccess::adopt(&data_);
};

/// An error that names the first point that is not finite or is beyond ConvexShape::max_size, or that there is none.
Status check_points(std::span<const Vec3> points);

} // namespace drft::collide_detail
