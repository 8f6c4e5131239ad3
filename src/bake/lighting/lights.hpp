#pragma once

#include <drft/format/asset.hpp>

#include "bake/animation/skeleton.hpp"
#include "bake/output/chunk.hpp"

namespace drft::bake_detail {

/// LITE, in world space. It borrows the graph's names.
struct LightList {
    std::vector<Light> lights;
    std::uint32_t moving_count = 0; ///< So many of the first move; 0 unless they were put first.
    BakedChunks chunks;             ///< xLND.
};

/// In the order of their nodes or, with `moving_first`, those that move and then the rest.
Result<LightList> list_lights(const SceneGraph& graph, const Mobility& mobility, std::span<const SceneLight> sources,
                              bool moving_first);

} // namespace drft::bake_detail
