// Joins neighbouring tiles. Two border edges get a portal where their intervals overlap and at least half the cells
// there differ in height by no more than a step. Each edge is then split at its portals' ends, which leaves no
// T-junction.

#include "bake/navigation/tile.hpp"

#include <algorithm>
#include <cmath>

namespace drft::bake_detail {
namespace {

/// A polygon with more is halved, since NAVM gives every polygon room for the most that any has.
constexpr std::size_t max_polygon_corners = 10;

/// The cells along a border that lead to one polygon of the next tile.
struct Crossing {
    std::int32_t begin, end;
    std::uint32_t portal;
};

using Crossings = std::vector<std::vector<Crossing>>; ///< For each of a tile's borders.

std::int32_t end_of(const NavigationTile::Border& border) {
    return border.begin + static_cast<std::int32_t>(border.heights.size());
}

float height_at(const NavigationTile::Border& border, std::int32_t cell) {
    return border.heights[static_cast<std::size_t>(std::clamp(cell, border.begin, end_of(border) - 1) - border.begin)];
}

bool is_free(std::span<const Crossing> crossings, std::int32_t begin, std::int32_t end) {
    return std::ranges::none_of(crossings,
                                [&](const Crossing& other) { return other.begin < end && begin < other.end; });
}

void join(const NavigationTile& near, int side, Crossings& of_near, const NavigationTile& far, Crossings& of_far,
          float climb, std::uint32_t& portal_count) {
    for (std::size_t i = 0; i < near.borders.size(); ++i) {
        const NavigationTile::Border& a = near.borders[i];
        for (std::size_t j = 0; a.side == side && j < far.borders.size(); ++j) {
            const NavigationTile::Border& b = far.borders[j];
            const std::int32_t begin = std::max(a.begin, b.begin), end = std::min(end_of(a), end_of(b));
            if (b.side != (side ^ 2) || begin >= end) continue;
            int level_cells = 0;
            for (std::int32_t cell = begin; cell < end; ++cell)
                level_cells += std::fabs(height_at(a, cell) - height_at(b, cell)) <= climb ? 1 : 0;
            if (2 * level_cells < end - begin || !is_free(of_near[i], begin, end) || !is_free(of_far[j], begin, end))
                continue;
            of_near[i].push_back({begin, end, portal_count});
            of_far[j].push_back({begin, end, portal_count++});
        }
    }
}

/// Replaces a border's edge with one for each crossing and each stretch between.
void divide_edge(std::vector<NavigationCorner>& corners, const NavigationTile::Border& border,
                 std::vector<Crossing> crossings) {
    const auto along = border.side % 2 == 0 ? &NavigationCorner::z : &NavigationCorner::x;
    const NavigationCorner from = corners[border.corner];
    const bool rises = from.*along == border.begin;
    std::ranges::sort(crossings, {},
                      [&](const Crossing& crossing) { return rises ? crossing.begin : -crossing.begin; });
    std::vector<NavigationCorner> run = {from};
    const auto start_edge = [&](std::int32_t at, std::uint32_t portal) {
        if (at == (rises ? end_of(border) : border.begin)) return;
        if (run.back().*along != at) {
            run.push_back(from);
            run.back().*along = at;
            run.back().y = (height_at(border, at - 1) + height_at(border, at)) / 2;
        }
        run.back().portal = portal;
    };
    for (const Crossing& crossing : crossings) {
        start_edge(rises ? crossing.begin : crossing.end, crossing.portal);
        start_edge(rises ? crossing.end : crossing.begin, no_ordinal);
    }
    corners[border.corner] = run[0];
    corners.insert(corners.begin() + border.corner + 1, run.begin() + 1, run.end());
}

/// Along the chord that divides its corners most evenly and leaves both halves an area. It keeps one, and returns the
/// other.
std::vector<NavigationCorner> halve(std::vector<NavigationCorner>& corners, std::uint32_t portal) {
    const std::int64_t whole = twice_area(corners);
    for (std::size_t reach = corners.size() / 2;; --reach) {
        for (std::size_t shift = 0; shift < corners.size(); ++shift) {
            std::ranges::rotate(corners, corners.begin() + 1);
            const std::int64_t half_area = twice_area(std::span(corners).first(reach + 1));
            if ((half_area <= 0 || half_area >= whole) && (reach > 2 || shift + 1 < corners.size())) continue;
            std::vector<NavigationCorner> other(corners.begin() + static_cast<std::ptrdiff_t>(reach), corners.end());
            other.push_back(corners[0]);
            corners.resize(reach + 1);
            corners.back().portal = other.back().portal = portal;
            return other;
        }
    }
}

} // namespace

std::uint32_t stitch_tiles(std::span<NavigationTile> tiles, const VoxelConfig& config) {
    std::uint32_t portal_count = 0;
    std::vector<Crossings> crossings;
    for (NavigationTile& tile : tiles) {
        for (NavigationTile::Polygon& polygon : tile.polygons)
            for (NavigationCorner& corner : polygon.corners)
                if (corner.portal != no_ordinal) corner.portal += portal_count;
        portal_count += tile.portal_count;
        crossings.emplace_back(tile.borders.size());
    }
    const auto coordinates_of = [](const NavigationTile& tile) { return std::pair(tile.z, tile.x); };
    const float climb = (static_cast<float>(config.climb) + 1.5F) * config.cell_height;
    for (std::size_t i = 0; i < tiles.size(); ++i) {
        NavigationTile& tile = tiles[i];
        for (const auto& [side, neighbour] : {std::pair(2, std::pair(tile.z, tile.x + 1)), {1, {tile.z + 1, tile.x}}})
            if (const auto next = std::ranges::lower_bound(tiles, neighbour, {}, coordinates_of);
                next != tiles.end() && coordinates_of(*next) == neighbour)
                join(tile, side, crossings[i], *next, crossings[static_cast<std::size_t>(next - tiles.begin())], climb,
                     portal_count);
        // From the last, so that the corners of the earlier keep their indices.
        for (std::size_t j = tile.borders.size(); j-- > 0;)
            divide_edge(tile.polygons[tile.borders[j].polygon].corners, tile.borders[j], std::move(crossings[i][j]));
        tile.borders = {};
        for (std::size_t j = 0; j < tile.polygons.size(); ++j)
            while (tile.polygons[j].corners.size() > max_polygon_corners) {
                NavigationTile::Polygon other = tile.polygons[j];
                other.corners = halve(tile.polygons[j].corners, portal_count++);
                tile.polygons.push_back(std::move(other));
            }
    }
    return portal_count;
}

} // namespace drft::bake_detail
