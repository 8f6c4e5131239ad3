// Voxelisation. Conservative, for a surface: a triangle is clipped to each slab of cells, and then to each row
// (Sutherland-Hodgman). Solid: the line through each row of cell centres is tested against fixed-point edge functions,
//     E(p) = (b.u - a.u) (p.v - a.v) - (b.v - a.v) (p.u - a.u),
// with a rasteriser's fill rule, and its crossings are counted by parity or by winding number.

#include "bake/geometry/grid.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

namespace drft::bake_detail {
namespace {

/// A triangle cut by at most four planes, with room for what rounding may add.
struct Polygon {
    DVec3 corners[12];
    std::size_t count = 0;

    /// What lies on the side of `at` that `sign` points to, the plane included.
    Polygon beyond(std::size_t axis, double at, double sign) const {
        Polygon kept;
        for (std::size_t i = 0; i < count && kept.count + 2 <= std::size(corners); ++i) {
            const DVec3 a = corners[i], b = corners[i + 1 == count ? 0 : i + 1];
            const double from = (a[axis] - at) * sign, to = (b[axis] - at) * sign;
            if (from >= 0) kept.corners[kept.count++] = a;
            if ((from > 0 && to < 0) || (from < 0 && to > 0))
                kept.corners[kept.count++] = a + (b - a) * (from / (from - to));
        }
        return kept;
    }

