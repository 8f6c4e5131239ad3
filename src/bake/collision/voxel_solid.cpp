// Solid voxelisation, and the concavity of a hull against it. A cell is solid if the surface touches it, if its winding
// number is positive once the holes are closed, or if a flood fill from outside cannot reach it. A 3-4-5 chamfer
// distance transform gives each empty cell its depth d, and a hull's concavity is the sum of d over its cells.
//
// A hole may also be the mouth of a bin or a pipe, so what can be reached through a wide one is emptied again. A hole
// that faces down is taken for a base that was left out, since nothing falls in through it.

#include "bake/collision/voxel_solid.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>

namespace drft::bake_detail {
namespace {

/// For each corner, the first corner that has the same position.
std::vector<std::uint32_t> weld_corners(std::span<const Triangle3d> triangles) {
    std::vector<std::tuple<float, float, float, std::uint32_t>> sorted;
    sorted.reserve(3 * triangles.size());
    for (const Triangle3d& triangle : triangles)
        for (const DVec3& corner : triangle) sorted.emplace_back(corner.x, corner.y, corner.z, sorted.size());
    std::ranges::sort(sorted);
    std::vector<std::uint32_t> firsts(sorted.size());
    auto first = sorted[0];
    for (const auto& [x, y, z, corner] : sorted) {
        if (first != std::tuple(x, y, z, std::get<3>(first))) first = {x, y, z, corner};
        firsts[corner] = std::get<3>(first);
    }
    return firsts;
}

struct Caps {
    std::vector<Triangle3d> all, bases;
};

/// A fan across each boundary loop: each connected set of edges that no other edge runs back along.
Caps caps_of(std::span<const Triangle3d> triangles) {
    const std::vector<std::uint32_t> vertices = weld_corners(triangles);
    const auto position_of = [&](std::uint32_t corner) { return triangles[corner / 3][corner % 3]; };
    using Edge = std::pair<std::uint32_t, std::uint32_t>;
    std::vector<Edge> edges, reversed, boundary;
    for (std::size_t i = 0; i < vertices.size(); ++i) {
        edges.emplace_back(vertices[i], vertices[i % 3 == 2 ? i - 2 : i + 1]);
        reversed.emplace_back(edges.back().second, edges.back().first);
    }
    std::ranges::sort(edges);
    std::ranges::sort(reversed);
    std::ranges::set_difference(edges, reversed, std::back_inserter(boundary));

    std::vector<std::uint32_t> parents(vertices.size());
    std::iota(parents.begin(), parents.end(), 0U);
    const auto find_root = [&](std::uint32_t vertex) {
        for (; parents[vertex] != vertex; vertex = parents[vertex]) parents[vertex] = parents[parents[vertex]];
        return vertex;
    };
    for (const auto& [from, to] : boundary) parents[find_root(from)] = find_root(to);
    struct Loop {
        DVec3 sum, area;
        double count = 0;
    };
    std::map<std::uint32_t, Loop> loops;
    for (const auto& [from, to] : boundary) {
        Loop& loop = loops[find_root(from)];
        loop.sum += position_of(from);
        loop.area += cross(position_of(to), position_of(from));
        ++loop.count;
    }
    Caps caps;
    for (const auto& [from, to] : boundary) {
        const Loop& loop = loops[find_root(from)];
        caps.all.push_back({position_of(to), position_of(from), loop.sum / loop.count});
        // A steep edge of a base is the side of a doorway.
        if (normalize(loop.area).y < -0.7 && std::fabs(normalize(position_of(to) - position_of(from)).y) < 0.9)
            caps.bases.push_back(caps.all.back());
    }
    return caps;
}

/// Adds to a set of cells each that shares a face, an edge or a corner with one.
std::vector<std::uint8_t> dilate(const Grid& grid, std::vector<std::uint8_t> cells) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const std::vector<std::uint8_t> before = cells;
        for (std::size_t cell = 0; cell < grid.count(); ++cell) {
            const std::size_t layer = grid.coordinates(cell)[axis];
            if (layer > 0) cells[cell] |= before[cell - grid.stride(axis)];
            if (layer + 1 < grid.size[axis]) cells[cell] |= before[cell + grid.stride(axis)];
        }
    }
    return cells;
}

} // namespace

VoxelSolid::VoxelSolid(const Grid& grid, std::span<const Triangle3d> triangles, bool fill)
    : grid_(grid), touched_(grid.count()), enclosed_(grid.count()), emptied_(grid.count()), depths_(grid.count()) {
    for (const Triangle3d& triangle : triangles) {
        const std::size_t cell = grid.cell_at(triangle[0]);
        if (cell == grid.cell_at(triangle[1]) && cell == grid.cell_at(triangle[2]))
            touched_[cell] = 1;
        else
            for_each_touched_cell(grid, triangle, [&](std::size_t reached, DVec3) { touched_[reached] = 1; });
    }
    std::vector<std::uint8_t> outside(grid.count(), 1);
    if (fill) {
        // Winding finds the inside of a surface with holes, and the flood that of one whose faces point any way.
        const Caps caps = caps_of(triangles);
        closed_.assign(triangles.begin(), triangles.end());
        closed_.insert(closed_.end(), caps.all.begin(), caps.all.end());
        enclosed_ = inside_by_winding(grid, closed_);
        if (caps.all.size() > caps.bases.size()) empty_containers(caps.bases);
        outside = flood_from_outside(grid, touched_);
    }
    constexpr std::uint16_t far = 10'000;
    for (std::size_t cell = 0; cell < grid.count(); ++cell)
        depths_[cell] = outside[cell] != 0 && touched_[cell] == 0 && enclosed_[cell] == 0 ? far : 0;
    measure_depths();
    list_rows();
}

