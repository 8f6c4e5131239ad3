#include "import/fbx/polygons.hpp"

#include <algorithm>

namespace drft::import_detail::fbx {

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
    // By polygon, two are smooth across an edge if their groups share a bit.
    const auto groups_of = [&](const HalfEdge& edge) {
        const std::size_t place = mapping == "AllSame" ? 0 : edge.polygon;
        return place < values.size() ? static_cast<std::uint32_t>(values[place]) : 0U;
    };
    const auto is_smooth = [&](const HalfEdge& a, const HalfEdge& b) {
        return by_edge ? starts_smooth_edge[a.from] || starts_smooth_edge[b.from] : (groups_of(a) & groups_of(b)) != 0;
    };
    return Attribute(corner_normals(
                         polygons, [&](std::uint32_t point) { return polygons.points[point]; }, is_smooth),
                     3);
}

} // namespace drft::import_detail::fbx
