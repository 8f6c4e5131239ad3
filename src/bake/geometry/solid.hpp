#pragma once

#include "bake/geometry/hull.hpp"

namespace drft::bake_detail {

/// How much empty space a hull takes in, in cells.
struct Waste {
    double share = 0;   ///< Of the hull.
    double deepest = 0; ///< From the solid.
    double total = 0;   ///< Each empty cell weighted by that distance.
};

/// The cells that a surface touches or encloses, and how far the others are from them.
class Solid {
public:
    /// The triangles are in the grid's space, clear of its outermost cells.
    Solid(const Grid& grid, std::span<const Corners> triangles, bool fill);

    /// Whether the point is in a cell of the solid that the surface does not touch.
    bool is_deep_inside(DVec3 point) const {
        return depths_[grid_.cell_at(point)] == 0 && touched_[grid_.cell_at(point)] == 0;
    }
    Waste waste_of(const Hull& hull) const;
    std::size_t cell_count() const;
    /// The share of the enclosed cell centres that some hull holds; 1 if there are none.
    double coverage_by(std::span<const Hull> hulls) const;

private:
    void measure_depths();

    const Grid& grid_;
    std::vector<std::uint8_t> touched_, enclosed_;
    std::vector<std::uint16_t> depths_; ///< In thirds of a cell.
};

} // namespace drft::bake_detail
