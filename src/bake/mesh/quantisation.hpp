#pragma once

#include "bake/mesh/submesh.hpp"

namespace drft::bake_detail {

/// Past this span, 16 bits cannot place a UV to a quarter of a texel of a 4,096-texel texture.
inline constexpr float widest_quantised_uvs = 8;

/// The resident submeshes, and how the writer is to quantise each.
struct QuantisedMeshes {
    std::vector<Submesh> submeshes;
    std::vector<Quantisation> quantisations;
};

Result<QuantisedMeshes> choose_quantisation(BakeContext& context, ResidentMeshes resident, bool quantise,
                                            double metres_per_unit);

/// The coarsest lattice that keeps the mesh's detail, and the finest that spans the bounds.
float coarsest_step(const MeshData& mesh, const Aabb& bounds, double metres_per_unit);
float finest_step(const Aabb& bounds);
/// For each submesh, the coarsest lattice that keeps it clear of the decals on it and of what it is a decal on. It may
/// be infinite where `step` would do.
std::vector<float> coarsest_steps_for_layers(std::span<const Submesh> submeshes, float step);
/// Those that would lose too much by being quantised.
AttributeBits exact_attributes(const MeshData& mesh);

} // namespace drft::bake_detail
