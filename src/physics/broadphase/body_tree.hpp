#pragma once

#include <drft/base/function_ref.hpp>

#include "base/internal/dispatch.hpp"
#include "collide/internal/part_tree.hpp"

namespace drft::physics_detail {

using BodyTree = collide_detail::PartTree<16>;

/// The least float box that surely holds this one.
inline Aabb rounded_out(const DAabb& box) {
    constexpr DVec3 most = {1e30, 1e30, 1e30};
    const DVec3 low = min(max(box.min, -most), most), high = min(max(box.max, -most), most);
    return {to_float(low - abs(low) * 0x1p-23), to_float(high + abs(high) * 0x1p-23)};
}

/// Where the items that a walk will visit lie, so that it can have them fetched.
struct LeafAhead {
    const void* first = nullptr;
    std::size_t stride = 0, bytes = 0;
};

DRFT_DECLARE_KERNEL(void walk_around(const BodyTree& tree, const Aabb& box, FunctionRef<void(std::uint32_t)> visit));
DRFT_DECLARE_KERNEL(void walk_along(const BodyTree& tree, const DAabb& box, DVec3 delta, double limit, LeafAhead ahead,
                                    FunctionRef<double(std::uint32_t)> visit));

/// Visits the bodies whose boxes in the tree touch `box`. Which these are, beyond those whose own bounds do, and
/// their order depend on history, so a result must not.
inline void visit_around(const BodyTree& tree, const Aabb& box, FunctionRef<void(std::uint32_t body)> visit) {
    const LaneType lanes = active_lane_type();
    DRFT_KERNEL(lanes, walk_around)(tree, box, visit);
}

/// Likewise as the box moves by up to `limit` of `delta`, near ones first. `visit` returns the new limit.
inline void visit_along(const BodyTree& tree, const DAabb& box, DVec3 delta, double limit, LeafAhead ahead,
                        FunctionRef<double(std::uint32_t body)> visit) {
    const LaneType lanes = active_lane_type();
    DRFT_KERNEL(lanes, walk_along)(tree, box, delta, limit, ahead, visit);
}

} // namespace drft::physics_detail
