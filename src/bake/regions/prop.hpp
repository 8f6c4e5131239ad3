#pragma once

#include "bake/lod/lod_simplifier.hpp"
#include "bake/regions/stored_mesh.hpp"

namespace drft::bake_detail {

/// How far each level after the finest may stray, as a fraction of a region's side. The far view strays as the last
/// does.
inline constexpr double level_errors[] = {1.0 / 1024, 1.0 / 256, 1.0 / 64, 1.0 / 16};

/// An instanced mesh, and its levels of detail.
struct Prop {
    /// It stands for the prop at one or more of the regions' levels.
    struct Lod {
        MeshData mesh = {};
        double error = 0;                         ///< Before any placement's scale.
        std::optional<StoredMesh> kit_piece = {}; ///< If copying it from the kit makes the file smaller.
    };

    Submesh submesh = {};
    StoredMesh stored = {};
    std::vector<Lod> lods = {};
    std::vector<std::size_t> lod_at = {}; ///< For each of `level_errors`, and then the far view.
    Vec3 mean_normal = {};

    const Lod& far_lod() const { return lods[lod_at.back()]; }
};

Result<Prop> build_prop(Submesh submesh, double region_size, const MeshStore& store);

/// Whether so many copies of a mesh take more bytes baked into a level than as an assembly. `with_piece` counts the
/// kit's piece against the assembly.
bool assembly_is_smaller(const MeshData& mesh, std::size_t copies, bool with_piece);

/// Whether the simplifier's last step lets a placement be left out, as `LodSimplifier::can_cull` has it.
bool can_cull_placement(LodSimplifier& simplifier, const Prop& prop, const Mat4& placement, double error);

} // namespace drft::bake_detail
