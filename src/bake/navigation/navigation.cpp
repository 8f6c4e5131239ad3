// From the scene's ground to tiles, and from those to NAVM and xNAV.

#include "bake/navigation/tile.hpp"
#include "bake/payload.hpp"
#include "bake/regions/regions.hpp"
#include "bake/soup.hpp"
#include "base/internal/elementary.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <set>
#include <unordered_map>

namespace drft::bake_detail {

using format_detail::NavigationPatch;

namespace {

constexpr std::size_t most_tiles = 1 << 18;
constexpr const char* advice = "check the model's units, or give the agent a larger radius";

Result<std::vector<NavigationTile>> list_tiles(const TriangleBins& ground, double side) {
    const auto too_many = [&] {
        return Error(ErrorCode::limit_exceeded, "the navigation mesh would need more than %zu tiles of %.3g a side: %s",
                     most_tiles, side, advice);
    };
    std::set<std::pair<std::int32_t, std::int32_t>> places;
    for (const auto& [cell, bin] : ground.bins)
        for (const TriangleBins::Run& run : bin.runs) {
            const DVec3 low = to_double(run.bounds.min) / side, high = to_double(run.bounds.max) / side;
            // A vertex's place in cells must fit 32 bits.
            if (std::max({-low.x, -low.z, high.x, high.z}) > 1 << 23) return too_many();
            for (auto z = static_cast<std::int32_t>(std::floor(low.z)); z <= high.z; ++z)
                for (auto x = static_cast<std::int32_t>(std::floor(low.x)); x <= high.x; ++x)
                    if (places.emplace(z, x).second && places.size() > most_tiles) return too_many();
        }
    std::vector<NavigationTile> tiles;
    tiles.reserve(places.size());
    for (const auto& [z, x] : places) tiles.push_back({x, z});
    return tiles;
}

/// The polygons, numbered patch by patch, and what lies across each seam.
class Atlas {
public:
    Atlas(const Baking& baking, std::span<const NavigationTile> tiles, const Voxels& voxels, std::uint32_t seam_count)
        : voxels_(voxels), seams_(seam_count) {
        for (const NavigationTile& tile : tiles) {
            if (tile.polygons.empty()) continue;
            Aabb bounds;
            for (const NavigationTile::Polygon& polygon : tile.polygons)
                for (const NavigationCorner& corner : polygon.corners) bounds = merge(bounds, position_of(corner));
            const Aabb middle = {centre(bounds), centre(bounds)};
            patches[baking.regions != nullptr ? cell_of(middle, baking.options.region_size) : Cell()].push_back(&tile);
        }
        for (const auto& [cell, members] : patches) {
            NavigationPatch::Link link = {static_cast<std::uint32_t>(firsts_.size()), 0};
            firsts_.push_back(polygon_count);
            for (const NavigationTile* tile : members)
                for (const NavigationTile::Polygon& polygon : tile->polygons) {
                    for (const NavigationCorner& corner : polygon.corners)
                        if (corner.seam != no_ordinal) seams_[corner.seam].add(link);
                    slots_ = std::max(slots_, polygon.corners.size());
                    ++link.polygon;
                }
            polygon_count += link.polygon;
        }
    }

    NavigationMesh floor_plan(Baking& baking) const {
        std::vector<Vector2<std::int32_t>> vertices;
        std::vector<std::int32_t> corners, neighbours, areas;
        std::unordered_map<std::uint64_t, std::int32_t> numbers;
        std::int32_t area_count = 0;
        for (std::uint32_t patch = 0; const auto& [cell, members] : patches) {
            NavigationPatch::Link link = {patch++, 0};
            for (const NavigationTile* tile : members) {
                const std::int32_t first_area = area_count;
                for (const NavigationTile::Polygon& polygon : tile->polygons) {
                    for (const NavigationCorner& corner : polygon.corners) {
                        const Vector2<std::int32_t> place = {corner.x, corner.z};
                        const auto [entry, is_new] =
                            numbers.emplace(std::bit_cast<std::uint64_t>(place), vertices.size());
                        if (is_new) vertices.push_back(place);
                        corners.push_back(entry->second);
                        const NavigationPatch::Link other = across(corner, link);
                        neighbours.push_back(other.patch == no_ordinal
                                                 ? -1
                                                 : static_cast<std::int32_t>(firsts_[other.patch] + other.polygon));
                    }
                    areas.push_back(first_area + static_cast<std::int32_t>(polygon.area));
                    area_count = std::max(area_count, areas.back() + 1);
                    corners.resize(areas.size() * slots_, -1);
                    neighbours.resize(corners.size(), -1);
                    ++link.polygon;
                }
            }
        }
        return {.slots = static_cast<std::uint32_t>(slots_),
                .cell_size = voxels_.cell,
                .vertices = baking.keep(std::move(vertices)),
                .polygons = baking.keep(std::move(corners)),
                .neighbours = baking.keep(std::move(neighbours)),
                .regions = baking.keep(std::move(areas))};
    }

