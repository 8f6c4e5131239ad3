#pragma once

#include <drft/base/array.hpp>
#include <drft/collide/collider_set.hpp>
#include <drft/collide/triangle_mesh.hpp>
#include <drft/format/reader.hpp>

#include <span>

namespace drft {

/// All the collision that a file holds, in the file's own space. No other chunk is touched.
class FileCollision {
public:
    /// Stored meshes are verified and then queried where they lie, so `file` must outlive the result. A file without
    /// any has a tree built for each region's collision triangles. A file with no collision gives an empty result.
    static Result<FileCollision> open(const LazyFile& file, Allocator* allocator = nullptr);
    /// From those of these chunks that are xCOL, xPRO, REGN or COLL, as a `GroundKeeper` is given them. The bytes of
    /// xCOL and xPRO must outlive the result.
    static Result<FileCollision> open(std::span<const Chunk> chunks, Allocator* allocator = nullptr);

    std::span<const TriangleMesh> meshes() const { return meshes_; }
    /// Together they make one compound body.
    std::span<const ConvexShape> hulls() const { return hulls_; }
    /// The meshes and then the hulls, for `ColliderSet::add`. The set borrows the meshes from this object.
    std::span<const Collider> colliders() const { return colliders_; }

private:
    explicit FileCollision(Allocator* allocator)
        : prototypes_(allocator), meshes_(allocator), hulls_(allocator), colliders_(allocator) {}

    Array<TriangleMesh> prototypes_, meshes_;
    Array<ConvexShape> hulls_;
    Array<Collider> colliders_;
};

} // namespace drft
