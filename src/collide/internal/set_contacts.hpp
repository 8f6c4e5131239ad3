#pragma once

#include <drft/collide/collider_set_queries.hpp>

#include "collide/mesh/contact_gatherer.hpp"

namespace drft::collide_detail {

/// Set in the tags of a set's colliders, whose low 32 bits are the slot.
inline constexpr std::uint64_t collider_tag = std::uint64_t{1} << 63;

/// Adds the colliders whose bounds touch `reach`, in the order of their keys. `position` is that of the gatherer's
/// shape.
void gather_colliders(const ColliderSet& set, const DAabb& reach, DVec3 position, ColliderFilter filter,
                      ContactGatherer& gatherer);

} // namespace drft::collide_detail
