#pragma once

#include "bake/mesh/submesh.hpp"

namespace drft::bake_detail {

/// What the meshes of a compressed bake were rounded to. Lengths are in the file's units.
struct Rounding {
    bool is_exact = false; ///< Nothing is to be rounded at all.
    /// Of the coarsest lattice. No coordinate moves by more than half its step.
    std::int32_t exponent = 0;
    std::int32_t millimetre_exponent = 0; ///< Of the largest step that is within a millimetre.
    double model_size = 0;

    /// At least as far as any point has moved.
    float reach() const;
};

/// Puts positions and morph deltas on lattices, and drops the attributes that nothing is drawn with. It changes nothing
/// unless the bake both compresses and quantises.
Result<std::optional<Rounding>> round_for_compression(BakeContext& context, OptimisedMeshes& meshes,
                                                      const MaterialSet& materials, const BakeOptions& options,
                                                      double metres_per_unit);

} // namespace drft::bake_detail
