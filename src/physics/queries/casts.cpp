// Rays and moving shapes against a world.

#include <drft/collide/collider_set_queries.hpp>
#include <drft/collide/convex_queries.hpp>
#include <drft/collide/surface_queries.hpp>

#include "collide/internal/obstacles.hpp"
#include "physics/queries/query.hpp"

namespace drft {

using namespace physics_detail;
using namespace collide_detail;

namespace {

/// Of a box that moves by `delta`. `cast` takes a set, or a surface or shape and its pose.
template <class Cast>
std::optional<BodyHit> first_on_body(const World& world, std::uint32_t slot, const DAabb& box, DVec3 delta, Cast cast) {
    const Body& body = world.bodies[slot];
    std::optional<BodyHit> first;
    const auto offer = [&](const std::optional<Hit>& hit, std::uint32_t part) {
        if (hit && (!first || std::pair(hit->fraction, part) < std::pair(first->fraction, first->part)))
            first = BodyHit{*hit, world.id_of(slot), part};
    };
    if (slot == set_slot)
        if (const std::optional<ColliderHit> hit = cast(*world.set)) offer(*hit, hit->slot);
    if (body.geometry.surface) offer(cast(*body.geometry.surface, body.pose), 0);
    const Children& parts = body.geometry.parts;
    const auto meet = [&](std::uint32_t i) {
        offer(cast(parts[i].shape, body.pose_of(parts[i])), i);
        return first ? first->fraction : 1;
    };
    if (const BodyTree* tree = parts.size() > 1 ? parts.tree() : nullptr)
        visit_along(*tree, body.local_box(box), body.local_direction(delta), 1, {}, meet);
    else
        for (std::uint32_t i = 0; i < parts.size(); ++i) meet(i);
    return first;
}

/// A quick test of a moving ball against the box of a body's one shape, which spares most bodies the fetching of it.
bool passes_by(const Body& body, DVec3 start, DVec3 delta, double radius) {
    const ConvexView& view = body.first_view;
    if (!body.has_one_part) return false;
    const DVec3 offset = start - body.centre;
    const double far = max_component(abs(offset)), travel = max_component(abs(delta));
    if (far > 1e6 || travel > 1e12) return false;
    const Vec3 from = view.placement.undo(to_float(offset)), along = unrotate(view.placement.rotation, to_float(delta));
    const Aabb core = merge(Aabb{view.points[0], view.points[0]}, view.points[view.core == Core::point ? 0 : 1]);
    const float size = max_component(abs(view.placement.translation) + extent(core));
    const float pad = static_cast<float>(1.001 * radius + 1e-5 * (far + size) + 1e-4) + view.radius + view.side_radius;
    float enter = 0, leave = 1;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const float rate = 1 / (__builtin_fabsf(along[axis]) > 1e-20F ? along[axis] : 1e-20F);
        const float low = (core.min[axis] - pad - from[axis]) * rate, high = (core.max[axis] + pad - from[axis]) * rate;
        enter = std::max(enter, std::min(low, high));
        leave = std::min(leave, std::max(low, high));
    }
    if (enter > leave) return true;
    if (view.core != Core::point) return false;
    const Vec3 arm = view.points[0] - from;
    return length(arm - along * std::clamp(dot(arm, along) / (dot(along, along) + 1e-30F), 0.0F, 1.0F)) > pad;
}

/// What a ray or shape covers as it begins, and how it moves.
struct Path {
    explicit Path(const Ray& ray) : box{ray.origin, ray.origin}, delta(ray.delta) {}
    Path(const ConvexShape& shape, const Pose& pose, DVec3 move)
        : box(shape.bounds(pose)), delta(move),
          radius(length(max(extent(box) * 0.5 - DVec3{1, 1, 1} * shape.radius(), {})) + shape.radius()) {}

