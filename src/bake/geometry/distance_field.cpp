#include "bake/geometry/distance_field.hpp"

#include "bake/geometry/grid.hpp"
#include "collide/convex/narrow_phase.hpp"

#include <algorithm>
#include <cmath>

namespace drft::bake_detail {
namespace {

constexpr double most_samples = 512.0 * 512 * 512;
constexpr double margin = 2;

/// Nearest-triangle searches, in a grid's space.
class NearestTree {
public:
    explicit NearestTree(std::span<const Corners> triangles) : triangles_(triangles) {
        items_.reserve(triangles.size());
        for (std::size_t i = 0; i < triangles.size(); ++i) {
            Aabb box;
            for (const DVec3& corner : triangles[i]) box = merge(box, to_float(corner));
            items_.push_back({box, static_cast<std::uint32_t>(i)});
        }
        nodes_.resize(1);
        build(0, 0, items_.size());
    }

    /// `nearest` comes in as a guess, and goes out as the triangle that was found.
    double distance(DVec3 point, std::uint32_t& nearest) const {
        const Vec3 rough = to_float(point);
        double best = distance_to(point, nearest);
        float reach = worth_reaching(best);
        std::pair<std::uint32_t, float> waiting[64] = {{0, 0}};
        for (std::size_t count = 1; count > 0;) {
            const auto [index, gap] = waiting[--count];
            if (gap >= reach) continue;
            const Node& node = nodes_[index];
            if (node.count == 0) {
                std::pair near = {node.first, squared_gap(nodes_[node.first].box, rough)};
                std::pair far = {node.first + 1, squared_gap(nodes_[node.first + 1].box, rough)};
                if (far.second < near.second) std::swap(near, far);
                waiting[count++] = far;
                waiting[count++] = near;
            }
            for (const Item& item : std::span(items_).subspan(node.count == 0 ? 0 : node.first, node.count)) {
                if (squared_gap(item.box, rough) >= reach) continue;
                const double found = distance_to(point, item.triangle);
                if (found >= best) continue;
                best = found;
                reach = worth_reaching(best);
                nearest = item.triangle;
            }
        }
        return best;
    }

private:
    struct Item {
        Aabb box;
        std::uint32_t triangle;
    };
    struct Node {
        Aabb box;
        std::uint32_t first = 0, count = 0; ///< Its items, or with a count of 0 its two children.
    };

    /// Squared. Far from the surface a great many triangles are nearly the nearest, and any of them will do.
    static float worth_reaching(double best) {
        const double reach = best > margin + 0.01 ? best - 0.009 : best;
        return static_cast<float>(reach * reach);
    }

    static float squared_gap(const Aabb& box, Vec3 point) {
        const Vec3 gap = max(max(box.min - point, point - box.max), {});
        return dot(gap, gap);
    }

    double distance_to(DVec3 point, std::uint32_t triangle) const {
        const auto& [a, b, c] = triangles_[triangle];
        return length(point - collide_detail::closest_on_triangle(point, a, b, c));
    }

    void build(std::size_t index, std::size_t first, std::size_t count) {
        const std::span<Item> items = std::span(items_).subspan(first, count);
        Aabb box, centres;
        for (const Item& item : items) {
            box = merge(box, item.box);
            centres = merge(centres, centre(item.box));
        }
        if (count <= 4) {
            std::ranges::sort(items, {}, &Item::triangle);
            nodes_[index] = {box, static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(count)};
            return;
        }
        const Vec3 sides = extent(centres);
        const std::size_t axis = sides.x >= sides.y && sides.x >= sides.z ? 0 : sides.y >= sides.z ? 1 : 2;
        std::ranges::nth_element(
            items, items.begin() + static_cast<std::ptrdiff_t>(count / 2), {},
            [&](const Item& item) { return std::pair(item.box.min[axis] + item.box.max[axis], item.triangle); });
        const std::size_t children = nodes_.size();
        nodes_.resize(children + 2);
        nodes_[index] = {box, static_cast<std::uint32_t>(children), 0};
        build(children, first, count / 2);
        build(children + 1, first + count / 2, count - count / 2);
    }

    std::span<const Corners> triangles_;
    std::vector<Item> items_;
    std::vector<Node> nodes_;
};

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

} // namespace

Result<SampledField> sample_distances(const Surface& surface, double voxel_size, Tasks* tasks) {
    if (!(voxel_size > 0)) return Error(ErrorCode::invalid_argument, "a distance field's voxel size must be above 0");
    const DAabb bounds = bounds_of(surface);
    if (surface.indices.size() < 3 || !(max_component(extent(bounds)) > 0))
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
    const std::vector<Corners> triangles = triangles_in(grid, surface);
    const std::vector<std::uint8_t> inside = enclosed_centres(grid, triangles, threads);
    const NearestTree tree(triangles);
    field.samples.resize(grid.count());
    threads.parallel_for(grid.count(), 4096, [&](std::size_t begin, std::size_t end, unsigned) {
        std::uint32_t nearest = 0;
        for (std::size_t cell = begin; cell < end; ++cell) {
            const auto distance = static_cast<float>(tree.distance(grid.centre_of(cell), nearest) * step);
            field.samples[cell] = inside[cell] != 0 ? 0 - distance : distance;
        }
    });
    return field;
}

} // namespace drft::bake_detail
