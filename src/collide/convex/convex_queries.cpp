#include <drft/collide/convex_queries.hpp>

#include "collide/convex/polytope_of.hpp"
#include "collide/convex/shape_data.hpp"
#include "collide/internal/narrow_phase.hpp"

#include <algorithm>
#include <cmath>

namespace drft {

using namespace collide_detail;

namespace {

/// Beyond this, squares of lengths would overflow a float.
constexpr double farthest_apart = 1e15;

/// A shape that can be asked about, and a ball that holds it.
struct Posed {
    const ConvexShape& shape;
    const Pose& pose;
    DVec3 centre;
    double reach;

    ConvexView seen_from(DVec3 origin) const { return view_of(shape, pose, origin); }
};

std::optional<Posed> posed(const ConvexShape& shape, const Pose& pose) {
    if (!shape || !is_finite(pose.position) || !is_finite(pose.rotation)) return {};
    const ShapeData& data = ShapeAccess::data(shape);
    return Posed{shape, pose, pose.position + rotation_matrix(to_double(pose.rotation)) * to_double(data.centre),
                 1.01 * (length(to_double(data.ends[1])) + data.radius + data.side_radius) + 1e-3};
}

/// Two views about the centre of the smaller shape, near which anything of interest happens.
struct Pair {
    DVec3 origin;
    ConvexView a, b;
};

Pair pair_of(const Posed& a, DVec3 shift_a, const Posed& b) {
    const DVec3 origin = a.reach <= b.reach ? a.centre + shift_a : b.centre;
    return {origin, a.seen_from(origin - shift_a), b.seen_from(origin)};
}

std::optional<Pair> pair_within(const ConvexShape& a, const Pose& pose_a, const ConvexShape& b, const Pose& pose_b,
                                double distance) {
    const std::optional<Posed> first = posed(a, pose_a), second = posed(b, pose_b);
    if (!first || !second) return {};
    const double gap = length(second->centre - first->centre) - (first->reach + second->reach);
    if (!(gap <= distance && gap <= farthest_apart)) return {};
    return pair_of(*first, {}, *second);
}

/// How much of a move from `offset` can be skipped before it comes within `reach` of zero, if it ever does.
std::optional<double> free_fraction(DVec3 offset, DVec3 delta, double reach) {
    const double squared = dot(delta, delta);
    if (!(squared > 0) || !std::isfinite(squared)) return {};
    const double nearest = std::clamp(-dot(offset, delta) / squared, 0.0, 1.0);
    if (!(length(offset + delta * nearest) <= reach)) return {};
    return std::max(nearest - reach / square_root(squared), 0.0);
}

std::optional<Hit> to_hit(const std::optional<Impact>& impact, double skipped, DVec3 origin) {
    if (!impact) return {};
    return Hit{std::min(skipped + impact->fraction, 1.0), origin + to_double(impact->point), impact->normal};
}

} // namespace

std::optional<Hit> cast_ray(const ConvexShape& shape, const Pose& pose, const Ray& ray) {
    const std::optional<Posed> target = posed(shape, pose);
    if (!target) return {};
    const DVec3 offset = ray.origin - target->centre;
    const std::optional<double> skipped = free_fraction(offset, ray.delta, target->reach);
    if (!skipped) return {};
    const ConvexView view = target->seen_from(target->centre);
    std::optional<Hit> hit =
        to_hit(cast_ray(view, offset + ray.delta * *skipped, ray.delta, 1 - *skipped), *skipped, {});
    if (hit) hit->position = ray.origin + ray.delta * hit->fraction;
    return hit;
}

std::optional<Hit> cast_shape(const ConvexShape& moving, const Pose& pose, DVec3 delta, const ConvexShape& target,
                              const Pose& target_pose) {
    const std::optional<Posed> a = posed(moving, pose), b = posed(target, target_pose);
    if (!a || !b) return {};
    const std::optional<double> skipped = free_fraction(a->centre - b->centre, delta, a->reach + b->reach);
    if (!skipped) return {};
    const Pair pair = pair_of(*a, delta * *skipped, *b);
    return to_hit(cast(pair.a, delta, pair.b, 0, 1 - *skipped), *skipped, pair.origin);
}

bool overlaps(const ConvexShape& a, const Pose& pose_a, const ConvexShape& b, const Pose& pose_b) {
    const std::optional<Pair> pair = pair_within(a, pose_a, b, pose_b, 0);
    return pair && within(pair->a, pair->b);
}

std::optional<ClosestPoints> closest_points(const ConvexShape& a, const Pose& pose_a, const ConvexShape& b,
                                            const Pose& pose_b, double max_distance) {
    const std::optional<Pair> pair = pair_within(a, pose_a, b, pose_b, max_distance);
    if (!pair) return {};
    const auto limit = static_cast<float>(std::min(max_distance, 2 * farthest_apart));
    const std::optional<Proximity> nearest = proximity(pair->a, pair->b, limit);
    if (!nearest) return {};
    return ClosestPoints{nearest->distance, pair->origin + to_double(nearest->on_a),
                         pair->origin + to_double(nearest->on_b), nearest->normal};
}

std::optional<Manifold> find_contacts(const ConvexShape& a, const Pose& pose_a, const ConvexShape& b,
                                      const Pose& pose_b, float margin) {
    const std::optional<Pair> pair = pair_within(a, pose_a, b, pose_b, margin);
    Manifold manifold = {.origin = pose_a.position};
    if (!pair || !collide(pair->a, pair->b, margin, manifold)) return {};
    for (ContactPoint& point : std::span(manifold.points, manifold.point_count))
        point.offset = to_float(to_double(point.offset) + (pair->origin - manifold.origin));
    return manifold;
}

} // namespace drft
