#include "bake/navigation/tile.hpp"

#include <algorithm>
#include <cmath>

namespace drft::bake_detail {
namespace {

/// A polygon with more is halved, since NAVM gives every polygon room for the most that any has.
constexpr std::size_t most_corners = 10;

/// The cells along a border that lead to one polygon of the next tile.
struct Crossing {
    std::int32_t begin, end;
    std::uint32_t seam;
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
          float climb, std::uint32_t& seam_count) {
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
            of_near[i].push_back({begin, end, seam_count});
            of_far[j].push_back({begin, end, seam_count++});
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
    const auto start_edge = [&](std::int32_t at, std::uint32_t seam) {
        if (at == (rises ? end_of(border) : border.begin)) return;
        if (run.back().*along != at) {
            run.push_back(from);
            run.back().*along = at;
            run.back().y = (height_at(border, at - 1) + height_at(border, at)) / 2;
        }
        run.back().seam = seam;
    };
    for (const Crossing& crossing : crossings) {
        start_edge(rises ? crossing.begin : crossing.end, crossing.seam);
        start_edge(rises ? crossing.end : crossing.begin, no_ordinal);
    }
    corners[border.corner] = run[0];
    corners.insert(corners.begin() + border.corner + 1, run.begin() + 1, run.end());
}

/// Along the chord that parts its corners most evenly and leaves both halves an area. It keeps one, and returns the
/// other.
std::vector<NavigationCorner> halve(std::vector<NavigationCorner>& corners, std::uint32_t seam) {
    const std::int64_t whole = twice_area(corners);
    for (std::size_t reach = corners.size() / 2;; --reach) {
        for (std::size_t turn = 0; turn < corners.size(); ++turn) {
            std::ranges::rotate(corners, corners.begin() + 1);
            const std::int64_t part = twice_area(std::span(corners).first(reach + 1));
            if ((part <= 0 || part >= whole) && (reach > 2 || turn + 1 < corners.size())) continue;
            std::vector<NavigationCorner> other(corners.begin() + static_cast<std::ptrdiff_t>(reach), corners.end());
            other.push_back(corners[0]);
            corners.resize(reach + 1);
            corners.back().seam = other.back().seam = seam;
            return other;
        }
    }
}

} // namespace

std::uint32_t stitch_tiles(std::span<NavigationTile> tiles, const Voxels& voxels) {
    std::uint32_t seam_count = 0;
    std::vector<Crossings> crossings;
    for (NavigationTile& tile : tiles) {
        for (NavigationTile::Polygon& polygon : tile.polygons)
            for (NavigationCorner& corner : polygon.corners)
                if (corner.seam != no_ordinal) corner.seam += seam_count;
        seam_count += tile.seam_count;
        crossings.emplace_back(tile.borders.size());
    }
    const auto place_of_tile = [](const NavigationTile& tile) { return std::pair(tile.z, tile.x); };
    const float climb = (static_cast<float>(voxels.climb) + 1.5F) * voxels.layer;
    for (std::size_t i = 0; i < tiles.size(); ++i) {
        NavigationTile& tile = tiles[i];
        for (const auto& [side, place] : {std::pair(2, std::pair(tile.z, tile.x + 1)), {1, {tile.z + 1, tile.x}}})
            if (const auto next = std::ranges::lower_bound(tiles, place, {}, place_of_tile);
                next != tiles.end() && place_of_tile(*next) == place)
                join(tile, side, crossings[i], *next, crossings[static_cast<std::size_t>(next - tiles.begin())], climb,
                     seam_count);
        // From the last, so that the corners of the earlier keep their places.
        for (std::size_t j = tile.borders.size(); j-- > 0;)
            divide_edge(tile.polygons[tile.borders[j].polygon].corners, tile.borders[j], std::move(crossings[i][j]));
        tile.borders = {};
        for (std::size_t j = 0; j < tile.polygons.size(); ++j)
            while (tile.polygons[j].corners.size() > most_corners) {
                NavigationTile::Polygon other = tile.polygons[j];
                other.corners = halve(tile.polygons[j].corners, seam_count++);
                tile.polygons.push_back(std::move(other));
            }
    }
    return seam_count;
}

} // namespace drft::bake_detail
