// Normals for a mesh that states only where it is smooth. The corners round a point are joined across each smooth edge,
// and each set of them gets the sum of its polygons' normals, weighted by their angles there.

#include "base/internal/elementary.hpp"
#include "import/fbx/polygons.hpp"

#include <algorithm>
#include <numeric>

namespace drft::import_detail::fbx {
namespace {

/// One side of a polygon, by its corners at the lower and the higher point.
struct HalfEdge {
    std::pair<std::uint32_t, std::uint32_t> points;
    std::uint32_t low, high;
    std::uint32_t groups; ///< Two polygons are smooth across an edge if these share a bit.
    friend auto operator<=>(const HalfEdge&, const HalfEdge&) = default;
};

/// Sorted, so that those of one edge are together. Each is in the groups that `groups_of(polygon, corner)` gives.
template <class Groups>
std::vector<HalfEdge> half_edges_of(const Polygons& polygons, const Groups& groups_of) {
    std::vector<HalfEdge> edges;
    edges.reserve(polygons.corners.size());
    for (std::uint32_t polygon = 0; polygon < polygons.count(); ++polygon)
        for (std::uint32_t corner = polygons.starts[polygon]; corner < polygons.starts[polygon + 1]; ++corner) {
            std::uint32_t low = corner;
            std::uint32_t high = corner + 1 < polygons.starts[polygon + 1] ? corner + 1 : polygons.starts[polygon];
            if (polygons.corners[low] > polygons.corners[high]) std::swap(low, high);
            edges.push_back({{polygons.corners[low], polygons.corners[high]}, low, high, groups_of(polygon, corner)});
        }
    std::ranges::sort(edges);
    return edges;
}

std::uint32_t set_of(std::vector<std::uint32_t>& sets, std::uint32_t corner) {
    while (sets[corner] != corner) corner = sets[corner] = sets[sets[corner]];
    return corner;
}

std::vector<double> sum_normals(const Polygons& polygons, std::vector<std::uint32_t>& sets) {
    std::vector<DVec3> sums(sets.size());
    for (std::uint32_t polygon = 0; polygon < polygons.count(); ++polygon) {
        const std::uint32_t first = polygons.starts[polygon], size = polygons.starts[polygon + 1] - first;
        const auto point = [&](std::uint32_t i) { return polygons.points[polygons.corners[first + i % size]]; };
        DVec3 normal;
        for (std::uint32_t i = 2; i < size; ++i) normal += cross(point(i - 1) - point(0), point(i) - point(0));
        normal = normalize(normal);
        for (std::uint32_t i = 0; i < size; ++i) {
            const DVec3 ahead = point(i + 1) - point(i), behind = point(i + size - 1) - point(i);
            sums[set_of(sets, first + i)] += normal * arc_tangent(length(cross(ahead, behind)), dot(ahead, behind));
        }
    }
    std::vector<double> normals;
    normals.reserve(3 * sets.size());
    for (std::uint32_t corner = 0; corner < sets.size(); ++corner) {
        const DVec3 normal = normalize(sums[set_of(sets, corner)]);
        normals.insert(normals.end(), {normal.x, normal.y, normal.z});
    }
    return normals;
}

} // namespace

std::optional<Attribute> smooth_normals(const Document& document, const Object& geometry, const Polygons& polygons) {
    const Record& element = geometry["LayerElementSmoothing"];
    const std::vector<std::int32_t> values = element["Smoothing"].integers(document.budget);
    if (values.empty()) return {};
    document.budget.charge(polygons.corners.size(), sizeof(HalfEdge) + 2 * sizeof(DVec3), "a mesh's normals");

    // By edge, the file lists each edge once, as the corner at which one of its polygons starts along it.
    const std::string_view mapping = element["MappingInformationType"].text();
    const bool by_edge = mapping == "ByEdge";
    std::vector<bool> starts_smooth_edge(polygons.corners.size());
    if (by_edge) {
        const std::vector<std::int32_t> edges = geometry["Edges"].integers(document.budget);
        for (std::size_t i = 0; i < std::min(edges.size(), values.size()); ++i)
            if (const auto corner = static_cast<std::size_t>(edges[i]); corner < starts_smooth_edge.size())
                starts_smooth_edge[corner] = values[i] != 0;
    }
    const std::vector<HalfEdge> edges = half_edges_of(polygons, [&](std::uint32_t polygon, std::uint32_t corner) {
        const std::size_t place = mapping == "AllSame" ? 0 : polygon;
        if (by_edge) return starts_smooth_edge[corner] ? 1U : 0U;
        return place < values.size() ? static_cast<std::uint32_t>(values[place]) : 0U;
    });

    std::vector<std::uint32_t> sets(polygons.corners.size());
    std::iota(sets.begin(), sets.end(), 0U);
    for (std::size_t i = 1; i < edges.size(); ++i) {
        const HalfEdge &a = edges[i - 1], &b = edges[i];
        if (a.points != b.points || (by_edge ? a.groups | b.groups : a.groups & b.groups) == 0) continue;
        for (const auto& [ours, theirs] : {std::pair(a.low, b.low), std::pair(a.high, b.high)}) {
            const std::uint32_t joined = set_of(sets, ours);
            sets[set_of(sets, theirs)] = joined;
        }
    }
    return Attribute(sum_normals(polygons, sets), 3);
}

} // namespace drft::import_detail::fbx
