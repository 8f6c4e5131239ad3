// A fast body is swept along the path that the solver gave it, against each solid and triangle on the way. It strikes
// only what it would sink well into, so that what it merely slides along cannot stop it.

#include "physics/world/world.hpp"

#include "collide/internal/facet.hpp"
#include "collide/internal/obstacles.hpp"

#include <algorithm>

namespace drft::physics_detail {

using namespace collide_detail;

namespace {

/// Of a part's thickness: the radius of a ball at its core. A body that moves less than the rest of it cannot bring
/// that to a wall.
constexpr float core_ratio = 0.5F;
/// An overlap is a graze up to this share of a part's thickness, or up to a seam's height in metres.
constexpr float graze_ratio = 0.25F, seam_height = 1e-3F;

bool is_fast(const Body& body, Vec3 travel) {
    const float safe = (1 - core_ratio) * body.geometry.thickness;
    return body.kind != BodyKind::fixed && !body.sensor && dot(travel, travel) > safe * safe;
}

/// One part on its way. Each obstacle is judged alone, so their order does not matter and a graze hides no hit.
class PartSweep {
public:
    /// `middle`, `delta` and the obstacles are in the view's space. `margin` is that of contacts.
    PartSweep(const ConvexView& view, DVec3 middle, float thickness, DVec3 delta, float margin)
        : view_(view), core_(sphere_view(to_float(middle), std::max(core_ratio * thickness, 1e-4F))), delta_(delta),
          thickness_(thickness), margin_(margin) {}

    /// How much of the move is free, so far.
    double fraction() const { return fraction_; }

    void meet_solid(const ConvexView& solid) { meet(solid, {}); }

    /// Like contacts, it knows only a triangle's front and its convex edges.
    void meet_triangle(const Facet& facet, unsigned convex_edges) {
        const double rise = dot(to_double(facet.normal), delta_);
        if (facet.is_degenerate() || rise > (convex_edges != 0 ? 1e-3 : -1e-5) * length(delta_)) return;
        if (facet.height_of(support(view_, -facet.normal)) + rise > -graze_ratio * thickness_) return;
        meet(facet.view(), facet.normal);
    }

private:
    /// `front` is zero for a solid.
    void meet(const ConvexView& obstacle, Vec3 front) {
        // What is that near at the start is the solver's to push out.
        const auto is_ahead = [&](const std::optional<Impact>& impact) {
            return impact && impact->fraction > 0 && dot(impact->normal, front) > -1e-3F;
        };
        const std::optional<Impact> touched = cast(view_, delta_, obstacle);
        if (!touched || touched->fraction >= fraction_) return;
        if (const std::optional<Impact> struck = cast(core_, delta_, obstacle); is_ahead(struck)) {
            fraction_ = std::min(fraction_,
                                 is_ahead(touched) ? touched->fraction : std::max(touched->fraction, struck->fraction));
        } else if (is_ahead(touched) && !within(view_, obstacle, margin_) && sinks_into(obstacle, *touched)) {
            // Within the margin there is a contact, and the solver may be turning the body about it.
            fraction_ = touched->fraction;
        }
    }

    /// Whether the move goes on from a touch to more than a graze. Depth is concave in the fraction, so Newton's
    /// method cannot step over the deepest place.
    bool sinks_into(const ConvexView& obstacle, const Impact& touch) const {
        const double graze = std::max(graze_ratio * thickness_, seam_height);
        double fraction = touch.fraction, depth = 0;
        Vec3 inward = -touch.normal;
        for (int round = 0; round < 8 && depth < graze; ++round) {
            const double closing = dot(to_double(inward), delta_), wanted = 1.125 * graze - depth;
            if (!(wanted <= closing * (1 - fraction))) return false;
            fraction += wanted / closing;
            const std::optional<Proximity> overlap = proximity(moved(view_, delta_ * fraction), obstacle);
            if (!overlap) return false;
            depth = -overlap->distance;
            inward = overlap->normal;
        }
        return depth >= graze;
    }

