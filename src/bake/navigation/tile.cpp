// One tile of the navigation mesh, by Recast's pipeline: rasterise to a heightfield, filter ledges and low ceilings,
// erode by the agent's radius, partition by watershed, trace contours, and build convex polygons and a detail mesh.
//
// Recast links at most 63 floors of a column. A tile with more is built in bands of height, each of which sees some
// floors of the next. Every band's floors have an area id of their own, so polygons end at the cuts between bands, and
// both bands find the same edges there.

#include "bake/navigation/tile.hpp"

#include "bake/geometry/polygon.hpp"
#include "base/internal/elementary.hpp"

#include <Recast.h>

#include <algorithm>
#include <cmath>

namespace drft::bake_detail {
namespace {

template <class T>
using RecastPtr = std::unique_ptr<T, void (*)(T*)>;

constexpr int polygon_corners = 6;
constexpr unsigned short on_side = 0x8000;
constexpr int most_floors = 63;
/// In heights of the agent, which no two floors of a column are nearer than. With both margins a band has under 63.
constexpr int band_height = 40, band_margin = 10;

class TileBuilder {
public:
    TileBuilder(const VoxelConfig& config, NavigationTile& tile)
        : config_(config), tile_(tile), first_x_(tile.x * VoxelConfig::tile_side),
          first_z_(tile.z * VoxelConfig::tile_side) {}

    Status run(const TriangleBins& ground) {
        if (!field_) return out_of_memory("a navigation tile");
        const double side = VoxelConfig::tile_side * double{config_.cell};
        origin_ = {first_x_ * double{config_.cell}, 0, first_z_ * double{config_.cell}};
        std::vector<Triangle3f> triangles;
        Aabb bounds;
        ground.visit(grown(DAabb{origin_ - DVec3{0, 1e30, 0}, origin_ + DVec3{side, 1e30, side}},
                           config_.border() * double{config_.cell}),
                     [&](const TriangleBins::Found& found) {
                         auto& [a, b, c] = triangles.emplace_back(found.corners);
                         // Either side of a two-sided triangle may be the floor.
                         if (found.two_sided && cross(to_double(b) - to_double(a), to_double(c) - to_double(a)).y < 0)
                             std::swap(b, c);
                         bounds = merge(bounds, bounds_of(found.corners));
                     });
        if (triangles.empty()) return {};
        if (!rasterise(triangles, bounds) || !build_polygons())
            return Error(ErrorCode::limit_exceeded,
                         "Recast could not make the navigation tile at %g, %g: it has too many floors or outlines for "
                         "so small an agent",
                         origin_.x, origin_.z);
        tile_.portal_count = static_cast<std::uint32_t>(portals_.size());
        return {};
    }

private:
    /// Recast works from the tile's own corner, and from a height that is a whole number of layers in every tile.
    bool rasterise(std::span<const Triangle3f> triangles, const Aabb& bounds) {
        origin_.y = (std::floor(bounds.min.y / double{config_.cell_height}) - 1.5) * config_.cell_height;
        const int side = VoxelConfig::tile_side + 2 * config_.border();
        const float margin = static_cast<float>(config_.border()) * config_.cell;
        const float span = static_cast<float>(side) * config_.cell - margin;
        const float ceiling = static_cast<float>(RC_SPAN_MAX_HEIGHT - 2) * config_.cell_height;
        const float low[3] = {-margin, 0, -margin}, high[3] = {span, ceiling, span};
        tile_.too_tall = bounds.max.y - origin_.y > ceiling;
        if (!rcCreateHeightfield(&context_, *field_, side, side, low, high, config_.cell, config_.cell_height))
            return false;
        const DAabb window = grown(DAabb{{low[0], 0, low[2]}, {high[0], ceiling, high[2]}}, config_.cell);
        for (const Triangle3f& triangle : triangles) {
            Triangle3d local;
            for (std::size_t i = 0; i < 3; ++i) local[i] = to_double(triangle[i]) - origin_;
            const bool walkable = normalize(cross(local[1] - local[0], local[2] - local[0])).y >= config_.min_normal_y;
            // A triangle far larger than the tile is trimmed here, where rounding is finer.
            ConvexPolygon clipped(local);
            if (length(extent(bounds_of(triangle))) > span)
                for (const DVec3 axis : {DVec3{1, 0, 0}, DVec3{0, 0, 1}}) {
                    clipped.cut(axis, window.min);
                    clipped.cut(-axis, window.max);
                }
            for (std::size_t i = 2; i < clipped.count; ++i) {
                const Vec3 a = to_float(clipped.points[0]), b = to_float(clipped.points[i - 1]),
                           c = to_float(clipped.points[i]);
                if (!rcRasterizeTriangle(&context_, &a.x, &b.x, &c.x, walkable ? RC_WALKABLE_AREA : RC_NULL_AREA,
                                         *field_, config_.climb))
                    return false;
            }
        }
        return true;
    }

