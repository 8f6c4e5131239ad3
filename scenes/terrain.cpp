#include "scenes/terrain.hpp"

#include "scenes/random.hpp"

#include <cmath>
#include <string_view>

namespace drft::scenes {
namespace {

double mix(double from, double to, double t) {
    return from + (to - from) * t;
}

double ease(double t) {
    return t * t * (3 - 2 * t);
}

double noise(std::uint64_t layer, double x, double z) {
    const auto i = static_cast<std::uint64_t>(x), j = static_cast<std::uint64_t>(z);
    const double a = ease(x - std::floor(x)), b = ease(z - std::floor(z));
    return mix(mix(lattice(layer, i, j), lattice(layer, i + 1, j), a),
               mix(lattice(layer, i, j + 1), lattice(layer, i + 1, j + 1), a), b);
}

} // namespace

double lattice(std::uint64_t layer, std::uint64_t i, std::uint64_t j) {
    return Random((layer << 40) + (j << 20) + i).uniform();
}

double terrain_height(double x, double z) {
    return 20 * noise(1, x / 64, z / 64) + 4 * noise(2, x / 16, z / 16) + 0.5 * noise(3, x / 2, z / 2);
}

std::vector<std::uint32_t> grid_indices(std::uint32_t cells) {
    std::vector<std::uint32_t> indices;
    indices.reserve(std::size_t{6} * cells * cells);
    for (std::uint32_t j = 0; j < cells; ++j) {
        for (std::uint32_t i = 0; i < cells; ++i) {
            const std::uint32_t a = j * (cells + 1) + i, b = a + 1, c = a + cells + 1, d = c + 1;
            indices.insert(indices.end(), {a, c, b, b, c, d});
        }
    }
    return indices;
}

void add_box(Triangles& mesh, const Aabb& box) {
    const auto first = static_cast<std::uint32_t>(mesh.positions.size());
    for (unsigned corner = 0; corner < 8; ++corner) mesh.positions.push_back(corner_of(box, corner));
    for (const char corner : std::string_view("046062137175015054267273023031457476"))
        mesh.indices.push_back(first + static_cast<std::uint32_t>(corner - '0'));
}

RayScene ray_scene() {
    constexpr std::uint32_t cells = 700;
    RayScene scene;
    for (std::uint32_t j = 0; j <= cells; ++j) {
        for (std::uint32_t i = 0; i <= cells; ++i) {
            const double x = i, z = j;
            scene.positions.push_back(to_float(DVec3{x, terrain_height(x, z), z}));
        }
    }
    scene.indices = grid_indices(cells);

    Random random(1);
    for (int n = 0; n < 1667; ++n) {
        const double x = random.between(5, 695);
        const double z = random.between(5, 695);
        const DVec3 half = {random.between(0.25, 2), random.between(0.25, 2), random.between(0.25, 2)};
        const DVec3 middle = {x, terrain_height(x, z) + half.y / 2, z};
        scene.boxes.push_back({to_float(middle - half), to_float(middle + half)});
        add_box(scene, scene.boxes.back());
    }
    return scene;
}

} // namespace drft::scenes
