#include "load/residency/pbr_materials.hpp"

namespace drft::load_detail {

Status PbrMaterials::read(Bytes payload, const Manifest& manifest, format_detail::Arena& arena,
                          std::span<ImageUsage> usages) {
    using format_detail::MaterialTable;
    DRFT_TRY_ASSIGN(const std::span<const MaterialTable> tables,
                    format_detail::read_known_records<MaterialTable>(payload, arena));
    if (tables.empty()) return {};
    DRFT_TRY(format_detail::check_materials(tables, manifest.mesh_count, manifest.texture_count));
    if (!variant_names_.reserve(tables[0].variants.size())) return out_of_memory("the materials");
    table_ = tables[0];
    for (const MaterialTable::Variant& variant : table_.variants) variant_names_.push_back_reserved(variant.name);
    for (const PbrMaterial& material : table_.materials)
        for (const PbrMap& map : material.maps) {
            ImageUsage& usage = usages[map.texture];
            usage.sampled_in[is_color(map.slot) ? srgb_space : linear_space] = true;
            usage.alpha_matters |= map.slot == MapSlot::base_color && material.alpha != AlphaMode::opaque;
        }
    return {};
}

const PbrMaterial* PbrMaterials::of(std::uint32_t mesh, std::optional<std::uint32_t> variant) const {
    if (mesh >= table_.of_mesh.size()) return nullptr;
    const PbrMaterial& own = table_.materials[table_.of_mesh[mesh]];
    if (variant)
        for (const VariantMaterial& choice : own.variants)
            if (choice.variant == *variant) return &table_.materials[choice.material];
    return &own;
}

Topology PbrMaterials::topology_of(std::uint32_t mesh) const {
    const PbrMaterial* const own = of(mesh);
    return own != nullptr ? own->topology : Topology::triangles;
}

void PbrMaterials::for_each_texture(std::uint32_t mesh, FunctionRef<void(std::uint32_t)> visit) const {
    const PbrMaterial* const own = of(mesh);
    if (own == nullptr) return;
    for (const PbrMap& map : own->maps) visit(map.texture);
    for (const VariantMaterial& choice : own->variants)
        for (const PbrMap& map : table_.materials[choice.material].maps) visit(map.texture);
}

} // namespace drft::load_detail
