#pragma once

#include "bake/bins.hpp"
#include "format/internal/navigation_patch.hpp"

namespace drft::bake_detail {

using format_detail::IndexRange;
using format_detail::no_ordinal;

/// The voxels that suit an agent. Column (x, z) reaches from x and z times `cell` to one more.
struct Voxels {
    static constexpr int tile_side = 128;

    explicit Voxels(const BakeAgent& agent);

    float cell, layer; ///< Across and up.
    int radius, height, climb;
    int ledge;       ///< The layers by which the ground may differ over two cells.
    double least_up; ///< Of a walkable normal.
    double steepest; ///< The rise over run that is sure to stay joined: the agent's slope, if the cells allow.
    /// Columns round a tile that are looked at too, so that it ends as its neighbour begins.
    int border() const { return radius + 3; }
};

/// A corner of a polygon, and the edge that starts at it.
struct NavigationCorner {
    std::int32_t x = 0, z = 0; ///< In cells.
    float y = 0;
    /// Names the edge among those that two polygons share: at first within its tile, and then among all.
    std::uint32_t seam = no_ordinal;
};

/// In square cells: positive if they run clockwise seen from above.
std::int64_t twice_area(std::span<const NavigationCorner> corners);

/// One square of the navigation mesh, as Recast gives it.
struct NavigationTile {
    struct Polygon {
        std::vector<NavigationCorner> corners; ///< Clockwise from above.
        IndexRange triangles;
        std::uint32_t area = 0; ///< Recast's region.
    };
    /// A polygon's edge that lies on the tile's side.
    struct Border {
        std::uint32_t polygon = 0, corner = 0;
        int side = 0;                    ///< -X, +Z, +X, -Z.
        std::int32_t begin = 0;          ///< The lowest cell along the side.
        std::vector<float> heights = {}; ///< Of the ground in each cell from there.
    };

    std::int32_t x = 0, z = 0; ///< In tiles.
    std::vector<Polygon> polygons = {};
    std::vector<Border> borders = {};
    std::uint32_t seam_count = 0;
    std::vector<Vec3> points = {};
    std::vector<format_detail::NavigationPatch::Triangle> triangles = {};
    bool too_tall = false; ///< What lies above Recast's range of heights was left out.
};

/// Fills in a tile whose place is set.
Status build_tile(const TriangleBins& ground, const Voxels& voxels, NavigationTile& tile);

/// Gives polygons of neighbouring tiles corners in common, so that they share whole edges, and numbers the seams among
/// all the tiles, which are in order of z and then x. Returns how many seams there are.
std::uint32_t stitch_tiles(std::span<NavigationTile> tiles, const Voxels& voxels);

} // namespace drft::bake_detail
