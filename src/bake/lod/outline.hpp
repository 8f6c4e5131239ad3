#pragma once

#include "bake/lod/voxel_remesh.hpp"
#include "bake/mesh/submesh.hpp"

namespace drft::bake_detail {

/// Meshes of fewer bytes arrive within a tenth of a second at 10 Mbit/s, and an outline could not be much sooner.
inline constexpr std::size_t least_outlined_bytes = 128 << 10;

/// The coarse proxy that is drawn while the file streams.
struct Outline {
    RemeshResult arrays;
    std::vector<Mesh> views; ///< Of those; none if there is no outline.
    std::string note;        ///< Why it is not as it was asked for, if so.
};

/// With at most half the model's triangles and a tenth of its meshes' bytes, and fewer than `cells` along its longest
/// side if that needs it. 0 makes none.
Result<Outline> bake_outline(BakeContext& context, const OptimisedMeshes& meshes, const MaterialSet& materials,
                             std::uint32_t cells);

} // namespace drft::bake_detail
