#include "collide/internal/closest_point.hpp"
#include "collide/internal/narrow_phase.hpp"

#include "collide/convex/penetration.hpp"
#include "collide/convex/polytope_of.hpp"
#include "collide/convex/separating_axis.hpp"

#include <algorithm>
#include <cmath>

namespace drft::collide_detail {

namespace {

/// `fallback` gives the normal if the points coincide.
template <class Fallback>
CoreProximity between_points(DVec3 on_a, DVec3 on_b, Fallback fallback) {
    const double distance = length(on_b - on_a);
    return {distance, on_a, on_b, distance > 1e-10 ? (on_b - on_a) * (1 / distance) : fallback()};
}

/// Either may be a point.
CoreProximity between_segments(const CoreSupport& a, const CoreSupport& b) {
    const auto along = [](const CoreSupport& core) {
        const ConvexView& view = core.view();
        return view.core == Core::point ? DVec3{} : core.place(view.points[1]) - core.place(view.points[0]);
    };
    const auto fraction = [](double reach, double whole) {
        return reach <= 0 ? 0 : reach >= whole ? 1 : reach / whole;
    };
    const DVec3 start_a = a.place(a.view().points[0]), start_b = b.place(b.view().points[0]);
    const DVec3 u = along(a), v = along(b), offset = start_b - start_a, across = cross(u, v);
    const double uu = dot(u, u), vv = dot(v, v), skew = dot(across, across);
    const bool crossing = skew > 1e-20 * uu * vv;
    double s = crossing ? fraction(dot(cross(offset, v), across), skew) : 0;
    const double t = fraction(dot(u * s - offset, v), vv);
    s = fraction(dot(offset + v * t, u), uu);
    return between_points(start_a + u * s, start_b + v * t, [&] {
        return crossing ? normalize(across) : uu + vv > 0 ? perpendicular(normalize(uu > vv ? u : v)) : DVec3{0, 1, 0};
    });
}

CoreProximity point_to_box(DVec3 point, const CoreSupport& box) {
    const ConvexView& view = box.view();
    const DMat3 turn = widened(view.placement.rotation);
    const DVec3 local = unrotate(turn, point - to_double(view.placement.translation));
    const DVec3 low = to_double(view.points[0]), high = to_double(view.points[1]);
    const DVec3 inward = min(max(local, low), high) - local;
    double distance = length(inward);
    DVec3 normal;
    if (distance > 0) {
        normal = inward / distance;
    } else {
        const DVec3 heights = max(local - high, low - local);
        const std::size_t axis = heights.y >= std::max(heights.x, heights.z) ? 1 : heights.x >= heights.z ? 0 : 2;
        distance = heights[axis];
        normal[axis] = local[axis] - high[axis] >= low[axis] - local[axis] ? -1 : 1;
    }
    normal = turn * normal;
    return {distance, point, point + normal * distance, normal};
}

CoreProximity point_to_cylinder(DVec3 point, const CoreSupport& cylinder) {
    const DVec3 from = cylinder.place(cylinder.view().points[0]), to = cylinder.place(cylinder.view().points[1]);
    const DVec3 arm = point - (from + to) * 0.5, axis = normalize(to - from);
    const DVec3 up = dot(arm, axis) < 0 ? -axis : axis, aside = arm - up * dot(arm, up);
    const double reach = length(aside);
    const DVec3 out = reach > 1e-10 ? aside / reach : perpendicular(axis);
    const double over_cap = dot(arm, up) - length(to - from) / 2, over_side = reach - cylinder.view().side_radius;
    const bool past_rim = over_cap > 0 && over_side > 0;
    const DVec3 normal = past_rim ? -normalize(up * over_cap + out * over_side) : over_cap > over_side ? -up : -out;
    const double distance =
        past_rim ? square_root(over_cap * over_cap + over_side * over_side) : std::max(over_cap, over_side);
    return {distance, point, point + normal * distance, normal};
}

CoreProximity point_to_triangle(DVec3 point, const CoreSupport& triangle) {
    const Vec3* corners = triangle.view().points;
    const DVec3 a = triangle.place(corners[0]), b = triangle.place(corners[1]), c = triangle.place(corners[2]);
    return between_points(point, PreparedTriangle({a, b, c}).closest_point(point), [&] {
        return normalize(cross(c - a, b - a), DVec3{0, 1, 0});
    });
}

/// For a.core <= b.core.
std::optional<CoreProximity> closed_form(const CoreSupport& a, const CoreSupport& b) {
    if (b.view().core <= Core::segment) return between_segments(a, b);
    if (a.view().core != Core::point) return {};
    switch (b.view().core) {
    case Core::cylinder: return point_to_cylinder(a.middle(), b);
    case Core::box: return point_to_box(a.middle(), b);
    case Core::triangle: return point_to_triangle(a.middle(), b);
    default: return {};
    }
}

std::optional<CoreProximity> closed_form_either_way(const CoreSupport& a, const CoreSupport& b) {
    if (a.view().core <= b.view().core) return closed_form(a, b);
    const std::optional<CoreProximity> found = closed_form(b, a);
    if (!found) return {};
    return CoreProximity{found->distance, found->on_b, found->on_a, -found->normal};
}

} // namespace

std::optional<Proximity> proximity(const ConvexView& a, const ConvexView& b, float max_distance) {
    const CoreSupport core_a(a), core_b(b);
    const double reach = double{max_distance} + (double{a.radius} + double{b.radius});
    std::optional<CoreProximity> cores = closed_form_either_way(core_a, core_b);
    if (!cores) {
        Simplex simplex;
        const CoreDistance apart = core_distance(core_a, {}, core_b, simplex, std::max(reach, 0.0));
        // A search that could not show a gap leaves no normal to trust.
        if (apart.clearance > apart.distance / 2)
            cores = {apart.distance, apart.on_a, apart.on_b, apart.normal};
        else if (apart.clearance <= std::max(reach, 0.0))
            cores = penetration(core_a, core_b);
    }
    if (!cores || !(cores->distance <= reach)) return {};
    return with_radii(*cores, a, b);
}

std::optional<Slab> slab_between(const ConvexView& a, const ConvexView& b, float max_width) {
    const float radii = a.radius + b.radius;
    if (a.core == Core::box && b.core == Core::box) {
        const SeparatingAxis axis = best_axis(a, b, 0, max_width + radii);
        if (axis.separation > max_width + radii) return {};
        // Rounded boxes that meet by their corners are farther apart than any of those axes shows.
        if (radii == 0 || axis.separation > 2 * radii) return Slab{axis.normal, axis.separation - radii};
    }
    const CoreSupport core_a(a), core_b(b);
    const double reach = double{max_width} + double{radii};
    std::optional<CoreProximity> cores = closed_form_either_way(core_a, core_b);
    if (!cores) {
        Simplex simplex;
        const CoreDistance apart = core_distance(core_a, {}, core_b, simplex, reach, radii);
        if (apart.clearance > reach) return {};
        cores = apart.clearance > apart.distance / 2 ? CoreProximity{apart.clearance, {}, {}, apart.normal}
                                                     : penetration(core_a, core_b);
    }
    if (!(cores->distance <= reach)) return {};
    return Slab{to_float(cores->normal), static_cast<float>(cores->distance - radii)};
}

bool within(const ConvexView& a, const ConvexView& b, float gap) {
    const CoreSupport core_a(a), core_b(b);
    const double reach = double{gap} + (double{a.radius} + double{b.radius});
    if (const std::optional<CoreProximity> cores = closed_form_either_way(core_a, core_b))
        return cores->distance <= reach;
    Simplex simplex;
    return core_distance(core_a, {}, core_b, simplex, reach).clearance <= reach;
}

} // namespace drft::collide_detail
