#include "world/navigation/patches.hpp"

#include "base/internal/try.hpp"
#include "format/internal/codecs.hpp"

#include <algorithm>
#include <cmath>

namespace drft {

using namespace world_detail;

namespace {

/// Metres. Pieces that share less of an edge only touch at a corner.
constexpr double narrowest_portal = 1e-3;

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
    if (!carve(to_double(patch.bounds))) {
        remove(patch.ordinal);
        return false;
    }
    place_links(to_double(patch.bounds));
    return true;
}

void Patches::remove(std::uint32_t ordinal) {
    const Patch* const patch = find(ordinal);
    if (patch == nullptr) return;
    const DAabb bounds = to_double(patch->bounds);
    present.truncate(present.size() - std::ranges::remove(present, ordinal, &Patch::ordinal).size());
    const auto is_its = [&](const Carving& carving) { return carving.polygon.patch == ordinal; };
    carvings.truncate(carvings.size() - std::ranges::remove_if(carvings, is_its).size());
    // A file's bounds need not hold its polygons.
    for (LinkEnd& end : link_ends)
        if (end.polygon.patch == ordinal) end = {};
    place_links(bounds);
}

const Patch* Patches::find(std::uint32_t ordinal) const {
    const Patch* found = std::ranges::lower_bound(present, ordinal, {}, &Patch::ordinal);
    return found != present.end() && found->ordinal == ordinal ? found : nullptr;
}

void Patches::visit_near(const DAabb& box, FunctionRef<void(PolygonRef)> visit) const {
    for (const auto& [ordinal, patch, bounds] : present) {
        if (!overlaps(to_double(bounds), box)) continue;
        for (const auto& [tile_bounds, polygons] : patch.tiles) {
            if (!overlaps(to_double(tile_bounds), box)) continue;
            for (std::uint32_t i = polygons.first; i < polygons.first + polygons.count; ++i)
                if (overlaps(to_double(patch.polygons[i].bounds), box)) visit({ordinal, i});
        }
    }
}

std::span<const Corner> Patches::corners(Face face) const {
    if (face.piece != Face::whole) {
        const Carving& carving = *carving_of(face.polygon);
        return carving.pieces[face.piece].of(std::span<const Corner>(carving.corners));
    }
    const NavigationPatch& patch = find(face.polygon.patch)->contents;
    return patch.polygons[face.polygon.polygon].corners.of(patch.corners);
}

DVec3 Patches::nearest_on(Face face, DVec3 point) const {
    const std::span<const Corner> loop = corners(face);
    bool inside = true;
    double least = INFINITY;
    DVec3 nearest = to_double(loop[0].position);
    for (std::size_t i = 0; i < loop.size(); ++i) {
        const DVec3 from = to_double(loop[i].position), edge = to_double(loop[(i + 1) % loop.size()].position) - from;
        inside = inside && cross_xz(edge, point - from) >= 0;
        const DVec3 on_edge = nearest_along(from, edge, point);
        const double distance = length((on_edge - point) * horizontal);
        if (distance < least) nearest = on_edge;
        least = std::min(least, distance);
    }
    if (inside) nearest = {point.x, nearest.y, point.z};
    const NavigationPatch& patch = find(face.polygon.patch)->contents;
    nearest.y = ground_height(patch, patch.polygons[face.polygon.polygon], nearest).value_or(nearest.y);
    return nearest;
}

void Patches::visit_faces(PolygonRef polygon, FunctionRef<void(Face)> visit) const {
    const Carving* const carving = carving_of(polygon);
    if (carving == nullptr) return visit({polygon});
    for (std::uint32_t piece = 0; piece < carving->pieces.size(); ++piece) visit({polygon, piece});
}

void Patches::visit_portals(Face face, FunctionRef<void(const Portal&)> visit) const {
    const std::span<const Corner> loop = corners(face);
    for (std::size_t i = 0; i < loop.size(); ++i) {
        const bool is_cut = loop[i].across.patch == Carving::cut;
        const PolygonRef next = is_cut ? face.polygon : loop[i].across;
        const Patch* const patch = find(next.patch);
        if (next.patch == format_detail::no_ordinal ||
            (patch != nullptr && next.polygon >= patch->contents.polygons.size()))
            continue;
        const DVec3 right = to_double(loop[i].position), left = to_double(loop[(i + 1) % loop.size()].position);
        if (carving_of(next) == nullptr) {
            visit({right, left, {next}});
            continue;
        }
        // Each piece beyond has its own stretch of the edge, and runs along it the other way.
        const PolygonRef back = is_cut ? loop[i].across : face.polygon;
        const DVec3 edge = left - right;
        visit_faces(next, [&](Face other) {
            const std::span<const Corner> theirs = corners(other);
            for (std::size_t j = 0; j < theirs.size(); ++j) {
                if (theirs[j].across != back) continue;
                const DVec3 from = to_double(theirs[(j + 1) % theirs.size()].position),
                            to = to_double(theirs[j].position);
                const double begin = share_along(right, edge, from), end = share_along(right, edge, to);
                if ((std::min(end, 1.0) - std::max(begin, 0.0)) * length(edge * horizontal) > narrowest_portal)
                    visit({begin > 0 ? from : right, end < 1 ? to : left, other});
            }
        });
    }
}

std::optional<FacePoint> Patches::locate(DVec3 point, double reach, bool heed_blockers) const {
    std::optional<FacePoint> best;
    const auto consider = [&](Face face) {
        const DVec3 nearest = nearest_on(face, point);
        const double distance = length(nearest - point);
        if (!(best ? distance < reach : distance <= reach)) return;
        reach = distance;
        best = FacePoint{face, nearest};
    };
    visit_near(grown(DAabb{point, point}, reach), [&](PolygonRef polygon) {
        if (!is_within(find(polygon.patch)->contents.polygons[polygon.polygon].bounds, point, reach)) return;
        heed_blockers ? visit_faces(polygon, consider) : consider({polygon});
    });
    return best;
}

Result<FacePoint> Patches::begin_query(DVec3 from, DVec3 to, const PathOptions& options, AreaCosts& costs) const {
    if (!is_finite(from) || !(length(to) <= 1e15) || !(options.reach >= 0))
        return Error(ErrorCode::invalid_argument, "a path needs finite ends, and a reach that is not negative");
    costs.fill(1);
    for (std::size_t i = 0; i < areas.size(); ++i) costs[i + 1] = areas[i].cost;
    for (const auto& [area, cost] : options.costs) {
        if (area >= costs.size() || !(cost > 0))
            return Error(ErrorCode::invalid_argument, "area %u has the cost %g; areas are 0 to 15, and costs above 0",
                         area, double{cost});
        costs[area] = cost;
    }
    if (const std::optional<FacePoint> start = locate(from, options.reach)) return *start;
    return Error(ErrorCode::not_found, "there is nothing to walk on within %g m of the start, %g,%g,%g", options.reach,
                 from.x, from.y, from.z);
}

Result<Navigation> Navigation::open(const LazyFile& file, Allocator* allocator) {
    DRFT_TRY_ASSIGN(Navigation navigation, Patches::make(allocator));
    for (std::uint32_t i = 0; const ChunkEntry* entry = file.table().find(NavigationPatch::code, i); ++i) {
        DRFT_TRY_ASSIGN(const Bytes payload, file.read_payload(*entry));
        DRFT_TRY_ASSIGN(const Patch patch, Patch::read(*entry, payload));
        if (!navigation.patches_->add(patch)) return out_of_memory("a navigation mesh");
    }
    if (const ChunkEntry* entry = file.table().find(format_detail::NavigationMarks::code)) {
        DRFT_TRY_ASSIGN(const Bytes payload, file.read_payload(*entry));
        DRFT_TRY(navigation.patches_->add_marks(*entry, payload));
    }
    return navigation;
}

bool Navigation::empty() const {
    return patches_->present.empty();
}

std::optional<DVec3> Navigation::nearest_point(DVec3 point, double reach) const {
    const std::optional<FacePoint> found = is_finite(point) ? patches_->locate(point, reach) : std::nullopt;
    return found ? std::optional(found->position) : std::nullopt;
}

std::optional<std::uint32_t> Navigation::area_at(DVec3 point, double reach) const {
    const std::optional<FacePoint> found = is_finite(point) ? patches_->locate(point, reach) : std::nullopt;
    return found ? std::optional(patches_->area_of(found->face)) : std::nullopt;
}

void Navigation::visit_polygons(FunctionRef<void(std::span<const Vec3>)> visit) const {
    // A piece with more corners than this goes as a fan of several polygons.
    Vec3 loop[NavigationPatch::max_corners];
    const auto visit_face = [&](Face face) {
        const std::span<const Corner> corners = patches_->corners(face);
        loop[0] = corners[0].position;
        for (std::size_t first = 1; first + 1 < corners.size(); first += std::size(loop) - 2) {
            const std::size_t count = std::min(corners.size() - first, std::size(loop) - 1);
            std::ranges::transform(corners.subspan(first, count), loop + 1, &Corner::position);
            visit({loop, count + 1});
        }
    };
    for (const Patch& patch : patches_->present)
        for (std::uint32_t i = 0; i < patch.contents.polygons.size(); ++i)
            patches_->visit_faces({patch.ordinal, i}, visit_face);
}

} // namespace drft
