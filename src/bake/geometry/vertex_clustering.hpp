#pragma once

#include "bake/geometry/grid.hpp"

#include <set>
#include <unordered_map>

namespace drft::bake_detail {

/// Gathers any number of surfaces into one whose size depends on their area, and not on their triangles.
class VertexClustering {
public:
    /// The bounds have some extent, and `cells` lie along their longest side.
    VertexClustering(const DAabb& bounds, std::size_t cells);

    void add(IndexedTriangles surface);
    IndexedTriangles triangles() const { return {positions_, indices_}; }

private:
    struct Cluster {
        std::size_t cell = 0;
        float reach = -1; ///< Of its vertex from the middle of its own surface, squared.
        bool is_shown = false;
    };

    bool are_neighbours(std::uint32_t a, std::uint32_t b) const;

    Grid grid_;
    std::unordered_map<std::size_t, std::uint32_t> by_cell_;
    std::vector<Cluster> clusters_;
    std::vector<Vec3> positions_; ///< One for each cluster.
    std::vector<std::uint32_t> indices_;
    std::set<std::pair<std::uint32_t, std::uint32_t>> wires_;
};

} // namespace drft::bake_detail
