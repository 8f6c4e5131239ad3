#pragma once

#include "bake/context.hpp"
#include "bake/geometry/triangles.hpp"

namespace drft::bake_detail {

/// Triangles gathered from many meshes, in world space.
struct TriangleSoup {
    std::vector<Vec3> positions;
    std::vector<std::uint32_t> indices;

    operator IndexedTriangles() const { return {positions, indices}; }

    /// Keeps fronts facing out under a mirror. `purpose` names it if it outgrows a limit.
    Status add(BakeContext& context, IndexedTriangles triangles, const DMat4& matrix, const char* purpose);
    /// The same, for a soup that is soon emptied and so is not charged to the budget.
    Status append(IndexedTriangles triangles, const DMat4& matrix, const char* purpose);
};

} // namespace drft::bake_detail
