#pragma once

#include <drft/base/function_ref.hpp>
#include <drft/base/math.hpp>

#include <cstdint>
#include <span>
#include <vector>

namespace drft::import_detail {

/// How polygons share points. A corner is one use of a point by a polygon.
struct PolygonTopology {
    std::vector<std::uint32_t> corners;      ///< Each one's point.
    std::vector<std::uint32_t> starts = {0}; ///< Each polygon's first corner, and then the count of corners.

    std::uint32_t count() const { return static_cast<std::uint32_t>(starts.size() - 1); }
};

/// One side of a polygon, which runs from one of its corners to the next.
struct HalfEdge {
    std::pair<std::uint32_t, std::uint32_t> points; ///< The lower first.
    std::uint32_t polygon, from, to;
    friend auto operator<=>(const HalfEdge&, const HalfEdge&) = default;
};

/// Sorted, so that those of one edge are together.
std::vector<HalfEdge> half_edges_of(const PolygonTopology& topology);

/// Three numbers for each corner: the unit normal that it shares with the corners that smooth edges join it to.
std::vector<double> corner_normals(const PolygonTopology& topology, FunctionRef<DVec3(std::uint32_t)> position_of,
                                   FunctionRef<bool(const HalfEdge&, const HalfEdge&)> is_smooth);

} // namespace drft::import_detail
