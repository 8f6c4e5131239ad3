#pragma once

#include <drft/collide/triangle_mesh.hpp>

#include "collide/mesh/instance_frame.hpp"
#include "collide/mesh/instance_layout.hpp"
#include "collide/mesh/mesh_queries.hpp"

namespace drft::collide_detail {

inline MeshView mesh_view(const TriangleMesh& plain) {
    return MeshView(plain.bytes().data());
}

inline Aabb corner_bounds(const Triangle& triangle) {
    const auto& [a, b, c] = triangle.corners;
    return {min(min(a, b), c), max(max(a, b), c)};
}

/// One instance, ready to be queried.
struct PlacedInstance {
    DRFT_INLINE Vec3 place(Vec3 vertex) const { return to_float(transform_point(matrix, to_double(vertex))); }
    /// One of the prototype's, with its number in the whole mesh and the edge flags of its seams.
    Triangle place(const Triangle& own) const;
    InstanceFrame frame() const { return {matrix, prototype.header().bounds}; }

    /// Of the placed triangles, these are `visit_mesh` and `search_mesh`. They give false once `visit` has.
    bool visit(const Aabb& box, FunctionRef<bool(const Triangle&)> visit) const;
    bool search(const Aabb& box, FunctionRef<bool(const Aabb&)> enter, FunctionRef<bool(const Triangle&)> visit) const;

    MeshView prototype;
    DMat4 matrix;
    std::uint32_t first_triangle;
    std::span<const Seam> seams; ///< By ascending triangle.
    bool mirrors = determinant(matrix) < 0;
};

/// A two-level bounding-volume hierarchy: a tree of instances over the trees of their prototypes. It is what a
/// `Surface` of instances points to, and views the mesh's bytes.
struct InstancedMesh {
    explicit InstancedMesh(Allocator* allocator) : prototypes(allocator) {}

    /// `TriangleMesh::open` for this version.
    static Result<TriangleMesh> open(Bytes bytes, Allocator* allocator, TriangleMesh::SharedPrototypes shared);
    /// One that views the bytes of a plain mesh.
    static TriangleMesh borrow(const TriangleMesh& plain);
    /// Of `InstancedHeader::checksum`, for bytes that hold the lists.
    static std::uint32_t checksum(Bytes bytes);

    DRFT_INLINE PlacedInstance placed(std::uint32_t index) const {
        const InstanceRecord& record = instances[index];
        const std::uint32_t first_seam = index == 0 ? 0 : instances[index - 1].seams_end;
        return {mesh_view(prototypes[record.prototype]), record.matrix(), record.first_triangle,
                seams.subspan(first_seam, record.seams_end - first_seam)};
    }
    MeshInstance instance(std::uint32_t index) const;
    /// These two take a number that is in range.
    std::uint32_t instance_of(std::uint32_t triangle) const;
    Triangle triangle(std::uint32_t index) const;

    // As the functions of mesh_queries.hpp.
    bool visit(const Aabb& box, FunctionRef<bool(const Triangle&)> visit) const;
    void search(const Aabb& box, FunctionRef<bool(const Aabb&)> enter, FunctionRef<bool(const Triangle&)> visit) const;
    void sweep(const SweptVolume& volume, SweepVisitor visit) const;
    void approach(const Aabb& box, float reach, FunctionRef<float(const Triangle&)> visit) const;

    /// A plain mesh whose triangle n runs along the diagonal of instance n's bounds, and so has those bounds.
    std::optional<TriangleMesh> tree;
    Array<TriangleMesh> prototypes;
    std::span<const InstanceRecord> instances;
    std::span<const Seam> seams;
    std::uint32_t triangle_count = 0;
};

/// As `cast_ray_at_mesh`.
DRFT_DECLARE_KERNEL(std::optional<Hit> cast_ray_at_instances(const InstancedMesh& mesh, const Pose& pose,
                                                             const Ray& ray, bool any));

/// The seams of each of the first `count` instances, of a mesh that has none yet.
Result<Array<Array<Seam>>> find_seams(const InstancedMesh& mesh, std::size_t count, Tasks* tasks, Allocator* allocator);

} // namespace drft::collide_detail