    bool build_polygons() {
        rcFilterLowHangingWalkableObstacles(&context_, config_.climb, *field_);
        rcFilterLedgeSpans(&context_, config_.height, config_.ledge, *field_);
        rcFilterWalkableLowHeightSpans(&context_, config_.height, *field_);
        std::vector<rcSpan*> floors;
        bool is_crowded = false;
        for (rcSpan* column : std::span(field_->spans, static_cast<std::size_t>(field_->width * field_->height))) {
            const std::size_t before = floors.size();
            for (rcSpan* span = column; span != nullptr; span = span->next)
                if (span->area != RC_NULL_AREA) floors.push_back(span);
            is_crowded |= floors.size() - before > most_floors;
        }
        if (is_crowded) return build_in_bands(floors);
        if (!find_polygons()) return false;
        take_polygons(RC_WALKABLE_AREA);
        return true;
    }

    bool build_in_bands(std::span<rcSpan* const> floors) {
        const int layers = band_height * config_.height, margin = band_margin * config_.height;
        const auto area_of = [](int band) { return static_cast<unsigned char>(1 + band % 3); };
        std::uint32_t first_region = 0;
        for (int band = 0; band * layers <= RC_SPAN_MAX_HEIGHT; ++band) {
            bool has_floor = false;
            for (rcSpan* floor : floors) {
                const int top = static_cast<int>(floor->smax);
                const bool is_seen = top >= band * layers - margin && top < (band + 1) * layers + margin;
                floor->area = (is_seen ? area_of(top / layers) : RC_NULL_AREA) & 0x3FU;
                has_floor |= top / layers == band;
            }
            if (!has_floor) continue;
            if (!find_polygons()) return false;
            const std::size_t first = tile_.polygons.size();
            take_polygons(area_of(band));
            for (NavigationTile::Polygon& polygon : std::span(tile_.polygons).subspan(first))
                polygon.region += first_region;
            first_region += compact_->maxRegions + 1U;
        }
        return true;
    }

    bool find_polygons() {
        const auto& [cell, cell_height, radius, height, climb, ledge, min_normal_y, max_gradient] = config_;
        compact_.reset(rcAllocCompactHeightfield());
        contours_.reset(rcAllocContourSet());
        mesh_.reset(rcAllocPolyMesh());
        detail_.reset(rcAllocPolyMeshDetail());
        if (!compact_ || !contours_ || !mesh_ || !detail_) throw std::bad_alloc();
        const int least_area = 4 * radius * radius;
        return rcBuildCompactHeightfield(&context_, height, climb, *field_, *compact_) &&
               rcErodeWalkableArea(&context_, radius, *compact_) && rcBuildDistanceField(&context_, *compact_) &&
               rcBuildRegions(&context_, *compact_, config_.border(), least_area, 16 * least_area) &&
               rcBuildContours(&context_, *compact_, 1.3F, 0, *contours_) &&
               rcBuildPolyMesh(&context_, *contours_, polygon_corners, *mesh_) &&
               rcBuildPolyMeshDetail(&context_, *mesh_, *compact_, 12 * cell, 3 * cell_height, *detail_);
    }

