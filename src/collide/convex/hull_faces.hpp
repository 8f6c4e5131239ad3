#pragma once

#include "collide/internal/quickhull.hpp"

namespace drft::collide_detail {

/// The faces of at most 64 points. Indices are those of the points.
struct HullFaces {
    std::uint32_t count = 0;
    std::uint16_t loop_starts[Polytope::max_faces + 1] = {};
    std::uint8_t loops[2 * Polytope::max_edges];
    DVec3 normals[Polytope::max_faces];

    std::span<const std::uint8_t> loop(std::size_t face) const {
        return {loops + loop_starts[face], loops + loop_starts[face + 1]};
    }
};

/// For a frame of two or three dimensions. Triangles within the frame's flatness of a plane are joined, as long as
/// the face stays convex, and a point in the middle of a face or an edge is in no loop.
void find_faces(std::span<const Vec3> points, const CloudFrame& frame, HullFaces& faces);

/// Returns how many there are.
std::uint32_t find_edges(const HullFaces& faces, std::span<PolytopeEdge, Polytope::max_edges> edges);

} // namespace drft::collide_detail
