#include "physics/ccd/sweeps.hpp"

#include "collide/internal/facet.hpp"
#include "collide/internal/obstacles.hpp"

namespace drft::physics_detail {

using namespace collide_detail;

namespace {

constexpr float never = 2;
/// An overlap is a graze up to this share of a child's thickness, or up to a seam's height in metres.
constexpr float graze_ratio = 0.25F, seam_height = 1e-3F;
/// Of a child's thickness: the radius of a ball at its centre, which no surface may pass.
constexpr float core_ratio = 0.1F;

float graze_depth(float thickness, float reach) {
    // The last is what rounding leaves of a distance.
    return std::max(
        {graze_ratio * thickness, std::min(seam_height, 3 * graze_ratio * thickness), 1e-5F * reach, 1e-6F});
}

/// How far along each axis a rotation can take a point that is `reach` from the pivot.
Vec3 rotation_reach(Vec3 rotation, float reach) {
    const Vec3 squares = rotation * rotation;
    const auto across = [&](float squared) { return reach * std::min(square_root(squared), 2.0F); };
    return {across(squares.y + squares.z), across(squares.x + squares.z), across(squares.x + squares.y)};
}

/// The thickness that bounds how deep two bodies may overlap: what cannot give way has no say.
float thinner(const Body& a, float thickness_a, const Body& b, float thickness_b) {
    if (b.is_fixed() || (a.is_dynamic() && !b.is_dynamic())) return thickness_a;
    return b.is_dynamic() && !a.is_dynamic() ? thickness_b : std::min(thickness_a, thickness_b);
}

/// Finds an overlap of the query's depth, and then goes back to where it began.
std::optional<SweepHit> first_contact(const Sweep& a, const Sweep& b, SweepQuery query, SweepGoal goal) {
    const float touch_depth = std::max(query.depth / 2048, 1e-5F * std::min({a.reach, b.reach, 1.0F}) + 1e-6F);
    if (goal == SweepGoal::touch) query.depth = touch_depth;
    const std::optional<SweepHit> deep = time_of_impact(a, b, query);
    if (!deep || goal == SweepGoal::touch || within(a.view, b.view, query.depth / 2)) return deep;
    // A view that spins fast may run out of strides before so slight a touch.
    const float turning = length(a.rotation) * a.reach + length(b.rotation) * b.reach;
    const float depth = std::clamp(turning / 64, touch_depth, std::max(query.depth / 8, touch_depth));
    return time_of_impact(a, b, {depth, deep->time}).value_or(*deep);
}

/// Whether two balls, the first of which moves against the second, can touch.
bool balls_meet(Vec3 offset, Vec3 translation, float radii) {
    const float along = std::clamp(dot(offset, translation) / (dot(translation, translation) + 1e-30F), 0.0F, 1.0F);
    return length(offset - translation * along) <= 1.001F * radii;
}

/// A ball that holds a child all along its path, but for the translation.
struct PathBall {
    PathBall(const Body& body, const ChildShape& child, DVec3 origin)
        : centre(to_float(body.world_point(child.middle) - origin)),
          radius(child.reach + static_cast<float>(length(child.middle - body.geometry.centre_of_mass)) *
                                   std::min(length(body.rotation), 2.0F)) {}

    Vec3 centre;
    float radius;
};

/// One child against what is fixed, seen from its body's centre. Each collider is judged alone, so their order does
/// not matter and a graze hides no hit.
class ChildSweep {
public:
    ChildSweep(const Body& body, const ChildShape& child, SweepGoal goal)
        : sweep_(sweep_of(body, child, body.centre)), ball_(body, child, body.centre), goal_(goal),
          thickness_(child.thickness), depth_(graze_depth(child.thickness, child.reach)),
          local_bounds_(bounds_of(unplaced(sweep_.view))) {}

    /// Holds the child however it turns, before its translation.
    Aabb bounds() const {
        const Aabb box = bounds_of(sweep_.view);
        const Vec3 pad = rotation_reach(sweep_.rotation, sweep_.reach) + Vec3{seam_height, seam_height, seam_height};
        return {box.min - pad, box.max + pad};
    }
    const PathBall& ball() const { return ball_; }

    float meet_solid(const ConvexView& solid) const {
        const Aabb box = bounds_of(solid);
        const std::optional<SweepHit> hit =
            first_contact(sweep_, {solid, centre(box), {}, {}, length(extent(box)) / 2}, {depth_}, goal_);
        return std::min(hit ? hit->time : never, core_time(solid));
    }

