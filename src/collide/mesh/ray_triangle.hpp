#pragma once

#include <drft/collide/hits.hpp>

#include "collide/mesh/lane_pick.hpp"

#include <array>

namespace drft::collide_detail {
DRFT_LANES_BEGIN

/// A ray in a surface's own space, and the nearest triangle found on it so far.
///
/// This is the one test that decides a hit; trees and grids only choose which triangles to offer. Corners are sheared
/// so that the ray becomes an axis (Woop, Benthin and Wald, 2013). A corner lands on the same point for every triangle
/// that has it, and the side of each edge is found exactly, so no ray passes between two triangles.
///
/// A triangle is read through `coordinate(corner, axis)`.
class RaySearch {
public:
    /// The axis that a ray mostly follows; of equals, the first.
    static unsigned major_axis(DVec3 delta) {
        const DVec3 size = abs(delta);
        return size.z > size.x && size.z > size.y ? 2 : size.y > size.x ? 1 : 0;
    }

    /// The ray must be finite and have a length, and `along` is its `major_axis`. Returns the slopes: how far it moves
    /// on each axis for a metre on that one.
    DRFT_INLINE F64x4 start(F64x4 origin, F64x4 delta, unsigned along) {
        static constexpr std::array<std::uint8_t, 4> cycles[] = {{0, 1, 2}, {1, 2, 0}, {2, 0, 1}};
        origin.store(origin_);
        delta.store(delta_);
        axes_ = cycles[along];
        const F64x4 slopes = delta / delta_[along];
        slopes.store(slopes_);
        fraction = 1;
        index = no_triangle;
        return slopes;
    }

    /// The axis that the ray mostly follows, and the other two.
    DRFT_INLINE std::size_t along() const { return axes_[0]; }
    DRFT_INLINE std::size_t across(std::size_t which) const { return axes_[1 + which]; }

    DRFT_INLINE bool found() const { return index != no_triangle; }

    /// Whether this triangle is now the nearest.
    template <class Coordinate>
    DRFT_INLINE bool offer(std::uint32_t number, Coordinate coordinate) {
        const F64x4 z = offsets(coordinate, along());
        const F64x4 x = offsets(coordinate, across(0)) - slopes_[across(0)] * z;
        const F64x4 y = offsets(coordinate, across(1)) - slopes_[across(1)] * z;
        const F64x4 weights = sides(x, y, next(x), next(y));
        const unsigned signs = bits(reinterpret<std::int64_t>(weights));
        if (((signs + 1) & 14) != 0) [[unlikely]] { // Neither 0 nor 15, by one branch.
            const double u = weights[0], v = weights[1], w = weights[2];
            const double lesser = u < v ? u : v, greater = u > v ? u : v;
            if ((lesser < w ? lesser : w) * (greater > w ? greater : w) < 0) return false;
        }
        const F64x2 sums = sums_of_three(weights, weights * pick<2, 0, 1, 2>(z, z));
        // Seen edge-on, this is 0 / 0.
        const double at = sums[1] / (sums[0] * delta_[along()]);
        if (!(at >= 0 && (at < fraction || (at == fraction && number < index)))) return false;
        fraction = __builtin_fabs(at);
        index = number;
        return true;
    }

    /// A triangle's unit normal, on the side that the ray comes from.
    template <class Coordinate>
    DRFT_INLINE F64x4 normal_of(Coordinate coordinate) const {
        const F64x4 corner = point(coordinate, 0), delta = F64x4::load(delta_);
        const F64x4 first = point(coordinate, 1) - corner, second = point(coordinate, 2) - corner;
        F64x4 facing = next(first * next(second) - next(first) * second);
        F64x2 dots = sums_of_three(facing * facing, facing * delta);
        // A triangle without area can be hit where it closes a gap between its neighbours.
        if (dots[0] == 0) [[unlikely]] {
            facing = delta / __builtin_fabs(delta_[along()]);
            dots = sums_of_three(facing * facing, facing * delta);
        }
        return facing * __builtin_copysign(1 / square_root(dots[0]), -dots[1]);
    }

    /// Once one is found, given its `normal_of`. `frame` took `world_ray` to this search's own.
    template <class Frame>
    DRFT_INLINE Hit hit(F64x4 normal, const Frame& frame, const Ray& world_ray) const {
        const DVec3 turned = frame.world_direction({normal[0], normal[1], normal[2]});
        return {fraction, world_ray.origin + world_ray.delta * fraction, to_float(turned) + Vec3{}, index};
    }

    double fraction;
    std::uint32_t index;

private:
    // Three numbers fill four lanes, of which the last repeats the first.

    DRFT_INLINE static F64x4 next(F64x4 v) { return pick<1, 2, 0, 1>(v, v); }

    template <class Coordinate>
    DRFT_INLINE static F64x4 point(Coordinate coordinate, unsigned corner) {
        const float x = coordinate(corner, 0);
        return convert<double>(four(x, coordinate(corner, 1), coordinate(corner, 2), x));
    }

    /// From the ray's origin on one axis. Lane i has the corner that starts the edge opposite corner i.
    template <class Coordinate>
    DRFT_INLINE F64x4 offsets(Coordinate coordinate, std::size_t axis) const {
        const float first = coordinate(1, axis);
        return convert<double>(four(first, coordinate(2, axis), coordinate(0, axis), first)) - origin_[axis];
    }

    /// (lane 0 + lane 1) + lane 2, of each.
    DRFT_INLINE static F64x2 sums_of_three(F64x4 a, F64x4 b) {
        const F64x4 even = pick<0, 4, 2, 6>(a, b), odd = pick<1, 5, 3, 7>(a, b);
        return (pair<0>(even) + pair<0>(odd)) + pair<1>(even);
    }

    /// ax * by - ay * bx with the true sign: where the products nearly cancel, their rounding errors are added back.
    /// A fused multiply-add gives those exactly, so it is the same on every CPU.
    DRFT_INLINE static F64x4 sides(F64x4 ax, F64x4 ay, F64x4 bx, F64x4 by) {
        const F64x4 first = ax * by, second = ay * bx, difference = first - second;
        const auto clear = abs(difference) > 0x1p-20 * abs(first + second);
        if (all(clear)) [[likely]]
            return difference;
        double errors[4];
        DRFT_UNROLL
        for (std::size_t i = 0; i < 4; ++i)
            errors[i] = __builtin_fma(ax[i], by[i], -first[i]) - __builtin_fma(ay[i], bx[i], -second[i]);
        return select(clear, difference, difference + four(errors[0], errors[1], errors[2], errors[3]));
    }

    std::array<std::uint8_t, 4> axes_;
    alignas(32) double origin_[4], delta_[4], slopes_[4];
};

DRFT_LANES_END
} // namespace drft::collide_detail
