#include "physics/ccd/sweeps.hpp"

#include "collide/internal/facet.hpp"
#include "collide/internal/obstacles.hpp"
#include "physics/ccd/child_path.hpp"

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

/// Sinking into what does not give way is plain to see, so there a thick body counts as thinner: its graze is 2 cm, or
/// a fiftieth of its width.
float against_scenery(float thickness) {
    return std::min(thickness, std::max(0.02F, 0.04F * thickness) / graze_ratio);
}

/// How far one thing may move against another before contacts, which are found within the margin, miss an impact.
float travel_within(float margin, float thickness) {
    return 0.75F * margin + graze_depth(thickness, 0);
}

/// What a quick test must rule out: a time of impact is found from three quarters of its depth.
float least_hit_depth(float graze, SweepGoal goal) {
    return goal == SweepGoal::touch ? 0 : 0.75F * graze;
}

/// How far along each axis a rotation can take a point that is `reach` from the pivot.
Vec3 rotation_reach(Vec3 rotation, float reach) {
    const Vec3 squares = rotation * rotation;
    const auto across = [&](float squared) { return reach * std::min(square_root(squared), 2.0F); };
    return {across(squares.y + squares.z), across(squares.x + squares.z), across(squares.x + squares.y)};
}

/// The thickness that bounds how deep two bodies may overlap: what cannot give way has no say.
float thinner(const Body& a, float thickness_a, const Body& b, float thickness_b) {
    if (a.is_dynamic() && b.is_dynamic()) return std::min(thickness_a, thickness_b);
    return against_scenery(b.is_dynamic() ? thickness_b : thickness_a);
}

/// Finds an overlap of the query's depth, and then goes back to where it began.
std::optional<SweepHit> first_contact(const Sweep& a, const Sweep& b, SweepQuery query, SweepGoal goal) {
    const float touch_depth = std::max(query.depth / 2048, 1e-5F * std::min({a.reach, b.reach, 1.0F}) + 1e-6F);
    if (goal == SweepGoal::touch) query.depth = touch_depth;
    const std::optional<SweepHit> deep = time_of_impact(a, b, query);
    if (!deep || goal == SweepGoal::touch ||
        (!deep->apart_time && query.min_time == 0 && within(a.view, b.view, query.depth / 2)))
        return deep;
    // A view that spins fast may run out of strides before so slight a touch.
    const float turning = length(a.rotation) * a.reach + length(b.rotation) * b.reach;
    const float depth = std::clamp(turning / 64, touch_depth, std::max(query.depth / 8, touch_depth));
    return time_of_impact(a, b, {depth, deep->apart_time.value_or(query.min_time), deep->time}).value_or(*deep);
}

/// One child against what is fixed, seen from its body's centre. Each collider is judged alone, so their order does
/// not matter and a graze hides no hit.
class ChildSweep {
public:
    ChildSweep(const Body& body, const ChildShape& child, const ChildPath& path, SweepGoal goal)
        : sweep_(sweep_of(body, child, body.centre)), path_(path), motion_(path), goal_(goal),
          thickness_(child.thickness), depth_(graze_depth(against_scenery(child.thickness), child.reach)) {}

    /// Holds the child however it turns, before it moves along its chord.
    Aabb bounds() const {
        const Aabb box = grown(bounds_of(sweep_.view), path_.sag + seam_height);
        const Vec3 pad = rotation_reach(path_.rotation, path_.core_reach);
        return {box.min - pad, box.max + pad};
    }
    const ChildPath& path() const { return path_; }

    float meet_solid(const ConvexView& solid) const {
        if (motion_.stays_clear(sweep_.view, solid, least_hit_depth(depth_, goal_))) return never;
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
        if (two_sided && facet.height_of(path_.start) < 0) {
            facet = facet.back();
            convex_edges = back_convex_edges;
        }
        const float height = facet.height_of(path_.start), least_depth = least_hit_depth(depth_, goal_);
        const auto [first_extent, extent] = motion_.extents(sweep_.view, -facet.normal);
        if (extent - height < least_depth || passes_an_edge(facet, least_depth)) return never;
        float time = never;
        if (height >= 0 && facet.height_of(path_.start + path_.chord) < core_ratio * thickness_)
            time = core_time(facet.view());

        // A child that is already sunk into a floor does not strike the edges between its triangles.
        float clearance = height - first_extent;
        if (convex_edges == 0 && clearance > -thickness_) clearance = std::max(clearance, -depth_ / 2);
        if (extent - first_extent - clearance < least_depth) return time;
        const std::optional<SweepHit> hit =
            first_contact(sweep_, {facet.view()}, {depth_, 0, std::min(limit, 1.0F), facet.normal, clearance}, goal_);
        const bool from_front =
            hit && dot(hit->normal, facet.normal) < 1e-3F &&
            (convex_edges != 0 || facet.height_of(centre_at(hit->time)) >= 0 || dot(hit->normal, facet.normal) < -0.9F);
        return from_front ? std::min(time, hit->time) : time;
    }

private:
    Vec3 centre_at(float time) const {
        return rotate(rotation_by(sweep_.rotation * time), path_.start) + sweep_.translation * time;
    }

