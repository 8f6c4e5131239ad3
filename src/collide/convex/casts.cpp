#include "collide/internal/narrow_phase.hpp"

#include "collide/convex/gjk.hpp"
#include "collide/convex/polytope_of.hpp"

#include <algorithm>

namespace drft::collide_detail {

namespace {

/// A cast aims this far outside the gap, and has arrived when it is within `arrival` of it.
constexpr double aim = 1e-7, arrival = 4e-7;
/// Metres outside the gap, beyond which any plane that parts the two will do.
constexpr double rough_distance = 1e-3;

/// Newton's method on the distance, which is convex in the fraction: each step goes to the plane that parts the two,
/// so it cannot pass through, and even a graze halves what is left. `apart` is how they stand at `start`.
std::optional<Impact> advance(const CoreSupport& moving, DVec3 start, DVec3 delta, const CoreSupport& target,
                              double gap, double max_fraction, Simplex& simplex, CoreDistance apart) {
    const double radii = double{moving.view().radius} + double{target.view().radius}, stop = radii + gap;
    double fraction = 0;
    DVec3 normal = apart.normal;
    for (int turn = 0; turn < 64 && apart.clearance > stop + arrival; ++turn) {
        normal = apart.normal;
        const double closing = dot(delta, normal), room = apart.clearance - (stop + aim);
        if (!(room <= closing * (max_fraction - fraction))) return {};
        fraction = std::min(fraction + room / closing, max_fraction);
        apart = core_distance(moving, start + delta * fraction, target, simplex,
                              stop + length(delta) * (max_fraction - fraction) + rough_distance, stop + rough_distance);
    }
    // Across less than this, the last plane is the better witness.
    if (apart.clearance > 1e-5) normal = apart.normal;
    return Impact{fraction, to_float(apart.on_b - normal * double{target.view().radius}), to_float(-normal),
                  static_cast<float>(apart.distance - radii)};
}

/// The fractions between which a line is inside a solid, and the normal where it goes in.
struct Passage {
    double enter = -std::numeric_limits<double>::infinity(), leave = std::numeric_limits<double>::infinity();
    DVec3 normal = {};

    bool empty() const { return !(enter <= leave); }
    void close() { leave = -(enter = std::numeric_limits<double>::infinity()); }

    /// Keeps the part behind a plane that the origin is `height` above.
    void clip(DVec3 plane_normal, double height, DVec3 delta) {
        const double rate = dot(plane_normal, delta);
        if (rate > 0) {
            leave = std::min(leave, -height / rate);
        } else if (rate < 0 && -height / rate > enter) {
            enter = -height / rate;
            normal = plane_normal;
        } else if (rate == 0 && height > 0) {
            close();
        }
    }
};

/// Through a ball about zero. It goes by the nearest approach, which loses nothing for a distant origin.
Passage through_ball(DVec3 origin, DVec3 delta, double radius) {
    const double squared = dot(delta, delta), middle = squared > 0 ? -dot(origin, delta) / squared : 0;
    const DVec3 nearest = origin + delta * middle;
    const double spare = radius * radius - dot(nearest, nearest);
    Passage passage;
    if (spare < 0) passage.close();
    if (spare < 0 || squared == 0) return passage;
    const double half = square_root(spare / squared);
    return {middle - half, middle + half, normalize(nearest - delta * half, -normalize(delta))};
}

Passage through_cylinder(DVec3 origin, DVec3 delta, DVec3 from, DVec3 to, double radius) {
    const DVec3 axis = normalize(to - from), arm = origin - from;
    Passage passage = through_ball(arm - axis * dot(arm, axis), delta - axis * dot(delta, axis), radius);
    passage.clip(-axis, -dot(axis, arm), delta);
    passage.clip(axis, dot(axis, origin - to), delta);
    return passage;
}

Passage through_capsule(DVec3 origin, DVec3 delta, DVec3 from, DVec3 to, double radius) {
    Passage whole;
    whole.close();
    for (const Passage& part : {through_ball(origin - from, delta, radius), through_ball(origin - to, delta, radius),
                                through_cylinder(origin, delta, from, to, radius)}) {
        if (part.empty()) continue;
        if (part.enter < whole.enter) whole = {part.enter, whole.leave, part.normal};
        whole.leave = std::max(whole.leave, part.leave);
    }
    return whole;
}

/// In the view's own frame. Nothing for the kinds that have no closed form.
std::optional<Passage> passage_through(const ConvexView& view, DVec3 origin, DVec3 delta) {
    const DVec3 from = to_double(view.points[0]), to = to_double(view.points[1]);
    if (view.core == Core::point) return through_ball(origin - from, delta, view.radius);
    if (view.core == Core::segment) return through_capsule(origin, delta, from, to, view.radius);
    if (view.radius > 0) return {};
    if (view.core == Core::cylinder) return through_cylinder(origin, delta, from, to, view.side_radius);
    const PolytopeOf shape(view);
    if (shape.face_count == 2) return {};
    Passage passage;
    for (std::size_t face = 0; face < shape.face_count && !passage.empty(); ++face) {
        const DVec3 normal = to_double(shape.planes[face].normal);
        passage.clip(normal, dot(normal, origin) - shape.planes[face].distance, delta);
    }
    return passage;
}

Impact ray_from_inside(const ConvexView& target, DVec3 origin) {
    const std::optional<Proximity> way_out = proximity(target, sphere_view(to_float(origin), 0));
    return {0, to_float(origin), way_out ? way_out->normal : Vec3{0, 1, 0}, way_out ? way_out->distance : 0};
}

} // namespace

std::optional<Impact> cast(const ConvexView& moving, DVec3 delta, const ConvexView& target, float gap,
                           double max_fraction) {
    const CoreSupport core(moving), target_core(target);
    const double stop = double{gap} + (double{moving.radius} + double{target.radius}), travel = length(delta);
    Simplex simplex;
    const double reach = stop + arrival + travel * max_fraction;
    const CoreDistance apart = core_distance(core, {}, target_core, simplex, reach, stop + rough_distance);
    if (apart.clearance > reach) return {};
    if (apart.clearance > stop + arrival)
        return advance(core, {}, delta, target_core, gap, max_fraction, simplex, apart);

    const std::optional<Proximity> start = proximity(moving, target);
    if (!start || !(dot(delta, to_double(start->normal)) > 1e-5 * travel)) return {};
    return Impact{0, start->on_b, -start->normal, start->distance};
}

std::optional<Impact> cast_ray(const ConvexView& target, DVec3 origin, DVec3 delta, double max_fraction) {
    const DMat3 turn = widened(target.placement.rotation);
    const DVec3 local_origin = unrotate(turn, origin - to_double(target.placement.translation));
    if (const std::optional<Passage> passage = passage_through(target, local_origin, unrotate(turn, delta))) {
        if (passage->empty() || passage->leave < 0 || passage->enter > max_fraction) return {};
        if (passage->enter <= 0) return ray_from_inside(target, origin);
        return Impact{passage->enter, to_float(origin + delta * passage->enter), to_float(turn * passage->normal), 0};
    }
    const ConvexView point;
    const CoreSupport core(point), target_core(target);
    Simplex simplex;
    const CoreDistance apart = core_distance(core, origin, target_core, simplex);
    if (apart.clearance <= target.radius + arrival) return ray_from_inside(target, origin);
    return advance(core, origin, delta, target_core, 0, max_fraction, simplex, apart);
}

} // namespace drft::collide_detail
