#pragma once

#include "format/internal/checksums.hpp"
#include "format/internal/directory.hpp"
#include "format/internal/material_records.hpp"
#include "format/internal/moving_lights.hpp"
#include "format/internal/navigation_marks.hpp"
#include "format/internal/navigation_patch.hpp"
#include "format/internal/physics_records.hpp"

#include <variant>

// All our extension chunks, for the code that handles any of them. A new one is added here.

namespace drft::format_detail {

inline constexpr FourCc extension_codes[] = {
    OriginRecord::code,       CameraRecord::code,  PlacementRecord::code, RigRecord::code,       MorphRecord::code,
    ClipRecord::code,         MovingLights::code,  Directory::code,       FarView::code,         NavigationPatch::code,
    Checksums::code,          collision_mesh_code, PhysicsRecord::code,   ShapeRecord::code,     NavigationMarks::code,
    collision_prototype_code, MaterialTable::code, VertexRecord::code,    LightNodeRecord::code, Ktx2Record::code};

bool is_known_extension(FourCc code);

/// The first stands for a payload that is used as bytes: that of xSUM, xCOL, xPRO or an unknown code.
using ExtensionContents =
    std::variant<std::monostate, std::span<const OriginRecord>, std::span<const CameraRecord>,
                 std::span<const PlacementRecord>, std::span<const RigRecord>, std::span<const MorphRecord>,
                 std::span<const ClipRecord>, MovingLights, Directory, FarView, NavigationPatch,
                 std::span<const PhysicsRecord>, std::span<const ShapeRecord>, std::span<const NavigationMarks>,
                 std::span<const MaterialTable>, std::span<const VertexRecord>, std::span<const LightNodeRecord>,
                 std::span<const Ktx2Record>>;

/// The alternative that a code has, with nothing in it.
ExtensionContents empty_extension(FourCc code);
/// Of one chunk of the file that has that table.
Result<ExtensionContents> read_extension(FourCc code, Bytes payload, const ChunkTable& table, Arena& arena);
/// The first alternative gives no bytes.
Result<Array<std::byte>> encode_extension(const ExtensionContents& contents, Allocator* allocator);

} // namespace drft::format_detail
