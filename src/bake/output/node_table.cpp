#include "bake/output/node_table.hpp"

namespace drft::bake_detail {

NodeTable build_node_table(const SceneGraph& graph, std::span<const Submesh> submeshes) {
    NodeTable table;
    std::vector<Node>& nodes = table.nodes;
    nodes.reserve(graph.nodes.size());
    for (const SceneNode& node : graph.nodes)
        nodes.push_back(
            {node.name, node.parent, to_float(node.translation), to_float(node.rotation), to_float(node.scale)});
    for (std::size_t ordinal = 0; ordinal < submeshes.size(); ++ordinal) {
        const Submesh& submesh = submeshes[ordinal];
        if (submesh.skin >= 0) continue;
        const auto mesh = static_cast<std::int32_t>(ordinal);
        if (nodes[submesh.node].mesh < 0) {
            nodes[submesh.node].mesh = mesh;
        } else {
            table.child_names.push_back(graph.nodes[submesh.node].name + '#' + std::to_string(ordinal));
            nodes.push_back(
                {.name = table.child_names.back(), .parent = static_cast<std::int32_t>(submesh.node), .mesh = mesh});
        }
    }
    return table;
}

} // namespace drft::bake_detail
