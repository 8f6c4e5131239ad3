#include "bake/regions/stored_mesh.hpp"

#include "bake/mesh/operations.hpp"
#include "bake/mesh/quantisation.hpp"
#include "format/internal/codecs.hpp"
#include "format/internal/extensions.hpp"
#include "format/internal/quantised.hpp"

namespace drft::bake_detail {
namespace {

struct PlannedMesh {
    const Mesh& mesh;
    format_detail::ArrayPlan plans[attribute_count] = {};
};

void write(format_detail::Output& out, const PlannedMesh& planned) {
    format_detail::write_quantised(out, planned.mesh, planned.plans);
}

} // namespace

Result<Array<std::byte>> quantised_payload(const Mesh& mesh, const Quantisation& quantisation) {
    PlannedMesh planned = {mesh};
    DRFT_TRY(format_detail::plan_quantised(mesh, format_detail::ordered_ranges(mesh.floats(Attribute::positions), 3),
                                           quantisation, planned.plans));
    return format_detail::encode_payload(planned);
}

Result<StoredMesh> MeshStore::store(MeshData mesh, std::uint32_t material_index, Quantisation quantisation) const {
    const BakedMaterial& material = materials[material_index];
    complete_tangent_frames(mesh, material);
    // Blended triangles are drawn in the order that the artist gave them.
    if (!material.blend) DRFT_TRY(optimise_vertex_cache(mesh, serial_tasks()));
    const Mesh arrays = view_of(mesh, material);
    if (arrays.size().decoded_bytes() > UINT32_MAX)
        return Error(ErrorCode::limit_exceeded, "one mesh of a region would take over 4 GiB: make the regions smaller");
    quantisation.raw_attributes = exact_attributes(mesh);
    if (is_compressed_later)
        quantisation = {.raw_positions = true, .raw_attributes = format_detail::known_attribute_bits};
    DRFT_TRY_ASSIGN(const Array<std::byte> payload,
                    quantise ? quantised_payload(arrays, quantisation) : format_detail::encode_payload(arrays));

    DRFT_TRY_ASSIGN(const Bytes kept, spill.keep(payload));
    StoredMesh stored = {.material = material_index,
                         .decoded_bytes = static_cast<std::uint32_t>(arrays.size().decoded_bytes()),
                         .triangles = mesh.triangle_count(),
                         .vertices = mesh.vertex_count()};
    if (quantise) {
        DRFT_TRY_ASSIGN(stored.mesh.quantised, QuantisedMesh::open(kept));
    } else {
        DRFT_TRY_ASSIGN(stored.mesh.arrays, format_detail::read_mesh(format_detail::Input(kept)));
    }
    spill.page_out(kept);
    stored.extra = pack_extra_vertices(mesh, quantise);
    return stored;
}

} // namespace drft::bake_detail