    /// A quick test against the child's own box, which passes over most of a finely cut mesh.
    bool is_beside(Vec3 a, Vec3 b, Vec3 c, float limit) const {
        const Placement& placement = sweep_.view.placement;
        if (const float time = std::min(limit, 1.0F); time != own_box_time_) {
            const float inset = least_hit_depth(depth_, goal_);
            const Vec3 move = unrotate(placement.rotation, path_.chord) * time;
            const Vec3 pad = rotation_reach(unrotate(placement.rotation, path_.rotation) * time, path_.core_reach);
            ConvexView unplaced = sweep_.view;
            unplaced.placement = {};
            const Aabb box = grown(unplaced.core == Core::polytope
                                       ? grown(Aabb{unplaced.points[0], unplaced.points[1]}, unplaced.radius)
                                       : bounds_of(unplaced),
                                   path_.sag - std::min(inset, depth_ / 2));
            own_box_ = {box.min + min(move, {}) - pad, box.max + max(move, {}) + pad};
            own_box_time_ = time;
        }
        const Vec3 p = placement.undo(a), q = placement.undo(b), r = placement.undo(c);
        return !overlaps(Aabb{min(p, min(q, r)), max(p, max(q, r))}, own_box_);
    }

    /// Whether it stays outside the edge that it ends farthest beyond, or at least clear of it.
    bool passes_an_edge(const Facet& facet, float depth) const {
        const Vec3 end = path_.start + path_.chord;
        Vec3 inward, corner;
        float farthest = 0;
        for (std::size_t i = 0; i < 3; ++i) {
            const Vec3 from = facet.corners[i], way = normalize(cross(facet.normal, facet.corners[(i + 1) % 3] - from));
            if (const float beyond = dot(way, from - end); beyond > farthest)
                farthest = beyond, inward = way, corner = from;
        }
        if (farthest == 0) return false;
        // Tilted toward the edge, which suits what is round.
        const Vec3 axis = normalize(inward * farthest - facet.normal * facet.height_of(end));
        const float room = dot(axis, corner - path_.start);
        // An overlap that is shallow only sideways goes on under the next triangle, which answers for it.
        return motion_.extents(sweep_.view, axis).second - room < std::min(depth, depth_ / 4);
    }

    float core_time(const ConvexView& obstacle) const {
        if (goal_ == SweepGoal::impact || goal_ == SweepGoal::touch || path_.chord == Vec3{}) return never;
        const std::optional<Impact> hit =
            cast(sphere_view(path_.start, core_ratio * thickness_), to_double(path_.chord), obstacle);
        // One that is buried in a solid is the solver's to push out.
        return hit && hit->distance > -core_ratio * thickness_ ? static_cast<float>(hit->fraction) : never;
    }

    Sweep sweep_;
    ChildPath path_;
    RelativeMotion motion_;
    SweepGoal goal_;
    float thickness_, depth_;
    /// In the child's frame: all that it covers until that time.
    mutable Aabb own_box_;
    mutable float own_box_time_ = -1;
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
    if (length(sweep.path().chord) > 1e-3F * max_component(local_half))
        sweep_surface(
            surface,
            {{start, frame.local_direction(to_double(sweep.path().chord))}, local_half, {}, length(local_half)}, meet);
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
    if (sweep.path().chord == Vec3{})
        set.walks.around(set, box, meet);
    else
        set.walks.along(set, box, to_double(sweep.path().chord), [&](const Candidate& candidate) {
            meet(candidate);
            return std::min<double>(time, 1);
        });
    return time;
}

} // namespace

void set_path(Body& body, Vec3 translation, Vec3 rotation) {
    body.translation = translation;
    body.rotation = rotation;
    body.turning = body.turning_by(rotation);
    body.travel = length(translation) + body.turning;
    body.swept_bounds = body.bounds;
    body.deflection_time = 1;
    body.expects_impact = false;
    if (!is_fast(body)) return;
    const DVec3 pad = to_double(
        min(rotation_reach(rotation, body.geometry.core_reach), Vec3{body.turning, body.turning, body.turning}));
    const DAabb ball = grown(DAabb{body.centre, body.centre}, body.geometry.reach + body.margin),
                now = to_double(body.bounds);
    const DAabb turned = {max(now.min - pad, ball.min), min(now.max + pad, ball.max)};
    body.swept_bounds = merge(body.bounds, rounded_out(merge(turned, moved(turned, to_double(translation)))));
}

float safe_travel(const Body& body) {
    return travel_within(std::min(body.margin, body.geometry.lookahead), body.geometry.thickness);
}

