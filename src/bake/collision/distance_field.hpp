#pragma once

#include "bake/geometry/distance_sampling.hpp"
#include "bake/mesh/submesh.hpp"

namespace drft::bake_detail {

struct BakedDistanceField {
    SampledField sampled;
    std::vector<DistanceField> views; ///< Of that; none if there is no field.
};

/// Of every mesh that is neither blended nor cut out. A `voxel_size` of 0 makes none.
Result<BakedDistanceField> bake_distance_field(BakeContext& context, const OptimisedMeshes& meshes,
                                               const MaterialSet& materials, double voxel_size);

} // namespace drft::bake_detail
