// Contact reduction: which of many contacts a rigid shape needs.
//
// Take the points that share a normal as (p, s), a place across the normal and a separation. A small motion of the
// shape changes s by a linear function of p, so the first to touch is always a corner of their lower convex hull, and
// the others add nothing. Two manifolds merge if four points keep that hull. When there are still too many, the hull
// is sampled by its support function: for each of a fixed set of tilts t, the point with the least s - t . p stays.
// The tilts are fixed in the shape's frame, so the choice holds from step to step, and since each takes a minimum it
// can be made a batch at a time.

#include "collide/mesh/manifold_reduction.hpp"

#include "collide/internal/shape_measures.hpp"

#include <algorithm>
#include <bit>

namespace drft::collide_detail {
namespace {

/// The separation at a place by the manifold's lower hull, or beyond that by the plane of its nearest facet.
float interpolated_separation(const Manifold& manifold, Vec3 at) {
    const ContactPoint* points = manifold.points;
    if (manifold.point_count < 3) {
        const ContactPoint &a = points[0], &b = points[manifold.point_count - 1];
        const Vec3 along = cross(b.offset - a.offset, manifold.normal);
        const float share = dot(cross(at - a.offset, manifold.normal), along) / (dot(along, along) + 1e-30F);
        return a.separation + (b.separation - a.separation) * share;
    }
    constexpr float on_border = -0.01F;
    float most_inside = -std::numeric_limits<float>::infinity(), separation = std::numeric_limits<float>::infinity();
    for (std::uint32_t first = 0; first < (manifold.point_count == 3 ? 1U : 4U); ++first) {
        const ContactPoint &a = points[first], &b = points[(first + 1) % 4], &c = points[(first + 2) % 4];
        const auto area = [&](const ContactPoint& from, const ContactPoint& to) {
            return dot(cross(from.offset - at, to.offset - at), manifold.normal);
        };
        const Vec3 areas = {area(b, c), area(c, a), area(a, b)};
        const float whole = areas.x + areas.y + areas.z;
        if (whole == 0) continue;
        const Vec3 weights = areas / whole;
        const float inside = std::min({weights.x, weights.y, weights.z, on_border});
        const float here = dot(weights, Vec3{a.separation, b.separation, c.separation});
        if (inside > most_inside || (inside == most_inside && here < separation)) {
            most_inside = inside;
            separation = here;
        }
    }
    return separation;
}

} // namespace

bool merge_manifolds(Manifold& group, const Manifold& other, float size, float tolerance) {
    ContactPoint both[2 * Manifold::max_points];
    ContactPoint* end = std::copy_n(group.points, group.point_count, both);
    const std::span<const ContactPoint> points = {both, std::copy_n(other.points, other.point_count, end)};
    Manifold merged = group;
    reduce_contacts(points, size, merged);

    const auto [deepest, shallowest] =
        std::ranges::minmax(std::span(merged.points, merged.point_count), {}, &ContactPoint::separation);
    for (const ContactPoint& point : points) {
        // The farther a point is from being the first to touch, the less it matters.
        const float allowed = point.separation + tolerance + (point.separation - deepest.separation) / 4;
        if (allowed < shallowest.separation && allowed < interpolated_separation(merged, point.offset)) return false;
    }
    group = merged;
    return true;
}

std::uint64_t outermost_manifolds(const ConvexView& shape, std::span<const Manifold* const> manifolds, float slight,
                                  float far, std::size_t most) {
    // Off the axes and diagonals, so that each has one best corner on a rectangle. Any four in a row surround it.
    constexpr float skew = 0.41F;
    constexpr float directions[8][2] = {{1, skew},  {-skew, 1}, {-1, -skew}, {skew, -1},
                                        {1, -skew}, {skew, 1},  {-1, skew},  {-skew, -1}};
    // In the order of need.
    struct Tilt {
        float u, v;
    } tilts[16];
    for (std::size_t i = 0; i < std::size(tilts); ++i) {
        const float* direction = directions[i / 8 * 4 + i % 4];
        const float amount = i / 4 % 2 == 0 ? slight : far;
        tilts[i] = {direction[0] * amount, direction[1] * amount};
    }

    // Manifolds compete only with those on the same one of the shape's six sides.
    struct Best {
        float separation = std::numeric_limits<float>::infinity();
        std::uint64_t bit = 0;
    } best[std::size(tilts)][6];
    const Vec3 half = own_half_extents(shape);
    for (std::size_t i = 0; i < manifolds.size(); ++i) {
        const Vec3 normal = unrotate(shape.placement.rotation, manifolds[i]->normal);
        const std::size_t axis = greatest_axis(abs(normal)), side = 2 * axis + (normal[axis] < 0 ? 1 : 0);
        const std::size_t first = (axis + 1) % 3, second = (axis + 2) % 3;
        for (const ContactPoint& point : std::span(manifolds[i]->points, manifolds[i]->point_count)) {
            const Vec3 own = shape.placement.undo(point.offset);
            const float u = own[first] / half[first], v = own[second] / half[second];
            for (std::size_t t = 0; t < std::size(tilts); ++t)
                if (const float tilted = point.separation - (tilts[t].u * u + tilts[t].v * v);
                    tilted < best[t][side].separation)
                    best[t][side] = {tilted, std::uint64_t{1} << i};
        }
    }

    std::uint64_t chosen = 0;
    for (const auto& sides : best)
        for (const Best& one : sides)
            if (static_cast<std::size_t>(std::popcount(chosen)) + 1 < most) chosen |= one.bit;

    // The deepest, unless it is no deeper than those but for rounding.
    float chosen_depth = std::numeric_limits<float>::infinity();
    for (std::size_t i = 0; i < manifolds.size(); ++i)
        if ((chosen >> i & 1) != 0) chosen_depth = std::min(chosen_depth, least_separation(*manifolds[i]));
    const auto deepest =
        std::ranges::min_element(manifolds, {}, [](const Manifold* of) { return least_separation(*of); });
    if (least_separation(**deepest) < chosen_depth - slight / 16)
        chosen |= std::uint64_t{1} << (deepest - manifolds.begin());
    return chosen;
}

} // namespace drft::collide_detail
