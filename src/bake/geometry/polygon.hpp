#pragma once

#include "bake/geometry/grid.hpp"

namespace drft::bake_detail {

/// A triangle under Sutherland-Hodgman clipping.
struct ConvexPolygon {
    /// A cut adds at most one corner, so keep `count` below this before each.
    static constexpr std::size_t capacity = 16;

    // Only the corners in use are ever written or copied.
    ConvexPolygon() {} // NOLINT(modernize-use-equals-default)
    explicit ConvexPolygon(const Triangle3d& triangle) {
        for (const DVec3 corner : triangle) add(corner);
    }
    ConvexPolygon(const ConvexPolygon& other) {
        for (const DVec3 corner : other.corners()) add(corner);
    }
    ConvexPolygon& operator=(const ConvexPolygon&) = delete;

    std::span<const DVec3> corners() const { return {points, count}; }

    /// Keeps the part where dot(normal, p - through) >= 0, and returns the rest. Either may be empty.
    ConvexPolygon cut(DVec3 normal, DVec3 through) {
        double heights[capacity];
        std::size_t below = 0;
        for (std::size_t i = 0; i < count; ++i) below += (heights[i] = dot(normal, points[i] - through)) < 0 ? 1U : 0U;
        ConvexPolygon rest;
        if (below == 0) return rest;
        const ConvexPolygon whole = *this;
        count = 0;
        for (std::size_t i = 0, next = 1; i < whole.count; ++i, next = next + 1 == whole.count ? 0 : next + 1) {
            (heights[i] < 0 ? rest : *this).add(whole.points[i]);
            if ((heights[i] < 0) == (heights[next] < 0)) continue;
            const double fraction = heights[i] / (heights[i] - heights[next]);
            for (ConvexPolygon* half : {this, &rest})
                half->add(whole.points[i] + (whole.points[next] - whole.points[i]) * fraction);
        }
        return rest;
    }

    /// Rounding can make a sliver cross a plane more than twice, and the corners that do not fit then lie on others.
    void add(DVec3 point) {
        if (count < capacity) points[count++] = point;
    }

    union {
        DVec3 points[capacity];
    };
    std::size_t count = 0;
};

} // namespace drft::bake_detail
