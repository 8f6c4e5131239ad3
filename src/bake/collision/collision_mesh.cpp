// Triangle collision. An edge is active only if it is open or convex, which a region cannot tell at its border. So each
// region's edges are classified together with the nearby triangles of its neighbours.

#include "bake/collision/collision_mesh.hpp"

#include <drft/collide/triangle_mesh.hpp>

#include "bake/mesh/operations.hpp"
#include "bake/mesh/source_triangles.hpp"
#include "base/internal/try.hpp"
#include "format/internal/directory.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace drft::bake_detail {
namespace {

constexpr std::uint16_t no_material = UINT16_MAX;

struct SidedTriangles {
    std::vector<Vec3> corners;
    std::vector<std::uint8_t> two_sided;
};

/// As in TriangleMeshOptions; empty where the mesh can find its own.
struct EdgeFlags {
    std::vector<std::uint8_t> front, back;
};

/// The triangles of other regions that may carry the surface on past an edge of these.
SidedTriangles find_neighbours(const TriangleBins& bins, const Cell& cell, const TriangleBins::Bin& own,
                               std::span<const Vec3> corners, double size) {
    // Classifying looks some tenths of a millimetre past an edge, or a few roundings.
    const double margin = 2e-3 + 0x1p-19 * max_component(max(abs(own.bounds.min), abs(own.bounds.max)));
    SidedTriangles found;
    std::set<std::pair<const TriangleBins::Bin*, std::uint32_t>> seen;
    const auto search = [&](const DAabb& box) {
        bins.visit(grown(box, margin), [&](const TriangleBins::Found& other) {
            if (&other.bin == &own || (cell.tier != 0 && !seen.emplace(&other.bin, other.index).second)) return;
            found.corners.insert(found.corners.end(), other.corners.begin(), other.corners.end());
            found.two_sided.push_back(other.two_sided ? 1 : 0);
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

Result<EdgeFlags> classify_among(std::span<const Vec3> own, std::span<const std::uint8_t> two_sided,
                                 SidedTriangles all) {
    EdgeFlags flags;
    if (all.corners.empty()) return flags;
    all.corners.insert(all.corners.begin(), own.begin(), own.end());
    all.two_sided.insert(all.two_sided.begin(), two_sided.begin(), two_sided.end());
    DRFT_TRY_ASSIGN(const TriangleMesh whole,
                    TriangleMesh::build(all.corners, position_remap(all.corners), {.two_sided = all.two_sided}));
    for (std::uint32_t i = 0; i < two_sided.size(); ++i) {
        const Triangle triangle = whole.triangle(i);
        flags.front.push_back(triangle.convex_edges);
        flags.back.push_back(triangle.back_convex_edges);
    }
    return flags;
}

Result<RegionCollision> build_region(const TriangleBins& bins, const Cell& cell, RegionGrid& grid) {
    const TriangleBins::Bin& bin = bins.bins.at(cell);
    MeshData mesh;
    mesh.positions = bins.corners_of(bin);
    std::vector<std::uint16_t> materials;
    std::vector<std::uint8_t> two_sided;
    for (const TriangleBins::Run& run : bin.runs) {
        const TriangleBins::Source& source = bins.sources[run.source];
        materials.insert(materials.end(), run.count,
                         static_cast<std::uint16_t>(std::min<std::uint32_t>(source.tag, no_material)));
        two_sided.insert(two_sided.end(), run.count, source.two_sided ? 1 : 0);
    }
    DRFT_TRY_ASSIGN(
        const EdgeFlags edges,
        classify_among(mesh.positions, two_sided, find_neighbours(bins, cell, bin, mesh.positions, grid.region_size)));
    mesh.indices = position_remap(mesh.positions);
    mesh.compact();
    const TriangleMeshOptions options = {
        .materials = materials, .convex_edges = edges.front, .two_sided = two_sided, .back_convex_edges = edges.back};
    DRFT_TRY_ASSIGN(const TriangleMesh tree, TriangleMesh::build(mesh.positions, mesh.indices, options));

    RegionCollision region;
    region.bounds = bin.bounds;
    DRFT_TRY_ASSIGN(region.tree, grid.spill.keep(tree.bytes()));
    if (grid.native_only) return region;
    DRFT_TRY_ASSIGN(const Bytes positions, grid.spill.keep(std::as_bytes(std::span(mesh.positions))));
    DRFT_TRY_ASSIGN(const Bytes indices, grid.spill.keep(std::as_bytes(std::span(mesh.indices))));
    region.positions = format_detail::view_as<Vec3>(positions);
    region.indices = format_detail::view_as<std::uint32_t>(indices);
    return region;
}

Result<CollisionMesh> build_by_region(BakeContext& context, const MeshLayout& layout, BakeCollider collider,
                                      RegionGrid& grid) {
    TriangleBins bins(grid.region_size, format_detail::Directory::max_regions, larger_regions_advice);
    DRFT_TRY(fill_bins(
        context, layout, [&](const PrimitiveInstance& instance) { return instance.collides_as_triangles(collider); },
        bins));
    CollisionMesh collision;
    std::vector<std::pair<Cell, RegionCollision*>> cells;
    for (const auto& [cell, bin] : bins.bins) {
        cells.emplace_back(cell, &collision.regions[cell]);
        collision.triangle_count += bin.triangles.size();
    }
    DRFT_TRY(context.for_each("collision", cells.size(), [&](std::size_t i) -> Status {
        const Result<RegionCollision> region = build_region(bins, cells[i].first, grid);
        if (!region) return region.error().within("a region's collision");
        *cells[i].second = *region;
        return {};
    }));
    return collision;
}

Result<CollisionMesh> build_whole(BakeContext& context, const MeshLayout& layout, BakeCollider collider) {
    // A triangle's material is its MATL ordinal or, past what 16 bits hold, the first that is alike.
    std::vector<std::uint16_t> first_with_material(layout.material_count, no_material), materials;
    for (std::size_t i = std::min<std::size_t>(layout.submeshes.size(), no_material); i-- > 0;)
        first_with_material[layout.submeshes[i].material] = static_cast<std::uint16_t>(i);
    const auto material_of = [&](std::int32_t submesh) {
        if (submesh < 0) return no_material;
        return submesh < no_material ? static_cast<std::uint16_t>(submesh)
                                     : first_with_material[layout.submeshes[to_index(submesh)].material];
    };

    TriangleSoup soup;
    std::vector<std::uint8_t> two_sided;
    for (const PrimitiveInstance& instance : layout.instances) {
        if (!instance.collides_as_triangles(collider)) continue;
        DRFT_TRY(add_to_soup(context, layout, instance, "the collision", soup));
        materials.resize(soup.indices.size() / 3, material_of(instance.submesh));
        two_sided.resize(materials.size(), instance.two_sided ? 1 : 0);
    }
    CollisionMesh collision;
    if (materials.empty()) return collision;
    Result<TriangleMesh> built =
        TriangleMesh::build(soup.positions, soup.indices, {.materials = materials, .two_sided = two_sided});
    if (!built) return built.error().within("the collision mesh");
    const auto mesh = std::make_shared<const TriangleMesh>(std::move(*built));
    collision.triangle_count = materials.size();
    collision.chunks.push_back({format_detail::collision_mesh_code,
                                {mesh->bytes(), mesh},
                                ChunkPlace::end,
                                format_detail::collision_mesh_alignment});
    return collision;
}

} // namespace

Result<CollisionMesh> bake_collision_mesh(BakeContext& context, const MeshLayout& layout, BakeCollider collider,
                                          RegionGrid* grid) {
    return grid != nullptr ? build_by_region(context, layout, collider, *grid) : build_whole(context, layout, collider);
}

} // namespace drft::bake_detail
