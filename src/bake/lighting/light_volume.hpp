#pragma once

#include "bake/lighting/lights.hpp"
#include "bake/materials/materials.hpp"
#include "bake/mesh/layout.hpp"
#include "bake/output/chunk.hpp"

namespace drft::bake_detail {

struct BakedLightVolume {
    std::optional<LightVolume> view; ///< Of the arrays below; none if there is no volume.
    std::vector<Vec4> light, direction;
    BakedChunks chunks; ///< xLIT.
};

/// Of the lights after those that move. A `spacing` of 0 makes none.
Result<BakedLightVolume> bake_light_volume(BakeContext& context, const MeshLayout& layout, const MaterialSet& materials,
                                           const LightList& lights, double spacing);

} // namespace drft::bake_detail
