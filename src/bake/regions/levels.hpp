#pragma once

#include "bake/regions/reducer.hpp"
#include "bake/regions/regions.hpp"

#include <compare>

namespace drft::bake_detail {

/// What can be one mesh: a look, and which arrays there are.
struct MeshKind {
    MeshKind(std::uint32_t its_look, const PartMesh& mesh)
        : look(its_look), arrays{!mesh.normals.empty(), !mesh.colors.empty(), !mesh.uvs.empty(), !mesh.tangents.empty(),
                                 !mesh.channel.empty()} {}
    friend auto operator<=>(const MeshKind&, const MeshKind&) = default;

    std::uint32_t look;
    std::array<bool, 5> arrays;
};

/// The triangles of one region that are no props.
struct RegionSource {
    std::vector<MeshKind> kinds;
    std::vector<PartMesh> meshes;
    std::vector<std::vector<bool>> is_cut; ///< For each triangle of each.
};

/// The mesh as an MSHQ payload.
Result<Array<std::byte>> quantised_payload(const Mesh& mesh, const Quantisation& quantisation);

/// Stores the prop, and makes its forms.
Status reduce_prop(Baking& baking, Prop& prop);
/// Makes a region's levels and its piece of the far view. Its props are in the draft already.
Status make_levels(Baking& baking, const RegionSource& source, RegionDraft& region);

/// Whether the last step has left a placement out, as `Reducer::absorbs` has it.
bool absorbs_placement(Reducer& reducer, const Prop& prop, const Mat4& placement, double error);

// far_view.cpp
Status find_far_tints(Baking& baking);
/// Takes the reducer one step on from the last level.
Status make_far_view(Baking& baking, const RegionSource& source, Reducer& reducer, RegionDraft& region);

} // namespace drft::bake_detail
