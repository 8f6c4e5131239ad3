#include "collide/convex/penetration.hpp"

#include "collide/convex/polytope_of.hpp"
#include "collide/convex/separating_axis.hpp"

#include <algorithm>
#include <cmath>

namespace drft::collide_detail {

namespace {

double separation_along(const CoreSupport& a, const CoreSupport& b, DVec3 normal) {
    return dot(normal, b(-normal) - a(normal));
}

/// The few directions, of those that it is offered, along which two cores overlap least. No two are alike.
class Shortlist {
public:
    struct Entry {
        DVec3 normal;
        double separation = -std::numeric_limits<double>::infinity();
    };

    Shortlist(const CoreSupport& a, const CoreSupport& b) : a_(a), b_(b) {}

    void offer(DVec3 direction) {
        if (!(dot(direction, direction) > 1e-24)) return;
        const DVec3 normal = normalize(direction);
        const Entry entry = {normal, separation_along(a_, b_, normal)};
        std::size_t place = 0;
        while (place + 1 < std::size(entries) && dot(entries[place].normal, normal) < 0.97) ++place;
        if (entry.separation <= entries[place].separation) return;
        for (; place > 0 && entry.separation > entries[place - 1].separation; --place)
            entries[place] = entries[place - 1];
        entries[place] = entry;
    }
    void offer_both_ways(DVec3 direction) {
        offer(direction);
        offer(-direction);
    }

    /// Best first.
    Entry entries[5];

private:
    const CoreSupport &a_, &b_;
};

/// A cylinder has no finite list of axes. These are the exact ones for its caps and its side, and a start for each
/// meeting of a rim and an edge. `sign` is 1 if the cylinder is A, and otherwise -1.
void offer_cylinder_axes(const CoreSupport& cylinder, const CoreSupport& other, double sign, Shortlist& list) {
    const DVec3 ends[2] = {cylinder.place(cylinder.view().points[0]), cylinder.place(cylinder.view().points[1])};
    const DVec3 axis = normalize(ends[1] - ends[0]);
    const auto across = [](DVec3 v, DVec3 unit) { return v - unit * dot(v, unit); };
    list.offer_both_ways(axis);
    list.offer(perpendicular(axis));

    const PolytopeOf shape(other.view());
    for (const Plane& plane : std::span(shape.planes, shape.face_count)) list.offer(other.turn(plane.normal) * -sign);
    for (const Vec3 point : std::span(shape.points, shape.point_count))
        list.offer(across(other.place(point) - ends[0], axis) * sign);
    for (const PolytopeEdge edge : std::span(shape.edges, shape.edge_count)) {
        const DVec3 start = other.place(shape.points[edge.from]);
        const DVec3 along = normalize(other.place(shape.points[edge.to]) - start);
        // Only a direction that leads into the other shape at this edge can be of use.
        const DVec3 out = other.turn(shape.planes[edge.left].normal + shape.planes[edge.right].normal);
        const auto offer = [&](DVec3 direction) {
            if (dot(direction, out) <= 0) list.offer(direction * sign);
        };
        offer(cross(axis, along));
        offer(cross(along, axis));
        for (const DVec3 end : ends) {
            const DVec3 arm = across(start - end, along);
            const DVec3 nearest = start + along * dot(end - start, along);
            const double rise = dot(along, axis);
            const DVec3 through_cap = std::abs(rise) > 1e-3 ? start + along * (dot(end - start, axis) / rise) : nearest;
            offer(arm);
            const DVec3 rim_normal = cross(along, cross(axis, through_cap - end));
            offer(rim_normal);
            offer(-rim_normal);
        }
    }
}

} // namespace

Proximity with_radii(const CoreProximity& cores, const ConvexView& a, const ConvexView& b) {
    return {static_cast<float>(cores.distance - (double{a.radius} + double{b.radius})),
            to_float(cores.on_a + cores.normal * double{a.radius}),
            to_float(cores.on_b - cores.normal * double{b.radius}), to_float(cores.normal)};
}

// Pulled just clear along any direction, the cores' closest points give a direction that is at least as good.
CoreProximity descend(const CoreSupport& a, const CoreSupport& b, DVec3 normal) {
    CoreProximity best = {separation_along(a, b, normal), a(normal), {}, normal};
    best.on_b = best.on_a + normal * best.distance;
    Simplex simplex;
    for (int turn = 0; turn < 48; ++turn) {
        const double clear = 1e-4 + 1e-3 * std::abs(best.distance);
        const CoreDistance apart = core_distance(a, best.normal * (best.distance - clear), b, simplex);
        if (apart.distance == 0) break;
        const double separation = apart.clearance + dot(apart.normal, best.normal) * (best.distance - clear);
        const double gain = separation - best.distance;
        best.on_a = apart.on_a;
        best.on_b = apart.on_b;
        if (gain <= 0) break;
        best.normal = apart.normal;
        best.distance = separation;
        if (gain <= 1e-5 * clear) break;
    }
    return best;
}

CoreProximity penetration(const CoreSupport& a, const CoreSupport& b) {
    const ConvexView &view_a = a.view(), &view_b = b.view();
    if (view_a.core != Core::cylinder && view_b.core != Core::cylinder) {
        const SeparatingAxis axis = best_axis(view_a, view_b, 0, std::numeric_limits<float>::infinity());
        return descend(a, b, normalize(to_double(axis.normal), DVec3{0, 1, 0}));
    }
    Shortlist list(a, b);
    if (view_a.core == Core::cylinder) offer_cylinder_axes(a, b, 1, list);
    if (view_b.core == Core::cylinder) offer_cylinder_axes(b, a, -1, list);
    list.offer(b.middle() - a.middle());

    // Past this, another start would have to be far better than it looks to win.
    const double hopeless = 0.25 * double{std::max(view_a.side_radius, view_b.side_radius)};
    CoreProximity best = descend(a, b, list.entries[0].normal);
    for (const Shortlist::Entry& entry : std::span(list.entries).subspan(1)) {
        if (entry.separation < 2 * best.distance - hopeless) break;
        if (const CoreProximity other = descend(a, b, entry.normal); other.distance > best.distance + 1e-9)
            best = other;
    }
    return best;
}

} // namespace drft::collide_detail