    float height_of(int layers) const { return static_cast<float>(origin_.y + (layers - 0.5) * config_.cell_height); }

    /// Of the floor in a column that is nearest to `expected`, those of the polygon's own region first.
    float ground_height(int x, int z, unsigned short region, float expected) const {
        const rcCompactCell& column = compact_->cells[x + config_.border() + (z + config_.border()) * compact_->width];
        std::pair<bool, float> best = {true, INFINITY};
        float height = expected;
        for (unsigned i = column.index; i < unsigned{column.index} + column.count; ++i) {
            const rcCompactSpan& floor = compact_->spans[i];
            const std::pair rank = {floor.reg != region, std::fabs(height_of(floor.y) - expected)};
            if (compact_->areas[i] == RC_NULL_AREA || rank >= best) continue;
            best = rank;
            height = height_of(floor.y);
        }
        return height;
    }

    void add_border(std::uint32_t corner, int side) {
        const NavigationTile::Polygon& polygon = tile_.polygons.back();
        NavigationCorner from = polygon.corners[corner], to = polygon.corners[(corner + 1) % polygon.corners.size()];
        const auto along = side % 2 == 0 ? &NavigationCorner::z : &NavigationCorner::x;
        if (from.*along > to.*along) std::swap(from, to);
        NavigationTile::Border& border = tile_.borders.emplace_back(
            NavigationTile::Border{static_cast<std::uint32_t>(tile_.polygons.size() - 1), corner, side, from.*along});
        const int count = to.*along - from.*along, across = side == 0 || side == 3 ? 0 : VoxelConfig::tile_side - 1;
        for (int i = 0; i < count; ++i) {
            const float expected =
                from.y + (to.y - from.y) * (static_cast<float>(i) + 0.5F) / static_cast<float>(count);
            const auto region = static_cast<unsigned short>(polygon.region);
            border.heights.push_back(side % 2 == 0 ? ground_height(across, from.z - first_z_ + i, region, expected)
                                                   : ground_height(from.x - first_x_ + i, across, region, expected));
        }
    }

    void take_detail(int polygon) {
        const unsigned* entry = &detail_->meshes[4 * polygon];
        const auto base = static_cast<std::uint32_t>(tile_.points.size());
        const std::uint32_t count = std::min(entry[3], format_detail::NavigationPatch::max_triangles);
        tile_.polygons.back().triangles = {static_cast<std::uint32_t>(tile_.triangles.size()), count};
        // Recast lifts these by a layer, above the half that rasterising adds.
        for (const float* point = &detail_->verts[3 * entry[0]]; tile_.points.size() < base + entry[1]; point += 3)
            tile_.points.push_back(to_float(origin_ + DVec3{point[0], point[1] - 1.5 * config_.cell_height, point[2]}));
        for (const unsigned char* corners = &detail_->tris[4 * entry[2]];
             corners != &detail_->tris[4 * (entry[2] + count)]; corners += 4)
            tile_.triangles.push_back({base + corners[0], base + corners[1], base + corners[2]});
    }

