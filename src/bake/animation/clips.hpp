#pragma once

#include "bake/animation/skeleton.hpp"
#include "bake/mesh/submesh.hpp"
#include "bake/output/chunk.hpp"

namespace drft::bake_detail {

struct BakedAnimation {
    std::vector<Skin> skins; ///< None, or the one skeleton.
    std::vector<Clip> clips; ///< Of its joints.
    BakedChunks chunks;      ///< xRIG and xANM.
    std::size_t source_clip_count = 0;
    std::shared_ptr<const void> storage; ///< What the skins and clips view.
};

/// `submeshes` are by ordinal. It borrows the graph's names.
Result<BakedAnimation> bake_animation(BakeContext& context, std::vector<SceneClip> clips, const SceneGraph& graph,
                                      const Skeleton& skeleton, std::span<const Submesh> submeshes);

} // namespace drft::bake_detail
