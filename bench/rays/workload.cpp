#include "workload.hpp"

#include "harness/harness.hpp"
#include "scenes/random.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace drft::bench {
namespace {

std::vector<Cast> make_rays() {
    scenes::Random random(2);
    std::vector<Cast> rays(1'000'000);
    for (Cast& ray : rays) {
        const double x = 700 * random.uniform();
        const double z = 700 * random.uniform();
        const double y = scenes::terrain_height(x, z) + 1 + 9 * random.uniform();
        ray = {to_float(DVec3{x, y, z}), to_float(random.direction())};
    }
    return rays;
}

std::vector<Cast> make_sweeps(const std::vector<Aabb>& boxes) {
    scenes::Random random(3);
    std::vector<Cast> sweeps;
    while (sweeps.size() < 100'000) {
        const double x = random.between(10, 690);
        const double z = random.between(10, 690);
        const double y = scenes::terrain_height(x, z) + 1.5 + random.uniform();
        const DVec3 direction = random.direction();
        const auto is_under = [&](const Aabb& box) {
            return (x >= box.min.x - 0.5) & (x <= box.max.x + 0.5) & (z >= box.min.z - 0.5) & (z <= box.max.z + 0.5);
        };
        if (std::none_of(boxes.begin(), boxes.end(), is_under))
            sweeps.push_back({to_float(DVec3{x, y, z}), to_float(direction * 4.0)});
    }
    return sweeps;
}

} // namespace

RayWorkload regular_workload() {
    const scenes::RayScene scene = scenes::ray_scene();
    RayWorkload workload = {{scene.positions, scene.indices}, make_rays(), make_sweeps(scene.boxes)};
    require_checksum("R's vertices", std::as_bytes(std::span(scene.positions)), 0x05b4bd0153065f04);
    require_checksum("R's indices", std::as_bytes(std::span(scene.indices)), 0x02c8073c757da767);
    require_checksum("R's rays", std::as_bytes(std::span(workload.rays)), 0x4cdec6ef0daa731e);
    require_checksum("R's sweeps", std::as_bytes(std::span(workload.sweeps)), 0x9c92b9f866dae6d8);
    return workload;
}

RayWorkload irregular_workload(const RayWorkload& regular) {
    RayWorkload workload = {regular.mesh, regular.rays, {}};
    scenes::Random random(7);
    const DQuat turn = to_double(axis_angle(normalize(Vec3{1, 2, 3}), 0.7F));
    for (Vec3& point : workload.mesh.positions) point = to_float(rotate(turn, to_double(point) + random.in_cube(0.3)));
    for (Cast& ray : workload.rays)
        ray = {to_float(rotate(turn, to_double(ray.origin))), to_float(rotate(turn, to_double(ray.vector)))};
    std::uint32_t* const indices = workload.mesh.indices.data();
    for (std::size_t left = workload.mesh.indices.size() / 3; left > 1; --left) {
        const std::size_t chosen = random.below(left);
        for (std::size_t i = 0; i < 3; ++i) std::swap(indices[3 * (left - 1) + i], indices[3 * chosen + i]);
    }
    return workload;
}

RayWorkload crowded_workload() {
    constexpr std::uint32_t cells = 32;
    constexpr double half_side = 18;
    const std::vector<std::uint32_t> grid = scenes::grid_indices(cells);
    scenes::Random random(5);
    RayWorkload workload;
    for (int ball = 0; ball < 500; ++ball) {
        const DVec3 centre = random.in_cube(half_side);
        const double radius = 1 + random.uniform();
        const auto first = static_cast<std::uint32_t>(workload.mesh.positions.size());
        for (const std::uint32_t index : grid) workload.mesh.indices.push_back(first + index);
        for (std::uint32_t row = 0; row <= cells; ++row)
            for (std::uint32_t column = 0; column <= cells; ++column) {
                const double down = std::numbers::pi * row / cells, round = 2 * std::numbers::pi * column / cells;
                const DVec3 way = {std::sin(down) * std::cos(round), std::cos(down), std::sin(down) * std::sin(round)};
                workload.mesh.positions.push_back(to_float(centre + way * radius));
            }
    }
    workload.rays.resize(1'000'000);
    for (Cast& ray : workload.rays) ray = {to_float(random.in_cube(half_side)), to_float(random.direction())};
    return workload;
}

RayWorkload small_workload() {
    constexpr std::uint32_t cells = 50;
    RayWorkload workload = {{{}, scenes::grid_indices(cells)}, {}, {}};
    Aabb bounds;
    for (std::uint32_t row = 0; row <= cells; ++row)
        for (std::uint32_t column = 0; column <= cells; ++column) {
            const double round = 2 * std::numbers::pi * (row % cells) / cells;
            const double about = 2 * std::numbers::pi * (column % cells) / cells;
            const double thickness = 0.3 + 0.06 * std::sin(5 * round) * std::cos(3 * about);
            const double radius = 0.7 + thickness * std::cos(about);
            const double y = thickness * std::sin(about) + 0.2 * std::sin(2 * round);
            workload.mesh.positions.push_back(to_float(DVec3{radius * std::cos(round), y, radius * std::sin(round)}));
            bounds = merge(bounds, workload.mesh.positions.back());
        }
    scenes::Random random(9);
    workload.rays.resize(1'000'000);
    for (Cast& ray : workload.rays) {
        const DVec3 target = random.in_cube(1) * to_double(bounds.max), way = random.direction();
        ray = {to_float(target - way * random.between(1, 10)), to_float(way)};
    }
    return workload;
}

} // namespace drft::bench
