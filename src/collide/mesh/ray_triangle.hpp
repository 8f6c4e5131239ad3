#pragma once

#include <drft/collide/hits.hpp>
#include <drft/collide/surface.hpp>

#include "collide/mesh/pose_frame.hpp"

namespace drft::collide_detail {

/// A ray in a surface's own space, and the nearest triangle found on it so far.
///
/// This is the one test that decides a hit; trees and grids only choose which triangles to offer. Corners are sheared
/// so that the ray becomes an axis (Woop, Benthin and Wald, 2013). A corner lands on the same point for every triangle
/// that has it, and the side of each edge is found exactly, so no ray passes between two triangles.
class RaySearch {
public:
    /// `ray` must be finite and have a length.
    DRFT_INLINE explicit RaySearch(const Ray& ray)
        : origin_{ray.origin.x, ray.origin.y, ray.origin.z}, delta_{ray.delta.x, ray.delta.y, ray.delta.z} {
        const DVec3 size = abs(ray.delta);
        const unsigned wider = size.y > size.x ? 1 : 0;
        const unsigned on_z = size.z > (size.y > size.x ? size.y : size.x) ? 2 : 0;
        along_ = on_z | (wider & ~(on_z >> 1));
        across_[0] = (0b001001U >> (2 * along_)) & 3U;
        across_[1] = 3 - along_ - across_[0];
        for (int i = 0; i < 2; ++i) slopes_[i] = delta_[across_[i]] / delta_[along_];
    }

    /// The axis that the ray mostly follows, the other two, and how far it moves on those for each metre on that.
    unsigned along() const { return along_; }
    unsigned across(int which) const { return across_[which]; }
    double slope(int which) const { return slopes_[which]; }

    bool found() const { return index != no_triangle; }

    /// Whether this triangle is now the nearest. `coordinate(corner, axis)` reads it.
    template <class Coordinate>
    DRFT_INLINE bool offer(std::uint32_t number, Coordinate coordinate) {
        double x[3], y[3], z[3];
        for (unsigned corner = 0; corner < 3; ++corner) {
            z[corner] = coordinate(corner, along_) - origin_[along_];
            x[corner] = (coordinate(corner, across_[0]) - origin_[across_[0]]) - slopes_[0] * z[corner];
            y[corner] = (coordinate(corner, across_[1]) - origin_[across_[1]]) - slopes_[1] * z[corner];
        }
        const double u = side(x[1], y[1], x[2], y[2]), v = side(x[2], y[2], x[0], y[0]),
                     w = side(x[0], y[0], x[1], y[1]);
        const double lesser = u < v ? u : v, greater = u > v ? u : v;
        if ((lesser < w ? lesser : w) * (greater > w ? greater : w) < 0) return false;
        // Seen edge-on, this is 0 / 0.
        const double at = ((u * z[0] + v * z[1]) + w * z[2]) / (((u + v) + w) * delta_[along_]);
        if (!(at >= 0 && (at < fraction || (at == fraction && number < index)))) return false;
        fraction = at + 0.0;
        index = number;
        for (unsigned corner = 0; corner < 3; ++corner)
            corners_[corner] = {coordinate(corner, 0), coordinate(corner, 1), coordinate(corner, 2)};
        return true;
    }

    /// Once one is found. `frame` took `world_ray` to this search's own.
    DRFT_INLINE Hit hit(const PoseFrame& frame, const Ray& world_ray) const {
        const DVec3 delta = {delta_[0], delta_[1], delta_[2]}, corner = to_double(corners_[0]);
        const DVec3 area = cross(to_double(corners_[1]) - corner, to_double(corners_[2]) - corner);
        // A triangle without area can be hit where it closes a gap between its neighbours.
        const DVec3 facing = area == DVec3{} ? delta / max_component(abs(delta)) : area;
        const DVec3 normal = facing * __builtin_copysign(1 / length(facing), -dot(facing, delta));
        return {fraction, world_ray.origin + world_ray.delta * fraction,
                to_float(frame.world_direction(normal)) + Vec3{}, index};
    }

    double fraction = 1;
    std::uint32_t index = no_triangle;

private:
    /// ax * by - ay * bx with the true sign: where the products nearly cancel, their rounding errors are added back.
    /// A fused multiply-add gives those exactly, so it is the same on every CPU.
    DRFT_INLINE static double side(double ax, double ay, double bx, double by) {
        const double first = ax * by, second = ay * bx, difference = first - second;
        if (__builtin_fabs(difference) > 0x1p-20 * __builtin_fabs(first + second)) [[likely]]
            return difference;
        return difference + (__builtin_fma(ax, by, -first) - __builtin_fma(ay, bx, -second));
    }

    Vec3 corners_[3];
    double origin_[3], delta_[3], slopes_[2];
    unsigned along_, across_[2];
};

} // namespace drft::collide_detail