    Result<Array<std::byte>> patch_payload(std::uint32_t patch, std::span<const NavigationTile* const> members,
                                           const BakeAgent& agent, Aabb& bounds) const {
        std::vector<NavigationPatch::Tile> tiles;
        std::vector<NavigationPatch::Polygon> polygons;
        std::vector<NavigationPatch::Corner> corners;
        std::vector<NavigationPatch::Triangle> triangles;
        std::vector<Vec3> points;
        const auto size_of = [](const auto& list) { return static_cast<std::uint32_t>(list.size()); };
        for (const NavigationTile* tile : members) {
            tiles.push_back({{}, {size_of(polygons), size_of(tile->polygons)}});
            for (const NavigationTile::Polygon& polygon : tile->polygons) {
                NavigationPatch::Polygon entry = {
                    {},
                    {size_of(corners), size_of(polygon.corners)},
                    {size_of(triangles) + polygon.triangles.first, polygon.triangles.count}};
                for (const NavigationCorner& corner : polygon.corners) {
                    corners.push_back({position_of(corner), across(corner, {patch, size_of(polygons)})});
                    entry.bounds = merge(entry.bounds, corners.back().position);
                }
                for (const auto& [a, b, c] : polygon.triangles.of(std::span(tile->triangles)))
                    for (const std::uint32_t point : {a, b, c}) entry.bounds = merge(entry.bounds, tile->points[point]);
                tiles.back().bounds = merge(tiles.back().bounds, entry.bounds);
                polygons.push_back(entry);
            }
            const std::uint32_t base = size_of(points);
            for (const NavigationPatch::Triangle triangle : tile->triangles)
                triangles.push_back(triangle + NavigationPatch::Triangle{base, base, base});
            points.insert(points.end(), tile->points.begin(), tile->points.end());
            bounds = merge(bounds, tiles.back().bounds);
        }
        const Vec3 sizes = to_float(DVec3{agent.radius, agent.height, agent.step});
        return payload_of(NavigationPatch{
            {sizes.x, sizes.y, sizes.z, static_cast<float>(agent.slope)}, tiles, polygons, corners, triangles, points});
    }

    std::map<Cell, std::vector<const NavigationTile*>> patches;
    std::uint32_t polygon_count = 0;

private:
    struct Seam {
        void add(NavigationPatch::Link link) {
            if (count < 2) sides[count] = link;
            ++count;
        }
        NavigationPatch::Link sides[2];
        std::uint32_t count = 0;
    };

    Vec3 position_of(const NavigationCorner& corner) const {
        return to_float(DVec3{corner.x * double{voxels_.cell}, corner.y, corner.z * double{voxels_.cell}});
    }
    NavigationPatch::Link across(const NavigationCorner& corner, NavigationPatch::Link own) const {
        if (corner.seam == no_ordinal || seams_[corner.seam].count != 2) return {};
        return seams_[corner.seam].sides[seams_[corner.seam].sides[0] == own ? 1 : 0];
    }

    const Voxels& voxels_;
    std::vector<Seam> seams_;
    std::vector<std::uint32_t> firsts_; ///< For each patch, its first polygon's number in NAVM.
    std::size_t slots_ = 3;
};

} // namespace

Status bake_navigation(Baking& baking) {
    if (!baking.options.navigation) return {};
    baking.begin("navigation");
    const Voxels voxels(*baking.options.navigation);
    if (const double steepest = arc_tangent(voxels.steepest, 1); steepest < baking.options.navigation->slope - 1e-3)
        baking.note(SceneNoteKind::warning,
                    "navigation may break off on slopes steeper than %.0f degrees; a smaller radius or a higher step "
                    "allows more",
                    std::floor(steepest * 180 / std::numbers::pi));
    const double tile_side = Voxels::tile_side * double{voxels.cell};
    const bool has_collision = std::ranges::any_of(
        baking.occurrences, [&](const Occurrence& occurrence) { return collides_as_triangles(baking, occurrence); });
    TriangleBins ground(tile_side, most_tiles, advice);
    DRFT_TRY(ground.add_occurrences(baking, [&](const Occurrence& occurrence) {
        return !has_collision || occurrence.role == CollisionRole::hull || collides_as_triangles(baking, occurrence);
    }));
    DRFT_TRY_ASSIGN(std::vector<NavigationTile> tiles, list_tiles(ground, tile_side));
    DRFT_TRY(baking.for_each("navigation", tiles.size(),
                             [&](std::size_t i) { return build_tile(ground, voxels, tiles[i]); }));
    if (std::ranges::any_of(tiles, &NavigationTile::too_tall))
        baking.note(SceneNoteKind::warning, "there is no navigation more than %.0f above the lowest ground near it",
                    8189.0 * voxels.layer);

    const std::uint32_t seam_count = stitch_tiles(tiles, voxels);
    const Atlas atlas(baking, tiles, voxels, seam_count);
    if (atlas.polygon_count == 0) {
        baking.note(SceneNoteKind::warning, "there is no navigation mesh, since the agent has nowhere to stand; check "
                                            "the model's units, and that its floors face up");
        return {};
    }
    baking.report.navigation_polygons = atlas.polygon_count;
    baking.asset.navigation = atlas.floor_plan(baking);
    for (std::uint32_t patch = 0; const auto& [cell, members] : atlas.patches) {
        Aabb bounds;
        DRFT_TRY_ASSIGN(Array<std::byte> payload,
                        atlas.patch_payload(patch++, members, *baking.options.navigation, bounds));
        if (baking.regions == nullptr) {
            baking.add_extension(NavigationPatch::code, baking.keep(std::move(payload)), ChunkPlace::end);
            continue;
        }
        RegionDraft& region = baking.regions->drafts[cell];
        region.ground = merge(region.ground, bounds);
        DRFT_TRY_ASSIGN(region.navigation, baking.regions->spill.keep(payload));
    }
    return {};
}

} // namespace drft::bake_detail
