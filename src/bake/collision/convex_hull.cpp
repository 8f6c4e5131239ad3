// Convex hulls by collide's Quickhull, with a limit on corners. The volume is a sum of tetrahedra from a corner o:
//     V = sum over faces of ((b - a) x (c - a)) . (a - o) / 6.

#include "bake/collision/convex_hull.hpp"

#include "collide/internal/quickhull.hpp"

#include <algorithm>

namespace drft::bake_detail {

using collide_detail::Quickhull;

DAabb ConvexHull::bounds() const {
    DAabb box;
    for (const DVec3& corner : corners) box = merge(box, corner);
    return box;
}

void ConvexHull::for_each_centre(const Grid& grid, FunctionRef<void(std::size_t)> visit) const {
    if (corners.empty()) return;
    std::vector<SplitPlane> planes;
    planes.reserve(faces.size());
    for (const auto& [a, b, c] : faces) {
        const DVec3 normal = normalize(cross(b - a, c - a));
        // A centre on a face counts, and a sliver's normal is not to be trusted further than this.
        planes.push_back({normal, dot(normal, a) + 0.01});
    }
    const DAabb box = bounds();
    for (std::size_t z = grid.layer(2, box.min.z); z <= grid.layer(2, box.max.z); ++z)
        for (std::size_t y = grid.layer(1, box.min.y); y <= grid.layer(1, box.max.y); ++y) {
            const DVec3 start = {0, static_cast<double>(y) + 0.5, static_cast<double>(z) + 0.5};
            double low = box.min.x - 0.01, high = box.max.x + 0.01;
            for (std::size_t i = 0; i < planes.size() && low <= high; ++i) {
                const double distance = -planes[i].height(start), slope = planes[i].normal.x;
                if (slope > 0)
                    high = std::min(high, distance / slope);
                else if (slope < 0)
                    low = std::max(low, distance / slope);
                else if (distance < 0)
                    high = low - 1;
            }
            for (std::size_t x = grid.layer(0, low + 0.5);
                 low <= high && static_cast<double>(x) + 0.5 <= high && x < grid.size.x; ++x)
                visit(grid.index(x, y, z));
        }
}

ConvexHull hull_of(std::span<const DVec3> points, std::size_t max_corners) {
    if (points.empty()) return {};
    std::vector<Vec3> cloud(points.size());
    std::ranges::transform(points, cloud.begin(), [](DVec3 point) { return to_float(point); });
    const collide_detail::CloudFrame frame = collide_detail::find_frame(cloud);
    if (frame.dimension < 2) return {};
    constexpr double tolerance = 0.005;
    if (frame.dimension == 2) {
        std::vector<std::uint32_t> outline(max_corners / 2);
        outline.resize(collide_detail::flat_outline(cloud, frame, tolerance, outline));
        if (outline.size() < 3) return {};
        std::vector<DVec3> slab;
        for (const std::uint32_t corner : outline)
            for (const double side : {-2 * tolerance, 2 * tolerance})
                slab.push_back(points[corner] + frame.normal * side);
        std::ranges::transform(slab, std::back_inserter(cloud = {}), [](DVec3 point) { return to_float(point); });
        return collide_detail::find_frame(cloud).dimension == 3 ? hull_of(slab, max_corners) : ConvexHull{};
    }

    std::vector<Quickhull::Point> workspace(cloud.size());
    const Quickhull built(cloud, frame, workspace, max_corners, tolerance);
    ConvexHull hull;
    std::vector<std::uint32_t> used;
    const DVec3 apex = points[frame.corners[0]];
    hull.faces.reserve(built.triangles().size());
    for (const Quickhull::Triangle& triangle : built.triangles()) {
        const DVec3 a = points[triangle.corners[0]], b = points[triangle.corners[1]], c = points[triangle.corners[2]];
        const DVec3 normal = cross(b - a, c - a);
        hull.volume += dot(normal, a - apex) / 6;
        hull.area += length(normal) / 2;
        if (length(normal) > 1e-3) hull.faces.push_back({a, b, c});
        used.insert(used.end(), std::begin(triangle.corners), std::end(triangle.corners));
    }
    std::ranges::sort(used);
    used.erase(std::unique(used.begin(), used.end()), used.end());
    for (const std::uint32_t corner : used) hull.corners.push_back(points[corner]);
    return hull;
}

} // namespace drft::bake_detail