bool needs_sweep(const Body& a, const Body& b, bool has_contacts) {
    if (!overlaps(a.swept_bounds, b.swept_bounds)) return false;
    const float seen = std::min({margin_between(a, b), a.geometry.lookahead, b.geometry.lookahead});
    const float safe =
        travel_within(has_contacts ? seen : 0, thinner(a, a.geometry.thickness, b, b.geometry.thickness));
    if (a.travel + b.travel <= safe || !can_meet(a, b)) return false;
    if (b.is_fixed()) return true;
    // How far the smaller moves as seen from the larger, to second order.
    const Body &small = a.geometry.reach <= b.geometry.reach ? a : b, &large = &small == &a ? b : a;
    const Vec3 offset = to_float(small.centre - large.centre), translation = small.translation - large.translation;
    const float apart = length(translation), turning = small.turning;
    if (apart + turning + large.turning <= safe ||
        !balls_meet(-offset, translation, a.geometry.reach + b.geometry.reach))
        return false;
    const float angle = length(large.rotation);
    const float relative = length(translation - cross(large.rotation, offset)) +
                           small.turning_by(small.rotation - large.rotation) +
                           angle * (apart + turning + angle / 2 * length(offset));
    return relative > safe;
}

Sweep sweep_of(const Body& body, const ChildShape& child, DVec3 origin) {
    const ConvexView view = &child == body.geometry.parts.data() && !body.is_fixed()
                                ? moved(body.first_view, body.centre - origin)
                                : body.view_of(child, origin);
    return {view, to_float(body.centre - origin), body.translation, body.rotation, child.core_reach};
}

Body seen_from(const Body& body, const Body& mesh) {
    Body seen = body;
    const Quat back = rotation_by(-mesh.rotation);
    const DVec3 start = body.centre - mesh.centre, end = start + to_double(body.translation - mesh.translation);
    set_path(seen, to_float(rotate(normalize(to_double(back)), end) - start), body.rotation - mesh.rotation);
    return seen;
}

float sweep_against_fixed(const World& world, const Body& body, const ChildShape& child, std::uint32_t fixed,
                          SweepGoal goal) {
    const Body& other = world.bodies[fixed];
    const ChildPath path(body, child, body.centre);
    const float seen = std::min(margin_between(body, other), child.lookahead);
    if (goal != SweepGoal::unheld && path.travel() <= travel_within(seen, against_scenery(child.thickness)))
        return never;
    const DVec3 start = body.centre + to_double(path.start);
    const DAabb covered = grown(merge(DAabb{start, start}, start + to_double(path.chord)), 1.001 * path.radius());
    if (!overlaps(covered, to_double(other.bounds))) return never;
    const ChildSweep sweep(body, child, path, goal);
    if (fixed == set_slot)
        return world.set != nullptr ? sweep_against_set(sweep, body, SetState::of(*world.set)) : never;
    if (other.geometry.surface) return sweep_against_surface(sweep, body, *other.geometry.surface, other.pose);
    float time = never;
    const Children& solids = other.geometry.parts;
    solids.visit_near(
        [&] { return other.local_box(covered); },
        [&](std::size_t i) { time = std::min(time, sweep.meet_solid(other.view_of(solids[i], body.centre))); });
    return time;
}

void sweep_against_moving(const Body& a, const Body& b, SweepGoal goal,
                          FunctionRef<void(const ChildSweeps&, SweepHit)> visit) {
    // Each child of the smaller looks for those of the larger, in whose frame the quick tests are made.
    const bool a_is_small = a.geometry.reach <= b.geometry.reach;
    const Body &small = a_is_small ? a : b, &large = a_is_small ? b : a;
    const Vec3 pivot = to_float(large.centre - a.centre);
    for (std::size_t number = 0; number < small.geometry.parts.size(); ++number) {
        const ChildShape& child = small.geometry.parts[number];
        const ChildPath path(small, child, a.centre);
        if (!balls_meet(pivot - path.start, path.chord - large.translation, path.radius() + large.geometry.reach))
            continue;
        const RelativeMotion motion(path, large, pivot);
        const Sweep sweep = sweep_of(small, child, a.centre);
        const auto covered = [&] {
            const DVec3 start = large.local_point(a.centre + to_double(path.start));
            return grown(merge(DAabb{start, start}, start + large.local_direction(to_double(motion.translation))),
                         double{path.reach + motion.error});
        };
        large.geometry.parts.visit_near(covered, [&](std::size_t i) {
            const ChildShape& other = large.geometry.parts[i];
            const ChildPath other_path(large, other, a.centre);
            const std::optional<TimeWindow> window = balls_meet(
                other_path.start - path.start, path.chord - other_path.chord, path.radius() + other_path.radius());
            if (!window) return;
            const Sweep other_sweep = sweep_of(large, other, a.centre);
            const float depth = graze_depth(thinner(small, child.thickness, large, other.thickness),
                                            std::min(child.reach, other.reach));
            if (motion.stays_clear(sweep.view, other_sweep.view, least_hit_depth(depth, goal))) return;
            const Sweep &of_a = a_is_small ? sweep : other_sweep, &of_b = a_is_small ? other_sweep : sweep;
            if (const std::optional<SweepHit> hit =
                    first_contact(of_a, of_b, {depth, window->first, window->last}, goal))
                visit({{of_a, of_b}, {a_is_small ? number : i, a_is_small ? i : number}}, *hit);
        });
    }
}

} // namespace drft::physics_detail
