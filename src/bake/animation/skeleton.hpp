#pragma once

#include "bake/scene/scene_graph.hpp"

namespace drft::bake_detail {

/// Every skin of the scene, merged into one.
struct Skeleton {
    struct Joint {
        std::uint32_t node = 0;
        std::int32_t parent = -1;
        DMat4 inverse_bind = {};
        /// A motionless child of its node's own joint, for a skin that binds that node differently.
        bool alias = false;
    };
    struct Binding {
        DMat4 bind_shape = {};                  ///< From the skin's vertices to where they are stored.
        std::vector<std::uint32_t> joints = {}; ///< For each of the skin's, the skeleton's.
    };
    std::vector<Joint> joints;
    std::vector<std::int32_t> joint_of_node;
    std::vector<Binding> bindings; ///< One for each of the scene's skins.
    bool rests_in_bind_pose = true;
};

Skeleton merge_skins(const SceneGraph& graph, std::span<const SceneSkin> skins);

/// Which nodes can move, and with what.
struct Mobility {
    /// For each node, the nearest at or above it that is animated or a joint; or -1.
    std::vector<std::int32_t> moving_ancestors;

    bool is_static(std::size_t node) const { return moving_ancestors[node] < 0; }
};

Mobility find_mobility(const SceneGraph& graph, const Skeleton& skeleton);

} // namespace drft::bake_detail
