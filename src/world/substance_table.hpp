#pragma once

#include <drft/world/file_collision.hpp>
#include <drft/world/substances.hpp>

namespace drft::world_detail {

/// The last that the list gives it, or none.
MaterialId material_named(std::span<const SubstanceMaterial> list, std::string_view substance);

/// Makes `by_number` the material for each number that the triangles of a file's collision have. `ordinal_of` gives a
/// number's MATL ordinal. Without the memory it changes nothing.
[[nodiscard]] bool tabulate_materials(std::span<const Substance> stored, std::span<const SubstanceMaterial> wanted,
                                      FunctionRef<std::optional<std::uint32_t>(std::uint16_t)> ordinal_of,
                                      Array<MaterialId>& by_number);

/// Of a triangle of the set's slot, if that is one of the collision's meshes.
MaterialId material_in(const FileCollision& collision, const ColliderSet& set, std::uint32_t slot,
                       std::uint32_t triangle, std::span<const MaterialId> by_number);

} // namespace drft::world_detail
