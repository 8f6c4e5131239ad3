#pragma once

#include <drft/collide/collider_set.hpp>
#include <drft/collide/hits.hpp>

// Exact queries against a whole ColliderSet, with the rules of those against one shape or surface. They allocate
// nothing. Ties, and the order of results, go by the group's key and then by position in the group, so nothing but
// the slot numbers depends on the order in which groups came and went.

namespace drft {

/// Says whether a query sees a slot's collider. The empty filter sees all.
using ColliderFilter = FunctionRef<bool(std::uint32_t slot)>;

struct ColliderHit : Hit {
    std::uint32_t slot = no_slot;
};

std::optional<ColliderHit> cast_ray(const ColliderSet& set, const Ray& ray, ColliderFilter filter = {});

/// A shape that starts against a surface slides along it over the seams with flush neighbours.
std::optional<ColliderHit> cast_shape(const ConvexShape& moving, const Pose& pose, DVec3 delta, const ColliderSet& set,
                                      ColliderFilter filter = {});

/// Writes the slots of the colliders that the shape touches. Returns how many there are; if that is more than `slots`
/// holds, it holds the first.
std::size_t find_overlaps(const ConvexShape& shape, const Pose& pose, const ColliderSet& set,
                          std::span<std::uint32_t> slots, ColliderFilter filter = {});

/// A is the shape and B the collider.
struct ColliderClosestPoints : ClosestPoints {
    std::uint32_t slot = no_slot;
};

/// With the nearest collider that is within so many metres. It takes time for all that are.
std::optional<ColliderClosestPoints> closest_points(const ConvexShape& shape, const Pose& pose, const ColliderSet& set,
                                                    double max_distance, ColliderFilter filter = {});

/// A is the shape and B the collider.
struct ColliderManifold : Manifold {
    std::uint32_t slot = no_slot;
    /// As `ColliderSet::info` gives them.
    std::uint32_t position = 0;
    std::uint64_t key = 0;
};

/// Writes the contacts within `margin` metres, deepest first and as many as fit, and returns their number, which is at
/// most 24: one for a convex collider, and one for each direction in which a surface comes near. Where colliders lie
/// flush, as boxes or separately loaded meshes do, the edges at their seams make none.
std::size_t find_contacts(const ConvexShape& shape, const Pose& pose, const ColliderSet& set, float margin,
                          std::span<ColliderManifold> out, ColliderFilter filter = {});

} // namespace drft
