// Normals for a mesh that states only where it is smooth. The corners round a point are joined across each smooth edge,
// and each set of them gets the sum of its polygons' normals, weighted by their angles there.

#include "import/scene/smoothing.hpp"

#include "base/internal/elementary.hpp"
#include "import/internal/disjoint_sets.hpp"

#include <algorithm>

namespace drft::import_detail {

std::vector<HalfEdge> half_edges_of(const PolygonTopology& topology) {
    const auto& [corners, starts] = topology;
    std::vector<HalfEdge> edges;
    edges.reserve(corners.size());
    for (std::uint32_t polygon = 0; polygon < topology.count(); ++polygon)
        for (std::uint32_t from = starts[polygon]; from < starts[polygon + 1]; ++from) {
            const std::uint32_t to = from + 1 < starts[polygon + 1] ? from + 1 : starts[polygon];
            edges.push_back({std::minmax(corners[from], corners[to]), polygon, from, to});
        }
    std::ranges::sort(edges);
    return edges;
}

std::vector<double> corner_normals(const PolygonTopology& topology, FunctionRef<DVec3(std::uint32_t)> position_of,
                                   FunctionRef<bool(const HalfEdge&, const HalfEdge&)> is_smooth) {
    const std::vector<std::uint32_t>&corners = topology.corners, &starts = topology.starts;
    DisjointSets sets(corners.size());
    const std::vector<HalfEdge> edges = half_edges_of(topology);
    for (std::size_t i = 1; i < edges.size(); ++i) {
        const HalfEdge &a = edges[i - 1], &b = edges[i];
        if (a.points != b.points || !is_smooth(a, b)) continue;
        const bool opposed = corners[a.from] == corners[b.to];
        sets.join(a.from, opposed ? b.to : b.from);
        sets.join(a.to, opposed ? b.from : b.to);
    }

    std::vector<DVec3> sums(corners.size());
    for (std::uint32_t polygon = 0; polygon < topology.count(); ++polygon) {
        const std::uint32_t first = starts[polygon], size = starts[polygon + 1] - first;
        const auto point = [&](std::uint32_t i) { return position_of(corners[first + i % size]); };
        DVec3 normal;
        for (std::uint32_t i = 2; i < size; ++i) normal += cross(point(i - 1) - point(0), point(i) - point(0));
        normal = normalize(normal);
        for (std::uint32_t i = 0; i < size; ++i) {
            const DVec3 ahead = point(i + 1) - point(i), behind = point(i + size - 1) - point(i);
            sums[sets.find(first + i)] += normal * arc_tangent(length(cross(ahead, behind)), dot(ahead, behind));
        }
    }
    std::vector<double> normals;
    normals.reserve(3 * corners.size());
    for (std::uint32_t corner = 0; corner < corners.size(); ++corner) {
        const DVec3 normal = normalize(sums[sets.find(corner)]);
        normals.insert(normals.end(), {normal.x, normal.y, normal.z});
    }
    return normals;
}

} // namespace drft::import_detail
