#pragma once

#include <drft/world/file_collision.hpp>
#include <drft/world/substances.hpp>

namespace drft {

/// Gives each triangle of a file's collision the material of its substance. Pass it as `AttachedSetOptions::materials`.
class LevelMaterials final : public ColliderMaterials {
public:
    /// `collision` is the file's, and `set` holds its `colliders()` as one group. Both must stay where they are. What
    /// the list does not name keeps the set's own material, as does any other collider in the set.
    static Result<LevelMaterials> create(const LazyFile& file, const FileCollision& collision, const ColliderSet& set,
                                         std::span<const SubstanceMaterial> substances, Allocator* allocator = nullptr);

    MaterialId material_of(std::uint32_t slot, std::uint32_t triangle) const override;

private:
    LevelMaterials(const FileCollision& collision, const ColliderSet& set, Allocator* allocator)
        : collision_(&collision), set_(&set), by_number_(allocator) {}

    const FileCollision* collision_;
    const ColliderSet* set_;
    Array<MaterialId> by_number_; ///< By `TriangleMesh::material`.
};

} // namespace drft