    DAabb box;
    DVec3 delta;
    /// About the box's middle.
    double radius = 0;
};

/// Visits the slots of the bodies on a path, near ones first. `visit` returns the share of it that still matters, or
/// less than 0 to end the walk.
template <class Visit>
void walk(const Query& query, const Path& path, Visit visit) {
    const World& world = query.world;
    const DVec3 middle = centre(path.box);
    double limit = 1;
    const auto meet = [&](std::uint32_t slot) {
        if (!passes_by(world.bodies[slot], middle, path.delta * limit, path.radius) && query.sees(slot))
            limit = visit(slot);
        return limit;
    };
    if (world.set != nullptr) meet(set_slot);
    for (const BodyTree* tree : {&world.fixed_tree, &world.moving_tree})
        if (limit >= 0)
            visit_along(*tree, path.box, path.delta, limit,
                        {&world.bodies[0], sizeof(Slots<Body>::Slot), Body::bytes_for_misses}, meet);
}

bool is_nearer(const World& world, const BodyHit& one, const BodyHit& other) {
    if (one.fraction != other.fraction) return one.fraction < other.fraction;
    return world.bodies[one.body.index].order < world.bodies[other.body.index].order;
}

template <class Cast>
std::optional<BodyHit> first_hit(const Query& query, const Path& path, Cast cast) {
    std::optional<BodyHit> first;
    walk(query, path, [&](std::uint32_t slot) {
        const std::optional<BodyHit> hit = first_on_body(query.world, slot, path.box, path.delta, cast);
        if (hit && (!first || is_nearer(query.world, *hit, *first))) first = hit;
        return first ? first->fraction : 1;
    });
    return first;
}

/// `hits` takes a body's slot.
bool any_hit(const Query& query, const Path& path, FunctionRef<bool(std::uint32_t)> hits) {
    bool found = false;
    walk(query, path, [&](std::uint32_t slot) {
        found = hits(slot);
        return found ? -1.0 : 1.0;
    });
    return found;
}

/// The nearest hits so far, in order.
class NearestHits {
public:
    NearestHits(const World& world, std::span<BodyHit> room) : world_(world), room_(room) {}

    /// Returns whether it was kept. Equals stay in the order of offering.
    bool offer(const BodyHit& hit) {
        std::size_t place = count_;
        while (place > 0 && is_nearer(world_, hit, room_[place - 1])) --place;
        if (place == room_.size()) return false;
        count_ = std::min(count_ + 1, room_.size());
        for (std::size_t i = count_ - 1; i > place; --i) room_[i] = room_[i - 1];
        room_[place] = hit;
        return true;
    }
    std::span<const BodyHit> kept() const { return room_.first(count_); }
    double limit() const { return count_ < room_.size() ? 1 : room_.back().fraction; }

private:
    const World& world_;
    std::span<BodyHit> room_;
    std::size_t count_ = 0;
};

/// `cast` takes the share of the path to skip, and then a shape or surface and its pose, or a set and a filter.
/// `onward` is how much of the path takes it past a triangle, or 0 if it meets each surface only once.
template <class Cast>
std::size_t all_hits(const Query& query, const Path& path, std::span<BodyHit> room, double onward, Cast cast) {
    if (room.empty()) return 0;
    const World& world = query.world;
    NearestHits nearest(world, room);
    const auto is_new = [&](std::uint32_t collider) {
        return std::ranges::none_of(nearest.kept(), [&](const BodyHit& hit) {
            return hit.body.index == set_slot && hit.part == collider && (onward == 0 || hit.triangle == no_triangle);
        });
    };
    walk(query, path, [&](std::uint32_t slot) {
        const Body& body = world.bodies[slot];
        const BodyId id = world.id_of(slot);
        for (double skipped = 0; slot == set_slot && skipped < 1;) {
            const std::optional<ColliderHit> hit = cast(skipped, *world.set, is_new);
            if (!hit || !nearest.offer({*hit, id, hit->slot})) break;
            if (onward != 0 && hit->triangle != no_triangle) skipped = hit->fraction + onward;
        }
        for (double skipped = 0; body.geometry.surface && skipped < 1;) {
            const std::optional<Hit> hit = cast(skipped, *body.geometry.surface, body.pose);
            if (!hit || !nearest.offer({*hit, id}) || onward == 0) break;
            skipped = hit->fraction + onward;
        }
        const Children& parts = body.geometry.parts;
        parts.visit_near([&] { return body.local_box(merge(path.box, moved(path.box, path.delta))); },
                         [&](std::size_t i) {
                             if (const std::optional<Hit> hit = cast(0.0, parts[i].shape, body.pose_of(parts[i])))
                                 nearest.offer({*hit, id, static_cast<std::uint32_t>(i)});
                         });
        return nearest.limit();
    });
    return nearest.kept().size();
}

bool can_cast(const Ray& ray) {
    return is_finite(ray.origin) && is_finite(ray.delta) && ray.delta != DVec3{};
}

} // namespace

