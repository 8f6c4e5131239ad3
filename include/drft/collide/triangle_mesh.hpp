#pragma once

#include <drft/base/array.hpp>
#include <drft/base/file.hpp>
#include <drft/collide/surface.hpp>

#include <cstdint>
#include <span>

namespace drft {

struct TriangleMeshOptions {
    /// A number of the caller's for each triangle, or none.
    std::span<const std::uint16_t> materials = {};
    /// Finds the flat and concave edges, which shapes then slide over. Without it every edge is convex, which is
    /// enough for rays.
    bool classify_edges = true;
    /// Each triangle's `Triangle::convex_edges`, used in place of classifying: for a piece cut from a larger mesh.
    std::span<const std::uint8_t> convex_edges = {};
    /// For each triangle, or none: not zero if it collides from behind too.
    std::span<const std::uint8_t> two_sided = {};
    /// Each triangle's `Triangle::back_convex_edges`, to go with `convex_edges`. Without it those are all convex.
    std::span<const std::uint8_t> back_convex_edges = {};
    Allocator* allocator = nullptr;
};

/// Static triangles under a bounding-volume tree, in one block of bytes that can be stored and queried where it
/// lies. It never changes, so any number of threads may query it; the queries are in surface_queries.hpp.
class TriangleMesh {
public:
    static constexpr std::uint32_t max_triangles = 1U << 25;
    /// Metres from the mesh's origin, on any axis.
    static constexpr float max_coordinate = 1e12F;

    /// Copies the triangles, bit for bit: three indices each, counter-clockwise from the front.
    static Result<TriangleMesh> build(std::span<const Vec3> positions, std::span<const std::uint32_t> indices,
                                      const TriangleMeshOptions& options = {});

    /// Verifies what `bytes()` gave, and borrows it: it must outlive the mesh and start on a multiple of 4 (of 64,
    /// for the best speed). The allocator is used only to rebuild a tree whose layout this release does not have.
    static Result<TriangleMesh> open(Bytes bytes, Allocator* allocator = nullptr);

    /// The same for the same input on every machine; docs/format/xCOL.md has the layout.
    Bytes bytes() const { return bytes_; }

    std::uint32_t triangle_count() const;
    Aabb bounds() const;
    /// Triangles are numbered as they were given.
    Triangle triangle(std::uint32_t index) const;
    /// 0 if the mesh was given none.
    std::uint16_t material(std::uint32_t index) const;

    operator Surface() const& { return {Surface::Kind::mesh, bytes_.data()}; }
    operator Surface() const&& = delete;

private:
    TriangleMesh() = default;

    struct alignas(64) Line {
        std::byte bytes[64];
    };
    Array<Line> storage_;
    Bytes bytes_;
};

} // namespace drft
