// A signed distance field on a regular grid: d(p) = s(p) min over triangles T of dist(p, T). The magnitude is a BVH
// query that starts from the previous sample's triangle. The sign s is ray stabbing: three axis lines vote.

#include "bake/geometry/distance_sampling.hpp"

#include "bake/geometry/grid.hpp"
#include "bake/geometry/instance_bvh.hpp"

#include <algorithm>
#include <cmath>

namespace drft::bake_detail {
namespace {

constexpr double most_samples = 512.0 * 512 * 512;
constexpr double margin = 2;

DVec3 samples_for(DVec3 sides, double step) {
    // A side that is a whole number of steps must not gain one by rounding.
    const auto along = [&](double side) { return std::ceil(side / step * (1 - 1e-9)) + 2 * margin + 1; };
    return {along(sides.x), along(sides.y), along(sides.z)};
}

double step_for(DVec3 sides, double voxel_size) {
    // Likewise, for sides that were rounded to f32.
    return max_component(sides) / std::max(1.0, std::ceil(max_component(sides) / voxel_size * (1 - 1e-6)));
}

bool fits(DVec3 sides, double voxel_size) {
    const DVec3 samples = samples_for(sides, step_for(sides, voxel_size));
    return samples.x * samples.y * samples.z <= most_samples;
}

template <class Visit>
void for_each_placed(std::span<const InstancedTriangles> meshes, const DMat4& from_world, const Visit& visit) {
    std::vector<DVec3> points;
    for (const auto& [triangles, placements] : meshes)
        for (const DMat4& placement : placements) {
            const DMat4 matrix = from_world * placement;
            points.clear();
            for (const Vec3 point : triangles.positions) points.push_back(transform_point(matrix, to_double(point)));
            const std::span<const std::uint32_t> indices = triangles.indices;
            for (std::size_t i = 0; i < indices.size(); i += 3)
                visit(Triangle3d{points[indices[i]], points[indices[i + 1]], points[indices[i + 2]]});
        }
}

} // namespace

Result<SampledField> sample_distances(const IndexedTriangles& surface, double voxel_size, Tasks* tasks,
                                      std::span<const InstancedTriangles> instanced) {
    if (!(voxel_size > 0)) return Error(ErrorCode::invalid_argument, "a distance field's voxel size must be above 0");
    DAabb bounds = bounds_of(surface);
    for_each_placed(instanced, {}, [&](const Triangle3d& triangle) { bounds = merge(bounds, bounds_of(triangle)); });
    if (is_empty(bounds) || !(max_component(extent(bounds)) > 0))
        return Error(ErrorCode::invalid_argument, "a distance field needs triangles that have some extent");
    const DVec3 sides = extent(bounds);
    if (!fits(sides, voxel_size)) {
        double enough = std::max(voxel_size, max_component(sides) / most_samples);
        while (!fits(sides, enough)) enough *= 1.02;
        return Error(ErrorCode::limit_exceeded,
                     "a distance field of voxel size %g would pass 512^3 samples; %.3g would do", voxel_size,
                     enough * 1.01);
    }

    const double step = step_for(sides, voxel_size);
    const DVec3 samples = samples_for(sides, step);
    SampledField field;
    field.bounds.min = to_float(bounds.min - DVec3{margin, margin, margin} * step);
    field.bounds.max = to_float(to_double(field.bounds.min) + (samples - DVec3{1, 1, 1}) * step);
    // The samples are the centres of this grid's cells.
    Grid grid = {to_double(field.bounds.min) - DVec3{0.5, 0.5, 0.5} * step, step, {}};
    for (std::size_t axis = 0; axis < 3; ++axis)
        grid.size[axis] = field.dims[axis] = static_cast<std::uint32_t>(samples[axis]);
    if (!is_finite(field.bounds.min) || !is_finite(field.bounds.max) ||
        max_component(abs(to_double(field.bounds.min) - bounds.min)) > (margin + 0.5) * step)
        return Error(ErrorCode::invalid_argument, "a voxel size of %g is too fine for 32-bit floats this far out",
                     voxel_size);

    Tasks& threads = tasks_or_serial(tasks);
    const std::vector<Triangle3d> triangles = triangles_in(grid, surface);
    const auto stream = [&](FunctionRef<void(const Triangle3d&)> visit) {
        std::ranges::for_each(triangles, visit);
        for_each_placed(instanced, grid.from_world(), visit);
    };
    const std::vector<std::uint8_t> inside = inside_by_vote(grid, stream, threads);
    constexpr double exact_within = margin + 0.01, tolerance = 0.009;
    const TriangleBvh bvh(triangles, exact_within, tolerance);
    const InstanceBvh instances(grid, instanced, exact_within, tolerance);
    field.samples.resize(grid.count());
    threads.parallel_for(grid.count(), 4096, [&](std::size_t begin, std::size_t end, unsigned) {
        std::uint32_t nearest = 0;
        InstanceBvh::Guess guess;
        for (std::size_t cell = begin; cell < end; ++cell) {
            const DVec3 point = grid.centre_of(cell);
            double cells = instances.distance(point, guess, INFINITY);
            if (!triangles.empty()) cells = bvh.distance(point, nearest, cells);
            const auto distance = static_cast<float>(cells * step);
            field.samples[cell] = inside[cell] != 0 ? 0 - distance : distance;
        }
    });
    return field;
}

} // namespace drft::bake_detail
