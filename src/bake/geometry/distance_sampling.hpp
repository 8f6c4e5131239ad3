#pragma once

#include <drft/base/result.hpp>
#include <drft/base/tasks.hpp>

#include "bake/geometry/triangles.hpp"

#include <array>
#include <vector>

namespace drft::bake_detail {

/// As the container's SDFV stores it: x runs fastest, and the first and last samples lie on the bounds' corners.
struct SampledField {
    std::array<std::uint32_t, 3> dims = {};
    Aabb bounds = {};
    std::vector<float> samples = {};
};

/// Distances to the surface, negative inside. The step is the largest that is at most `voxel_size` and divides the
/// longest side, and two steps of margin lie all round. A sample is exact within two steps of the surface, and at
/// most a hundredth of a step too large beyond. Solids may overlap, and an open sheet has no inside. More samples
/// than the container allows is an error that names a voxel size that would do. `instanced` adds to the surface.
Result<SampledField> sample_distances(const IndexedTriangles& surface, double voxel_size, Tasks* tasks,
                                      std::span<const InstancedTriangles> instanced = {});

} // namespace drft::bake_detail
