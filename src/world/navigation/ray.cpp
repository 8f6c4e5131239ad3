// A straight walk over the mesh, seen from above. The line is clipped to each convex face, and goes on through the
// portal at the point where it leaves.

#include "world/navigation/patches.hpp"

#include "base/internal/try.hpp"

#include <algorithm>
#include <cmath>

namespace drft {

using namespace world_detail;

namespace {

/// Metres by which a line may stray from a face, so that one along a wall or through a corner passes.
constexpr double graze = 1e-4;
/// Faces in a row that may bring it no further: those that meet in one corner.
constexpr std::size_t most_stalls = 64;

struct Exit {
    /// Shares of the line, where it has strayed by `graze` and where it crosses the edge. The first is minus
    /// infinity if it passes the face by.
    double strayed = INFINITY, crossed = 1;
    DVec3 inward = {};
};

Exit exit_from(std::span<const Corner> loop, DVec3 origin, DVec3 delta) {
    Exit exit;
    double entered = -INFINITY;
    for (std::size_t i = 0; i < loop.size(); ++i) {
        const DVec3 from = to_double(loop[i].position), edge = to_double(loop[(i + 1) % loop.size()].position) - from;
        const DVec3 inward = normalize(DVec3{-edge.z, 0, edge.x});
        const double depth = dot(inward, origin - from), rate = -dot(inward, delta);
        if (rate > 0 && (depth + graze) / rate < exit.strayed) exit = {(depth + graze) / rate, depth / rate, inward};
        if (rate < 0) entered = std::max(entered, (depth + 10 * graze) / rate);
        if (rate == 0 && depth < -10 * graze) entered = INFINITY;
    }
    if (entered > exit.strayed) exit.strayed = -INFINITY;
    return exit;
}

} // namespace

Result<NavigationHit> Navigation::cast_ray(DVec3 from, DVec3 to, const PathOptions& options) const {
    const Patches& patches = *patches_;
    AreaCosts costs;
    DRFT_TRY_ASSIGN(const FacePoint start, patches.begin_query(from, to, options, costs));
    const DVec3 origin = start.position, delta = (to - origin) * horizontal;
    const auto exit_of = [&](Face face) { return exit_from(patches.corners(face), origin, delta); };
    // The faces that it has tried since it last got further. The first is the one that brought it there.
    Face tried[most_stalls] = {start.face};
    std::size_t tried_count = 1;
    Exit exit = exit_of(start.face);
    const auto stop = [&](PathEnd end, DVec3 normal = {}) {
        const double fraction = end == PathEnd::reached ? 1 : std::max(exit.crossed, 0.0);
        return NavigationHit{end, fraction, patches.nearest_on(tried[0], origin + delta * fraction), to_float(normal)};
    };
    for (std::uint32_t visited = 1; exit.strayed < 1; ++visited) {
        if (visited >= options.max_polygons) return stop(PathEnd::cut_short);
        const DVec3 point = origin + delta * std::max(exit.crossed, 0.0);
        std::optional<Face> next;
        Exit furthest;
        bool meets_absent = false;
        for (std::size_t i = 0; i < tried_count && !next; ++i) {
            const std::uint32_t area = patches.area_of(tried[i]);
            patches.visit_portals(tried[i], [&](const Portal& portal) {
                const DVec3 nearest = nearest_along(portal.right, portal.left - portal.right, point);
                if (!(length((nearest - point) * horizontal) < 10 * graze) ||
                    std::count(tried, tried + tried_count, portal.face) != 0)
                    return;
                const bool is_absent = patches.find(portal.face.polygon.patch) == nullptr;
                meets_absent |= is_absent;
                if (is_absent ||
                    (patches.area_of(portal.face) != area && std::isinf(costs[patches.area_of(portal.face)])))
                    return;
                const Exit its = exit_of(portal.face);
                if (next && its.strayed <= furthest.strayed) return;
                next = portal.face;
                furthest = its;
            });
        }
        if (!next || tried_count == most_stalls)
            return meets_absent ? stop(PathEnd::unloaded) : stop(PathEnd::blocked, exit.inward);
        if (furthest.strayed > exit.strayed) {
            exit = furthest;
            tried_count = 0;
        }
        tried[tried_count++] = *next;
    }
    return stop(PathEnd::reached);
}

} // namespace drft
