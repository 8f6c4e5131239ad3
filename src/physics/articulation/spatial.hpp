#pragma once

#include "base/internal/lanes.hpp"
#include "physics/articulation/linear_system.hpp"

// Arithmetic on spatial vectors, two components at a time.

namespace drft::physics_detail {

struct Spatial {
    using Pair = lanes::DRFT_LANES::F64x2;

    DRFT_INLINE Spatial(Pair first, Pair second, Pair third) : a(first), b(second), c(third) {}
    DRFT_INLINE Spatial(const SpatialVector& from) // NOLINT(google-explicit-constructor): it is the same value
        : a(Pair::load(from.v)), b(Pair::load(from.v + 2)), c(Pair::load(from.v + 4)) {}
    DRFT_INLINE operator SpatialVector() const { // NOLINT(google-explicit-constructor): likewise
        SpatialVector out;
        a.store(out.v);
        b.store(out.v + 2);
        c.store(out.v + 4);
        return out;
    }

    /// The dot product, but for the sum of its two halves.
    DRFT_INLINE Pair products(const Spatial& other) const { return (a * other.a + b * other.b) + c * other.c; }

    Pair a, b, c;
};

DRFT_INLINE Spatial operator+(const Spatial& x, const Spatial& y) {
    return {x.a + y.a, x.b + y.b, x.c + y.c};
}
DRFT_INLINE Spatial operator-(const Spatial& x, const Spatial& y) {
    return {x.a - y.a, x.b - y.b, x.c - y.c};
}
DRFT_INLINE Spatial operator*(const Spatial& x, double scale) {
    return {x.a * scale, x.b * scale, x.c * scale};
}
DRFT_INLINE double dot(const Spatial& x, const Spatial& y) {
    const Spatial::Pair sum = x.products(y);
    return sum[0] + sum[1];
}
/// Of a vector over two bodies with another.
DRFT_INLINE double dot(const SpatialVector (&x)[2], const Spatial& first, const Spatial& second) {
    const Spatial::Pair sum = first.products(x[0]) + second.products(x[1]);
    return sum[0] + sum[1];
}

DRFT_INLINE SpatialVector spatial_of(DVec3 linear, DVec3 angular) {
    return {{linear.x, linear.y, linear.z, angular.x, angular.y, angular.z}};
}
DRFT_INLINE DVec3 linear_of(const SpatialVector& x) {
    return {x.v[0], x.v[1], x.v[2]};
}
DRFT_INLINE DVec3 angular_of(const SpatialVector& x) {
    return {x.v[3], x.v[4], x.v[5]};
}

/// What an impulse does to the velocity of a body by itself.
DRFT_INLINE SpatialVector response_of(const Dynamics& body, const SpatialVector& impulse) {
    return spatial_of(linear_of(impulse) * double{body.inverse_mass}, body.inverse_inertia_times(angular_of(impulse)));
}

/// Adds an impulse along a row to those that its links have yet to feel.
DRFT_INLINE void push(const LinearSystem& system, const LinearSystem::Member& member, const LinearSystem::Row& row,
                      double impulse) {
    for (std::size_t side = 0; side < 2; ++side) {
        SpatialVector& sum = system.links[member.links[side]].impulse;
        sum = sum + row.jacobians[side] * impulse;
    }
}

} // namespace drft::physics_detail
