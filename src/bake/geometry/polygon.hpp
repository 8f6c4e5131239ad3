#pragma once

#include "bake/geometry/grid.hpp"

namespace drft::bake_detail {

/// What planes have left of a triangle.
struct ConvexPolygon {
    /// A cut adds at most one corner, so keep `count` below this before each.
    static constexpr std::size_t capacity = 16;

    ConvexPolygon() = default;
    explicit ConvexPolygon(const Corners& triangle) : points{triangle[0], triangle[1], triangle[2]}, count(3) {}

    std::span<const DVec3> corners() const { return {points, count}; }

    /// Keeps the part where dot(normal, p - through) >= 0, and returns the rest. Either may be empty.
    ConvexPolygon cut(DVec3 normal, DVec3 through) {
        double heights[capacity];
        std::size_t below = 0;
        for (std::size_t i = 0; i < count; ++i) below += (heights[i] = dot(normal, points[i] - through)) < 0 ? 1U : 0U;
        if (below == 0) return {};
        ConvexPolygon whole = std::exchange(*this, {}), rest;
        if (below == whole.count) return whole;
        for (std::size_t i = 0, next = 1; i < whole.count; ++i, next = next + 1 == whole.count ? 0 : next + 1) {
            (heights[i] < 0 ? rest : *this).add(whole.points[i]);
            if ((heights[i] < 0) == (heights[next] < 0)) continue;
            const double share = heights[i] / (heights[i] - heights[next]);
            for (ConvexPolygon* part : {this, &rest})
                part->add(whole.points[i] + (whole.points[next] - whole.points[i]) * share);
        }
        return rest;
    }

    /// Rounding can make a sliver cross a plane more than twice, and the corners that do not fit then lie on others.
    void add(DVec3 point) {
        if (count < capacity) points[count++] = point;
    }

    DVec3 points[capacity];
    std::size_t count = 0;
};

} // namespace drft::bake_detail
