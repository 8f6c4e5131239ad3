#pragma once

#include <drft/base/tasks.hpp>

#include "bake/geometry/triangles.hpp"

#include <optional>
#include <vector>

namespace drft::bake_detail {

struct RemeshSource {
    IndexedTriangles surface = {};
    /// Each has one value a vertex, or one for all, or none for white and unlit.
    std::span<const Vec3> colors = {};
    std::span<const float> emissive = {};
    /// It is drawn at each of these, or once as it is if there are none.
    std::span<const Mat4> placements = {};
};

/// One value a vertex.
struct RemeshResult {
    std::vector<Vec3> positions, normals, colors;
    std::vector<float> emissive;
    std::vector<std::uint32_t> indices;
};

/// A coarse closed mesh round all the sources, sunk a little so that the real surfaces hide it. `cells` is from 4 to
/// 192, along the longest side. It is never empty: there is none if it would have more than `max_triangles`, or if
/// the sources have no extent. The result does not depend on the thread count. `needed` gets the triangles that it has
/// or would have had.
std::optional<RemeshResult> voxel_remesh(std::span<const RemeshSource> sources, unsigned cells,
                                         std::size_t max_triangles, Tasks* tasks, std::size_t* needed = nullptr);

} // namespace drft::bake_detail
