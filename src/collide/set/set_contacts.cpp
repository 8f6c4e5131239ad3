#include "collide/internal/set_contacts.hpp"

#include <drft/collide/surface_queries.hpp>

#include "collide/internal/obstacles.hpp"

#include <algorithm>

namespace drft {

using namespace collide_detail;

void collide_detail::gather_colliders(const ColliderSet& set, const DAabb& reach, DVec3 position, ColliderFilter filter,
                                      ContactGatherer& gatherer) {
    const SetState& state = SetState::of(set);
    std::uint64_t rank = 0;
    // More than there is room for take further passes.
    for (std::uint32_t last = no_slot;;) {
        std::uint32_t room[512];
        FirstSlots next(state, room);
        state.walks.around(state, reach, [&](const Candidate& candidate) {
            const std::uint32_t slot = candidate.slot();
            if ((last == no_slot || precedes(state, last, slot)) && (!filter || filter(slot))) next.offer(slot);
        });
        for (const std::uint32_t slot : next.sorted()) {
            const std::uint64_t tag = collider_tag | rank++ << 32 | slot;
            const auto [index, place] = state.slots[last = slot];
            const Group& group = state.groups[index];
            const DVec3 origin = group.origin(place);
            const Collider* shaped = group.colliders.empty() ? nullptr : &group.colliders[place];
            if (shaped == nullptr || shaped->kind() == ColliderKind::plain)
                gatherer.add(tag, box_view(to_double(group.bounds[place]), position - origin));
            else if (shaped->surface())
                gatherer.add(tag, *shaped->surface(), {origin + shaped->pose().position, shaped->pose().rotation});
            else
                gatherer.add(tag, view_of(shaped->shape(), shaped->pose(), position - origin));
        }
        if (next.offered() <= std::size(room)) return;
    }
}

std::optional<ColliderClosestPoints> closest_points(const ConvexShape& shape, const Pose& pose, const ColliderSet& set,
                                                    double max_distance, ColliderFilter filter) {
    if (!is_usable(shape, pose) || !(max_distance >= 0)) return {};
    const SetState& state = SetState::of(set);
    const ConvexView view = view_of(shape, pose, pose.position);
    const double reach = std::min(max_distance, 1e16);
    std::optional<ColliderClosestPoints> nearest;
    state.walks.around(state, grown(shape.bounds(pose), reach + 1e-5), [&](const Candidate& candidate) {
        if (filter && !filter(candidate.slot())) return;
        std::optional<ClosestPoints> points;
        if (candidate.solid() == Solid::surface)
            points = closest_points(shape, pose, *state.collider_of(candidate).surface(), state.world_pose(candidate),
                                    reach);
        else if (const auto found =
                     proximity(view, solid_view(state, candidate, pose.position), static_cast<float>(reach)))
            points = {found->distance, pose.position + to_double(found->on_a), pose.position + to_double(found->on_b),
                      found->normal};
        if (points && (!nearest || points->distance < nearest->distance ||
                       (points->distance == nearest->distance && precedes(state, candidate.slot(), nearest->slot))))
            nearest = {*points, candidate.slot()};
    });
    return nearest;
}

std::size_t find_contacts(const ConvexShape& shape, const Pose& pose, const ColliderSet& set, float margin,
                          std::span<ColliderManifold> out, ColliderFilter filter) {
    if (!is_usable(shape, pose) || !(margin >= 0)) return 0;
    ContactGatherer gatherer(shape, pose, margin);
    gather_colliders(set, grown(shape.bounds(pose), margin + 1e-5), pose.position, filter, gatherer);
    const std::size_t count = std::min(gatherer.finish(), out.size());
    for (std::size_t i = 0; i < count; ++i) {
        const auto slot = static_cast<std::uint32_t>(gatherer[i].tag);
        const ColliderInfo info = set.info(slot);
        out[i] = {gatherer[i].manifold, slot, info.position, info.key};
    }
    return count;
}

} // namespace drft
