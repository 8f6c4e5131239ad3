// Inner boxes for occlusion culling. A set of triangles is closed if every edge is run once each way, which is tested
// by
//     sum over edges (a, b) of hash(a, b) - hash(b, a) = 0.
// A vertical ray finds a seed point inside it. A box grows from there by bisection, and then one axis at a time, for as
// long as no triangle enters it.

#include "bake/regions/occluders.hpp"

#include "bake/geometry/polygon.hpp"
#include "import/internal/disjoint_sets.hpp"

#include "base/internal/hash.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace drft::bake_detail {
namespace {

bool is_large(const DAabb& box, double least_side) {
    const DVec3 sides = extent(box);
    return !is_empty(box) && (sides.x >= least_side) + (sides.y >= least_side) + (sides.z >= least_side) >= 2;
}

double volume_of(const DAabb& box) {
    return is_empty(box) ? 0 : extent(box).x * extent(box).y * extent(box).z;
}

/// Of the parts of the triangles that lie within the box.
DAabb bounds_within(std::span<const Triangle3d> triangles, const DAabb& box) {
    DAabb found;
    for (const Triangle3d& triangle : triangles) {
        if (!overlaps(box, DAabb{min(min(triangle[0], triangle[1]), triangle[2]),
                                 max(max(triangle[0], triangle[1]), triangle[2])}))
            continue;
        ConvexPolygon clipped(triangle);
        for (const DVec3 axis : {DVec3{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}) {
            clipped.cut(axis, box.min);
            clipped.cut(-axis, box.max);
        }
        for (const DVec3 corner : clipped.corners()) found = merge(found, corner);
    }
    return found;
}

/// The middle of the longest stretch of an upright line that is inside, going down from above.
std::optional<DVec3> seed_under(std::span<const Triangle3d> triangles, const DAabb& bounds, DVec3 column) {
    std::vector<std::pair<double, int>> crossings = {{bounds.min.y, 0}};
    for (const Triangle3d& triangle : triangles) {
        DVec3 weights;
        for (std::size_t i = 0; i < 3; ++i)
            weights[i] = cross(triangle[(i + 1) % 3] - column, triangle[(i + 2) % 3] - column).y;
        const double area = dot(weights, DVec3{1, 1, 1});
        if (area != 0 && max_component(weights * -area) <= 0)
            crossings.emplace_back(dot(weights, DVec3{triangle[0].y, triangle[1].y, triangle[2].y}) / area,
                                   area > 0 ? 1 : -1);
    }
    std::ranges::sort(crossings, std::greater());
    std::optional<DVec3> seed;
    double longest = 0;
    int depth = 0;
    for (std::size_t i = 0; i + 1 < crossings.size(); ++i) {
        depth += crossings[i].second;
        // A line through an edge counts it twice, and is not to be trusted.
        if (depth < 0 || depth > 1) return {};
        if (depth == 0 || crossings[i].first - crossings[i + 1].first <= longest) continue;
        longest = crossings[i].first - crossings[i + 1].first;
        seed = DVec3{column.x, crossings[i].first - longest / 2, column.z};
    }
    return seed;
}

/// In the solid's own proportions as far as it can, and then side by side.
DAabb grow_from(DVec3 seed, std::span<const Triangle3d> triangles, const DAabb& bounds, double clearance) {
    const auto scaled = [&](double fraction) {
        return DAabb{seed + (bounds.min - seed) * fraction, seed + (bounds.max - seed) * fraction};
    };
    double fraction = 0;
    for (int step = 1; step <= 7; ++step)
        if (const double more = fraction + std::ldexp(1.0, -step);
            is_empty(bounds_within(triangles, grown(scaled(more), 2 * clearance))))
            fraction = more;
    if (fraction == 0) return {};
    DAabb box = scaled(fraction);
    for (const std::size_t axis : {1U, 0U, 2U}) {
        DAabb below = grown(box, clearance / 2), above = below;
        below.min[axis] = bounds.min[axis];
        above.max[axis] = bounds.max[axis];
        box.min[axis] = std::max(bounds_within(triangles, below).max[axis], bounds.min[axis]) + clearance;
        box.max[axis] = std::min(bounds_within(triangles, above).min[axis], bounds.max[axis]) - clearance;
    }
    return box;
}

DAabb largest_box(std::span<const Triangle3d> triangles, const DAabb& bounds) {
    const double clearance =
        1e-3 * max_component(extent(bounds)) / 8 + 0x1p-21 * max_component(max(abs(bounds.min), abs(bounds.max)));
    DAabb best;
    // Off the middles, where edges tend to lie.
    for (const double x : {0.5037, 0.1713, 0.8291, 0.0419, 0.9573})
        for (const double z : {0.4921, 0.1639, 0.8353, 0.0463, 0.9547}) {
            if (volume_of(best) > volume_of(bounds) / 3) return best;
            const std::optional<DVec3> seed =
                seed_under(triangles, bounds, bounds.min + extent(bounds) * DVec3{x, 0, z});
            if (!seed || overlaps(best, DAabb{*seed, *seed})) continue;
            if (const DAabb box = grow_from(*seed, triangles, bounds, clearance); volume_of(box) > volume_of(best))
                best = box;
        }
    return best;
}

struct SolidSearch {
    std::optional<Occluder> occluder;
    bool is_final; ///< The triangles hold no better.
};

/// Of the triangles with those indices, taken as one solid.
SolidSearch search_solid(const IndexedTriangles& surface, std::span<const std::uint32_t> triangles, double least_side) {
    const auto index = [&](std::uint32_t triangle, std::size_t k) {
        return surface.indices[3 * std::size_t{triangle} + k % 3];
    };
    DAabb bounds;
    for (const std::uint32_t triangle : triangles)
        for (std::size_t k = 0; k < 3; ++k) bounds = merge(bounds, to_double(surface.positions[index(triangle, k)]));
    if (!is_large(bounds, least_side) || volume_of(bounds) == 0) return {{}, true};

    // Where every edge is run both ways alike, these hashes cancel.
    std::uint64_t open_above = 0, open_floor = 0;
    const double floor = bounds.min.y + 1e-4 * extent(bounds).y;
    for (const std::uint32_t triangle : triangles)
        for (std::size_t k = 0; k < 3; ++k) {
            const std::uint64_t a = index(triangle, k), b = index(triangle, k + 1);
            const bool on_floor = surface.positions[a].y <= floor && surface.positions[b].y <= floor;
            (on_floor ? open_floor : open_above) += mix_bits(a << 32 | b) - mix_bits(b << 32 | a);
        }
    if (open_above != 0) return {{}, false};

    std::vector<Triangle3d> corners(triangles.size());
    for (std::size_t i = 0; i < 3 * triangles.size(); ++i)
        corners[i / 3][i % 3] = to_double(surface.positions[index(triangles[i / 3], i)]);
    const DAabb box = largest_box(corners, bounds);
    if (!is_large(box, least_side)) return {{}, false};
    return {Occluder{box, open_floor != 0 ? std::optional(bounds.min.y) : std::nullopt},
            volume_of(box) > volume_of(bounds) / 3};
}

/// Calls `visit` with the members of each set, ascending.
void for_each_set(std::size_t count, FunctionRef<std::uint32_t(std::uint32_t)> root_of, std::size_t root_count,
                  FunctionRef<void(std::span<const std::uint32_t>)> visit) {
    std::vector<std::uint32_t> starts(root_count + 2), members(count);
    for (std::uint32_t i = 0; i < count; ++i) ++starts[root_of(i) + std::size_t{2}];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (std::uint32_t i = 0; i < count; ++i) members[starts[root_of(i) + std::size_t{1}]++] = i;
    for (std::size_t root = 0; root < root_count; ++root)
        if (starts[root] != starts[root + 1])
            visit(std::span(members).subspan(starts[root], starts[root + 1] - starts[root]));
}

/// A building that shares corners with the ground, or with another, parts from it at the edges which more than two
/// triangles use.
void search_shells(const IndexedTriangles& surface, std::span<const std::uint32_t> triangles, double least_side,
                   std::vector<Occluder>& found) {
    const auto index = [&](std::size_t corner, std::size_t later) {
        return surface.indices[3 * std::size_t{triangles[corner / 3]} + (corner + later) % 3];
    };
    const auto is_wall = [&](std::uint32_t triangle) {
        const auto corner = [&](std::size_t k) {
            return surface.positions[surface.indices[3 * std::size_t{triangle} + k]];
        };
        return std::fabs(normalize(cross(corner(1) - corner(0), corner(2) - corner(0)), {0, 1, 0}).y) < 0.02F;
    };
    if (std::ranges::none_of(triangles, is_wall)) return;

    std::vector<std::uint32_t> edges(3 * triangles.size());
    std::iota(edges.begin(), edges.end(), 0U);
    const auto ends = [&](std::uint32_t corner) {
        return std::uint64_t{std::min(index(corner, 0), index(corner, 1))} << 32 |
               std::max(index(corner, 0), index(corner, 1));
    };
    std::ranges::sort(edges, {}, ends);
    import_detail::DisjointSets shells(triangles.size());
    for (std::size_t first = 0, end = 0; first < edges.size(); first = end) {
        while (end < edges.size() && ends(edges[end]) == ends(edges[first])) ++end;
        if (end - first == 2) shells.join(edges[first] / 3, edges[first + 1] / 3);
    }
    edges = {};
    for_each_set(
        triangles.size(), [&](std::uint32_t i) { return shells.find(i); }, triangles.size(),
        [&](std::span<const std::uint32_t> members) {
            std::vector<std::uint32_t> shell(members.size());
            std::ranges::transform(members, shell.begin(), [&](std::uint32_t i) { return triangles[i]; });
            if (shell.size() == triangles.size()) return;
            if (const auto occluder = search_solid(surface, shell, least_side).occluder) found.push_back(*occluder);
        });
}

} // namespace

std::vector<Occluder> find_occluders(const IndexedTriangles& surface, double least_side) {
    import_detail::DisjointSets joined(surface.positions.size());
    for (std::size_t i = 0; i < surface.indices.size(); i += 3)
        joined.join(surface.indices[i], surface.indices[i + 1], surface.indices[i + 2]);
    std::vector<Occluder> found;
    for_each_set(
        surface.indices.size() / 3,
        [&](std::uint32_t triangle) { return joined.find(surface.indices[3 * std::size_t{triangle}]); },
        surface.positions.size(),
        [&](std::span<const std::uint32_t> triangles) {
            const SolidSearch whole = search_solid(surface, triangles, least_side);
            const std::size_t before = found.size();
            if (!whole.is_final) search_shells(surface, triangles, least_side, found);
            if (whole.occluder && found.size() == before) found.push_back(*whole.occluder);
        });
    return found;
}

std::optional<Occluder> move_occluder(const Occluder& occluder, const DMat4& matrix, double least_side) {
    const DMat4 back = inverse(matrix);
    const DVec3 half_extent = extent(occluder.box) / 2.0, middle = transform_point(matrix, centre(occluder.box));
    // A box of these half sides fits if, along each of the solid's own axes, it reaches no farther than the occluder.
    const auto reach_of = [&](DVec3 half) {
        return abs(back.column(0)) * half.x + abs(back.column(1)) * half.y + abs(back.column(2)) * half.z;
    };
    const auto most_of = [&](DVec3 step, DVec3 left) {
        double times = INFINITY;
        for (std::size_t axis = 0; axis < 3; ++axis)
            if (step[axis] > 1e-6 * max_component(step))
                times = std::min(times, std::max(left[axis], 0.0) / step[axis]);
        return times;
    };
    DVec3 half = extent(transform_bounds(matrix, occluder.box)) / 2.0;
    half *= most_of(reach_of(half), half_extent);
    for (const DVec3 axis : {DVec3{0, 1, 0}, {1, 0, 0}, {0, 0, 1}})
        half += axis * most_of(reach_of(axis), half_extent - reach_of(half));

    Occluder moved = {
        grown(DAabb{middle - half, middle + half}, -0x1p-21 * (max_component(abs(middle)) + 8 * max_component(half))),
        {}};
    if (!is_finite(half) || !is_large(moved.box, least_side)) return {};
    if (!occluder.open_floor) return moved;
    if (normalize(matrix.column(1)).y < 0.9999) return {};
    moved.open_floor =
        transform_point(matrix, centre(occluder.box) * DVec3{1, 0, 1} + DVec3{0, *occluder.open_floor, 0}).y;
    return moved;
}

} // namespace drft::bake_detail
