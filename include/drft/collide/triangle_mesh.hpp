#pragma once

#include <drft/base/array.hpp>
#include <drft/base/file.hpp>
#include <drft/collide/surface.hpp>

#include <cstdint>
#include <span>

namespace drft {

class Tasks;
namespace collide_detail {
struct InstancedMesh;
}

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

struct InstanceOptions {
    static constexpr std::uint32_t not_shared = 0xFFFFFFFF;

    /// For each prototype, or none: a number by which the bytes name it, in place of holding a copy. Such a one is
    /// borrowed, and must outlive the mesh.
    std::span<const std::uint32_t> shared_numbers = {};
    /// Finds the edges that another instance carries on, which shapes then slide over. Rays have no need of it.
    bool classify_seams = true;
    /// Instances that count for the seams and are not in the mesh: for a piece cut from a larger world.
    std::span<const MeshInstance> neighbors = {};
    Tasks* tasks = nullptr;
    Allocator* allocator = nullptr;
};

/// Static triangles under a bounding-volume tree, in one block of bytes that can be stored and queried where it
/// lies. It never changes, so any number of threads may query it; the queries are in surface_queries.hpp.
class TriangleMesh {
public:
    static constexpr std::uint32_t max_triangles = 1U << 25;
    /// Of all the instances of one mesh together.
    static constexpr std::uint32_t max_placed_triangles = 0xFFFFFFFE;
    /// Metres from the mesh's origin, on any axis.
    static constexpr float max_coordinate = 1e12F;

    /// Copies the triangles, bit for bit: three indices each, counter-clockwise from the front.
    static Result<TriangleMesh> build(std::span<const Vec3> positions, std::span<const std::uint32_t> indices,
                                      const TriangleMeshOptions& options = {});

    /// A mesh of instances, which stores each prototype once and answers as the mesh of all their triangles would.
    /// Those are numbered instance by instance. A prototype has no instances of its own.
    static Result<TriangleMesh> place(std::span<const TriangleMesh* const> prototypes,
                                      std::span<const MeshInstance> instances, const InstanceOptions& options = {});
    /// Whether an instance may have that matrix: it is finite, scales by 1e-9 to 1e9, and stretches no direction over
    /// about a million times as much as another.
    static bool can_place(const DMat4& matrix);

    /// Gives the prototype that has a number in `InstanceOptions::shared_numbers`, or null.
    using SharedPrototypes = FunctionRef<const TriangleMesh*(std::uint32_t number)>;

    /// Verifies what `bytes()` gave, and borrows it: it must outlive the mesh and start on a multiple of 4 (of 64,
    /// for the best speed). The allocator is used only to list prototypes, and to rebuild a tree whose layout this
    /// release does not have.
    static Result<TriangleMesh> open(Bytes bytes, Allocator* allocator = nullptr, SharedPrototypes shared = {});

    /// The same for the same input on every machine; docs/format/xCOL.md has the layout.
    Bytes bytes() const { return bytes_; }

    std::uint32_t triangle_count() const;
    Aabb bounds() const;
    /// Triangles are numbered as they were given.
    Triangle triangle(std::uint32_t index) const;
    /// 0 if the mesh was given none.
    std::uint16_t material(std::uint32_t index) const;

    /// Both are empty unless it was made by `place`. The prototypes end with the last that an instance uses.
    std::uint32_t instance_count() const;
    std::span<const TriangleMesh> prototypes() const;
    /// As it is stored: the matrix's 3 x 3 is rounded to floats.
    MeshInstance instance(std::uint32_t index) const;

    operator Surface() const& {
        return instanced_ ? Surface(Surface::Kind::instances, instanced_.get())
                          : Surface(Surface::Kind::mesh, bytes_.data());
    }
    operator Surface() const&& = delete;

private:
    friend struct collide_detail::InstancedMesh;
    TriangleMesh() = default;

    struct alignas(64) Line {
        std::byte bytes[64];
    };
    Array<Line> storage_;
    Bytes bytes_;
    Owned<collide_detail::InstancedMesh> instanced_;
};

} // namespace drft
