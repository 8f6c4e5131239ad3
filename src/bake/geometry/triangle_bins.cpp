// Spatial binning in a hierarchical loose grid. A box goes to the cell of its centre, in the lowest tier t whose side,
// 4^t times the grid's, is at least its width. Queries go through a BVH over runs of up to 64 triangles.

#include "bake/geometry/triangle_bins.hpp"

#include "base/internal/try.hpp"

#include <algorithm>
#include <cmath>

namespace drft::bake_detail {

Cell cell_of(const Aabb& box, double size) {
    Cell cell;
    const DVec3 sides = extent(to_double(box)), middle = centre(to_double(box));
    for (; std::max(sides.x, sides.z) > size; size *= 4) ++cell.tier;
    const auto coordinate = [&](double at) {
        return static_cast<std::int64_t>(std::clamp(std::floor(at / size), -1e18, 1e18));
    };
    cell.x = coordinate(middle.x);
    cell.z = coordinate(middle.z);
    return cell;
}

Triangle3f TriangleBins::Source::corners(std::uint32_t triangle) const {
    Triangle3f points;
    for (std::size_t i = 0; i < 3; ++i) {
        points[i] = surface.positions[surface.indices[3 * std::size_t{triangle} + i]];
        if (moves) points[i] = to_float(transform_point(matrix, to_double(points[i])));
    }
    if (mirrors) std::swap(points[1], points[2]);
    return points;
}

Status TriangleBins::add(const Source& source, FunctionRef<const Aabb*(std::uint32_t)> component_bounds_of) {
    constexpr std::uint32_t longest_run = 64;
    const auto number = static_cast<std::uint32_t>(sources.size());
    sources.push_back(source);
    auto current = bins.end();
    for (std::uint32_t triangle = 0; triangle < source.surface.indices.size() / 3; ++triangle) {
        const Aabb box = bounds_of(source.corners(triangle));
        if (!is_finite(extent(box))) return Error(ErrorCode::malformed, "a vertex lies past the range of a float");
        const Aabb* component = component_bounds_of ? component_bounds_of(triangle) : nullptr;
        if (const Cell cell = cell_of(component != nullptr ? *component : box, size_);
            current == bins.end() || current->first != cell)
            current = bins.try_emplace(cell).first;
        if (bins.size() > max_cells_)
            return Error(ErrorCode::limit_exceeded, "the scene covers more than %zu squares of %g: %s", max_cells_,
                         size_, advice_);
        Bin& bin = current->second;
        if (bin.runs.empty() || bin.runs.back().source != number || bin.runs.back().count == longest_run)
            bin.runs.push_back({number, static_cast<std::uint32_t>(bin.triangles.size())});
        ++bin.runs.back().count;
        bin.runs.back().bounds = merge(bin.runs.back().bounds, box);
        bin.triangles.push_back(triangle);
    }
    return {};
}

Status TriangleBins::build_index() {
    std::vector<Aabb> boxes;
    for (auto& [cell, bin] : bins) {
        bin.triangles.shrink_to_fit();
        for (const Run& run : bin.runs) {
            bin.bounds = merge(bin.bounds, run.bounds);
            boxes.push_back(run.bounds);
            runs_.emplace_back(&bin, &run);
        }
        bounds = merge(bounds, bin.bounds);
    }
    DRFT_TRY_ASSIGN(index_, ColliderSet::create());
    DRFT_TRY(index_->add(boxes));
    return {};
}

void TriangleBins::visit(const DAabb& box, FunctionRef<void(const Found&)> found) const {
    std::vector<std::uint32_t> near;
    index_->query(box, [&](std::uint32_t slot) { near.push_back(index_->info(slot).position); });
    std::ranges::sort(near);
    for (const std::uint32_t number : near) {
        const auto [bin, run] = runs_[number];
        for (std::uint32_t index = run->first; index < run->first + run->count; ++index)
            if (const Triangle3f corners = sources[run->source].corners(bin->triangles[index]);
                overlaps(to_double(bounds_of(corners)), box))
                found({*bin, index, corners, sources[run->source].two_sided, sources[run->source].tag});
    }
}

std::vector<Vec3> TriangleBins::corners_of(const Bin& bin) const {
    std::vector<Vec3> corners;
    corners.reserve(3 * bin.triangles.size());
    for (const Run& run : bin.runs)
        for (const std::uint32_t triangle : bin.triangles_of(run))
            for (const Vec3 corner : sources[run.source].corners(triangle)) corners.push_back(corner);
    return corners;
}

} // namespace drft::bake_detail
