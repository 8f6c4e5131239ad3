#pragma once

#include "scenes/load_scene.hpp"

namespace drft::scenes {

/// Workload W's world, at any size: a square of rolling ground in 2 m cells, with six buildings of their own and
/// twenty-four instanced trees and rocks to each 128 m. One straight lane, from the side x = 0 to the opposite, is
/// clear.
struct Countryside {
    /// Metres; a multiple of 128.
    explicit Countryside(std::uint32_t side);

    static double height(double x, double z);
    /// On the lane, from 0 at its start to 1 at its end.
    static DVec3 lane(double side, double share);

    std::vector<TerrainTile> meshes;
    std::vector<Aabb> buildings; ///< Of their walls.
    std::uint64_t distinct_triangles = 0;
};

} // namespace drft::scenes
