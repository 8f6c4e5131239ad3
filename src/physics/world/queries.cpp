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
           (filter.sensors || !body.sensor) && world.id_of(slot) != filter.ignore;
}

/// `cast` takes a set, or a surface or shape and its pose.
template <class Cast>
std::optional<BodyHit> first_on_body(const World& world, std::uint32_t slot, Cast cast) {
    const Body& body = world.bodies[slot];
    std::optional<BodyHit> first;
    const auto offer = [&](const std::optional<Hit>& hit, std::size_t part) {
        if (hit && (!first || hit->fraction < first->fraction))
            first = BodyHit{*hit, world.id_of(slot), static_cast<std::uint32_t>(part)};
    };
    if (slot == set_slot)
        if (const std::optional<ColliderHit> hit = cast(*world.set)) offer(*hit, hit->slot);
    if (body.geometry.surface) offer(cast(*body.geometry.surface, body.pose), 0);
    for (std::size_t i = 0; i < body.geometry.parts.size(); ++i)
        offer(cast(body.geometry.parts[i].shape, body.pose_of(body.geometry.parts[i])), i);
    return first;
}

/// `cast` takes a body's slot.
template <class Cast>
std::optional<BodyHit> first_in_world(const World& world, const DAabb& box, DVec3 delta, const BodyFilter& filter,
                                      Cast cast) {
    std::optional<BodyHit> first;
    const auto meet = [&](std::uint32_t slot) {
        const std::optional<BodyHit> hit = sees(world, filter, slot) ? cast(slot) : std::nullopt;
        if (hit &&
            (!first || hit->fraction < first->fraction ||
             (hit->fraction == first->fraction && world.bodies[slot].order < world.bodies[first->body.index].order)))
            first = hit;
        return first ? first->fraction : 1;
    };
    if (world.set != nullptr) meet(set_slot);
    for (const BodyTree* tree : {&world.fixed_tree, &world.moving_tree})
        visit_along(*tree, box, delta, first ? first->fraction : 1, meet);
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

std::optional<BodyHit> physics_detail::cast_against(const World& world, std::uint32_t slot, const ConvexShape& shape,
                                                    const Pose& pose, DVec3 delta) {
    return first_on_body(world, slot, [&](const auto&... target) { return cast_shape(shape, pose, delta, target...); });
}

std::optional<BodyHit> PhysicsWorld::cast_ray(const Ray& ray, const BodyFilter& filter) const {
    if (!is_finite(ray.origin) || !is_finite(ray.delta) || ray.delta == DVec3{}) return {};
    return first_in_world(*world_, {ray.origin, ray.origin}, ray.delta, filter, [&](std::uint32_t slot) {
        return first_on_body(*world_, slot, [&](const auto&... target) { return drft::cast_ray(target..., ray); });
    });
}

std::optional<BodyHit> PhysicsWorld::cast_shape(const ConvexShape& shape, const Pose& pose, DVec3 delta,
                                                const BodyFilter& filter) const {
    if (!is_usable(shape, pose) || !is_finite(delta) || delta == DVec3{}) return {};
    return first_in_world(*world_, shape.bounds(pose), delta, filter,
                          [&](std::uint32_t slot) { return cast_against(*world_, slot, shape, pose, delta); });
}

std::size_t PhysicsWorld::find_overlaps(const ConvexShape& shape, const Pose& pose, std::span<BodyId> bodies,
                                        const BodyFilter& filter) const {
    if (!is_usable(shape, pose)) return 0;
    const World& world = *world_;
    std::size_t count = 0;
    visit_in_order(world, shape.bounds(pose), filter, [&](std::uint32_t slot) {
        const Body& body = world.bodies[slot];
        const auto touches = [&](const ChildShape& part) {
            return overlaps(shape, pose, part.shape, body.pose_of(part));
        };
        const bool touched = slot == set_slot        ? drft::find_overlaps(shape, pose, *world.set, {}) > 0
                             : body.geometry.surface ? overlaps(shape, pose, *body.geometry.surface, body.pose)
                                                     : std::ranges::any_of(body.geometry.parts, touches);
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
    static_assert(max_parts <= 256);
    std::uint64_t place = 0;
    visit_in_order(world, reach, filter, [&](std::uint32_t slot) {
        const Body& body = world.bodies[slot];
        const std::uint64_t tag = (place++ << 40 | std::uint64_t{slot} << 8) & ~collider_tag;
        if (slot == set_slot) gather_colliders(*world.set, reach, pose.position, {}, gatherer);
        if (body.geometry.surface) gatherer.add(tag, *body.geometry.surface, body.pose);
        for (std::size_t i = 0; i < body.geometry.parts.size(); ++i)
            gatherer.add(tag | i, body.view_of(body.geometry.parts[i], pose.position));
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
