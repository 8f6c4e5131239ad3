#pragma once

#include "collide/internal/narrow_phase.hpp"
#include "collide/set/set_state.hpp"

// A set's colliders as the narrow phase takes them.

namespace drft::collide_detail {

DRFT_INLINE DAabb moved(const DAabb& box, DVec3 offset) {
    return {box.min + offset, box.max + offset};
}
inline ConvexView moved(ConvexView view, DVec3 offset) {
    view.placement.translation += to_float(offset);
    return view;
}

/// The stored bounds were rounded to nearest, so a shape may stand a little out of them, but not out of these.
inline DAabb outer_bounds(const Candidate& candidate) {
    return grown(candidate.bounds(), max_component(max(-candidate.box.min, candidate.box.max)) * 0x1p-23);
}

/// A world-space box, seen from `origin`.
inline ConvexView box_view(const DAabb& box, DVec3 origin) {
    return box_view(Aabb{to_float(box.min - origin), to_float(box.max - origin)});
}

/// Any collider but a surface, seen from `origin`.
ConvexView solid_view(const SetState& set, const Candidate& candidate, DVec3 origin);

/// A triangle that has an area, in the world.
struct WorldTriangle {
    DVec3 corners[3];
    DVec3 normal;
    std::uint32_t index;
    std::uint8_t convex_edges;
    bool two_sided;
    std::uint8_t back_convex_edges;

    /// As `back_of` a Triangle.
    WorldTriangle back() const {
        return {{corners[0], corners[2], corners[1]}, -normal, index, back_convex_edges, two_sided, convex_edges};
    }
    DAabb bounds() const { return merge(merge(DAabb{corners[0], corners[0]}, corners[1]), corners[2]); }
    ConvexView view(DVec3 origin) const {
        return triangle_view(to_float(corners[0] - origin), to_float(corners[1] - origin),
                             to_float(corners[2] - origin));
    }
    /// Whether a push along a unit direction is toward its front, or along it. Ask `back()` about the other side.
    bool allows(Vec3 push) const { return dot(to_double(push), normal) > -1e-3; }
    /// At a seam the next triangle's edge is as near, to within rounding, and tilts a contact's normal a little.
    Vec3 snapped(Vec3 push) const {
        const double facing = dot(to_double(push), normal);
        return facing > 0.99999 ? to_float(normal) : two_sided && facing < -0.99999 ? to_float(-normal) : push;
    }
};

/// The triangles of a surface collider that may touch a box.
void triangles_around(const SetState& set, const Candidate& surface, const DAabb& box,
                      FunctionRef<void(const WorldTriangle&)> visit);
/// Likewise as the box moves by `delta`, which is not zero. `visit` returns the fraction beyond which it wants none.
void triangles_along(const SetState& set, const Candidate& surface, const DAabb& box, DVec3 delta,
                     FunctionRef<double(const WorldTriangle&)> visit);

/// Whether no part of `view` stands more than `tolerance` out from the plane through `point` that faces `outward`.
inline bool lies_behind(const ConvexView& view, Vec3 point, Vec3 outward, float tolerance) {
    return dot(support(view, outward) - point, outward) <= tolerance;
}

/// The order of ties: by key, position, bounds, and only then slot.
bool precedes(const SetState& set, std::uint32_t slot, std::uint32_t other_slot);

/// Keeps those of the slots that it is offered which come first in that order.
class FirstSlots {
public:
    FirstSlots(const SetState& set, std::span<std::uint32_t> room) : set_(set), room_(room) {}

    void offer(std::uint32_t slot);
    std::size_t offered() const { return offered_; }
    /// Ends the offers.
    std::span<const std::uint32_t> sorted();

private:
    const SetState& set_;
    /// A heap, with the last on top. The order is total, so every library's heap gives the same.
    std::span<std::uint32_t> room_;
    std::size_t offered_ = 0, kept_ = 0;
};

inline bool is_usable(const ConvexShape& shape, const Pose& pose) {
    return shape && is_finite(pose.position) && is_finite(pose.rotation);
}

} // namespace drft::collide_detail
