// One tile of the navigation mesh, by Recast's pipeline: rasterise to a heightfield, filter ledges and low ceilings,
// erode by the agent's radius, partition by watershed, trace contours, and build convex polygons and a detail mesh.
//
// Recast links at most 63 floors of a column, within 8,191 layers. A tile that is tall enough for more is built in
// bands of height, each of which sees some floors of the next. Every band's floors have an area id of their own, so
// polygons end at the cuts between bands. Each band is rasterised from its own base whichever is being built, so both
// sides of a cut have the same spans and find the same edges there.

#include "bake/navigation/tile.hpp"

#include "bake/geometry/polygon.hpp"
#include "base/internal/elementary.hpp"

#include <Recast.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace drft::bake_detail {
namespace {

template <class T>
using RecastPtr = std::unique_ptr<T, void (*)(T*)>;

constexpr int polygon_corners = 6;
constexpr unsigned short on_side = 0x8000;
constexpr int most_floors = 63, most_layers = RC_SPAN_MAX_HEIGHT - 2;
/// In heights of the agent, which no two floors of a column are nearer than. Recast's time for a floor grows with
/// the floors in its column, so bands are low.
constexpr int band_height = 16, band_margin = 3;
/// A floor's id in Recast is its area and, above those bits, its band from 1 to 3. Where floors meet the higher id
/// wins, so a marked area lies over plain ground.
constexpr unsigned area_bits = 4, area_mask = (1U << area_bits) - 1;

class TileBuilder {
public:
    TileBuilder(const VoxelConfig& config, NavigationTile& tile)
        : config_(config), tile_(tile), first_x_(tile.x * VoxelConfig::tile_side),
          first_z_(tile.z * VoxelConfig::tile_side) {}

    Status run(const Ground& ground) {
        origin_ = {first_x_ * double{config_.cell}, 0, first_z_ * double{config_.cell}};
        const DAabb bounds = gather(ground);
        if (std::ranges::none_of(triangles_, &Triangle::walkable)) return {};
        // Heights are whole numbers of layers from here, in every tile.
        origin_.y = (std::floor(bounds.min.y / config_.cell_height) - 1.5) * config_.cell_height;
        const double layers = (bounds.max.y - origin_.y) / config_.cell_height;
        const bool is_low = layers < std::min(most_layers, (most_floors - 1) * config_.height);
        if (!(is_low ? build_whole() : build_in_bands()))
            return Error(
                ErrorCode::limit_exceeded,
                "Recast could not make the navigation tile at %g, %g: it is too tall or has too many outlines for "
                "so small an agent",
                origin_.x, origin_.z);
        tile_.portal_count = static_cast<std::uint32_t>(portals_.size());
        return {};
    }

private:
    struct Triangle {
        Triangle3d corners; ///< x and z are from the tile's corner.
        bool walkable;
        unsigned area;

        std::pair<double, double> heights() const { return std::minmax({corners[0].y, corners[1].y, corners[2].y}); }
    };

    /// Lists the triangles over the tile and its border, and gives their bounds.
    DAabb gather(const Ground& ground) {
        const double side = config_.tile_width();
        DAabb window = grown(DAabb{origin_ - DVec3{0, 1e30, 0}, origin_ + DVec3{side, 1e30, side}},
                             (config_.border() + 1.0) * config_.cell);
        window = {max(window.min, ground.bounds.min), min(window.max, ground.bounds.max)};
        DAabb bounds;
        if (is_empty(window)) return bounds;
        ground.triangles.visit(window, [&](const TriangleBins::Found& found) {
            Triangle3d corners = {to_double(found.corners[0]), to_double(found.corners[1]),
                                  to_double(found.corners[2])};
            const double upward = normalize(cross(corners[1] - corners[0], corners[2] - corners[0])).y;
            // Either side of a two-sided triangle may be the floor.
            const bool walkable = (found.two_sided ? std::fabs(upward) : upward) >= config_.min_normal_y;
            // A triangle far larger than the tile is trimmed here, where rounding is finer.
            const DAabb box = to_double(bounds_of(found.corners));
            ConvexPolygon clipped(corners);
            if (length(extent(box)) > side || merge(ground.bounds, box) != ground.bounds)
                for (const DVec3 axis : {DVec3{1, 0, 0}, DVec3{0, 0, 1}, DVec3{0, 1, 0}}) {
                    clipped.cut(axis, window.min * axis);
                    clipped.cut(-axis, window.max * axis);
                }
            for (std::size_t i = 2; i < clipped.count; ++i)
                triangles_.push_back(
                    {{clipped.points[0] - origin_, clipped.points[i - 1] - origin_, clipped.points[i] - origin_},
                     walkable,
                     found.tag});
            for (const DVec3 corner : clipped.corners()) bounds = merge(bounds, corner);
        });
        return bounds;
    }