std::optional<BodyHit> PhysicsWorld::cast_ray(const Ray& ray, const BodyFilter& filter, BodyPredicate accept) const {
    if (!can_cast(ray)) return {};
    return first_hit({*world_, filter, accept}, Path(ray),
                     [&](const auto&... target) { return drft::cast_ray(target..., ray); });
}

std::size_t PhysicsWorld::cast_rays(std::span<const Ray> rays, std::span<std::optional<BodyHit>> hits,
                                    const BodyFilter& filter, BodyPredicate accept) const {
    rays = rays.first(std::min(rays.size(), hits.size()));
    world_->tasks().parallel_for(rays.size(), 128, [&](std::size_t begin, std::size_t end, unsigned) {
        for (std::size_t i = begin; i < end; ++i) hits[i] = cast_ray(rays[i], filter, accept);
    });
    return static_cast<std::size_t>(std::ranges::count(
        hits.first(rays.size()), true, [](const std::optional<BodyHit>& hit) { return hit.has_value(); }));
}

std::optional<BodyHit> PhysicsWorld::cast_shape(const ConvexShape& shape, const Pose& pose, DVec3 delta,
                                                const BodyFilter& filter, BodyPredicate accept) const {
    if (!is_usable(shape, pose) || !can_cast(Ray{{}, delta})) return {};
    return first_hit({*world_, filter, accept}, {shape, pose, delta},
                     [&](const auto&... target) { return drft::cast_shape(shape, pose, delta, target...); });
}

bool PhysicsWorld::ray_hits(const Ray& ray, const BodyFilter& filter, BodyPredicate accept) const {
    if (!can_cast(ray)) return false;
    const Path path(ray);
    return any_hit({*world_, filter, accept}, path, [&](std::uint32_t slot) {
        if (const Body& body = world_->bodies[slot]; body.geometry.surface)
            return drft::ray_hits(*body.geometry.surface, body.pose, ray);
        const auto cast = [&](const auto&... target) { return drft::cast_ray(target..., ray); };
        return first_on_body(*world_, slot, path.box, path.delta, cast).has_value();
    });
}

bool PhysicsWorld::shape_hits(const ConvexShape& shape, const Pose& pose, DVec3 delta, const BodyFilter& filter,
                              BodyPredicate accept) const {
    if (!is_usable(shape, pose) || !can_cast(Ray{{}, delta})) return false;
    const Path path(shape, pose, delta);
    const auto cast = [&](const auto&... target) { return drft::cast_shape(shape, pose, delta, target...); };
    return any_hit({*world_, filter, accept}, path,
                   [&](std::uint32_t slot) { return first_on_body(*world_, slot, path.box, delta, cast).has_value(); });
}

std::size_t PhysicsWorld::cast_ray_all(const Ray& ray, std::span<BodyHit> hits, const BodyFilter& filter,
                                       BodyPredicate accept) const {
    if (!can_cast(ray)) return 0;
    // A tenth of a millimetre, within which meshes are welded, and more than rounding.
    const double onward = 1e-4 / length(ray.delta) + 2e-7;
    const auto cast = [&]<class Target>(double skipped, const Target& target, const auto& second) {
        const Ray rest = {ray.origin + ray.delta * skipped, ray.delta * (1 - skipped)};
        auto hit = [&] {
            if constexpr (std::is_same_v<Target, ColliderSet>)
                return drft::cast_ray(target, rest, second);
            else
                return drft::cast_ray(target, second, rest);
        }();
        if (hit) hit->fraction = skipped + hit->fraction * (1 - skipped);
        return hit;
    };
    return all_hits({*world_, filter, accept}, Path(ray), hits, onward, cast);
}

std::size_t PhysicsWorld::cast_shape_all(const ConvexShape& shape, const Pose& pose, DVec3 delta,
                                         std::span<BodyHit> hits, const BodyFilter& filter,
                                         BodyPredicate accept) const {
    if (!is_usable(shape, pose) || !can_cast(Ray{{}, delta})) return 0;
    return all_hits({*world_, filter, accept}, {shape, pose, delta}, hits, 0,
                    [&](double, const auto&... target) { return drft::cast_shape(shape, pose, delta, target...); });
}

} // namespace drft