    ConvexView view_, core_;
    DVec3 delta_;
    float thickness_, margin_;
    double fraction_ = 1;
};

double time_of_impact_on_surface(const Body& body, const ChildShape& part, DVec3 delta, const Body& other,
                                 float margin) {
    const ShapeOnSurface shape(part.shape, body.pose_of(part), other.pose);
    const DVec3 middle = shape.frame.local_point(body.world_point(part.middle)) - shape.origin;
    const DVec3 local_delta = shape.frame.local_direction(delta);
    PartSweep sweep(shape.view, middle, part.thickness, local_delta, margin);
    const Aabb box = bounds_of(shape.view);
    const Vec3 half = extent(box) * 0.5F + Vec3{seam_height, seam_height, seam_height};
    const SweptVolume volume = {{shape.origin + to_double(centre(box)), local_delta}, half, {}, length(half)};
    sweep_surface(*other.geometry.surface, volume, [&](const Triangle& triangle) {
        sweep.meet_triangle(shape.facet(triangle), triangle.convex_edges);
        return sweep.fraction();
    });
    return sweep.fraction();
}

/// `bounds` are the part's, and `origin` is that of its view.
void sweep_through_set(const SetState& set, const DAabb& bounds, DVec3 origin, DVec3 delta, PartSweep& sweep) {
    const auto meet_triangle = [&](const WorldTriangle& triangle) {
        const auto corner = [&](std::size_t i) { return to_float(triangle.corners[i] - origin); };
        sweep.meet_triangle({corner(0), corner(1), corner(2)}, triangle.convex_edges);
        return sweep.fraction();
    };
    set.walks.along(set, bounds, delta, [&](const Candidate& candidate) {
        if (candidate.solid() == Solid::surface)
            triangles_along(set, candidate, bounds, delta, meet_triangle);
        else
            sweep.meet_solid(solid_view(set, candidate, origin));
        return sweep.fraction();
    });
}

/// How much of `delta` a part of the body can move before it strikes the other.
double time_of_impact(const World& world, const Body& body, const ChildShape& part, DVec3 delta,
                      std::uint32_t other_slot) {
    const Body& other = world.bodies[other_slot];
    const float margin = world.options.speculative_margin;
    if (other.geometry.surface) return time_of_impact_on_surface(body, part, delta, other, margin);
    const DVec3 middle = body.world_point(part.middle);
    PartSweep sweep(body.view_of(part, middle), {}, part.thickness, delta, margin);
    if (other_slot == set_slot)
        sweep_through_set(SetState::of(*world.set), grown(part.shape.bounds(body.pose_of(part)), seam_height), middle,
                          delta, sweep);
    for (const ChildShape& child : other.geometry.parts) sweep.meet_solid(other.view_of(child, middle));
    return sweep.fraction();
}

struct Stop {
    float fraction = 1;
    std::uint32_t blocker = no_index;
};

enum class Against : std::uint8_t { everything, scenery };

/// The body's bounds hold its path.
Stop first_stop(const World& world, std::uint32_t slot, Against against) {
    const Body& body = world.bodies[slot];
    const Vec3 travel = world.solver.motion(body.solver_index()).travel;
    Stop stop;
    const auto meet = [&](std::uint32_t other_slot) {
        const Body& other = world.bodies[other_slot];
        if (other_slot == slot || other.sensor || !overlaps(body.bounds, other.bounds) || !layers_meet(body, other))
            return;
        const Vec3 relative = travel - world.solver.motion(other.solver_index()).travel;
        if (!is_fast(body, relative)) return;
        if (const std::uint32_t pair = find_pair(world, slot, other_slot);
            pair != no_index && world.pairs[pair].ignored)
            return;
        for (const ChildShape& part : body.geometry.parts) {
            const auto fraction =
                static_cast<float>(time_of_impact(world, body, part, to_double(relative), other_slot));
            if (fraction < stop.fraction ||
                (fraction == stop.fraction && fraction < 1 && other.order < world.bodies[stop.blocker].order))
                stop = {fraction, other_slot};
        }
    };
    visit_around(world.fixed_tree, body.bounds, meet);
    if (against == Against::everything) visit_around(world.moving_tree, body.bounds, meet);
    if (world.set != nullptr) meet(set_slot);
    return stop;
}

void stretch_bounds(Body& body, Vec3 travel) {
    body.bounds = merge(body.bounds, rounded_out(moved(to_double(body.bounds), to_double(travel))));
}

/// The body goes as far as the hit, and from there with its blocker for as long as that moves, so that the two end
/// the step in touch. A blocker that is stopped later still has its whole travel.
void apply_stop(World& world, std::uint32_t slot, Stop stop) {
    Body& body = world.bodies[slot];
    Motion& motion = world.solver.motion(body.solver_index());
    motion.travel *= stop.fraction;
    motion.turn *= stop.fraction;
    const Body& blocker = world.bodies[stop.blocker];
    if (!blocker.is_awake() || world.fractions[blocker.rank] <= stop.fraction) return;
    const Vec3 carried =
        world.solver.motion(blocker.solver_index()).travel * (world.fractions[blocker.rank] - stop.fraction);
    if (carried == Vec3{}) return;
    motion.travel += carried;
    stretch_bounds(body, motion.travel);
    motion.travel *= first_stop(world, slot, Against::scenery).fraction;
}

} // namespace

void stop_fast_bodies(World& world) {
    std::size_t count = 0;
    for (const std::uint32_t slot : world.awake) {
        Body& body = world.bodies[slot];
        const Vec3 travel = world.solver.motion(body.solver_index()).travel;
        world.fractions[body.rank] = 1;
        if (!body.is_dynamic() || !is_fast(body, travel)) continue;
        world.scratch[count++] = slot;
        // Two fast bodies must find each other where their paths cross.
        stretch_bounds(body, travel);
        update_fat_bounds(world, slot, travel * 3.0F);
    }
    const std::span<std::uint32_t> fast = {world.scratch.data(), count};
    // By rank, as the fractions are.
    const std::span<std::uint32_t> blockers = {world.scratch.data() + count, world.awake.size()};
    world.tasks().parallel_for(count, 16, [&](std::size_t begin, std::size_t end, unsigned) {
        for (const std::uint32_t slot : fast.subspan(begin, end - begin)) {
            const Stop stop = first_stop(world, slot, Against::everything);
            world.fractions[world.bodies[slot].rank] = stop.fraction;
            blockers[world.bodies[slot].rank] = stop.blocker;
        }
    });
    const auto moment_of = [&](std::uint32_t slot) {
        const std::uint32_t rank = world.bodies[slot].rank;
        return std::pair(world.fractions[rank], rank);
    };
    const auto unhindered =
        std::ranges::remove_if(fast, [&](std::uint32_t slot) { return moment_of(slot).first == 1; });
    const std::span<std::uint32_t> stopped = fast.first(count - unhindered.size());
    std::ranges::sort(stopped, {}, moment_of);
    for (const std::uint32_t slot : stopped) {
        const auto [fraction, rank] = moment_of(slot);
        apply_stop(world, slot, {fraction, blockers[rank]});
    }
}

} // namespace drft::physics_detail
