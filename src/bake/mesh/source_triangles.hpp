// The source's exact triangles in world space, with morph targets at their resting weights.

#pragma once

#include "bake/geometry/triangle_bins.hpp"
#include "bake/mesh/layout.hpp"
#include "bake/mesh/triangle_soup.hpp"

namespace drft::bake_detail {

/// `morphed` starts empty, and holds the positions if they are not the primitive's own.
IndexedTriangles morphed_triangles(const ScenePrimitive& primitive, FunctionRef<float(std::size_t target)> weight_of,
                                   std::vector<Vec3>& morphed);

/// Takes an instance's primitive to the world.
DMat4 matrix_at_rest(const MeshLayout& layout, const PrimitiveInstance& instance);

/// Adds one instance's, taken on from world space by `then`. `purpose` names the soup if it outgrows a limit.
Status add_to_soup(BakeContext& context, const MeshLayout& layout, const PrimitiveInstance& instance,
                   const char* purpose, TriangleSoup& soup, const DMat4& then = {});

/// Calls `visit` with those of each instance that is drawn, one at a time, until it gives false.
Status visit_drawn_triangles(const MeshLayout& layout, FunctionRef<bool(IndexedTriangles)> visit);

/// Adds those of the instances that are `chosen`, and builds the index. Each is tagged with its material or, if it is
/// not drawn, UINT32_MAX. The bins borrow the layout's arrays.
Status fill_bins(BakeContext& context, const MeshLayout& layout, FunctionRef<bool(const PrimitiveInstance&)> chosen,
                 TriangleBins& bins);

} // namespace drft::bake_detail
