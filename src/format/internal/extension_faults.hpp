#pragma once

#include <drft/format/reader.hpp>

namespace drft::format_detail {

/// What the rest of a file must agree with, of an xCOL payload.
struct CollisionSummary {
    /// The material number of a triangle that is not drawn.
    static constexpr std::uint16_t no_material = 0xFFFF;

    Aabb bounds = {};
    std::uint32_t material_count = 0; ///< One more than the highest number that a triangle carries.
};

/// The payload of the xPRO with that ordinal, if the mesh may place it.
using PrototypeFinder = FunctionRef<std::optional<Bytes>(std::uint32_t ordinal)>;
/// Verifies an xCOL payload, which takes collide. Where there is none, those chunks go unchecked. Without a finder, the
/// mesh may have no instances.
using CollisionVerifier = FunctionRef<Result<CollisionSummary>(Bytes payload, PrototypeFinder find)>;
/// The fault is worded "path: what is wrong", by the keys of the JSON form.
using ChunkFaultHandler = FunctionRef<void(const ChunkEntry& entry, const Error& fault)>;

/// Checks each extension chunk that we know against the rest of the file, and every chunk against xSUM. It reports the
/// first fault of each. A version that this release lacks is reported, as `ErrorCode::unsupported`, only for the chunks
/// that a reader refuses rather than passes over. Fails only for want of memory.
Status find_extension_faults(const AssetFile& file, CollisionVerifier verify_collision, ChunkFaultHandler report,
                             Allocator* allocator);

/// As the public one, with xCOL checked too.
Status find_faults(const AssetFile& file, FunctionRef<void(const char* fault)> report, const ReadOptions& options,
                   CollisionVerifier verify_collision);

} // namespace drft::format_detail
