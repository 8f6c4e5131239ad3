#pragma once

#include <drft/base/function_ref.hpp>
#include <drft/base/tasks.hpp>

#include "bake/geometry/triangles.hpp"

#include <vector>

namespace drft::bake_detail {

/// Cubic cells, x running fastest. In the grid's own space cell (i, j, k) reaches from (i, j, k) to one more.
struct Grid {
    DVec3 origin;
    double step = 1;
    Vector3<std::size_t> size;

    std::size_t count() const { return size.x * size.y * size.z; }
    std::size_t index(std::size_t x, std::size_t y, std::size_t z) const { return x + size.x * (y + size.y * z); }
    std::size_t stride(std::size_t axis) const { return axis == 0 ? 1 : axis == 1 ? size.x : size.x * size.y; }
    Vector3<std::size_t> coordinates(std::size_t cell) const {
        return {cell % size.x, cell / size.x % size.y, cell / size.x / size.y};
    }
    DVec3 centre_of(std::size_t cell) const {
        const Vector3<std::size_t> at = coordinates(cell);
        return {static_cast<double>(at.x) + 0.5, static_cast<double>(at.y) + 0.5, static_cast<double>(at.z) + 0.5};
    }
    /// The nearest layer of cells to a coordinate in the grid's space.
    std::size_t layer(std::size_t axis, double at) const {
        return at >= static_cast<double>(size[axis]) ? size[axis] - 1 : at > 0 ? static_cast<std::size_t>(at) : 0;
    }
    std::size_t cell_at(DVec3 point) const { return index(layer(0, point.x), layer(1, point.y), layer(2, point.z)); }
    DVec3 to_grid(Vec3 point) const { return (to_double(point) - origin) / step; }
    DMat4 from_world() const { return compose(-origin / step, DQuat(), DVec3{1, 1, 1} / step); }
};

/// Calls its argument with each triangle, in a grid's space. Several threads may call it at once.
using TriangleStream = FunctionRef<void(FunctionRef<void(const Triangle3d&)>)>;

/// Of the vertices that triangles use.
DAabb bounds_of(const IndexedTriangles& surface);
/// The triangles in the grid's space.
std::vector<Triangle3d> triangles_in(const Grid& grid, const IndexedTriangles& surface);

/// Calls `visit` once for each cell that a triangle in the grid's space touches, with a point of the triangle there.
void for_each_touched_cell(const Grid& grid, const Triangle3d& triangle, FunctionRef<void(std::size_t, DVec3)> visit);

/// 1 for the cells that can be reached from cell 0, through faces, without entering one that is blocked.
std::vector<std::uint8_t> flood_from_outside(const Grid& grid, std::span<const std::uint8_t> blocked);

/// 1 for the cells whose centres the triangles enclose. The line through a centre along each axis votes: by a winding
/// number other than 0 if it meets as many fronts as backs, and otherwise by parity. One that goes in and never comes
/// out abstains. So solids may overlap, faces may point either way, a box with no lid is solid, and a sheet encloses
/// nothing.
std::vector<std::uint8_t> inside_by_vote(const Grid& grid, TriangleStream triangles, Tasks& tasks);

/// 1 for the cells whose centres lie behind more of a closed surface's faces than they lie in front of.
std::vector<std::uint8_t> inside_by_winding(const Grid& grid, std::span<const Triangle3d> triangles);

} // namespace drft::bake_detail
