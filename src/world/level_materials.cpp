#include <drft/world/level_materials.hpp>

#include "base/internal/try.hpp"
#include "format/internal/directory.hpp"
#include "world/substance_table.hpp"

namespace drft {

Result<LevelMaterials> LevelMaterials::create(const LazyFile& file, const FileCollision& collision,
                                              const ColliderSet& set, std::span<const SubstanceMaterial> substances,
                                              Allocator* allocator) {
    LevelMaterials materials(collision, set, allocator);
    const ChunkEntry* const entry = file.table().find("SUBS");
    // The triangles in REGN have no materials.
    if (entry == nullptr || file.table().count(format_detail::collision_mesh_code) == 0) return materials;
    DRFT_TRY_ASSIGN(const Chunk chunk, file.read(*entry));
    std::optional<format_detail::Directory> directory;
    if (const ChunkEntry* listed = file.table().find(format_detail::Directory::code)) {
        DRFT_TRY_ASSIGN(const Bytes payload, file.read_payload(*listed));
        DRFT_TRY_ASSIGN(directory, format_detail::read_directory(payload, file.table()));
    }
    const auto ordinal_of = [&](std::uint16_t number) -> std::optional<std::uint32_t> {
        if (!directory) return number;
        return number < directory->materials.size() ? std::optional(directory->materials[number]) : std::nullopt;
    };
    const auto* stored = chunk.get<std::span<const Substance>>();
    if (stored != nullptr && !world_detail::tabulate_materials(*stored, substances, ordinal_of, materials.by_number_))
        return out_of_memory("a level's materials");
    return materials;
}

MaterialId LevelMaterials::material_of(std::uint32_t slot, std::uint32_t triangle) const {
    return world_detail::material_in(*collision_, *set_, slot, triangle, by_number_);
}

} // namespace drft
