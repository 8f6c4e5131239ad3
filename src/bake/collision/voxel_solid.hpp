#pragma once

#include "bake/collision/convex_hull.hpp"

namespace drft::bake_detail {

/// How much empty space a hull takes in, in cells.
struct Concavity {
    double fraction = 0;  ///< Of the hull.
    double max_depth = 0; ///< From the solid.
    double total = 0;     ///< Each empty cell weighted by that distance.
};

/// The cells that a surface touches or encloses, and how far the others are from them.
class VoxelSolid {
public:
    /// The triangles are in the grid's space, clear of its outermost cells.
    VoxelSolid(const Grid& grid, std::span<const Triangle3d> triangles, bool fill);

    /// Exact near the surface too.
    bool contains(DVec3 point) const;
    Concavity concavity_of(const ConvexHull& hull) const;
    std::size_t cell_count() const;
    /// The fraction of the enclosed cell centres that some hull holds; 1 if there are none.
    double coverage_by(std::span<const ConvexHull> hulls) const;

private:
    void empty_containers(std::span<const Triangle3d> bases);
    void measure_depths();
    void list_rows();

    const Grid& grid_;
    std::vector<Triangle3d> closed_;               ///< The surface with its holes closed.
    std::vector<std::vector<std::uint32_t>> rows_; ///< Those of its triangles that each row of cells along x touches.
    std::vector<std::uint8_t> touched_, enclosed_;
    std::vector<std::uint8_t> emptied_; ///< The insides of open containers, and their walls.
    std::vector<std::uint16_t> depths_; ///< In thirds of a cell.
};

} // namespace drft::bake_detail
