// A tiled navigation mesh: Recast builds each tile, the tiles are stitched, and the polygons go to NAVM and xNAV.

#include "bake/navigation/navigation.hpp"

#include "bake/mesh/source_triangles.hpp"
#include "bake/navigation/islands.hpp"
#include "bake/navigation/long_bake_hint.hpp"
#include "bake/physics/shapes.hpp"
#include "bake/scene/transform.hpp"
#include "base/internal/elementary.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <deque>
#include <numbers>
#include <set>
#include <unordered_map>

namespace drft::bake_detail {

using format_detail::NavigationPatch;

namespace {

constexpr std::size_t most_tiles = 1 << 18;
constexpr const char* advice = "check the model's units (--units), leave out a backdrop (--navmesh-bounds, "
                               "--navmesh-exclude), or give the agent a larger radius";

struct GroundSources {
    std::vector<std::string_view> names;
    /// Whether some scenery was passed over because other nodes have collision, and it has none.
    bool lacks_scenery = false;
};

/// Fills the bins with what is walked on or round, each source tagged with its area.
Result<GroundSources> gather_ground(BakeContext& context, const MeshLayout& layout, const NavigationPlan& plan,
                                    const BodyOwners& owners, const ScenePhysics& physics, BakeCollider collider,
                                    std::deque<TriangleSoup>& storage, TriangleBins& bins) {
    // Metres. An endless plane would need endless tiles.
    constexpr double plane_reach = 64;
    const SceneGraph& graph = layout.graph;
    std::vector<std::string_view> names;
    bool has_collision = false;
    for (const SceneCollider& fixed : physics.colliders) {
        if (owners.owners[fixed.node] >= 0 || fixed.trigger >= 0 || !is_invertible(graph.world[fixed.node])) continue;
        has_collision = true;
        if (plan.excluded[fixed.node]) continue;
        const DMat4& matrix = graph.world[fixed.node];
        DRFT_TRY(add_shape_surface(context, physics.shapes[fixed.shape], layout.meshes, matrix,
                                   static_cast<float>(plane_reach / largest_scale(matrix)), storage.emplace_back()));
        DRFT_TRY(bins.add({storage.back(), {}, plan.node_areas[fixed.node]}));
        names.emplace_back(graph.nodes[fixed.node].name);
    }
    const auto collides = [&](const PrimitiveInstance& instance) { return instance.collides_as_triangles(collider); };
    has_collision |= std::ranges::any_of(layout.instances, collides);
    const auto is_ground = [&](const PrimitiveInstance& instance) {
        return instance.is_scenery && !plan.excluded[instance.node] &&
               (!has_collision || instance.role == CollisionRole::hull || collides(instance));
    };
    DRFT_TRY(fill_bins(context, layout, is_ground, bins));
    for (std::size_t i = 0; i < layout.instances.size(); ++i) {
        if (!is_ground(layout.instances[i])) continue;
        bins.sources[names.size()].tag = plan.instance_areas[i];
        names.emplace_back(graph.nodes[layout.instances[i].node].name);
    }
    const auto is_passed_over = [&](const PrimitiveInstance& instance) {
        return instance.is_scenery && !plan.excluded[instance.node] && !is_ground(instance);
    };
    return GroundSources{std::move(names), std::ranges::any_of(layout.instances, is_passed_over)};
}

Result<std::vector<NavigationTile>> list_tiles(const Ground& ground, double side) {
    const auto too_many = [&] {
        return Error(ErrorCode::limit_exceeded, "the navigation mesh would need more than %zu tiles of %.3g a side: %s",
                     most_tiles, side, advice);
    };
    std::set<std::pair<std::int32_t, std::int32_t>> coordinates;
    for (const auto& [cell, bin] : ground.triangles.bins)
        for (const TriangleBins::Run& run : bin.runs) {
            if (!overlaps(to_double(run.bounds), ground.bounds)) continue;
            const DVec3 low = max(to_double(run.bounds.min), ground.bounds.min) / side,
                        high = min(to_double(run.bounds.max), ground.bounds.max) / side;
            // A vertex's coordinates in cells must fit 32 bits.
            if (std::max({-low.x, -low.z, high.x, high.z}) > 1 << 23) return too_many();
            for (auto z = static_cast<std::int32_t>(std::floor(low.z)); z <= high.z; ++z)
                for (auto x = static_cast<std::int32_t>(std::floor(low.x)); x <= high.x; ++x)
                    if (coordinates.emplace(z, x).second && coordinates.size() > most_tiles) return too_many();
        }
    std::vector<NavigationTile> tiles;
    tiles.reserve(coordinates.size());
    for (const auto& [z, x] : coordinates) tiles.push_back({x, z});
    return tiles;
}

/// It goes by the triangles' boxes, so it names only those that are surely out of reach.
void warn_of_loose_links(BakeContext& context, const NavigationPlan& plan, std::span<const NavigationTile> tiles,
                         double tile_width) {
    // Metres, as a link has when it is opened.
    constexpr float reach = 2;
    for (const std::pair<std::string, Vec3>& link : plan.link_ends) {
        const Aabb around = grown(Aabb{link.second, link.second}, reach);
        const auto is_near = [&](const NavigationTile& tile) {
            const double x = tile.x * tile_width, z = tile.z * tile_width;
            return x <= around.max.x && x + tile_width >= around.min.x && z <= around.max.z &&
                   z + tile_width >= around.min.z &&
                   std::ranges::any_of(tile.triangles, [&](NavigationPatch::Triangle triangle) {
                       const Vec3 a = tile.points[triangle.x], b = tile.points[triangle.y], c = tile.points[triangle.z];
                       return overlaps(around, Aabb{min(a, min(b, c)), max(a, max(b, c))});
                   });
        };
        if (std::ranges::none_of(tiles, is_near))
            context.note(SceneNoteKind::warning,
                         "the link %s is never taken: an end is over 2 m from the navigation mesh",
                         Quoted(link.first).c_str());
    }
}

struct NavmArrays {
    std::vector<Vector2<std::int32_t>> vertices;
    std::vector<std::int32_t> corners, neighbours, regions;
};

/// The polygons, numbered patch by patch, and what lies across each portal.
class PolygonGraph {
public:
    /// There is a patch for each region of the grid or, with none, one in all.
    PolygonGraph(std::span<const NavigationTile> tiles, const VoxelConfig& config, std::uint32_t portal_count,
                 const RegionGrid* grid)
        : config_(config), portals_(portal_count) {
        for (const NavigationTile& tile : tiles) {
            if (tile.polygons.empty()) continue;
            Aabb bounds;
            for (const NavigationTile::Polygon& polygon : tile.polygons)
                for (const NavigationCorner& corner : polygon.corners) bounds = merge(bounds, position_of(corner));
            const Aabb middle = {centre(bounds), centre(bounds)};
            patches[grid != nullptr ? cell_of(middle, grid->region_size) : Cell()].push_back(&tile);
        }
        for (const auto& [cell, members] : patches) {
            NavigationPatch::Link link = {static_cast<std::uint32_t>(firsts_.size()), 0};
            firsts_.push_back(polygon_count);
            for (const NavigationTile* tile : members)
                for (const NavigationTile::Polygon& polygon : tile->polygons) {
                    for (const NavigationCorner& corner : polygon.corners)
                        if (corner.portal != no_ordinal) portals_[corner.portal].add(link);
                    slots_ = std::max(slots_, polygon.corners.size());
                    ++link.polygon;
                }
            polygon_count += link.polygon;
        }
    }

