#pragma once

#include "bake/mesh/submesh.hpp"
#include "bake/scene/scene_graph.hpp"

#include <deque>

namespace drft::bake_detail {

/// NODE: the scene's nodes, and then a child for each mesh after a node's first.
struct NodeTable {
    std::vector<Node> nodes;
    std::deque<std::string> child_names;

    std::optional<std::span<const Node>> view() const {
        if (nodes.empty()) return std::nullopt;
        return nodes;
    }
};

/// `submeshes` are by ordinal. It borrows the graph's names.
NodeTable build_node_table(const SceneGraph& graph, std::span<const Submesh> submeshes);

} // namespace drft::bake_detail
