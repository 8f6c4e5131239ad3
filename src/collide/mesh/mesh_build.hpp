#pragma once

#include <drft/base/array.hpp>
#include <drft/base/result.hpp>

#include "collide/mesh/mesh_layout.hpp"

#include <span>

namespace drft::collide_detail {

struct IndexedTriangles {
    std::size_t count() const { return indices.size() / 3; }
    const Vec3& corner(std::size_t triangle, std::size_t corner) const {
        return positions[indices[3 * triangle + corner]];
    }

    std::span<const Vec3> positions;
    std::span<const std::uint32_t> indices;
};

/// The sections of a mesh that depend on its tree. Every edge is marked convex.
struct BuiltTree {
    Aabb bounds;
    Array<TreeNode> nodes;
    Array<std::uint32_t> packets;
};

/// Refuses an index out of range, and a vertex in use that is not finite or lies too far out.
Result<BuiltTree> build_tree(const IndexedTriangles& triangles, Allocator* allocator);

} // namespace drft::collide_detail