    /// Like contacts, it knows only a triangle's front and its convex edges. It looks no further than `limit`.
    float meet_triangle(Vec3 a, Vec3 b, Vec3 c, unsigned convex_edges, unsigned back_convex_edges, bool two_sided,
                        float limit) const {
        if (is_beside(a, b, c, limit)) return never;
        Facet facet(a, b, c);
        if (facet.is_degenerate()) return never;
        if (two_sided && facet.height_of(ball_.centre) < 0) {
            facet = {a, c, b};
            convex_edges = back_convex_edges;
        }
        const float height = facet.height_of(ball_.centre);
        float time = never;
        if (height >= 0 && facet.height_of(centre_at(1)) < core_ratio * thickness_) time = core_time(facet.view());

        // A child that is already sunk into a floor does not strike the edges between its triangles.
        float clearance = facet.height_of(support(sweep_.view, -facet.normal));
        if (convex_edges == 0 && clearance > -thickness_) clearance = std::max(clearance, -depth_ / 2);
        const std::optional<SweepHit> hit =
            first_contact(sweep_, {facet.view()}, {depth_, std::min(limit, 1.0F), facet.normal, clearance}, goal_);
        const bool from_front =
            hit && dot(hit->normal, facet.normal) < 1e-3F &&
            (convex_edges != 0 || facet.height_of(centre_at(hit->time)) >= 0 || dot(hit->normal, facet.normal) < -0.9F);
        return from_front ? std::min(time, hit->time) : time;
    }

private:
    static ConvexView unplaced(ConvexView view) {
        view.placement = {};
        return view;
    }

    Vec3 centre_at(float time) const {
        return rotate(rotation_by(sweep_.rotation * time), ball_.centre) + sweep_.translation * time;
    }

    /// A quick test against the child's own box, which passes over most of a finely cut mesh.
    bool is_beside(Vec3 a, Vec3 b, Vec3 c, float limit) const {
        const Placement& placement = sweep_.view.placement;
        const float time = std::min(limit, 1.0F), inset = goal_ == SweepGoal::touch ? 0 : depth_ / 2;
        const Vec3 move = unrotate(placement.rotation, sweep_.translation) * time;
        const Vec3 pad = rotation_reach(unrotate(placement.rotation, sweep_.rotation) * time, sweep_.reach) -
                         Vec3{inset, inset, inset};
        const Vec3 p = placement.undo(a), q = placement.undo(b), r = placement.undo(c);
        return !overlaps(Aabb{min(p, min(q, r)), max(p, max(q, r))},
                         {local_bounds_.min + min(move, {}) - pad, local_bounds_.max + max(move, {}) + pad});
    }

    float core_time(const ConvexView& obstacle) const {
        const Vec3 move = centre_at(1) - ball_.centre;
        if (goal_ != SweepGoal::barrier || move == Vec3{}) return never;
        const std::optional<Impact> hit =
            cast(sphere_view(ball_.centre, core_ratio * thickness_), to_double(move), obstacle);
        // One that is buried in a solid is the solver's to push out.
        return hit && hit->distance > -core_ratio * thickness_ ? static_cast<float>(hit->fraction) : never;
    }