    /// It views the arrays, which it fills.
    NavigationMesh to_navm(NavmArrays& arrays) const {
        auto& [vertices, corners, neighbours, regions] = arrays;
        std::unordered_map<std::uint64_t, std::int32_t> numbers;
        std::int32_t region_count = 0;
        for (std::uint32_t patch = 0; const auto& [cell, members] : patches) {
            NavigationPatch::Link link = {patch++, 0};
            for (const NavigationTile* tile : members) {
                const std::int32_t first_region = region_count;
                for (const NavigationTile::Polygon& polygon : tile->polygons) {
                    for (const NavigationCorner& corner : polygon.corners) {
                        const Vector2<std::int32_t> vertex = {corner.x, corner.z};
                        const auto [entry, is_new] =
                            numbers.emplace(std::bit_cast<std::uint64_t>(vertex), vertices.size());
                        if (is_new) vertices.push_back(vertex);
                        corners.push_back(entry->second);
                        const NavigationPatch::Link other = across(corner, link);
                        neighbours.push_back(other.patch == no_ordinal
                                                 ? -1
                                                 : static_cast<std::int32_t>(firsts_[other.patch] + other.polygon));
                    }
                    regions.push_back(first_region + static_cast<std::int32_t>(polygon.region));
                    region_count = std::max(region_count, regions.back() + 1);
                    corners.resize(regions.size() * slots_, -1);
                    neighbours.resize(corners.size(), -1);
                    ++link.polygon;
                }
            }
        }
        return {.slots = static_cast<std::uint32_t>(slots_),
                .cell_size = config_.cell,
                .vertices = vertices,
                .polygons = corners,
                .neighbours = neighbours,
                .regions = regions};
    }

