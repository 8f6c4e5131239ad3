#pragma once

#include <drft/base/math.hpp>

// An instance puts a vertex v at float(M v + t), and those rounded corners are what every query decides on. Only
// culling is done in the prototype's space, with R = M^-1. A corner is within
//     e = 2^-23 (|M| b + |t|)
// of where it would be unrounded, b being the prototype's greatest coordinates, so bounds there are widened by |R| e.

namespace drft::collide_detail {

/// |M| v, with each element of M taken positive.
DRFT_INLINE DVec3 spread(const DMat4& matrix, DVec3 half_extents) {
    return (abs(matrix.column(0)) * half_extents.x + abs(matrix.column(1)) * half_extents.y) +
           abs(matrix.column(2)) * half_extents.z;
}

/// On each axis, no placed coordinate is larger.
DRFT_INLINE DVec3 placed_reach(const DMat4& matrix, const Aabb& bounds) {
    return spread(matrix, to_double(max(abs(bounds.min), abs(bounds.max)))) + abs(matrix.column(3));
}

/// Takes queries into a prototype's space. It serves as the Frame of a MeshRay.
class InstanceFrame {
public:
    DRFT_INLINE InstanceFrame(const DMat4& matrix, const Aabb& prototype_bounds)
        : matrix_(matrix), rounding_(placed_reach(matrix, prototype_bounds) * 0x1p-23) {
        const DVec3 x = matrix.column(0), y = matrix.column(1), z = matrix.column(2);
        const double scale = 1 / dot(x, cross(y, z));
        rows_[0] = cross(y, z) * scale, rows_[1] = cross(z, x) * scale, rows_[2] = cross(x, y) * scale;
    }

    DRFT_INLINE DVec3 local_direction(DVec3 v) const { return {dot(rows_[0], v), dot(rows_[1], v), dot(rows_[2], v)}; }
    DRFT_INLINE DVec3 local_point(DVec3 point) const { return local_direction(point - matrix_.column(3)); }

    /// Of a box round one with these half extents and the rounding. `anchor` is the point that was taken across with
    /// it, whose own rounding counts if it lies very far off.
    DRFT_INLINE DVec3 local_half_extents(DVec3 half_extents, DVec3 anchor) const {
        const DVec3 wider = half_extents * (1 + 0x1p-22) + rounding_ + abs(anchor) * 0x1p-48;
        return {dot(abs(rows_[0]), wider), dot(abs(rows_[1]), wider), dot(abs(rows_[2]), wider)};
    }

    /// Holds all of the prototype that is placed in the box, which is finite.
    Aabb local_box(const Aabb& box) const {
        const DVec3 middle = centre(to_double(box));
        return holding(local_point(middle), local_half_extents(extent(to_double(box)) * 0.5, middle));
    }
    /// Holds all of the box once it is placed.
    Aabb placed_box(const Aabb& box) const {
        return holding(transform_point(matrix_, centre(to_double(box))),
                       spread(matrix_, extent(to_double(box)) * 0.5) + rounding_);
    }

    /// No length grows by more on its way to the prototype. It is the root of the largest row sum of |R R^T|, which
    /// bounds the largest singular value and equals it for a rotation with an even scale.
    double local_stretch() const {
        const auto row_sum = [&](DVec3 row) {
            const DVec3 products = abs(local_direction(row));
            return products.x + products.y + products.z;
        };
        return square_root(max_component(DVec3{row_sum(rows_[0]), row_sum(rows_[1]), row_sum(rows_[2])})) * 1.00001;
    }

private:
    static Aabb holding(DVec3 middle, DVec3 half_extents) {
        const DVec3 reach = half_extents + (abs(middle) + half_extents) * 0x1p-23;
        const auto in_range = [](DVec3 point) {
            return to_float(min(max(point, {-1e30, -1e30, -1e30}), {1e30, 1e30, 1e30}));
        };
        return {in_range(middle - reach), in_range(middle + reach)};
    }

    const DMat4& matrix_;
    DVec3 rounding_;
    DVec3 rows_[3];
};

} // namespace drft::collide_detail