    Sweep sweep_;
    PathBall ball_;
    SweepGoal goal_;
    float thickness_, depth_;
    Aabb local_bounds_;
};

float sweep_against_surface(const ChildSweep& sweep, const Body& body, Surface surface, const Pose& pose) {
    const PoseFrame frame(pose);
    const Aabb box = sweep.bounds();
    const DVec3 origin = frame.local_point(body.centre), half = to_double(extent(box)) * 0.5;
    const Vec3 local_half =
        to_float(abs(frame.local_direction({half.x, 0, 0})) + abs(frame.local_direction({0, half.y, 0})) +
                 abs(frame.local_direction({0, 0, half.z})));
    const DVec3 start = origin + frame.local_direction(to_double(centre(box)));
    float time = never;
    const auto meet = [&](const Triangle& triangle) {
        const auto corner = [&](std::size_t i) {
            return to_float(frame.world_direction(to_double(triangle.corners[i]) - origin));
        };
        time = std::min(time, sweep.meet_triangle(corner(0), corner(1), corner(2), triangle.convex_edges,
                                                  triangle.back_convex_edges, triangle.two_sided, time));
        return std::min<double>(time, 1);
    };
    // The order of a mesh's triangles owes nothing to history, so one may cut short the search of the rest.
    if (length(body.translation) > 1e-3F * max_component(local_half))
        sweep_surface(surface,
                      {{start, frame.local_direction(to_double(body.translation))}, local_half, {}, length(local_half)},
                      meet);
    else
        surface.visit_triangles(
            rounded_out({start - to_double(local_half) * 1.002, start + to_double(local_half) * 1.002}),
            [&](const Triangle& triangle) { return meet(triangle) > 0; });
    return time;
}

float sweep_against_set(const ChildSweep& sweep, const Body& body, const SetState& set) {
    float time = never;
    const auto meet = [&](const Candidate& candidate) {
        time = std::min(time, candidate.solid() == Solid::surface
                                  ? sweep_against_surface(sweep, body, *set.collider_of(candidate).surface(),
                                                          set.world_pose(candidate))
                                  : sweep.meet_solid(solid_view(set, candidate, body.centre)));
    };
    const DAabb box = moved(to_double(sweep.bounds()), body.centre);
    if (body.translation == Vec3{})
        set.walks.around(set, box, meet);
    else
        set.walks.along(set, box, to_double(body.translation), [&](const Candidate& candidate) {
            meet(candidate);
            return std::min<double>(time, 1);
        });
    return time;
}

} // namespace

void set_path(Body& body, Vec3 translation, Vec3 rotation) {
    body.translation = translation;
    body.rotation = rotation;
    body.travel = length(translation) + length(rotation) * body.geometry.core_reach;
    body.swept_bounds = body.bounds;
    body.deflection_time = 1;
    if (!is_fast(body)) return;
    const DVec3 pad = to_double(rotation_reach(rotation, body.geometry.core_reach));
    const DAabb ball = grown(DAabb{body.centre, body.centre}, body.geometry.reach + body.margin),
                now = to_double(body.bounds);
    const DAabb turned = {max(now.min - pad, ball.min), min(now.max + pad, ball.max)};
    body.swept_bounds = merge(body.bounds, rounded_out(merge(turned, moved(turned, to_double(translation)))));
}

bool needs_sweep(const World& world, const Pair& pair) {
    const Body &a = world.bodies[pair.link.bodies[0]], &b = world.bodies[pair.link.bodies[1]];
    const float thickness = thinner(a, a.geometry.thickness, b, b.geometry.thickness);
    const float safe = margin_between(a, b) / 2 + graze_depth(thickness, 0);
    if (a.travel + b.travel <= safe || pair.ignored || !overlaps(a.swept_bounds, b.swept_bounds) || !can_meet(a, b))
        return false;
    return length(a.translation - b.translation) + length(a.rotation) * a.geometry.core_reach +
               length(b.rotation) * b.geometry.core_reach >
           safe;
}

Sweep sweep_of(const Body& body, const ChildShape& child, DVec3 origin) {
    return {body.view_of(child, origin), to_float(body.centre - origin), body.translation, body.rotation,
            child.core_reach};
}

float sweep_against_fixed(const World& world, const Body& body, const ChildShape& child, std::uint32_t fixed,
                          SweepGoal goal) {
    const Body& other = world.bodies[fixed];
    const ChildSweep sweep(body, child, goal);
    if (fixed == set_slot)
        return world.set != nullptr ? sweep_against_set(sweep, body, SetState::of(*world.set)) : never;
    if (other.geometry.surface) return sweep_against_surface(sweep, body, *other.geometry.surface, other.pose);
    float time = never;
    for (const ChildShape& solid : other.geometry.parts)
        if (balls_meet(to_float(other.world_point(solid.middle) - body.centre) - sweep.ball().centre, body.translation,
                       sweep.ball().radius + solid.reach))
            time = std::min(time, sweep.meet_solid(other.view_of(solid, body.centre)));
    return time;
}

void sweep_against_moving(const Body& a, const Body& b, SweepGoal goal,
                          FunctionRef<void(const Sweep&, const Sweep&, SweepHit)> visit) {
    const Vec3 translation = a.translation - b.translation;
    for (const ChildShape& child : a.geometry.parts) {
        const PathBall ball(a, child, a.centre);
        if (!balls_meet(to_float(b.centre - a.centre) - ball.centre, translation, ball.radius + b.geometry.reach))
            continue;
        const Sweep sweep = sweep_of(a, child, a.centre);
        for (const ChildShape& other : b.geometry.parts) {
            const PathBall other_ball(b, other, a.centre);
            if (!balls_meet(other_ball.centre - ball.centre, translation, ball.radius + other_ball.radius)) continue;
            const Sweep other_sweep = sweep_of(b, other, a.centre);
            const float depth =
                graze_depth(thinner(a, child.thickness, b, other.thickness), std::min(child.reach, other.reach));
            if (const std::optional<SweepHit> hit = first_contact(sweep, other_sweep, {depth}, goal))
                visit(sweep, other_sweep, *hit);
        }
    }
}

} // namespace drft::physics_detail
