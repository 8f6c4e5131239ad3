#include "world/patches.hpp"

#include "base/internal/try.hpp"
#include "format/internal/codecs.hpp"

#include <algorithm>
#include <cmath>

namespace drft {

using namespace world_detail;

namespace {

constexpr DVec3 horizontal = {1, 0, 1};

bool is_within(const Aabb& box, DVec3 point, double reach) {
    return overlaps(grown(to_double(box), reach), DAabb{point, point});
}

/// From the triangle that the point lies deepest in, seen from above.
std::optional<double> ground_height(const NavigationPatch& patch, const NavigationPatch::Polygon& polygon,
                                    DVec3 point) {
    std::optional<double> height;
    double deepest = -INFINITY;
    for (const NavigationPatch::Triangle& triangle : polygon.triangles.of(patch.triangles)) {
        const auto corner = [&](std::size_t i) {
            return to_double(patch.points[triangle[i % 3]]) - point * horizontal;
        };
        const double area = cross_xz(corner(1) - corner(0), corner(2) - corner(0));
        if (std::fabs(area) < 1e-9) continue;
        DVec3 weights;
        for (std::size_t i = 0; i < 3; ++i) weights[i] = cross_xz(corner(i + 1), corner(i + 2)) / area;
        if (-max_component(-weights) <= deepest) continue;
        deepest = -max_component(-weights);
        weights = max(weights, DVec3{});
        height = dot(weights, DVec3{corner(0).y, corner(1).y, corner(2).y}) / dot(weights, DVec3{1, 1, 1});
    }
    return height;
}

} // namespace

Result<Patch> Patch::read(const ChunkEntry& entry, Bytes payload) {
    const Result<NavigationPatch> contents = format_detail::read_navigation_patch(payload);
    if (!contents) return format_detail::in_chunk(contents.error(), entry);
    Patch patch = {entry.ordinal, *contents};
    for (const NavigationPatch::Tile& tile : contents->tiles) patch.bounds = merge(patch.bounds, tile.bounds);
    return patch;
}

Result<Navigation> Patches::make(Allocator* allocator) {
    Navigation navigation;
    navigation.patches_ = Owned<Patches>::make(allocator, allocator);
    if (!navigation.patches_) return out_of_memory("a navigation mesh");
    return navigation;
}

bool Patches::add(const Patch& patch) {
    if (!present.push_back(patch)) return false;
    Patch* const last = &present.back();
    std::rotate(std::ranges::lower_bound(present.begin(), last, patch.ordinal, {}, &Patch::ordinal), last,
                present.end());
    return true;
}

void Patches::remove(std::uint32_t ordinal) {
    present.truncate(present.size() - std::ranges::remove(present, ordinal, &Patch::ordinal).size());
}

const Patch* Patches::find(std::uint32_t ordinal) const {
    const Patch* found = std::ranges::lower_bound(present, ordinal, {}, &Patch::ordinal);
    return found != present.end() && found->ordinal == ordinal ? found : nullptr;
}

std::span<const NavigationPatch::Corner> Patches::corners(Link polygon) const {
    const NavigationPatch& patch = find(polygon.patch)->contents;
    return patch.polygons[polygon.polygon].corners.of(patch.corners);
}

DVec3 Patches::nearest_on(Link polygon, DVec3 point) const {
    const std::span<const NavigationPatch::Corner> loop = corners(polygon);
    bool inside = true;
    double least = INFINITY;
    DVec3 nearest = to_double(loop[0].position);
    for (std::size_t i = 0; i < loop.size(); ++i) {
        const DVec3 from = to_double(loop[i].position), edge = to_double(loop[(i + 1) % loop.size()].position) - from;
        inside = inside && cross_xz(edge, point - from) >= 0;
        const double along = dot(point - from, edge * horizontal) / dot(edge, edge * horizontal);
        const DVec3 on_edge = from + edge * (along > 0 ? std::min(along, 1.0) : 0);
        const double distance = length((on_edge - point) * horizontal);
        if (distance < least) nearest = on_edge;
        least = std::min(least, distance);
    }
    if (inside) nearest = {point.x, nearest.y, point.z};
    const NavigationPatch& patch = find(polygon.patch)->contents;
    nearest.y = ground_height(patch, patch.polygons[polygon.polygon], nearest).value_or(nearest.y);
    return nearest;
}

std::optional<PolygonPoint> Patches::locate(DVec3 point, double reach) const {
    std::optional<PolygonPoint> best;
    for (const auto& [ordinal, patch, bounds] : present) {
        if (!is_within(bounds, point, reach)) continue;
        for (const auto& [tile_bounds, polygons] : patch.tiles) {
            if (!is_within(tile_bounds, point, reach)) continue;
            for (std::uint32_t i = polygons.first; i < polygons.first + polygons.count; ++i) {
                if (!is_within(patch.polygons[i].bounds, point, reach)) continue;
                const DVec3 nearest = nearest_on({ordinal, i}, point);
                const double distance = length(nearest - point);
                if (!(best ? distance < reach : distance <= reach)) continue;
                reach = distance;
                best = PolygonPoint{{ordinal, i}, nearest};
            }
        }
    }
    return best;
}

Result<Navigation> Navigation::open(const LazyFile& file, Allocator* allocator) {
    DRFT_TRY_ASSIGN(Navigation navigation, Patches::make(allocator));
    for (std::uint32_t i = 0; const ChunkEntry* entry = file.table().find(NavigationPatch::code, i); ++i) {
        DRFT_TRY_ASSIGN(const Patch patch, Patch::read(*entry, file.payload(*entry)));
        if (!navigation.patches_->add(patch)) return out_of_memory("a navigation mesh");
    }
    return navigation;
}

bool Navigation::empty() const {
    return patches_->present.empty();
}

std::optional<DVec3> Navigation::nearest_point(DVec3 point, double reach) const {
    const std::optional<PolygonPoint> found = is_finite(point) ? patches_->locate(point, reach) : std::nullopt;
    return found ? std::optional(found->position) : std::nullopt;
}

void Navigation::visit_polygons(FunctionRef<void(std::span<const Vec3>)> visit) const {
    for (const Patch& patch : patches_->present)
        for (const NavigationPatch::Polygon& polygon : patch.contents.polygons) {
            Vec3 loop[NavigationPatch::max_corners];
            std::ranges::transform(polygon.corners.of(patch.contents.corners), loop,
                                   &NavigationPatch::Corner::position);
            visit({loop, polygon.corners.count});
        }
}

} // namespace drft
