#pragma once

#include <drft/base/allocator.hpp>
#include <drft/base/result.hpp>
#include <drft/collide/surface.hpp>

#include <cstdint>
#include <span>

namespace drft {

namespace collide_detail {
struct HeightGrid;
}

struct HeightfieldOptions {
    /// Samples along X and along Z; at least 2 each.
    std::uint32_t width = 0, depth = 0;
    /// Metres between samples.
    float spacing = 1;
    /// Where sample (0, 0) stands; its y is added to every height.
    Vec3 origin = {};
    Allocator* allocator = nullptr;
};

/// Static ground that stores heights alone, and answers every query as the mesh of its triangles would.
/// The cell at (x, z) is number k = z * (width - 1) + x. With corners a (x, z), b (x + 1, z), c (x + 1, z + 1) and
/// d (x, z + 1), triangle 2k is a, d, c and triangle 2k + 1 is a, c, b.
class Heightfield {
public:
    /// Copies width * depth heights, x fastest.
    static Result<Heightfield> create(std::span<const float> heights, const HeightfieldOptions& options);

    std::span<const float> heights() const;
    /// Takes effect at once, so no query may be running.
    Status set_height(std::uint32_t x, std::uint32_t z, float height);

    std::uint32_t triangle_count() const;
    /// Holds every height that the field has had.
    Aabb bounds() const;
    Triangle triangle(std::uint32_t index) const;

    operator Surface() const& { return {Surface::Kind::heightfield, grid_.get()}; }
    operator Surface() const&& = delete;

private:
    Heightfield() = default;

    Owned<collide_detail::HeightGrid> grid_;
};

} // namespace drft
