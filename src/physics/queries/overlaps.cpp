// What a shape that stands still touches, or is near.

#include <drft/collide/convex_queries.hpp>
#include <drft/collide/surface_queries.hpp>

#include "collide/internal/obstacles.hpp"
#include "collide/internal/set_contacts.hpp"
#include "physics/queries/query.hpp"

namespace drft {

using namespace physics_detail;
using namespace collide_detail;

namespace {

/// Visits in order the bodies whose bounds touch the box. More than there is room for take further passes.
void visit_in_order(const Query& query, const DAabb& box, FunctionRef<void(std::uint32_t)> visit) {
    const World& world = query.world;
    const Aabb reach = rounded_out(box);
    const auto precedes = [&](std::uint32_t a, std::uint32_t b) {
        return world.bodies[a].order < world.bodies[b].order;
    };
    std::uint32_t heap[2048];
    for (std::uint32_t last = no_index;;) {
        std::size_t count = 0;
        const auto offer = [&](std::uint32_t slot) {
            if (!overlaps(world.bodies[slot].bounds, reach) || !query.sees(slot)) return;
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

std::size_t PhysicsWorld::find_overlaps(const ConvexShape& shape, const Pose& pose, std::span<BodyId> bodies,
                                        const BodyFilter& filter, BodyPredicate accept) const {
    if (!is_usable(shape, pose)) return 0;
    const World& world = *world_;
    std::size_t count = 0;
    const DAabb box = shape.bounds(pose);
    visit_in_order({world, filter, accept}, box, [&](std::uint32_t slot) {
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
                                        std::span<BodyManifold> manifolds, const BodyFilter& filter,
                                        BodyPredicate accept) const {
    if (!is_usable(shape, pose) || !(margin >= 0)) return 0;
    const World& world = *world_;
    const DAabb reach = grown(shape.bounds(pose), margin + 1e-5);
    ContactGatherer gatherer(shape, pose, margin);
    // A tag is a body's place in the order, its slot and its part.
    static_assert(max_parts <= 256 && max_parts == Children::max_count);
    std::uint64_t place = 0;
    visit_in_order({world, filter, accept}, reach, [&](std::uint32_t slot) {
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

std::optional<BodyClosestPoints> PhysicsWorld::closest_points(const ConvexShape& shape, const Pose& pose,
                                                              double max_distance, const BodyFilter& filter,
                                                              BodyPredicate accept) const {
    if (!is_usable(shape, pose) || !(max_distance >= 0)) return {};
    const World& world = *world_;
    const DAabb reach = grown(shape.bounds(pose), std::min(max_distance, 4 * max_magnitude) + 1e-5);
    std::optional<BodyClosestPoints> nearest;
    visit_in_order({world, filter, accept}, reach, [&](std::uint32_t slot) {
        const Body& body = world.bodies[slot];
        const auto limit = [&] { return nearest ? std::max(nearest->distance, 0.0) : max_distance; };
        const auto offer = [&](const std::optional<ClosestPoints>& points, std::size_t part) {
            if (points && (!nearest || points->distance < nearest->distance))
                nearest = {*points, world.id_of(slot), static_cast<std::uint32_t>(part)};
        };
        if (slot == set_slot)
            if (const auto points = drft::closest_points(shape, pose, *world.set, limit()))
                offer(*points, points->slot);
        if (body.geometry.surface)
            offer(drft::closest_points(shape, pose, *body.geometry.surface, body.pose, limit()), 0);
        const Children& parts = body.geometry.parts;
        parts.visit_near([&] { return body.local_box(reach); },
                         [&](std::size_t i) {
                             offer(drft::closest_points(shape, pose, parts[i].shape, body.pose_of(parts[i]), limit()),
                                   i);
                         });
    });
    return nearest;
}

} // namespace drft
