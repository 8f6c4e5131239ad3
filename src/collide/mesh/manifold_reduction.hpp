#pragma once

#include "collide/internal/narrow_phase.hpp"

#include <algorithm>
#include <span>

namespace drft::collide_detail {

inline float least_separation(const Manifold& manifold) {
    return std::ranges::min(std::span(manifold.points, manifold.point_count), {}, &ContactPoint::separation).separation;
}

/// Gives `group` the points of `other` too, and reduces them to four. If that would lose one that stands out from
/// the rest by more than `tolerance`, as a bump between four others does, it changes nothing and returns false.
/// `size` is as for `reduce_contacts`.
bool merge_manifolds(Manifold& group, const Manifold& other, float size, float tolerance);

/// Chooses up to `most` of a shape's manifolds, of which there are 1 to 64, and returns a bit for each: in each
/// direction, those that would bear the shape if it rocked by `slight` or by `far` metres at its ends.
/// Ties go to the first.
std::uint64_t outermost_manifolds(const ConvexView& shape, std::span<const Manifold* const> manifolds, float slight,
                                  float far, std::size_t most);

} // namespace drft::collide_detail
