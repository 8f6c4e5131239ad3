#pragma once

// Vectors and bodies, eight at a time, for the solver's kernels.

#include "base/internal/lanes.hpp"
#include "physics/solver/solver_types.hpp"

#include <cstddef>

namespace drft::physics_detail {
DRFT_LANES_BEGIN

using F = F32x8;

struct V {
    F x, y, z;
};

DRFT_INLINE V operator+(const V& a, const V& b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z};
}
DRFT_INLINE V operator-(const V& a, const V& b) {
    return {a.x - b.x, a.y - b.y, a.z - b.z};
}
DRFT_INLINE V operator*(const V& a, F s) {
    return {a.x * s, a.y * s, a.z * s};
}
DRFT_INLINE F dot(const V& a, const V& b) {
    return (a.x * b.x + a.y * b.y) + a.z * b.z;
}
DRFT_INLINE V cross(const V& a, const V& b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
DRFT_INLINE F zero() {
    return F::splat(0);
}
DRFT_INLINE F reciprocal_or_zero(F value) {
    return select(value > 1e-30F, 1.0F / max(value, F::splat(1e-30F)), zero());
}
DRFT_INLINE F clamp_within(F value, F limit) {
    return min(max(value, -limit), limit);
}

/// A row of four floats from each lane.
struct Rows {
    V v;
    F w;
};

template <class Address>
DRFT_INLINE Rows gather(Address address) {
    F rows[4];
    DRFT_UNROLL
    for (std::size_t i = 0; i < 4; ++i) rows[i] = join(F32x4::load(address[i]), F32x4::load(address[i + 4]));
    transpose(rows[0], rows[1], rows[2], rows[3]);
    return {{rows[0], rows[1], rows[2]}, rows[3]};
}

/// One field of the items that eight indices pick.
struct Indexed {
    template <class Item>
    DRFT_INLINE Indexed(const Item* items, const std::uint32_t* lanes, std::size_t offset)
        : first(reinterpret_cast<const char*>(items) + offset), indices(lanes), stride(sizeof(Item)) {}
    DRFT_INLINE const char* operator[](std::size_t lane) const { return first + indices[lane] * stride; }

    const char* first;
    const std::uint32_t* indices;
    std::size_t stride;
};

/// One field of the items that eight pointers name.
template <class Item>
struct Pointed {
    DRFT_INLINE Pointed(const Item* const* lanes, std::size_t field) : items(lanes), offset(field) {}
    DRFT_INLINE const char* operator[](std::size_t lane) const {
        return reinterpret_cast<const char*>(items[lane]) + offset;
    }

    const Item* const* items;
    std::size_t offset;
};

struct Velocity {
    V linear, angular;
};

DRFT_INLINE Velocity load_velocity(const Motion* motions, const std::uint32_t* bodies) {
    return {gather(Indexed(motions, bodies, offsetof(Motion, linear_velocity))).v,
            gather(Indexed(motions, bodies, offsetof(Motion, angular_velocity))).v};
}

DRFT_INLINE Velocity load_displacement(const Motion* motions, const std::uint32_t* bodies) {
    return {gather(Indexed(motions, bodies, offsetof(Motion, translation))).v,
            gather(Indexed(motions, bodies, offsetof(Motion, rotation))).v};
}

/// Only to the lanes in `movable`: other threads may be reading the rest.
DRFT_INLINE void store_velocity(Motion* motions, const std::uint32_t* bodies, unsigned movable, const Velocity& from) {
    if (movable == 0) return;
    F linear[4] = {from.linear.x, from.linear.y, from.linear.z, zero()};
    F angular[4] = {from.angular.x, from.angular.y, from.angular.z, zero()};
    transpose(linear[0], linear[1], linear[2], linear[3]);
    transpose(angular[0], angular[1], angular[2], angular[3]);
    DRFT_UNROLL
    for (std::size_t i = 0; i < 4; ++i) {
        if ((movable >> i & 1) != 0) join(half<0>(linear[i]), half<0>(angular[i])).store(motions + bodies[i]);
        if ((movable >> i & 16) != 0) join(half<1>(linear[i]), half<1>(angular[i])).store(motions + bodies[i + 4]);
    }
}

struct InverseInertia {
    Rows diagonal, products;

    DRFT_INLINE InverseInertia(const Dynamics* dynamics, const std::uint32_t* bodies)
        : diagonal(gather(Indexed(dynamics, bodies, offsetof(Dynamics, diagonal)))),
          products(gather(Indexed(dynamics, bodies, offsetof(Dynamics, products)))) {}

    DRFT_INLINE V operator()(const V& l) const {
        const V &d = diagonal.v, &p = products.v;
        return {d.x * l.x + (p.x * l.y + p.y * l.z), d.y * l.y + (p.x * l.x + p.z * l.z),
                d.z * l.z + (p.y * l.x + p.z * l.y)};
    }
};

DRFT_LANES_END
} // namespace drft::physics_detail
