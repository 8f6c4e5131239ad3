#include "bake/output/material_chunks.hpp"

#include "bake/output/records.hpp"

namespace drft::bake_detail {

Result<BakedChunks> build_material_chunks(const MeshTable& meshes, const MaterialSet& materials,
                                          std::span<const std::string> variant_names) {
    using format_detail::MaterialTable;
    BakedChunks chunks;
    if (meshes.meshes.empty()) return chunks;
    std::vector<PbrMaterial> records;
    records.reserve(materials.pbr.size());
    for (const PbrDraft& draft : materials.pbr) {
        PbrMaterial& record = records.emplace_back(draft.material);
        record.maps = draft.maps;
        record.variants = draft.variants;
    }
    std::vector<MaterialTable::Variant> variants;
    variants.reserve(variant_names.size());
    for (const std::string& name : variant_names) variants.push_back({name});
    DRFT_TRY(add_records<MaterialTable>(chunks, {{records, meshes.pbr_materials, variants}}));

    for (std::uint32_t ordinal = 0; ordinal < meshes.meshes.size(); ++ordinal) {
        if (meshes.extra_vertices[ordinal] == nullptr) continue;
        format_detail::VertexRecord record = meshes.extra_vertices[ordinal]->record;
        record.mesh = ordinal;
        DRFT_TRY(add_records(chunks, std::vector{record}));
        chunks.back().anchor = ordinal;
    }
    for (const auto& [texture, file] : materials.ktx2_files)
        DRFT_TRY(add_records(chunks, std::vector{format_detail::Ktx2Record{texture, file}}));
    return chunks;
}

} // namespace drft::bake_detail
