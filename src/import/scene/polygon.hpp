#pragma once

#include <drft/base/math.hpp>

#include <cstdint>
#include <span>
#include <vector>

namespace drft::import_detail {

/// Cuts polygons into triangles, reusing its memory from one to the next.
class Triangulator {
public:
    /// For n >= 3 corners, n - 2 triangles that keep the winding, as places in `corners`; valid until the next call.
    /// They cover a simple polygon exactly, concave or not, and holes that are joined to its rim by doubled edges
    /// stay open. A convex polygon becomes a fan from its first corner.
    std::span<const std::uint32_t> cut(std::span<const DVec3> corners);

    /// The same for `count` corners at `position(0)` and so on.
    template <class Position>
    std::span<const std::uint32_t> cut(std::size_t count, const Position& position) {
        gathered_.clear();
        for (std::size_t i = 0; i < count; ++i) gathered_.push_back(position(i));
        return cut(gathered_);
    }

private:
    struct Corner {
        DVec2 at;
        std::uint32_t before, after;
        bool cut_off;
    };

    bool flatten(std::span<const DVec3> corners);
    double turn(std::uint32_t corner) const;
    void sort_into_cells();
    std::size_t cell_along(double offset) const;
    bool is_ear(std::uint32_t corner);
    void cut_ears();

    std::vector<DVec3> gathered_;
    std::vector<Corner> ring_; ///< Counter-clockwise, in the unit square.
    std::vector<std::uint32_t> triangles_;
    /// The corners that are not convex, the only ones that can spoil an ear, by the cell of a square grid.
    std::vector<std::uint32_t> cell_starts_, cell_corners_;
    std::size_t cells_across_ = 1;
    std::uint64_t work_ = 0;
};

} // namespace drft::import_detail
