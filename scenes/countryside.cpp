#include "scenes/countryside.hpp"

#include "scenes/random.hpp"
#include "scenes/terrain.hpp"

#include <algorithm>
#include <cmath>

namespace drft::scenes {
namespace {

constexpr std::uint32_t plot_side = 128, most_mesh_side = 512;

/// A convex polygon with a normal of its own.
void add_face(TerrainTile& mesh, std::initializer_list<Vec3> corners) {
    const auto first = static_cast<std::uint32_t>(mesh.positions.size());
    const Vec3* at = corners.begin();
    mesh.positions.insert(mesh.positions.end(), corners);
    mesh.normals.resize(mesh.positions.size(), normalize(cross(at[1] - at[0], at[2] - at[0])));
    for (std::uint32_t i = 2; i < corners.size(); ++i)
        mesh.indices.insert(mesh.indices.end(), {first, first + i - 1, first + i});
}

void add_block(TerrainTile& mesh, const Aabb& box) {
    for (const std::string_view face : {"0462", "1375", "0154", "2673", "0231", "4576"}) {
        const auto corner = [&](std::size_t i) { return corner_of(box, static_cast<unsigned>(face[i] - '0')); };
        add_face(mesh, {corner(0), corner(1), corner(2), corner(3)});
    }
}

/// Closed, on an eight-sided base.
void add_cone(TerrainTile& mesh, Vec3 base, float radius, float height) {
    constexpr float slant = 0.70710678F;
    constexpr Vec3 ways[] = {{1, 0, 0},  {slant, 0, -slant}, {0, 0, -1}, {-slant, 0, -slant},
                             {-1, 0, 0}, {-slant, 0, slant}, {0, 0, 1},  {slant, 0, slant}};
    for (std::size_t i = 0; i < 8; ++i) {
        const Vec3 a = base + ways[i] * radius, b = base + ways[(i + 1) % 8] * radius;
        add_face(mesh, {a, b, base + Vec3{0, height, 0}});
        add_face(mesh, {b, a, base});
    }
}

TerrainTile make_ground(std::uint32_t first_x, std::uint32_t first_z, std::uint32_t side) {
    TerrainTile mesh;
    for (std::uint32_t z = first_z; z <= first_z + side; z += 2)
        for (std::uint32_t x = first_x; x <= first_x + side; x += 2) {
            const double y = Countryside::height(x, z);
            mesh.positions.push_back(to_float(DVec3{double(x), y, double(z)}));
            mesh.normals.push_back(
                to_float(normalize(DVec3{y - Countryside::height(x + 1, z), 1, y - Countryside::height(x, z + 1)})));
        }
    mesh.indices = grid_indices(side / 2);
    mesh.color = Vec3{0.2F, 0.3F, 0.08F};
    return mesh;
}

Aabb add_building(TerrainTile& walls, TerrainTile& trim, Vec3 foot, Random& random) {
    const Vec3 half = to_float(DVec3{random.between(4, 9), 0, random.between(4, 9)});
    const auto height = static_cast<float>(random.between(7, 24));
    const Aabb box = {foot - half - Vec3{0, 4, 0}, foot + half + Vec3{0, height, 0}};
    add_block(walls, box);
    add_cone(trim, foot + Vec3{0, height, 0}, std::min(half.x, half.z), 3);
    for (int window = 0; window < 22; ++window) {
        const int storey = window / 6, bay = window / 2 % 3;
        const Vec3 middle =
            foot + Vec3{half.x * 0.6F * static_cast<float>(bay - 1),
                        height * (0.3F + 0.18F * static_cast<float>(storey)), window % 2 == 0 ? half.z : -half.z};
        add_block(trim, {middle - Vec3{0.5F, 0.45F, 0.1F}, middle + Vec3{0.5F, 0.45F, 0.1F}});
    }
    return box;
}

} // namespace

double Countryside::height(double x, double z) {
    return 1.25 * terrain_height(x / 6, z / 6);
}

DVec3 Countryside::lane(double side, double share) {
    const double x = 16 + (side - 32) * share, z = side * (0.37 + 0.26 * share);
    return {x, height(x, z), z};
}

Countryside::Countryside(std::uint32_t side) : meshes(4) {
    constexpr std::size_t walls = 0, trim = 1, tree = 2, rock = 3;
    for (std::size_t i = 0;
         const Vec3 color :
         {Vec3{0.7F, 0.62F, 0.5F}, {0.4F, 0.12F, 0.06F}, {0.04F, 0.14F, 0.04F}, {0.35F, 0.35F, 0.35F}})
        meshes[i++].color = color;
    add_block(meshes[tree], {{-0.2F, -0.5F, -0.2F}, {0.2F, 1.5F, 0.2F}});
    for (const float tier : {0.0F, 1.0F, 2.0F}) add_cone(meshes[tree], {0, 1.5F + 1.6F * tier, 0}, 2 - 0.5F * tier, 3);
    add_cone(meshes[rock], {0, -0.3F, 0}, 1, 1);

    Random random(side);
    const auto clear_of_lane = [&](std::uint32_t first_x, std::uint32_t first_z) {
        for (;;) {
            const DVec3 at = {first_x + random.between(0, plot_side), 0, first_z + random.between(0, plot_side)};
            if (std::fabs(at.z - lane(side, (at.x - 16) / (side - 32)).z) > 18)
                return to_float(at + DVec3{0, height(at.x, at.z), 0});
        }
    };
    for (std::uint32_t z = 0; z < side; z += plot_side)
        for (std::uint32_t x = 0; x < side; x += plot_side) {
            for (int i = 0; i < 6; ++i) {
                const Vec3 foot = clear_of_lane(x, z);
                buildings.push_back(add_building(meshes[walls], meshes[trim], foot, random));
            }
            for (int i = 0; i < 24; ++i) {
                const Vec3 foot = clear_of_lane(x, z);
                const auto scale = static_cast<float>(random.between(0.8, 1.3)),
                           angle = static_cast<float>(random.between(0, 6));
                meshes[i % 3 == 0 ? rock : tree].placements.push_back(
                    compose(foot, axis_angle({0, 1, 0}, angle), Vec3{scale, scale, scale}));
            }
        }
    const std::uint32_t mesh_side = side % most_mesh_side == 0 ? most_mesh_side : side;
    for (std::uint32_t z = 0; z < side; z += mesh_side)
        for (std::uint32_t x = 0; x < side; x += mesh_side) meshes.push_back(make_ground(x, z, mesh_side));
    for (const TerrainTile& mesh : meshes) distinct_triangles += mesh.indices.size() / 3;
}

} // namespace drft::scenes
