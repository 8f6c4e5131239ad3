#pragma once

#include "collide/mesh/mesh_build.hpp"

namespace drft::collide_detail {

/// The front's normal in double precision, or zero for a degenerate triangle.
inline DVec3 face_normal(Vec3 a, Vec3 b, Vec3 c) {
    const DVec3 area = cross(to_double(b) - to_double(a), to_double(c) - to_double(a));
    const double size = length(area);
    return size > 1e-12 ? area / size : DVec3{};
}

/// Whether a neighbour that shares the edge from `from` to `to`, and has `far` as its third corner, goes on flat or
/// rises from the triangle with that `normal`.
inline bool continues_surface(Vec3 from, Vec3 to, DVec3 normal, Vec3 far) {
    constexpr double flat = 1e-5; // metres
    const DVec3 offset = to_double(far) - to_double(from);
    const double height = dot(normal, offset);
    // The back of a two-sided sheet lies in the plane too, but on the triangle's own side of the edge.
    return height > flat || (height >= -flat && dot(cross(to_double(to) - to_double(from), normal), offset) > 0);
}

/// Metres within which a triangle counts as meeting an edge whose coordinates are as large as `reach`: a tenth of a
/// millimetre, or more than rounding moves a vertex.
inline double seam_tolerance(double reach) {
    return 0x1p-22 * reach > 1e-4 ? 0x1p-22 * reach : 1e-4;
}

/// Visits the triangles whose bounds touch a box, until the visitor gives false.
using TriangleQuery = FunctionRef<void(const Aabb& box, FunctionRef<bool(const Triangle&)> visit)>;

/// What `classify_edges` says of one edge, of the triangle with that `normal`, among those that a query finds.
bool is_convex_among(TriangleQuery query, Vec3 from, Vec3 to, DVec3 normal);

/// Each triangle's `Triangle::convex_edges`, and then each two-sided one's `back_convex_edges`. `mesh` holds the same
/// triangles and sides.
Result<Array<std::uint8_t>> classify_edges(const IndexedTriangles& fronts, std::span<const std::uint8_t> two_sided,
                                           MeshView mesh, Allocator* allocator);

} // namespace drft::collide_detail
