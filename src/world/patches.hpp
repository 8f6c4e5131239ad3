#pragma once

#include <drft/world/navigation.hpp>

#include "format/internal/navigation_patch.hpp"

namespace drft::world_detail {

using format_detail::NavigationPatch;
using Link = NavigationPatch::Link;

struct Patch {
    static Result<Patch> read(const ChunkEntry& entry, Bytes payload);

    std::uint32_t ordinal = 0;
    NavigationPatch contents = {};
    Aabb bounds = {};
};

/// A point of a polygon.
struct PolygonPoint {
    Link polygon;
    DVec3 position;
};

/// The patches that a `Navigation` has. Their polygons name each other, so adding one joins nothing.
struct Patches {
    explicit Patches(Allocator* allocator) : present(allocator) {}
    static Result<Navigation> make(Allocator* allocator);
    static Patches& of(Navigation& navigation) { return *navigation.patches_; }

    [[nodiscard]] bool add(const Patch& patch);
    void remove(std::uint32_t ordinal);
    const Patch* find(std::uint32_t ordinal) const;

    /// These take a polygon that is present.
    std::span<const NavigationPatch::Corner> corners(Link polygon) const;
    /// Its point that is nearest seen from above, at the ground's height.
    DVec3 nearest_on(Link polygon, DVec3 point) const;

    std::optional<PolygonPoint> locate(DVec3 point, double reach) const;

    Array<Patch> present; ///< By ordinal.
};

/// Twice the area of the triangle that two vectors span, seen from above: positive in the polygons' own winding.
inline double cross_xz(DVec3 a, DVec3 b) {
    return a.x * b.z - a.z * b.x;
}

} // namespace drft::world_detail
