// Casts and overlaps of a convex shape against a whole set.

#include <drft/collide/surface_queries.hpp>

#include "collide/set/set_rays.hpp"

namespace drft {

using namespace collide_detail;

namespace {

/// Metres within which a shape rests on a surface, and a neighbour is flush with that.
constexpr float flush_tolerance = 1e-4F;

class ShapeCast {
public:
    ShapeCast(const SetState& set, const ConvexShape& shape, const Pose& pose, DVec3 delta, ColliderFilter filter)
        : set_(set), filter_(filter), shape_(shape), pose_(pose), origin_(pose.position), delta_(delta),
          view_(view_of(shape, pose, origin_)), bounds_(grown(shape.bounds(pose), flush_tolerance)), first_(set) {}

    std::optional<ColliderHit> run() {
        set_.walks.along(set_, bounds_, delta_, [&](const Candidate& candidate) {
            if (!filter_ || filter_(candidate.slot())) meet(candidate);
            return first_.limit();
        });
        return first_.get();
    }

private:
    void meet(const Candidate& candidate) {
        if (candidate.solid() != Solid::surface) {
            const auto view_from = [&](DVec3 origin) { return solid_view(set_, candidate, origin); };
            return meet_piece(candidate, outer_bounds(candidate), view_from, nullptr);
        }
        const auto hit =
            cast_shape(shape_, pose_, delta_, *set_.collider_of(candidate).surface(), set_.world_pose(candidate));
        if (!hit || !first_.is_beaten_by(*hit, candidate.slot())) return;
        if (!slides_over(sphere_view(to_float(hit->position - origin_), 0)))
            return first_.offer(*hit, candidate.slot());
        // The surface knows nothing of its neighbours, and that may be the edge at which it meets one.
        triangles_along(set_, candidate, bounds_, delta_, [&](const WorldTriangle& triangle) {
            meet_piece(
                candidate, triangle.bounds(), [&](DVec3 origin) { return triangle.view(origin); }, &triangle);
            return first_.limit();
        });
    }

    /// The narrow phase starts where the bounds meet, so that a long cast keeps its precision.
    template <class ViewFrom>
    void meet_piece(const Candidate& candidate, const DAabb& piece, ViewFrom view_from, const WorldTriangle* triangle) {
        SlabClip slabs;
        for (std::size_t axis = 0; axis < 3; ++axis)
            slabs.clip(piece.min[axis] - bounds_.max[axis], piece.max[axis] - bounds_.min[axis], delta_[axis]);
        const double span = slabs.exit - slabs.entry;
        if (!(span > 0) || slabs.entry > first_.limit()) return;
        const DVec3 origin = origin_ + delta_ * slabs.entry;
        const auto impact = cast(view_, delta_ * span, view_from(origin));
        if (!impact) return;
        Hit hit = {slabs.entry + impact->fraction * span, origin + to_double(impact->point), impact->normal};
        if (triangle != nullptr) {
            hit.normal = triangle->snapped(hit.normal);
            hit.triangle = triangle->index;
        }
        if (first_.is_beaten_by(hit, candidate.slot()) && !slides_over(view_from(origin_)))
            first_.offer(hit, candidate.slot());
    }

    /// Whether the shape starts against something that it does not move into, and behind whose plane all of this lies.
    bool slides_over(const ConvexView& obstacle) {
        if (starts_free_) return false;
        const Vec3 heading = to_float(normalize(delta_));
        bool hidden = false;
        starts_free_ = true;
        const auto rest_on = [&](const ConvexView& piece, const WorldTriangle* triangle) {
            const auto near = hidden ? std::nullopt : proximity(view_, piece, flush_tolerance);
            if (!near) return;
            const Vec3 outward = triangle != nullptr ? triangle->snapped(-near->normal) : -near->normal;
            if (dot(outward, heading) < -1e-5F) return;
            // The quickest way out of one triangle of a floor may be sideways, and that is no face to rest on.
            if (triangle != nullptr && near->distance < -flush_tolerance &&
                __builtin_fabs(dot(to_double(outward), triangle->normal)) < 0.99999)
                return;
            starts_free_ = false;
            hidden = lies_behind(obstacle, near->on_b, outward, flush_tolerance);
        };
        set_.walks.around(set_, bounds_, [&](const Candidate& candidate) {
            if (filter_ && !filter_(candidate.slot())) return;
            if (candidate.solid() != Solid::surface) return rest_on(solid_view(set_, candidate, origin_), nullptr);
            triangles_around(set_, candidate, bounds_,
                             [&](const WorldTriangle& triangle) { rest_on(triangle.view(origin_), &triangle); });
        });
        return hidden;
    }

    const SetState& set_;
    ColliderFilter filter_;
    const ConvexShape& shape_;
    const Pose& pose_;
    DVec3 origin_, delta_;
    ConvexView view_;
    DAabb bounds_;
    FirstHit first_;
    bool starts_free_ = false;
};

} // namespace

std::optional<ColliderHit> cast_shape(const ConvexShape& moving, const Pose& pose, DVec3 delta, const ColliderSet& set,
                                      ColliderFilter filter) {
    if (!is_usable(moving, pose) || !is_finite(delta) || delta == DVec3{}) return {};
    return ShapeCast(SetState::of(set), moving, pose, delta, filter).run();
}

std::size_t find_overlaps(const ConvexShape& shape, const Pose& pose, const ColliderSet& set,
                          std::span<std::uint32_t> slots, ColliderFilter filter) {
    if (!is_usable(shape, pose)) return 0;
    const SetState& state = SetState::of(set);
    const ConvexView view = view_of(shape, pose, pose.position);
    const DAabb bounds = grown(shape.bounds(pose), flush_tolerance);
    const auto touches = [&](const Candidate& candidate) {
        if (candidate.solid() != Solid::surface) return within(view, solid_view(state, candidate, pose.position));
        return overlaps(shape, pose, *state.collider_of(candidate).surface(), state.world_pose(candidate));
    };
    FirstSlots first(state, slots);
    state.walks.around(state, bounds, [&](const Candidate& candidate) {
        if ((!filter || filter(candidate.slot())) && touches(candidate)) first.offer(candidate.slot());
    });
    first.sorted();
    return first.offered();
}

} // namespace drft
