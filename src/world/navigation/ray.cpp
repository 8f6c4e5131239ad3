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
constexpr int most_stalls = 64;

struct Exit {
    /// Shares of the line, where it has strayed by `graze` and where it crosses the edge.
    double strayed = INFINITY, crossed = 1;
    DVec3 inward = {};
};

Exit exit_from(std::span<const Corner> loop, DVec3 origin, DVec3 delta) {
    Exit exit;
    for (std::size_t i = 0; i < loop.size(); ++i) {
        const DVec3 from = to_double(loop[i].position), edge = to_double(loop[(i + 1) % loop.size()].position) - from;
        const DVec3 inward = normalize(DVec3{-edge.z, 0, edge.x});
        const double depth = dot(inward, origin - from), rate = -dot(inward, delta);
        if (rate > 0 && (depth + graze) / rate < exit.strayed) exit = {(depth + graze) / rate, depth / rate, inward};
    }
    return exit;
}

} // namespace

Result<NavigationHit> Navigation::cast_ray(DVec3 from, DVec3 to, const PathOptions& options) const {
    const Patches& patches = *patches_;
    AreaCosts costs;
    DRFT_TRY_ASSIGN(const FacePoint start, patches.begin_query(from, to, options, costs));
    const DVec3 origin = start.position, delta = (to - origin) * horizontal;
    Face face = start.face;
    double travelled = 0;
    const auto stop = [&](PathEnd end, double fraction, DVec3 normal) {
        return NavigationHit{end, fraction, patches.nearest_on(face, origin + delta * fraction), to_float(normal)};
    };
    int stalls = 0;
    for (std::uint32_t visited = 1;; ++visited) {
        const Exit exit = exit_from(patches.corners(face), origin, delta);
        if (exit.strayed >= 1) return stop(PathEnd::reached, 1, {});
        stalls = exit.crossed > travelled ? 0 : stalls + 1;
        travelled = std::max(travelled, exit.crossed);
        if (visited >= options.max_polygons) return stop(PathEnd::cut_short, travelled, {});

        const DVec3 point = origin + delta * exit.crossed;
        std::optional<Face> next;
        double least = 10 * graze;
        patches.visit_portals(face, [&](const Portal& portal) {
            const DVec3 edge = portal.left - portal.right;
            const double distance = length((nearest_along(portal.right, edge, point) - point) * horizontal);
            if (!(cross_xz(edge, delta) < 0 && distance < least)) return;
            if (patches.find(portal.face.polygon.patch) != nullptr &&
                patches.area_of(portal.face) != patches.area_of(face) &&
                std::isinf(costs[patches.area_of(portal.face)]))
                return;
            least = distance;
            next = portal.face;
        });
        if (!next || stalls > most_stalls) return stop(PathEnd::blocked, travelled, exit.inward);
        if (patches.find(next->polygon.patch) == nullptr) return stop(PathEnd::unloaded, travelled, {});
        face = *next;
    }
}

} // namespace drft
