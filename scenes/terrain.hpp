#pragma once

#include <drft/base/math.hpp>

#include <cstdint>
#include <vector>

namespace drft::scenes {

struct Triangles {
    std::vector<Vec3> positions;
    std::vector<std::uint32_t> indices;
};

/// A value in [0, 1) for each lattice point of each layer.
double lattice(std::uint64_t layer, std::uint64_t i, std::uint64_t j);
/// The ground of the benchmark workloads, for x and z that are not negative.
double terrain_height(double x, double z);
/// The upward triangles of cells x cells squares, whose vertex (i, j) is number j * (cells + 1) + i.
std::vector<std::uint32_t> grid_indices(std::uint32_t cells);

/// Appends 8 vertices and 12 outward triangles.
void add_box(Triangles& mesh, const Aabb& box);

/// Workload R's mesh: 700 x 700 cells of terrain, then 1,667 boxes of 8 vertices each.
struct RayScene : Triangles {
    std::vector<Aabb> boxes;
};
RayScene ray_scene();

} // namespace drft::scenes