    /// The corners that are lowest and highest along an axis.
    std::pair<DVec3, DVec3> ends(std::size_t axis) const {
        const auto [low, high] = std::minmax_element(corners, corners + count,
                                                     [&](const DVec3& a, const DVec3& b) { return a[axis] < b[axis]; });
        return {*low, *high};
    }
};

template <class Visit>
void for_each_slab(const Grid& grid, std::size_t axis, const Polygon& polygon, const Visit& visit) {
    const auto [low, high] = polygon.ends(axis);
    const std::size_t first = grid.layer(axis, low[axis]), last = grid.layer(axis, high[axis]);
    for (std::size_t layer = first; layer <= last; ++layer) {
        Polygon slab = layer > first ? polygon.beyond(axis, static_cast<double>(layer), 1) : polygon;
        if (layer < last) slab = slab.beyond(axis, static_cast<double>(layer + 1), -1);
        if (slab.count > 0) visit(layer, slab);
    }
}

/// A point across the lines of one axis, in fixed point, so that the side of an edge on which a line runs is exact.
struct FixedPoint2 {
    std::int64_t u, v;
};

struct EdgeFunction {
    std::int64_t area;
    bool left;
};

/// A line exactly on the edge is taken to be moved a hair along u and far less along v, so of two triangles that
/// share the edge it meets one.
EdgeFunction edge_function(FixedPoint2 a, FixedPoint2 b, FixedPoint2 line) {
    const std::int64_t area = (b.u - a.u) * (line.v - a.v) - (b.v - a.v) * (line.u - a.u);
    return {area, area != 0 ? area > 0 : a.v != b.v ? a.v > b.v : b.u > a.u};
}

struct Crossing {
    std::size_t line; ///< Its first cell.
    double at;
    bool entering; ///< Through the front of a triangle.
    friend auto operator<=>(const Crossing&, const Crossing&) = default;
};

std::vector<Crossing> find_crossings(const Grid& grid, std::size_t axis, TriangleStream triangles) {
    const std::size_t u = (axis + 1) % 3, v = (axis + 2) % 3;
    const std::int64_t unit = std::int64_t{1} << (30 - std::bit_width(max_component(grid.size)));
    const auto fixed = [&](double at) {
        return static_cast<std::int64_t>(std::floor(at * static_cast<double>(unit) + 0.5));
    };
    const auto line_at = [&](std::size_t layer) { return static_cast<std::int64_t>(layer) * unit + unit / 2; };
    std::vector<Crossing> crossings;
    // Most of a fine mesh's triangles lie between the lines.
    const auto spans_line = [&](std::int64_t a, std::int64_t b, std::int64_t c) {
        return ((std::min({a, b, c}) + unit / 2 - 1) & -unit) != ((std::max({a, b, c}) + unit / 2) & -unit);
    };
    triangles([&](const Triangle3d& triangle) {
        const DVec3 a = triangle[0], b = triangle[1], c = triangle[2];
        const FixedPoint2 fa = {fixed(a[u]), fixed(a[v])}, fb = {fixed(b[u]), fixed(b[v])},
                          fc = {fixed(c[u]), fixed(c[v])};
        if (!spans_line(fa.u, fb.u, fc.u) || !spans_line(fa.v, fb.v, fc.v) || edge_function(fa, fb, fc).area == 0)
            return;
        for_each_slab(grid, v, Polygon{{a, b, c}, 3}, [&](std::size_t row, const Polygon& slab) {
            const auto [low, high] = slab.ends(u);
            for (std::size_t column = grid.layer(u, low[u]); column <= grid.layer(u, high[u]); ++column) {
                const FixedPoint2 line = {line_at(column), line_at(row)};
                const EdgeFunction sa = edge_function(fb, fc, line), sb = edge_function(fc, fa, line),
                                   sc = edge_function(fa, fb, line);
                if (sa.left != sb.left || sa.left != sc.left) continue;
                const DVec3 weights = {static_cast<double>(sa.area), static_cast<double>(sb.area),
                                       static_cast<double>(sc.area)};
                crossings.push_back({column * grid.stride(u) + row * grid.stride(v),
                                     dot(weights, {a[axis], b[axis], c[axis]}) / dot(weights, {1, 1, 1}), !sa.left});
            }
        });
    });
    std::sort(crossings.begin(), crossings.end());
    return crossings;
}

} // namespace

DAabb bounds_of(const IndexedTriangles& surface) {
    Aabb box;
    for (const std::uint32_t index : surface.indices) box = merge(box, surface.positions[index]);
    return to_double(box);
}

std::vector<Triangle3d> triangles_in(const Grid& grid, const IndexedTriangles& surface) {
    std::vector<Triangle3d> triangles(surface.indices.size() / 3);
    for (std::size_t i = 0; i < 3 * triangles.size(); ++i)
        triangles[i / 3][i % 3] = grid.to_grid(surface.positions[surface.indices[i]]);
    return triangles;
}

void for_each_touched_cell(const Grid& grid, const Triangle3d& triangle, FunctionRef<void(std::size_t, DVec3)> visit) {
    for_each_slab(grid, 2, Polygon{{triangle[0], triangle[1], triangle[2]}, 3},
                  [&](std::size_t z, const Polygon& slab) {
                      for_each_slab(grid, 1, slab, [&](std::size_t y, const Polygon& row) {
                          const auto [low, high] = row.ends(0);
                          for (std::size_t x = grid.layer(0, low.x); x <= grid.layer(0, high.x); ++x) {
                              const double along =
                                  high.x > low.x ? (static_cast<double>(x) + 0.5 - low.x) / (high.x - low.x) : 0.5;
                              visit(grid.index(x, y, z), low + (high - low) * std::clamp(along, 0.0, 1.0));
                          }
                      });
                  });
}

std::vector<std::uint8_t> flood_from_outside(const Grid& grid, std::span<const std::uint8_t> blocked) {
    std::vector<std::uint8_t> reached(grid.count());
    std::vector<std::size_t> stack = {0};
    reached[0] = 1;
    while (!stack.empty()) {
        const std::size_t cell = stack.back();
        stack.pop_back();
        const auto enter = [&](std::size_t next) {
            if (blocked[next] == 0 && std::exchange(reached[next], 1) == 0) stack.push_back(next);
        };
        const Vector3<std::size_t> at = grid.coordinates(cell);
        for (std::size_t axis = 0; axis < 3; ++axis) {
            if (at[axis] > 0) enter(cell - grid.stride(axis));
            if (at[axis] + 1 < grid.size[axis]) enter(cell + grid.stride(axis));
        }
    }
    return reached;
}

std::vector<std::uint8_t> inside_by_vote(const Grid& grid, TriangleStream triangles, Tasks& tasks) {
    std::vector<Crossing> crossings[3];
    tasks.parallel_for(3, 1, [&](std::size_t axis, std::size_t, unsigned) {
        crossings[axis] = find_crossings(grid, axis, triangles);
    });
    // Each line adds 0 for outside and 2 for inside. One that never comes out adds 1 between its first and last
    // crossings.
    std::vector<std::uint8_t> votes(grid.count());
    for (std::size_t axis = 0; axis < 3; ++axis)
        for (auto first = crossings[axis].begin(), end = first; first != crossings[axis].end(); first = end) {
            end = std::find_if(first, crossings[axis].end(),
                               [&](const Crossing& other) { return other.line != first->line; });
            const bool is_balanced = 2 * std::count_if(first, end, std::mem_fn(&Crossing::entering)) == end - first;
            auto next = first;
            int winding = 0;
            for (std::size_t layer = 0; layer < grid.size[axis]; ++layer) {
                for (; next != end && next->at < static_cast<double>(layer) + 0.5; ++next)
                    winding += next->entering ? 1 : -1;
                const bool inside = (is_balanced ? winding : winding % 2) != 0;
                const bool between = next != first && next != end;
                const std::uint8_t vote = (end - first) % 2 != 0 ? between : inside ? 2 : 0;
                votes[first->line + layer * grid.stride(axis)] += vote;
            }
        }
    for (std::uint8_t& vote : votes) vote = vote > 3;
    return votes;
}

std::vector<std::uint8_t> inside_by_winding(const Grid& grid, std::span<const Triangle3d> triangles) {
    std::vector<std::uint8_t> inside(grid.count());
    const std::vector<Crossing> crossings = find_crossings(
        grid, 0, [&](FunctionRef<void(const Triangle3d&)> visit) { std::ranges::for_each(triangles, visit); });
    int winding = 0;
    for (std::size_t i = 0; i + 1 < crossings.size(); ++i) {
        const Crossing &from = crossings[i], &to = crossings[i + 1];
        winding = from.line != to.line ? 0 : winding + (from.entering ? 1 : -1);
        for (std::size_t x = grid.layer(0, from.at + 0.5); winding > 0 && x < grid.layer(0, to.at + 0.5); ++x)
            inside[from.line + x] = 1;
    }
    return inside;
}

} // namespace drft::bake_detail
