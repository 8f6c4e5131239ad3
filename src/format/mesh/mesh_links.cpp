#include "format/mesh/mesh_links.hpp"

#include "base/internal/try.hpp"
#include "format/container/frame.hpp"

#include <algorithm>
#include <cinttypes>

namespace drft::format_detail {

Status MeshLinks::start(std::size_t mesh_count) {
    return meshes_.resize(mesh_count) ? Status() : out_of_memory("the list of meshes");
}

Status MeshLinks::claim(const char* key, std::uint32_t ordinal, Role role, unsigned conflicts) {
    static constexpr const char* roles[] = {"is a piece in KITS",
                                            "is placed by INST",
                                            "is in a level of a REGN",
                                            "is a prop of a REGN",
                                            "is an MSHC assembly",
                                            "has a MORP",
                                            "has come before the kit that names it"};
    if (const unsigned clash = meshes_[ordinal].roles & conflicts; clash != 0)
        return malformed("%s: mesh %u %s already", key, ordinal, roles[std::countr_zero(clash)]);
    meshes_[ordinal].roles |= role;
    return {};
}

Status MeshLinks::check_morph_length(std::uint32_t ordinal) const {
    const Entry& mesh = meshes_[ordinal];
    if ((mesh.roles & (morphed | added)) != (morphed | added) || mesh.morph_vertices == mesh.size.vertex_count)
        return {};
    return malformed("morph.deltas: the MORP of mesh %u covers %" PRIu64 " vertices, and the mesh has %u", ordinal,
                     mesh.morph_vertices, mesh.size.vertex_count);
}

Status MeshLinks::add_kit(const Kit& kit) {
    for (const std::uint32_t ordinal : kit.pieces)
        DRFT_TRY(claim("kit", ordinal, piece, instanced | level | prop | assembled | added));
    return {};
}

Status MeshLinks::add_mesh(std::uint32_t ordinal, const MeshSize& size) {
    meshes_[ordinal].size = size;
    meshes_[ordinal].roles |= added;
    return check_morph_length(ordinal);
}

Status MeshLinks::add_assembly(std::uint32_t ordinal, const Assembly& assembly) {
    const auto piece_size = [&](std::uint32_t copied) -> std::optional<MeshSize> {
        if (copied >= ordinal || (meshes_[copied].roles & (piece | added)) != (piece | added)) return {};
        return meshes_[copied].size;
    };
    DRFT_TRY_ASSIGN(meshes_[ordinal].size, assembled_size(assembly, piece_size));
    return {};
}

Status MeshLinks::add_morph(const MeshMorph& morph) {
    DRFT_TRY(claim("morph", morph.mesh, morphed, morphed | assembled));
    meshes_[morph.mesh].morph_vertices = morph.targets.deltas.size() / morph.targets.target_count;
    return check_morph_length(morph.mesh);
}

Status MeshLinks::add_instances(std::span<const InstanceGroup> groups) {
    for (std::size_t i = 0; i < groups.size(); ++i)
        DRFT_TRY(under(claim("mesh", groups[i].mesh, instanced, piece | level | prop), "instances", i));
    return {};
}

Status MeshLinks::add_region(const Region& region) {
    DRFT_TRY_ASSIGN(const std::uint32_t earlier, region_ids_.add(region.id));
    if (earlier != 0) return malformed("id: another region has the id %u", region.id);
    for (std::size_t i = 0; i < region.levels.size(); ++i)
        for (const std::uint32_t mesh : region.levels[i].meshes)
            DRFT_TRY(under(claim("meshes", mesh, level, piece | instanced | level | prop), "levels", i));
    for (std::size_t i = 0; i < region.props.size(); ++i)
        DRFT_TRY(under(claim("mesh", region.props[i].mesh, prop, piece | instanced | level), "props", i));
    return {};
}

Status FileChecks::start(const ChunkTable& table) {
    DRFT_TRY(links_.start(table.manifest().mesh_count));
    for (const ChunkEntry& entry : table.entries())
        if (entry.code == "MSHC") links_.mark_assembly(entry.ordinal);
    if (table.is_compressed())
        for (const ChunkEntry& entry : table.entries()) DRFT_TRY(budget_.charge(expanded_bytes(table, entry)));
    has_content_ = table.manifest().mesh_count != 0 || table.manifest().splat_block_count != 0;
    return {};
}

Status FileChecks::add(const ChunkEntry& entry, const ChunkContents& contents) {
    if (entry.code == "MESH") return links_.add_mesh(entry.ordinal, std::get_if<Mesh>(&contents)->size());
    if (const auto* mesh = std::get_if<QuantisedMesh>(&contents)) {
        DRFT_TRY(links_.add_mesh(entry.ordinal, mesh->size()));
        return budget_.charge(mesh->size().decoded_bytes());
    }
    if (const auto* assembly = std::get_if<Assembly>(&contents)) {
        DRFT_TRY(links_.add_assembly(entry.ordinal, *assembly));
        return budget_.charge(links_.size(entry.ordinal).decoded_bytes());
    }
    if (const auto* kit = std::get_if<Kit>(&contents)) return links_.add_kit(*kit);
    if (const auto* morph = std::get_if<MeshMorph>(&contents)) return links_.add_morph(*morph);
    if (const auto* groups = std::get_if<std::span<const InstanceGroup>>(&contents))
        return links_.add_instances(*groups);
    if (const auto* region = std::get_if<Region>(&contents)) return links_.add_region(*region);
    if (const auto* block = std::get_if<SplatBlock>(&contents)) return add_splats(*block);
    if (const auto* volume = std::get_if<PackedLightVolume>(&contents))
        return budget_.charge(saturating_product(volume->sample_count(), 2 * sizeof(Vec4)));

    if (const auto* materials = std::get_if<std::span<const Material>>(&contents)) material_count_ = materials->size();
    if (const auto* program = std::get_if<DecodeProgram>(&contents))
        last_program_material_ = std::max(last_program_material_.value_or(0), program->material);
    if (const auto* networks = std::get_if<std::span<const Network>>(&contents)) has_content_ |= !networks->empty();
    if (const auto* graphs = std::get_if<std::span<const OperatorGraph>>(&contents)) has_content_ |= !graphs->empty();
    return {};
}

Status FileChecks::add_splats(const SplatBlock& block) {
    if (!first_splats_) first_splats_ = block;
    if (block.total_count != first_splats_->total_count ||
        block.splats.words_per_splat != first_splats_->splats.words_per_splat)
        return malformed("its totalCount or wordsPerSplat differs from another block's");
    splat_count_ += block.splats.records.size() / block.splats.words_per_splat;
    if (splat_count_ > block.total_count)
        return malformed("the blocks hold more than their totalCount, %u", block.total_count);
    return {};
}

Status FileChecks::finish() const {
    if (!has_content_) return malformed("the file holds no mesh, splat, network or graph");
    if (first_splats_ && splat_count_ != first_splats_->total_count)
        return malformed("SPLT: the blocks hold %" PRIu64 " splats of a totalCount of %u", splat_count_,
                         first_splats_->total_count);
    if (last_program_material_)
        if (const Status found = check_material_ordinal(*last_program_material_, material_count_); !found)
            return found.error().within("DTEX");
    return {};
}

} // namespace drft::format_detail