/// A morphological opening: a cube of three cells goes wherever it can from outside, and empties what it sweeps.
void VoxelSolid::empty_containers(std::span<const Triangle3d> bases) {
    std::vector<std::uint8_t> walls = touched_;
    for (const Triangle3d& base : bases)
        for_each_touched_cell(grid_, base, [&](std::size_t cell, DVec3) { walls[cell] = 1; });
    std::vector<std::uint8_t> blocked = dilate(grid_, walls);
    for (std::size_t cell = 0; cell < grid_.count(); ++cell)
        blocked[cell] = enclosed_[cell] != 0 ? blocked[cell] : walls[cell];
    std::vector<std::uint8_t> reached = flood_from_outside(grid_, blocked);
    for (std::size_t cell = 0; cell < grid_.count(); ++cell) reached[cell] &= enclosed_[cell];
    // The second step takes in the walls' own cells, which stay solid by being touched.
    emptied_ = dilate(grid_, dilate(grid_, std::move(reached)));
    for (std::size_t cell = 0; cell < grid_.count(); ++cell)
        if (emptied_[cell] != 0) enclosed_[cell] = 0;
}

void VoxelSolid::list_rows() {
    const Grid rows = {{}, 1, {1, grid_.size.y, grid_.size.z}};
    rows_.resize(rows.count());
    for (std::uint32_t i = 0; i < closed_.size(); ++i)
        for_each_touched_cell(rows, closed_[i], [&](std::size_t row, DVec3) { rows_[row].push_back(i); });
}

bool VoxelSolid::contains(DVec3 point) const {
    const std::size_t cell = grid_.cell_at(point);
    if (touched_[cell] == 0) return depths_[cell] == 0;
    if (emptied_[cell] != 0) return false;
    // Cuts often run along the model's own edges, so the line is moved off them.
    const DVec3 from = point + DVec3{0, 1.7e-5, 2.9e-5};
    int winding = 0;
    for (const std::uint32_t triangle : rows_[grid_.cell_at(from) / grid_.size.x]) {
        const DVec3 a = closed_[triangle][0] - from, b = closed_[triangle][1] - from, c = closed_[triangle][2] - from;
        const DVec3 barycentric = {cross(b, c).x, cross(c, a).x, cross(a, b).x};
        const int facing = barycentric.x > 0 ? 1 : -1;
        if (max_component(barycentric * static_cast<double>(-facing)) < 0 &&
            dot(barycentric, {a.x, b.x, c.x}) * facing > 0)
            winding += facing;
    }
    return winding != 0;
}

/// A chamfer transform: steps across a face, an edge and a corner cost 3, 4 and 5.
void VoxelSolid::measure_depths() {
    std::vector<std::pair<std::size_t, std::uint16_t>> earlier;
    for (std::size_t i = 0; i < 13; ++i) {
        const std::size_t x = i % 3, y = i / 3 % 3, z = i / 9;
        earlier.emplace_back(grid_.index(1, 1, 1) - grid_.index(x, y, z), 2 + (x != 1) + (y != 1) + (z != 1));
    }
    // The outermost cells are left out, since no hull reaches them.
    const std::size_t reach = grid_.index(1, 1, 1), count = grid_.count();
    const auto relax = [&](std::size_t cell, bool forward) {
        const Vector3<std::size_t> at = grid_.coordinates(cell);
        if (at.x == 0 || at.y == 0 || at.x + 1 == grid_.size.x || at.y + 1 == grid_.size.y) return;
        for (const auto& [offset, cost] : earlier)
            depths_[cell] = std::min(
                depths_[cell], static_cast<std::uint16_t>(depths_[forward ? cell - offset : cell + offset] + cost));
    };
    for (std::size_t cell = reach; cell + reach < count; ++cell)
        if (depths_[cell] != 0) relax(cell, true);
    for (std::size_t cell = count - reach; cell-- > reach;)
        if (depths_[cell] != 0) relax(cell, false);
}

Concavity VoxelSolid::concavity_of(const ConvexHull& hull) const {
    Concavity concavity;
    double seen = 0, empty = 0;
    const auto add = [&](std::size_t cell, double weight) {
        const double depth = depths_[cell] / 3.0;
        seen += weight;
        empty += depth > 0 ? weight : 0;
        concavity.total += depth * weight;
        concavity.max_depth = std::max(concavity.max_depth, depth);
    };
    hull.for_each_centre(grid_, [&](std::size_t cell) { add(cell, 1); });
    // A thin hull holds no centres, so its faces are looked at too.
    for (const Triangle3d& face : hull.faces)
        for_each_touched_cell(grid_, face, [&](std::size_t cell, DVec3) { add(cell, 0.1); });
    concavity.fraction = seen > 0 ? empty / seen : 0;
    return concavity;
}

std::size_t VoxelSolid::cell_count() const {
    return static_cast<std::size_t>(std::ranges::count(depths_, 0));
}

double VoxelSolid::coverage_by(std::span<const ConvexHull> hulls) const {
    std::vector<std::uint8_t> missed = enclosed_;
    for (const ConvexHull& hull : hulls) hull.for_each_centre(grid_, [&](std::size_t cell) { missed[cell] = 0; });
    const auto all = static_cast<double>(std::ranges::count(enclosed_, 1));
    return all > 0 ? 1 - static_cast<double>(std::ranges::count(missed, 1)) / all : 1;
}

} // namespace drft::bake_detail
