#include <drft/collide/convex_queries.hpp>
#include <drft/collide/surface_queries.hpp>

#include "collide/internal/obstacles.hpp"
#include "collide/internal/set_contacts.hpp"
#include "physics/world/world.hpp"

namespace drft {

using namespace physics_detail;
using namespace collide_detail;

namespace {

bool sees(const World& world, const BodyFilter& filter, std::uint32_t slot) {
    const Body& body = world.bodies[slot];
    const bool open = filter.layer == 0xFFFFFFFF && filter.mask == 0xFFFFFFFF;
    return (open || ((filter.layer & body.mask) != 0 && (body.layer & filter.mask) != 0)) &&
           (filter.sensors || !body.sensor) && (slot != filter.ignore.index || world.id_of(slot) != filter.ignore);
}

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

/// Of what a box holds, which is within `radius` of its middle. `cast` takes a body's slot.
template <class Cast>
std::optional<BodyHit> first_in_world(const World& world, const DAabb& box, double radius, DVec3 delta,
                                      const BodyFilter& filter, Cast cast) {
    const DVec3 middle = centre(box);
    std::optional<BodyHit> first;
    const auto meet = [&](std::uint32_t slot) {
        const double limit = first ? first->fraction : 1;
        const Body& body = world.bodies[slot];
        if (!sees(world, filter, slot) || passes_by(body, middle, delta * limit, radius)) return limit;
        const std::optional<BodyHit> hit = cast(slot);
        if (hit &&
            (!first || hit->fraction < first->fraction ||
             (hit->fraction == first->fraction && world.bodies[slot].order < world.bodies[first->body.index].order)))
            first = hit;
        return first ? first->fraction : 1;
    };
    if (world.set != nullptr) meet(set_slot);
    for (const BodyTree* tree : {&world.fixed_tree, &world.moving_tree})
        visit_along(*tree, box, delta, first ? first->fraction : 1,
                    {&world.bodies[0], sizeof(Slots<Body>::Slot), Body::bytes_for_misses}, meet);
    return first;
}

/// Visits in order the bodies whose bounds touch the box. More than there is room for take further passes.
void visit_in_order(const World& world, const DAabb& box, const BodyFilter& filter,
                    FunctionRef<void(std::uint32_t)> visit) {
    const Aabb reach = rounded_out(box);
    const auto precedes = [&](std::uint32_t a, std::uint32_t b) {
        return world.bodies[a].order < world.bodies[b].order;
    };
    std::uint32_t heap[2048];
    for (std::uint32_t last = no_index;;) {
        std::size_t count = 0;
        const auto offer = [&](std::uint32_t slot) {
            if (!overlaps(world.bodies[slot].bounds, reach) || !sees(world, filter, slot)) return;
            if (last != no_index && !precedes(last, slot)) return;
            if (count == std::size(heap)) {
                if (!precedes(slot, heap[0])) return;
                std::pop_heap(heap, heap + count--, precedes);
            }
            heap[count++] = slot;
            std::push_heap(heap, heap + count, precedes);
        };
        if (world.set != nullptr) offer(set_slot);
        visit_around(world.fixed_tree, reach, offer);
        visit_around(world.moving_tree, reach, offer);
        std::sort_heap(heap, heap + count, precedes);
        for (const std::uint32_t slot : std::span(heap, count)) visit(last = slot);
        if (count < std::size(heap)) return;
    }
}

} // namespace

std::optional<BodyHit> physics_detail::cast_shape(const World& world, const ConvexShape& shape, const Pose& pose,
                                                  DVec3 delta, const BodyFilter& filter,
                                                  FunctionRef<bool(std::uint32_t)> wanted) {
    const DAabb box = shape.bounds(pose);
    const double radius = length(max(extent(box) * 0.5 - DVec3{1, 1, 1} * shape.radius(), {})) + shape.radius();
    return first_in_world(world, box, radius, delta, filter, [&](std::uint32_t slot) -> std::optional<BodyHit> {
        if (wanted && !wanted(slot)) return {};
        return first_on_body(world, slot, box, delta,
                             [&](const auto&... target) { return drft::cast_shape(shape, pose, delta, target...); });
    });
}

std::optional<BodyHit> PhysicsWorld::cast_ray(const Ray& ray, const BodyFilter& filter) const {
    if (!is_finite(ray.origin) || !is_finite(ray.delta) || ray.delta == DVec3{}) return {};
    const DAabb point = {ray.origin, ray.origin};
    return first_in_world(*world_, point, 0, ray.delta, filter, [&](std::uint32_t slot) {
        return first_on_body(*world_, slot, point, ray.delta,
                             [&](const auto&... target) { return drft::cast_ray(target..., ray); });
    });
}

std::size_t PhysicsWorld::cast_rays(std::span<const Ray> rays, std::span<std::optional<BodyHit>> hits,
                                    const BodyFilter& filter) const {
    rays = rays.first(std::min(rays.size(), hits.size()));
    world_->tasks().parallel_for(rays.size(), 128, [&](std::size_t begin, std::size_t end, unsigned) {
        for (std::size_t i = begin; i < end; ++i) hits[i] = cast_ray(rays[i], filter);
    });
    return static_cast<std::size_t>(std::ranges::count(
        hits.first(rays.size()), true, [](const std::optional<BodyHit>& hit) { return hit.has_value(); }));
}

std::optional<BodyHit> PhysicsWorld::cast_shape(const ConvexShape& shape, const Pose& pose, DVec3 delta,
                                                const BodyFilter& filter) const {
    if (!is_usable(shape, pose) || !is_finite(delta) || delta == DVec3{}) return {};
    return physics_detail::cast_shape(*world_, shape, pose, delta, filter, {});
}

std::size_t PhysicsWorld::find_overlaps(const ConvexShape& shape, const Pose& pose, std::span<BodyId> bodies,
                                        const BodyFilter& filter) const {
    if (!is_usable(shape, pose)) return 0;
    const World& world = *world_;
    std::size_t count = 0;
    const DAabb box = shape.bounds(pose);
    visit_in_order(world, box, filter, [&](std::uint32_t slot) {
        const Body& body = world.bodies[slot];
        bool touched = slot == set_slot
                           ? drft::find_overlaps(shape, pose, *world.set, {}) > 0
                           : body.geometry.surface && overlaps(shape, pose, *body.geometry.surface, body.pose);
        const Children& parts = body.geometry.parts;
        parts.visit_near(
            [&] { return body.local_box(box); },
            [&](std::size_t i) { touched = touched || overlaps(shape, pose, parts[i].shape, body.pose_of(parts[i])); });
        if (touched && count++ < bodies.size()) bodies[count - 1] = world.id_of(slot);
    });
    return count;
}

std::size_t PhysicsWorld::find_contacts(const ConvexShape& shape, const Pose& pose, float margin,
                                        std::span<BodyManifold> manifolds, const BodyFilter& filter) const {
    if (!is_usable(shape, pose) || !(margin >= 0)) return 0;
    const World& world = *world_;
    const DAabb reach = grown(shape.bounds(pose), margin + 1e-5);
    ContactGatherer gatherer(shape, pose, margin);
    // A tag is a body's place in the order, its slot and its part.
    static_assert(max_parts <= 256 && max_parts == Children::max_count);
    std::uint64_t place = 0;
    visit_in_order(world, reach, filter, [&](std::uint32_t slot) {
        const Body& body = world.bodies[slot];
        const std::uint64_t tag = (place++ << 40 | std::uint64_t{slot} << 8) & ~collider_tag;
        if (slot == set_slot) gather_colliders(*world.set, reach, pose.position, {}, gatherer);
        if (body.geometry.surface) gatherer.add(tag, *body.geometry.surface, body.pose);
        const Children& parts = body.geometry.parts;
        parts.visit_near([&] { return body.local_box(reach); },
                         [&](std::size_t i) { gatherer.add(tag | i, body.view_of(parts[i], pose.position)); });
    });
    const std::size_t count = std::min(gatherer.finish(), manifolds.size());
    for (std::size_t i = 0; i < count; ++i) {
        const auto& [manifold, tag] = gatherer[i];
        if ((tag & collider_tag) != 0)
            manifolds[i] = {manifold, set_body, static_cast<std::uint32_t>(tag)};
        else
            manifolds[i] = {manifold, world.id_of(static_cast<std::uint32_t>(tag >> 8)),
                            static_cast<std::uint32_t>(tag & 0xFF)};
    }
    return count;
}

} // namespace drft