    RecastPtr<rcHeightfield> empty_field(int layers) {
        RecastPtr<rcHeightfield> field = {rcAllocHeightfield(), rcFreeHeightField};
        const int side = VoxelConfig::tile_side + 2 * config_.border();
        const float margin = static_cast<float>(config_.border()) * config_.cell;
        const float span = static_cast<float>(side) * config_.cell - margin;
        const float low[3] = {-margin, 0, -margin},
                    high[3] = {span, static_cast<float>(layers) * config_.cell_height, span};
        if (!field || !rcCreateHeightfield(&context_, *field, side, side, low, high, config_.cell, config_.cell_height))
            throw std::bad_alloc();
        return field;
    }

    /// So many layers, from that one up.
    RecastPtr<rcHeightfield> rasterise(int first_layer, int layers) {
        RecastPtr<rcHeightfield> field = empty_field(layers);
        const DVec3 base = {0, origin_.y + first_layer * double{config_.cell_height}, 0};
        for (const Triangle& triangle : triangles_) {
            const Vec3 a = to_float(triangle.corners[0] - base), b = to_float(triangle.corners[1] - base),
                       c = to_float(triangle.corners[2] - base);
            const auto id =
                static_cast<unsigned char>(triangle.walkable ? 1U << area_bits | triangle.area : RC_NULL_AREA);
            if (!rcRasterizeTriangle(&context_, &a.x, &b.x, &c.x, id, *field, config_.climb)) throw std::bad_alloc();
        }
        return field;
    }

    template <class Visit>
    static void for_each_span(const rcHeightfield& field, const Visit& visit) {
        for (int column = 0; column < field.width * field.height; ++column)
            for (rcSpan* span = field.spans[column]; span != nullptr; span = span->next)
                visit(column % field.width, column / field.width, *span);
    }

    void filter_floors() {
        rcFilterLowHangingWalkableObstacles(&context_, config_.climb, *field_);
        rcFilterLedgeSpans(&context_, config_.height, config_.ledge, *field_);
        rcFilterWalkableLowHeightSpans(&context_, config_.height, *field_);
    }

    bool build_whole() {
        field_ = rasterise(0, most_layers);
        filter_floors();
        if (!find_polygons()) return false;
        take_polygons(1);
        return true;
    }

