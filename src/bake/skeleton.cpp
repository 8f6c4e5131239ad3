#include "bake/baking.hpp"
#include "bake/similarity.hpp"

#include <algorithm>

// The container has one numbering of joints and nothing above a root joint. So the skins become one, a motionless
// chain of ancestors is folded into the root below it, and any other ancestor becomes a joint.

namespace drft::bake_detail {
namespace {

class SkeletonBuilder {
public:
    explicit SkeletonBuilder(Baking& baking)
        : baking_(baking), nodes_(baking.scene.nodes), skeleton_(baking.skeleton), foldable_(nodes_.size(), true) {
        for (const SceneSkin& skin : baking.scene.skins)
            for (const std::uint32_t joint : skin.joints) foldable_[joint] = false;
        for (std::size_t i = 0; i < nodes_.size(); ++i)
            foldable_[i] = foldable_[i] && !baking.animated[i] && is_similarity(baking.world[i]) &&
                           (nodes_[i].parent < 0 || foldable_[place_of(nodes_[i].parent)]);
    }

    Skeleton::Binding bind(const SceneSkin& skin) {
        Skeleton::Binding binding = {.matrix = baking_.scene.root_transform};
        if (skin.joints.empty()) return binding;
        double reach = 0;
        for (const DMat4& bind : skin.inverse_binds)
            if (is_invertible(bind)) reach = std::max(reach, length(inverse(bind).column(3)));

        // The vertices are stored where the topmost joint rests them, so a reader that ignores skins draws them right.
        const auto top = static_cast<std::size_t>(std::ranges::min_element(skin.joints) - skin.joints.begin());
        const auto at_rest = [&](std::size_t i) { return baking_.world[skin.joints[i]] * skin.inverse_binds[i]; };
        if (is_invertible(at_rest(top)) && !nearly_equal(binding.matrix, at_rest(top), reach))
            binding.matrix = at_rest(top);

        const DMat4 to_source = inverse(binding.matrix);
        const double stored_reach = reach * length(binding.matrix.column(0));
        for (std::size_t i = 0; i < skin.joints.size(); ++i) {
            if (!nearly_equal(binding.matrix, at_rest(i), 10 * reach)) skeleton_.rests_in_bind_pose = false;
            binding.joints.push_back(bind_joint(skin.joints[i], skin.inverse_binds[i] * to_source, stored_reach));
        }
        return binding;
    }

private:
    /// Adds the node's joint if it is new, after those of its ancestors.
    std::uint32_t joint_for(std::uint32_t node) {
        std::vector<std::uint32_t> chain;
        for (auto i = static_cast<std::int32_t>(node);
             i >= 0 && !foldable_[place_of(i)] && skeleton_.joint_of_node[place_of(i)] < 0;
             i = nodes_[place_of(i)].parent)
            chain.push_back(static_cast<std::uint32_t>(i));
        for (; !chain.empty(); chain.pop_back()) {
            const std::uint32_t i = chain.back();
            const std::int32_t parent = nodes_[i].parent < 0 ? -1 : skeleton_.joint_of_node[place_of(nodes_[i].parent)];
            skeleton_.joint_of_node[i] = static_cast<std::int32_t>(skeleton_.joints.size());
            skeleton_.joints.push_back(
                {i, parent, is_invertible(baking_.world[i]) ? inverse(baking_.world[i]) : DMat4()});
        }
        return static_cast<std::uint32_t>(skeleton_.joint_of_node[node]);
    }

    std::uint32_t bind_joint(std::uint32_t node, const DMat4& inverse_bind, double reach) {
        const std::uint32_t joint = joint_for(node);
        bound_.resize(skeleton_.joints.size());
        if (!bound_[joint]) skeleton_.joints[joint].inverse_bind = inverse_bind;
        bound_[joint] = true;
        const DMat4& present = skeleton_.joints[joint].inverse_bind;
        if (present == inverse_bind || nearly_equal(present, inverse_bind, reach)) return joint;
        skeleton_.joints.push_back({node, static_cast<std::int32_t>(joint), inverse_bind, true});
        return static_cast<std::uint32_t>(skeleton_.joints.size() - 1);
    }

    const Baking& baking_;
    const std::vector<SceneNode>& nodes_;
    Skeleton& skeleton_;
    std::vector<bool> foldable_; ///< For each node.
    std::vector<bool> bound_;    ///< For each joint: a skin has given it its inverse bind.
};

} // namespace

void join_skins(Baking& baking) {
    baking.skeleton.joint_of_node.assign(baking.scene.nodes.size(), -1);
    if (baking.scene.skins.empty()) return;
    SkeletonBuilder builder(baking);
    for (const SceneSkin& skin : baking.scene.skins) baking.skeleton.bindings.push_back(builder.bind(skin));
}

} // namespace drft::bake_detail