    void take_polygons(unsigned char area) {
        const auto place_of = [&](unsigned short vertex) {
            const unsigned short* coordinates = &mesh_->verts[3 * vertex];
            return std::uint64_t{coordinates[0]} << 32 | std::uint64_t{coordinates[1]} << 16 | coordinates[2];
        };
        for (int number = 0; number < mesh_->npolys; ++number) {
            if (mesh_->areas[number] != area) continue;
            const unsigned short *vertices = &mesh_->polys[2 * polygon_corners * number],
                                 *beyond = vertices + polygon_corners;
            const auto count = static_cast<std::uint32_t>(std::find(vertices, beyond, RC_MESH_NULL_IDX) - vertices);
            // Recast winds the other way, so edge i here is its edge that ends at that corner.
            const auto edge_at = [&](std::uint32_t corner) { return (2 * count - 2 - corner) % count; };
            NavigationTile::Polygon polygon = {.corners = {}, .triangles = {}, .region = mesh_->regs[number]};
            for (std::uint32_t i = 0; i < count; ++i) {
                const unsigned short vertex = vertices[count - 1 - i], *coordinates = &mesh_->verts[3 * vertex];
                NavigationCorner corner = {first_x_ + coordinates[0], first_z_ + coordinates[2],
                                           height_of(coordinates[1])};
                if ((beyond[edge_at(i)] & on_side) == 0)
                    corner.portal =
                        portals_
                            .emplace(std::minmax({place_of(vertex), place_of(vertices[edge_at(i)])}), portals_.size())
                            .first->second;
                polygon.corners.push_back(corner);
            }
            if (twice_area(polygon.corners) <= 0) continue;
            tile_.polygons.push_back(std::move(polygon));
            take_detail(number);
            for (std::uint32_t i = 0; i < count; ++i)
                if (const unsigned short edge = beyond[edge_at(i)]; edge != RC_MESH_NULL_IDX && (edge & on_side) != 0)
                    add_border(i, edge & 3);
        }
    }

    const VoxelConfig& config_;
    NavigationTile& tile_;
    std::int32_t first_x_, first_z_;
    DVec3 origin_;
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint32_t> portals_; ///< By the places of their ends.
    rcContext context_{false};
    RecastPtr<rcHeightfield> field_ = {rcAllocHeightfield(), rcFreeHeightField};
    RecastPtr<rcCompactHeightfield> compact_ = {nullptr, rcFreeCompactHeightfield};
    RecastPtr<rcContourSet> contours_ = {nullptr, rcFreeContourSet};
    RecastPtr<rcPolyMesh> mesh_ = {nullptr, rcFreePolyMesh};
    RecastPtr<rcPolyMeshDetail> detail_ = {nullptr, rcFreePolyMeshDetail};
};

} // namespace

VoxelConfig::VoxelConfig(const BakeAgent& agent) {
    const auto [sine, cosine] = sine_cosine(agent.slope);
    // Recast joins neighbouring cells only if they differ by at most a step, so steep ground needs small ones.
    const double slope = sine / cosine, needed = agent.step > 0 ? 1.15 * agent.radius * slope / agent.step : 8;
    radius = static_cast<int>(std::ceil(std::clamp(std::max(needed, std::min(2 * needed, 4.0)), 2.0, 8.0)));
    cell = static_cast<float>(agent.radius / radius);
    cell_height = static_cast<float>(std::max({agent.step / 7, cell / 8.0, agent.height / 200}));
    height = std::max(static_cast<int>(std::ceil(agent.height / cell_height - 1e-3)), 3);
    const auto layers_over = [&](double rise) { return static_cast<int>(std::ceil(rise / cell_height)); };
    climb = std::max(static_cast<int>(std::floor(agent.step / cell_height + 1e-3)),
                     layers_over(cell * std::min(slope, 1.0)));
    max_gradient = std::min(slope, climb * double{cell_height} / cell);
    ledge = std::max(climb, layers_over(2 * cell * max_gradient));
    min_normal_y = cosine - 1e-6;
}

std::int64_t twice_area(std::span<const NavigationCorner> corners) {
    std::int64_t sum = 0;
    for (std::size_t i = 2; i < corners.size(); ++i) {
        const NavigationCorner &a = corners[0], &b = corners[i - 1], &c = corners[i];
        sum += std::int64_t{b.x - a.x} * (c.z - a.z) - std::int64_t{c.x - a.x} * (b.z - a.z);
    }
    return sum;
}

Status build_tile(const TriangleBins& ground, const VoxelConfig& config, NavigationTile& tile) {
    return TileBuilder(config, tile).run(ground);
}

} // namespace drft::bake_detail
