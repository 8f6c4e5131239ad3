#pragma once

#include <drft/bake/bake.hpp>

#include "bake/geometry/triangle_bins.hpp"
#include "format/internal/navigation_patch.hpp"

namespace drft::bake_detail {

using format_detail::IndexRange;
using format_detail::no_ordinal;

/// The voxels that suit an agent. Column (x, z) reaches from x and z times `cell` to one more.
struct VoxelConfig {
    static constexpr int tile_side = 128;

    explicit VoxelConfig(const BakeAgent& agent);

    float cell, cell_height; ///< Across and up.
    int radius, height, climb;
    int ledge;           ///< The layers by which the ground may differ over two cells.
    double min_normal_y; ///< Of a walkable normal.
    double max_gradient; ///< The rise over run that is sure to stay joined: the agent's slope, if the cells allow.
    /// Columns round a tile that are looked at too, so that it ends as its neighbour begins.
    int border() const { return radius + 3; }
    double tile_width() const { return tile_side * double{cell}; }
};

/// A corner of a polygon, and the edge that starts at it.
struct NavigationCorner {
    std::int32_t x = 0, z = 0; ///< In cells.
    float y = 0;
    /// Names the edge among those that two polygons share: at first within its tile, and then among all.
    std::uint32_t portal = no_ordinal;
};

/// In square cells: positive if they run clockwise seen from above.
std::int64_t twice_area(std::span<const NavigationCorner> corners);

/// One square of the navigation mesh, as Recast gives it.
struct NavigationTile {
    struct Polygon {
        std::vector<NavigationCorner> corners; ///< Clockwise from above.
        IndexRange triangles;
        std::uint32_t region = 0; ///< Recast's.
        std::uint32_t area = 0;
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
    std::uint32_t portal_count = 0;
    std::vector<Vec3> points = {};
    std::vector<format_detail::NavigationPatch::Triangle> triangles = {};
};

/// What may be walked on, or stands in the way.
struct Ground {
    const TriangleBins& triangles; ///< Each source is tagged with its area.
    DAabb bounds;                  ///< They are cut off at these.
};

/// Fills in a tile whose x and z are set.
Status build_tile(const Ground& ground, const VoxelConfig& config, NavigationTile& tile);

/// Gives polygons of neighbouring tiles corners in common, so that they share whole edges, and numbers the portals
/// among all the tiles, which are in order of z and then x. Returns how many portals there are.
std::uint32_t stitch_tiles(std::span<NavigationTile> tiles, const VoxelConfig& config);

} // namespace drft::bake_detail
