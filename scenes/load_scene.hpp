#pragma once

#include <drft/base/math.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace drft::scenes {

/// 50 x 50 cells of rough terrain: 2,601 vertices and 5,000 triangles.
struct TerrainTile {
    std::vector<Vec3> positions, normals;
    std::vector<Vec2> uvs;
    std::vector<std::uint32_t> indices;
    // These two are for other scenes that go to a GLB, whose meshes need no UVs.
    std::optional<Vec3> color = {};
    std::vector<Mat4> placements = {};
};

/// Workload L: tiles in rows of 20.
std::vector<TerrainTile> load_scene(std::uint32_t tile_count = 200);

/// Tile after tile: positions, normals, uvs and indices. It is the GLB's buffer.
std::string tile_buffer(std::span<const TerrainTile> tiles);
/// The 64-bit FNV-1a of that buffer for the 200 tiles.
inline constexpr std::uint64_t load_scene_checksum = 0xAD0F9A17E16B74BA;

/// Whole files: a node, a mesh and four accessors for each tile; or an object for each, to six decimals.
std::string tiles_as_glb(std::span<const TerrainTile> tiles);
std::string tiles_as_obj(std::span<const TerrainTile> tiles);

} // namespace drft::scenes
