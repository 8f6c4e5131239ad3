#pragma once

#include "format/internal/extension_table.hpp"

// The rules that join an extension chunk, which has been read, to the rest of its file. Each gives the first fault.

namespace drft::format_detail {

// scene_checks.cpp
Status cross_check(std::span<const OriginRecord> origins, const Asset& asset, Arena& arena);
Status cross_check(std::span<const CameraRecord> cameras, const Asset& asset, Arena& arena);
Status cross_check(std::span<const PlacementRecord> placements, const Asset& asset, Arena& arena);
Status cross_check(std::span<const RigRecord> rigs, const Asset& asset, Arena& arena);
Status cross_check(std::span<const MorphRecord> morphs, const Asset& asset, Arena& arena);
Status cross_check(std::span<const ClipRecord> clips, const Asset& asset, Arena& arena);
Status cross_check(const MovingLights& moving, const Asset& asset, Arena& arena);
Status cross_check(std::span<const LightNodeRecord> links, const Asset& asset, Arena& arena);
Status cross_check(std::span<const MaterialTable> tables, const Asset& asset, Arena& arena);
/// Of the chunk at that entry of the table.
Status cross_check(std::span<const VertexRecord> records, const Asset& asset, const ChunkTable& table,
                   const ChunkEntry& entry);

// world_checks.cpp
Status cross_check(const Directory& directory, const Asset& asset, const ChunkTable& table, Arena& arena);
/// `directory` is null if the file has no sound one.
Status cross_check(const FarView& view, const Directory* directory);
/// `polygon_counts` has one for each of the file's patches.
Status cross_check(const NavigationPatch& patch, std::span<const std::uint32_t> polygon_counts);

} // namespace drft::format_detail
