// Vertex clustering, after Rossignac and Borrel: the vertices in each cell of a grid become one, and the triangles that
// still have three remain, so a closed surface stays closed. The outermost vertex stands for its cell, which keeps
// convex hulls nearly as they were. What is thinner than a cell would vanish, so it keeps one triangle in each.

#include "bake/geometry/vertex_clustering.hpp"

#include <algorithm>

namespace drft::bake_detail {

VertexClustering::VertexClustering(const DAabb& bounds, std::size_t cells)
    : grid_{bounds.min, max_component(extent(bounds)) / static_cast<double>(cells), {cells, cells, cells}} {}

void VertexClustering::add(IndexedTriangles surface) {
    constexpr std::uint32_t unseen = UINT32_MAX;
    const Vec3 middle = to_float(centre(bounds_of(surface)));
    std::vector<std::uint32_t> numbers(surface.positions.size(), unseen);
    for (const std::uint32_t index : surface.indices) {
        if (numbers[index] != unseen) continue;
        const Vec3 point = surface.positions[index];
        const std::size_t cell = grid_.cell_at(grid_.to_grid(point));
        const auto [entry, is_new] = by_cell_.try_emplace(cell, clusters_.size());
        if (is_new) {
            clusters_.push_back({cell});
            positions_.push_back(point);
        }
        const std::uint32_t number = numbers[index] = entry->second;
        if (const float reach = dot(point - middle, point - middle); reach > clusters_[number].reach) {
            clusters_[number].reach = reach;
            positions_[number] = point;
        }
    }
    const auto cluster_at = [&](std::size_t corner) { return numbers[surface.indices[corner]]; };
    for (std::size_t i = 0; i < surface.indices.size(); i += 3) {
        const std::uint32_t a = cluster_at(i), b = cluster_at(i + 1), c = cluster_at(i + 2);
        if (a == b || b == c || c == a) continue;
        indices_.insert(indices_.end(), {a, b, c});
        clusters_[a].is_shown = clusters_[b].is_shown = clusters_[c].is_shown = true;
    }
    for (std::size_t i = 0; i < surface.indices.size(); i += 3) {
        const std::uint32_t a = cluster_at(i), b = cluster_at(i + 1), c = cluster_at(i + 2);
        if (a != b && b != c && c != a) continue;
        const auto [low, high] = std::minmax({a, b, c});
        if (clusters_[low].is_shown && clusters_[high].is_shown &&
            (low == high || are_neighbours(low, high) || !wires_.emplace(low, high).second))
            continue;
        clusters_[low].is_shown = clusters_[high].is_shown = true;
        // It is kept as it is, facing both ways so that it opens no hole.
        const auto first = static_cast<std::uint32_t>(positions_.size());
        for (std::size_t k = 0; k < 3; ++k) positions_.push_back(surface.positions[surface.indices[i + k]]);
        clusters_.resize(positions_.size());
        indices_.insert(indices_.end(), {first, first + 1, first + 2, first, first + 2, first + 1});
    }
}

bool VertexClustering::are_neighbours(std::uint32_t a, std::uint32_t b) const {
    return max_component(abs(grid_.centre_of(clusters_[a].cell) - grid_.centre_of(clusters_[b].cell))) < 1.5;
}

} // namespace drft::bake_detail
