#pragma once

#include <drft/base/array.hpp>

#include "collide/mesh/swept_volume.hpp"

namespace drft::collide_detail {

/// A Heightfield's data, and its walks, in its own space.
struct HeightGrid {
    Vec3 sample(std::uint32_t x, std::uint32_t z) const;
    /// `half` is 0 or 1.
    Triangle triangle(std::uint32_t x, std::uint32_t z, std::uint32_t half) const;
    Triangle triangle(std::uint32_t index) const {
        return triangle(index / 2 % (width - 1), index / 2 / (width - 1), index % 2);
    }

    bool visit(const Aabb& box, FunctionRef<bool(const Triangle&)> visitor) const;
    /// As `search_surface`.
    void search(const Aabb& box, FunctionRef<bool(const Aabb&)> enter,
                FunctionRef<bool(const Triangle&)> visitor) const;
    /// Costs in proportion to the cells that the volume passes over. Without `edges`, all are reported convex.
    void sweep(const SweptVolume& volume, bool edges, SweepVisitor visitor) const;

    Array<float> heights;
    std::uint32_t width = 0, depth = 0;
    float spacing = 1;
    Vec3 origin;
    Aabb bounds;
    /// Sums of `hash_height`: of the heights, and of those that it was made with.
    std::uint64_t heights_hash = 0, first_heights_hash = 0;
};

std::uint64_t hash_height(std::size_t sample, float height);

} // namespace drft::collide_detail