    Result<Array<std::byte>> patch_payload(std::uint32_t patch, std::span<const NavigationTile* const> members,
                                           const BakeAgent& agent, Aabb& bounds) const {
        std::vector<NavigationPatch::Tile> tiles;
        std::vector<NavigationPatch::Polygon> polygons;
        std::vector<NavigationPatch::Corner> corners;
        std::vector<NavigationPatch::Triangle> triangles;
        std::vector<Vec3> points;
        std::vector<std::uint32_t> areas;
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
                areas.push_back(polygon.area);
            }
            const std::uint32_t base = size_of(points);
            for (const NavigationPatch::Triangle triangle : tile->triangles)
                triangles.push_back(triangle + NavigationPatch::Triangle{base, base, base});
            points.insert(points.end(), tile->points.begin(), tile->points.end());
            bounds = merge(bounds, tiles.back().bounds);
        }
        if (std::ranges::max(areas) == 0) areas.clear();
        const Vec3 sizes = to_float(DVec3{agent.radius, agent.height, agent.step});
        return format_detail::encode_payload(
            NavigationPatch{{sizes.x, sizes.y, sizes.z, static_cast<float>(agent.slope)},
                            tiles,
                            polygons,
                            corners,
                            triangles,
                            points,
                            areas});
    }

    std::map<Cell, std::vector<const NavigationTile*>> patches;
    std::uint32_t polygon_count = 0;

private:
    struct Portal {
        void add(NavigationPatch::Link link) {
            if (count < 2) sides[count] = link;
            ++count;
        }
        NavigationPatch::Link sides[2];
        std::uint32_t count = 0;
    };

    Vec3 position_of(const NavigationCorner& corner) const {
        return to_float(DVec3{corner.x * double{config_.cell}, corner.y, corner.z * double{config_.cell}});
    }
    NavigationPatch::Link across(const NavigationCorner& corner, NavigationPatch::Link own) const {
        if (corner.portal == no_ordinal || portals_[corner.portal].count != 2) return {};
        return portals_[corner.portal].sides[portals_[corner.portal].sides[0] == own ? 1 : 0];
    }

    const VoxelConfig& config_;
    std::vector<Portal> portals_;
    std::vector<std::uint32_t> firsts_; ///< For each patch, its first polygon's number in NAVM.
    std::size_t slots_ = 3;
};

} // namespace

Result<BakedNavigation> bake_navigation(BakeContext& context, const MeshLayout& layout, const NavigationPlan& plan,
                                        const BodyOwners& owners, const Scene& scene, const BakeOptions& options,
                                        RegionGrid* grid) {
    BakedNavigation navigation;
    const std::optional<BakeAgent>& agent = options.navigation;
    if (!agent) return navigation;
    context.begin("navigation");
    const VoxelConfig config(*agent);
    if (const double steepest = arc_tangent(config.max_gradient, 1); steepest < agent->slope - 1e-3)
        context.note(SceneNoteKind::warning,
                     "navigation may break off on slopes steeper than %.0f degrees; a smaller radius or a higher step "
                     "allows more",
                     std::floor(steepest * 180 / std::numbers::pi));
    std::deque<TriangleSoup> collider_surfaces;
    TriangleBins bins(config.tile_width(), most_tiles, advice);
    DRFT_TRY_ASSIGN(const GroundSources sources, gather_ground(context, layout, plan, owners, scene.physics,
                                                               options.collider, collider_surfaces, bins));
    const Ground ground = {bins, options.navigation_bounds.value_or(to_double(bins.bounds))};
    DRFT_TRY_ASSIGN(std::vector<NavigationTile> tiles, list_tiles(ground, config.tile_width()));
    hint_at_long_bake(context, ground, sources.names, *agent, scene.metres_per_unit, tiles.size());
    DRFT_TRY(context.for_each("navigation", tiles.size(),
                              [&](std::size_t i) { return build_tile(ground, config, tiles[i]); }));

    const std::uint32_t portal_count = stitch_tiles(tiles, config);
    const PolygonGraph graph(tiles, config, portal_count, grid);
    if (graph.polygon_count == 0) {
        context.note(SceneNoteKind::warning, "there is no navigation mesh, since the agent has nowhere to stand; %s",
                     sources.lacks_scenery ? "where some nodes have collision it walks only on those, so mark the "
                                             "floors too, or give --collider mesh"
                                           : "check the model's units, and that its floors face up");
        return navigation;
    }
    warn_of_loose_links(context, plan, tiles, config.tile_width());
    navigation.chunks = plan.chunks;
    navigation.polygon_count = graph.polygon_count;
    const Islands islands(tiles, portal_count);
    navigation.island_count = static_cast<std::uint32_t>(islands.shares.size());
    DRFT_TRY(suggest_joining(context, ground, *agent, tiles, islands));
    const auto arrays = std::make_shared<NavmArrays>();
    navigation.view = graph.to_navm(*arrays);
    navigation.storage = arrays;
    for (std::uint32_t patch = 0; const auto& [cell, members] : graph.patches) {
        Aabb bounds;
        DRFT_TRY_ASSIGN(Array<std::byte> payload, graph.patch_payload(patch++, members, *agent, bounds));
        if (grid == nullptr) {
            navigation.chunks.push_back(
                {NavigationPatch::code, import_detail::share(std::move(payload)), ChunkPlace::end});
            continue;
        }
        DRFT_TRY_ASSIGN(const Bytes spilled, grid->spill.keep(payload));
        navigation.regions[cell] = {bounds, spilled};
    }
    return navigation;
}

} // namespace drft::bake_detail
