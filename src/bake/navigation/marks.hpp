#pragma once

#include "bake/mesh/layout.hpp"
#include "bake/output/chunk.hpp"

namespace drft::bake_detail {

/// What the options and the nodes' extras say about navigation.
struct NavigationPlan {
    /// For each node: it, or one above it, is a blocker or is left out by name.
    std::vector<bool> excluded = {};
    /// For each node, and for each of the layout's instances. 0 is plain ground.
    std::vector<std::uint32_t> node_areas = {}, instance_areas = {};
    /// Both ends of each link, with its name.
    std::vector<std::pair<std::string, Vec3>> link_ends = {};
    BakedChunks chunks = {}; ///< xWAY.
};

/// Without an agent it is empty.
Result<NavigationPlan> plan_navigation(BakeContext& context, const MeshLayout& layout,
                                       std::span<const SceneMaterial> materials, const BakeOptions& options);

} // namespace drft::bake_detail
