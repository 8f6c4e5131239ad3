#include "collide/internal/obstacles.hpp"

#include "collide/internal/surface_access.hpp"
#include "collide/mesh/edges.hpp"

#include <algorithm>
#include <tuple>

namespace drft::collide_detail {
namespace {

/// Of the box round a world-space one, along a frame's axes, and a little over.
DVec3 half_extents_in(const PoseFrame& frame, const DAabb& box) {
    const DVec3 half = extent(box) * 0.5;
    const DVec3 turned = abs(frame.local_direction({half.x, 0, 0})) + abs(frame.local_direction({0, half.y, 0})) +
                         abs(frame.local_direction({0, 0, half.z}));
    return turned * (1 + 0x1p-20) + DVec3{1e-6, 1e-6, 1e-6};
}

std::optional<WorldTriangle> place(const Triangle& triangle, const PoseFrame& frame) {
    const auto& [a, b, c] = triangle.corners;
    const DVec3 normal = face_normal(a, b, c);
    if (normal == DVec3{}) return {};
    return WorldTriangle{
        {frame.world_point(to_double(a)), frame.world_point(to_double(b)), frame.world_point(to_double(c))},
        frame.world_direction(normal),
        triangle.index,
        triangle.convex_edges,
        triangle.two_sided,
        triangle.back_convex_edges};
}

} // namespace

ConvexView solid_view(const SetState& set, const Candidate& candidate, DVec3 origin) {
    const DVec3 local_origin = origin - candidate.part->origin;
    if (candidate.is_box()) return box_view(to_double(candidate.box), local_origin);
    const Collider& collider = set.collider_of(candidate);
    return view_of(collider.shape(), collider.pose(), local_origin);
}

void triangles_around(const SetState& set, const Candidate& surface, const DAabb& box,
                      FunctionRef<void(const WorldTriangle&)> visit) {
    const PoseFrame frame(set.world_pose(surface));
    const DVec3 middle = frame.local_point(centre(box)), half = half_extents_in(frame, box);
    set.collider_of(surface).surface()->visit_triangles(aabb_from_centre(middle, half), [&](const Triangle& triangle) {
        if (const auto placed = place(triangle, frame)) visit(*placed);
        return true;
    });
}

void triangles_along(const SetState& set, const Candidate& surface, const DAabb& box, DVec3 delta,
                     FunctionRef<double(const WorldTriangle&)> visit) {
    const PoseFrame frame(set.world_pose(surface));
    const Vec3 half = to_float(half_extents_in(frame, box));
    const SweptVolume volume = {{frame.local_point(centre(box)), frame.local_direction(delta)}, half, {}, length(half)};
    double limit = 1;
    sweep_surface(*set.collider_of(surface).surface(), volume, [&](const Triangle& triangle) {
        if (const auto placed = place(triangle, frame)) limit = visit(*placed);
        return limit;
    });
}

bool precedes(const SetState& set, std::uint32_t slot, std::uint32_t other_slot) {
    const auto order = [&](std::uint32_t of) {
        const auto [index, position] = set.slots[of];
        const Group& group = set.groups[index];
        const auto [low, high] = to_world(group.bounds[position], group.origin(position));
        return std::tuple(group.key, position, low.x, low.y, low.z, high.x, high.y, high.z, of);
    };
    return order(slot) < order(other_slot);
}

void FirstSlots::offer(std::uint32_t slot) {
    const auto before = [&](std::uint32_t a, std::uint32_t b) { return precedes(set_, a, b); };
    ++offered_;
    if (kept_ == room_.size()) {
        if (kept_ == 0 || !before(slot, room_[0])) return;
        std::ranges::pop_heap(room_.first(kept_--), before);
    }
    room_[kept_] = slot;
    std::ranges::push_heap(room_.first(++kept_), before);
}

std::span<const std::uint32_t> FirstSlots::sorted() {
    std::ranges::sort_heap(room_.first(kept_), [&](std::uint32_t a, std::uint32_t b) { return precedes(set_, a, b); });
    return room_.first(kept_);
}

} // namespace drft::collide_detail
