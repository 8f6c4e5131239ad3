#include "bake/export/skins.hpp"

#include "bake/mesh/mesh_data.hpp"
#include "bake/scene/transform.hpp"

#include <algorithm>

namespace drft::bake_detail {
namespace {

DMat4 affine_or_identity(Mat4 matrix) {
    matrix.m[3] = matrix.m[7] = matrix.m[11] = 0;
    matrix.m[15] = 1;
    return all_finite(matrix.m) ? to_double(matrix) : DMat4();
}

/// A node for a joint that has none: at rest on its parent if the rig says so, and otherwise in the bind pose.
SceneNode joint_node(const Skin& skin, const SceneSkin& exported, std::size_t joint, bool on_parent) {
    const std::int32_t parent = skin.joints[joint].parent;
    SceneNode node = {.name = std::string(skin.joints[joint].name)};
    DMat4 local = is_invertible(exported.inverse_binds[joint]) ? inverse(exported.inverse_binds[joint]) : DMat4();
    if (parent >= 0) {
        node.parent = static_cast<std::int32_t>(exported.joints[static_cast<std::size_t>(parent)]);
        local = exported.inverse_binds[static_cast<std::size_t>(parent)] * local;
    }
    if (!on_parent) set_local_transform(node, local);
    node.matrix.reset();
    return node;
}

} // namespace

ExportedSkins export_skins(ExportContext& context, const Asset& asset, std::vector<SceneNode> nodes,
                           const NodeMap& node_map) {
    std::vector<SceneSkin> exported;
    const std::span<const Skin> skins = asset.skins;
    std::span<const RigRecord> rigs = context.records<RigRecord>(asset);
    const auto fits = [](const RigRecord& rig, const Skin& skin) { return rig.joints.size() == skin.joints.size(); };
    if (node_map.indices.empty() || !std::ranges::equal(rigs, skins, fits)) rigs = {};

    for (std::size_t i = 0; i < skins.size(); ++i) {
        SceneSkin skin;
        std::set<std::int32_t> taken;
        for (std::size_t joint = 0; joint < skins[i].joints.size(); ++joint) {
            skin.inverse_binds.push_back(affine_or_identity(skins[i].inverse_bind[joint]));
            std::int32_t node = rigs.empty() ? -1 : node_map.find(rigs[i].joints[joint].node);
            if (node < 0 || !taken.insert(node).second)
                node = import_detail::append(nodes, joint_node(skins[i], skin, joint, !rigs.empty()));
            skin.joints.push_back(static_cast<std::uint32_t>(node));
        }
        exported.push_back(std::move(skin));
    }
    return {std::move(nodes), std::move(exported), rigs};
}

} // namespace drft::bake_detail
