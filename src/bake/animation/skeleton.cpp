// Merges skins. The container has one numbering of joints and nothing above a root joint, so a motionless chain of
// ancestors is folded into the root below it, and any other ancestor becomes a joint. A skin's vertices are stored
// through a bind shape matrix B, and each of its inverse binds I becomes I B^-1.

#include "bake/animation/skeleton.hpp"

#include "bake/scene/transform.hpp"

#include <algorithm>

namespace drft::bake_detail {
namespace {

class SkeletonBuilder {
public:
    SkeletonBuilder(const SceneGraph& graph, std::span<const SceneSkin> skins, Skeleton& skeleton)
        : graph_(graph), nodes_(graph.nodes), skeleton_(skeleton), foldable_(nodes_.size(), true) {
        for (const SceneSkin& skin : skins)
            for (const std::uint32_t joint : skin.joints) foldable_[joint] = false;
        for (std::size_t i = 0; i < nodes_.size(); ++i)
            foldable_[i] = foldable_[i] && !graph.animated[i] && is_similarity(graph.world[i]) &&
                           (nodes_[i].parent < 0 || foldable_[to_index(nodes_[i].parent)]);
    }

    Skeleton::Binding bind(const SceneSkin& skin) {
        Skeleton::Binding binding = {.bind_shape = graph_.root_transform};
        if (skin.joints.empty()) return binding;
        double radius = 0;
        for (const DMat4& bind : skin.inverse_binds)
            if (is_invertible(bind)) radius = std::max(radius, length(inverse(bind).column(3)));

        // The vertices are stored where the topmost joint rests them, so a reader that ignores skins draws them right.
        const auto top = static_cast<std::size_t>(std::ranges::min_element(skin.joints) - skin.joints.begin());
        const auto at_rest = [&](std::size_t i) { return graph_.world[skin.joints[i]] * skin.inverse_binds[i]; };
        if (is_invertible(at_rest(top)) && !nearly_equal(binding.bind_shape, at_rest(top), radius))
            binding.bind_shape = at_rest(top);

        const DMat4 to_source = inverse(binding.bind_shape);
        const double stored_radius = radius * length(binding.bind_shape.column(0));
        for (std::size_t i = 0; i < skin.joints.size(); ++i) {
            if (!nearly_equal(binding.bind_shape, at_rest(i), 10 * radius)) skeleton_.rests_in_bind_pose = false;
            binding.joints.push_back(bind_joint(skin.joints[i], skin.inverse_binds[i] * to_source, stored_radius));
        }
        return binding;
    }

private:
    /// Adds the node's joint if it is new, after those of its ancestors.
    std::uint32_t joint_for(std::uint32_t node) {
        std::vector<std::uint32_t> chain;
        for (auto i = static_cast<std::int32_t>(node);
             i >= 0 && !foldable_[to_index(i)] && skeleton_.joint_of_node[to_index(i)] < 0;
             i = nodes_[to_index(i)].parent)
            chain.push_back(static_cast<std::uint32_t>(i));
        for (; !chain.empty(); chain.pop_back()) {
            const std::uint32_t i = chain.back();
            const std::int32_t parent = nodes_[i].parent < 0 ? -1 : skeleton_.joint_of_node[to_index(nodes_[i].parent)];
            skeleton_.joint_of_node[i] = static_cast<std::int32_t>(skeleton_.joints.size());
            skeleton_.joints.push_back(
                {i, parent, is_invertible(graph_.world[i]) ? inverse(graph_.world[i]) : DMat4()});
        }
        return static_cast<std::uint32_t>(skeleton_.joint_of_node[node]);
    }

    std::uint32_t bind_joint(std::uint32_t node, const DMat4& inverse_bind, double radius) {
        const std::uint32_t joint = joint_for(node);
        bound_.resize(skeleton_.joints.size());
        if (!bound_[joint]) skeleton_.joints[joint].inverse_bind = inverse_bind;
        bound_[joint] = true;
        const DMat4& present = skeleton_.joints[joint].inverse_bind;
        if (present == inverse_bind || nearly_equal(present, inverse_bind, radius)) return joint;
        skeleton_.joints.push_back({node, static_cast<std::int32_t>(joint), inverse_bind, true});
        return static_cast<std::uint32_t>(skeleton_.joints.size() - 1);
    }

    const SceneGraph& graph_;
    const std::vector<SceneNode>& nodes_;
    Skeleton& skeleton_;
    std::vector<bool> foldable_; ///< For each node.
    std::vector<bool> bound_;    ///< For each joint: a skin has given it its inverse bind.
};

} // namespace

Skeleton merge_skins(const SceneGraph& graph, std::span<const SceneSkin> skins) {
    Skeleton skeleton;
    skeleton.joint_of_node.assign(graph.nodes.size(), -1);
    if (skins.empty()) return skeleton;
    SkeletonBuilder builder(graph, skins, skeleton);
    for (const SceneSkin& skin : skins) skeleton.bindings.push_back(builder.bind(skin));
    return skeleton;
}

Mobility find_mobility(const SceneGraph& graph, const Skeleton& skeleton) {
    Mobility mobility;
    std::vector<std::int32_t>& ancestors = mobility.moving_ancestors;
    for (const SceneNode& node : graph.nodes) {
        const std::size_t i = ancestors.size();
        const bool moves = graph.animated[i] || skeleton.joint_of_node[i] >= 0;
        ancestors.push_back(moves              ? static_cast<std::int32_t>(i)
                            : node.parent >= 0 ? ancestors[to_index(node.parent)]
                                               : -1);
    }
    return mobility;
}

} // namespace drft::bake_detail
