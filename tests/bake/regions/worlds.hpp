#pragma once

#include <drft/import/import.hpp>

#include "scenes/countryside.hpp"
#include "scenes/terrain.hpp"
#include "support/folders.hpp"
#include "tests/bake/baked.hpp"

namespace drft::test {

inline Scene import_glb(const std::string& glb) {
    const auto owner = std::make_shared<std::string>(glb);
    return must(import_scene("world.glb", {bytes_of(*owner), owner}));
}

inline Scene countryside() {
    return import_glb(scenes::tiles_as_glb(scenes::Countryside(128).meshes));
}

/// Closed and with no normals, as one mesh.
inline ScenePrimitive boxes(std::initializer_list<Aabb> list) {
    scenes::Triangles triangles;
    for (const Aabb& box : list) scenes::add_box(triangles, box);
    return {.indices = triangles.indices, .positions = triangles.positions};
}

/// Level ground in cells of 1 m, from the origin.
inline ScenePrimitive lawn(std::uint32_t cells) {
    ScenePrimitive ground = {.indices = scenes::grid_indices(cells)};
    for (std::uint32_t z = 0; z <= cells; ++z)
        for (std::uint32_t x = 0; x <= cells; ++x)
            ground.positions.push_back({static_cast<float>(x), 0, static_cast<float>(z)});
    return ground;
}

/// What DriftEngine's path finder needs of NAVM.
void expect_sound_floor_plan(const NavigationMesh& plan);

} // namespace drft::test