    bool build_in_bands() {
        const int layers = std::min(band_height * config_.height, most_layers / 3);
        const int margin = std::min(band_margin * config_.height, layers / 4);
        std::set<int> bands;
        for (const Triangle& triangle : triangles_) {
            if (!triangle.walkable) continue;
            const auto [low, high] = triangle.heights();
            // A floor's span ends a little above it, or on a low obstacle.
            const double first = (low - origin_.y) / config_.cell_height - 1,
                         last = (high - origin_.y) / config_.cell_height + 2 * config_.climb + 2;
            if (!(last < 1 << 30)) return false;
            for (int band = static_cast<int>(first) / layers; band <= static_cast<int>(last) / layers; ++band)
                bands.insert(band);
        }
        std::map<int, RecastPtr<rcHeightfield>> slabs;
        std::uint32_t first_region = 0;
        for (const int band : bands) {
            first_layer_ = (band - 1) * layers;
            field_ = empty_field(3 * layers);
            slabs.erase(slabs.begin(), slabs.lower_bound(band - 1));
            for (int i = 0; i < 3; ++i) {
                if (!slabs.contains(band - 1 + i))
                    slabs.emplace(band - 1 + i, rasterise(first_layer_ + i * layers, layers));
                add_spans(*slabs.at(band - 1 + i), i * layers, layers - 2 * margin, 2 * (layers + margin));
            }
            filter_floors();
            for_each_span(*field_, [&](int, int, rcSpan& span) {
                const int top = static_cast<int>(span.smax);
                const bool is_seen = span.area != RC_NULL_AREA && top >= layers - margin && top < 2 * layers + margin;
                const unsigned id = static_cast<unsigned>(1 + top / layers) << area_bits | (span.area & area_mask);
                span.area = (is_seen ? id : RC_NULL_AREA) & 0x3FU;
            });
            if (!find_polygons()) return false;
            const std::size_t first = tile_.polygons.size();
            take_polygons(2);
            for (NavigationTile::Polygon& polygon : std::span(tile_.polygons).subspan(first))
                polygon.region += first_region;
            first_region += compact_->maxRegions + 1U;
        }
        return true;
    }

    /// Adds a slab's spans to the field, raised by `lift`, if they reach between two of the field's layers.
    void add_spans(const rcHeightfield& slab, int lift, int lowest, int highest) {
        for_each_span(slab, [&](int x, int z, const rcSpan& span) {
            const int bottom = static_cast<int>(span.smin) + lift, top = static_cast<int>(span.smax) + lift;
            if (top >= lowest && bottom <= highest &&
                !rcAddSpan(&context_, *field_, x, z, static_cast<unsigned short>(bottom),
                           static_cast<unsigned short>(top), span.area, config_.climb))
                throw std::bad_alloc();
        });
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

    float height_of(int layers) const {
        return static_cast<float>(origin_.y + (first_layer_ + layers - 0.5) * config_.cell_height);
    }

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
            tile_.points.push_back(
                to_float(origin_ + DVec3{point[0], point[1] + (first_layer_ - 1.5) * config_.cell_height, point[2]}));
        for (const unsigned char* corners = &detail_->tris[4 * entry[2]];
             corners != &detail_->tris[4 * (entry[2] + count)]; corners += 4)
            tile_.triangles.push_back({base + corners[0], base + corners[1], base + corners[2]});
    }

    void take_polygons(int band) {
        const auto place_of = [&](unsigned short vertex) {
            const unsigned short* coordinates = &mesh_->verts[3 * vertex];
            return std::uint64_t{coordinates[0]} << 48 | std::uint64_t{coordinates[2]} << 32 |
                   static_cast<std::uint32_t>(first_layer_ + coordinates[1]);
        };
        for (int number = 0; number < mesh_->npolys; ++number) {
            if (mesh_->areas[number] >> area_bits != band) continue;
            const unsigned short *vertices = &mesh_->polys[2 * polygon_corners * number],
                                 *beyond = vertices + polygon_corners;
            const auto count = static_cast<std::uint32_t>(std::find(vertices, beyond, RC_MESH_NULL_IDX) - vertices);
            // Recast winds the other way, so edge i here is its edge that ends at that corner.
            const auto edge_at = [&](std::uint32_t corner) { return (2 * count - 2 - corner) % count; };
            NavigationTile::Polygon polygon = {.corners = {},
                                               .triangles = {},
                                               .region = mesh_->regs[number],
                                               .area = mesh_->areas[number] & area_mask};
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
    std::vector<Triangle> triangles_;
    int first_layer_ = 0;                                                      ///< Of the field, above the origin.
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint32_t> portals_; ///< By the places of their ends.
    rcContext context_{false};
    RecastPtr<rcHeightfield> field_ = {nullptr, rcFreeHeightField};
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

Status build_tile(const Ground& ground, const VoxelConfig& config, NavigationTile& tile) {
    return TileBuilder(config, tile).run(ground);
}

} // namespace drft::bake_detail
