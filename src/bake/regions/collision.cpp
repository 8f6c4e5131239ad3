#include <drft/collide/triangle_mesh.hpp>

#include "bake/regions/regions.hpp"
#include "bake/soup.hpp"
#include "base/internal/try.hpp"
#include "format/internal/directory.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace drft::bake_detail {
namespace {

/// The triangles of other regions that may carry the surface on past an edge of these.
std::vector<Vec3> find_neighbours(const TriangleBins& bins, const Cell& cell, const TriangleBins::Bin& own,
                                  std::span<const Vec3> corners, double size) {
    // Classifying looks some tenths of a millimetre past an edge, or a few roundings.
    const double margin = 2e-3 + 0x1p-19 * max_component(max(abs(own.bounds.min), abs(own.bounds.max)));
    std::vector<Vec3> found;
    std::set<std::pair<const TriangleBins::Bin*, std::uint32_t>> seen;
    const auto search = [&](const DAabb& box) {
        bins.visit(grown(box, margin), [&](const TriangleBins::Bin& bin, std::uint32_t place, const Triangle3& other) {
            if (&bin != &own && (cell.tier == 0 || seen.emplace(&bin, place).second))
                found.insert(found.end(), other.begin(), other.end());
        });
    };
    if (cell.tier == 0) search(to_double(own.bounds));
    // Whole regions may stand on a large triangle, so only what lies along its edges is taken.
    for (std::size_t i = 0; cell.tier > 0 && i < corners.size(); ++i) {
        const DVec3 from = to_double(corners[i]), edge = to_double(corners[i % 3 == 2 ? i - 2 : i + 1]) - from;
        const int steps = static_cast<int>(std::min(8 * length(edge) / size, 4096.0)) + 1;
        for (int step = 0; step < steps; ++step) {
            const DVec3 a = from + edge * (step / double(steps)), b = from + edge * ((step + 1) / double(steps));
            search({min(a, b), max(a, b)});
        }
    }
    return found;
}

Result<std::vector<std::uint8_t>> classify_among(std::span<const Vec3> own, std::vector<Vec3> neighbours) {
    std::vector<std::uint8_t> flags;
    if (neighbours.empty()) return flags;
    neighbours.insert(neighbours.begin(), own.begin(), own.end());
    DRFT_TRY_ASSIGN(const TriangleMesh whole, TriangleMesh::build(neighbours, first_at_position(neighbours)));
    for (std::uint32_t i = 0; i < own.size() / 3; ++i) flags.push_back(whole.triangle(i).convex_edges);
    return flags;
}

Status cut_one(Baking& baking, const TriangleBins& bins, const Cell& cell, RegionDraft& region) {
    const TriangleBins::Bin& bin = bins.bins.at(cell);
    PartMesh mesh;
    mesh.positions = bins.corners_of(bin);
    DRFT_TRY_ASSIGN(
        const std::vector<std::uint8_t> convex_edges,
        classify_among(mesh.positions, find_neighbours(bins, cell, bin, mesh.positions, baking.options.region_size)));
    mesh.indices = first_at_position(mesh.positions);
    mesh.compact();
    std::vector<std::uint16_t> looks;
    for (const TriangleBins::Run& run : bin.runs)
        looks.insert(looks.end(), run.count,
                     static_cast<std::uint16_t>(std::min<std::uint32_t>(bins.sources[run.source].tag, UINT16_MAX)));
    DRFT_TRY_ASSIGN(const TriangleMesh tree, TriangleMesh::build(mesh.positions, mesh.indices,
                                                                 {.materials = looks, .convex_edges = convex_edges}));

    Spill& spill = baking.regions->spill;
    region.ground = bin.bounds;
    DRFT_TRY_ASSIGN(region.tree, spill.keep(tree.bytes()));
    if (baking.options.native_only) return {};
    DRFT_TRY_ASSIGN(const Bytes positions, spill.keep(std::as_bytes(std::span(mesh.positions))));
    DRFT_TRY_ASSIGN(const Bytes indices, spill.keep(std::as_bytes(std::span(mesh.indices))));
    region.collision_positions = format_detail::view_as<Vec3>(positions);
    region.collision_indices = format_detail::view_as<std::uint32_t>(indices);
    return {};
}

} // namespace

Status cut_collision(Baking& baking) {
    TriangleBins bins(baking.options.region_size, format_detail::Directory::max_regions, larger_regions_advice);
    DRFT_TRY(bins.add_occurrences(baking, [&](const Occurrence& one) { return collides_as_triangles(baking, one); }));
    std::vector<std::pair<Cell, RegionDraft*>> cells;
    for (const auto& [cell, bin] : bins.bins) {
        cells.emplace_back(cell, &baking.regions->drafts[cell]);
        baking.report.collision_triangles += bin.triangles.size();
    }
    return baking.for_each("collision", cells.size(), [&](std::size_t i) -> Status {
        const Status cut = cut_one(baking, bins, cells[i].first, *cells[i].second);
        return cut ? cut : cut.error().within("a region's collision");
    });
}

} // namespace drft::bake_detail
