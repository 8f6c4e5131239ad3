#pragma once

#include <drft/format/chunk.hpp>

#include "format/internal/extensions.hpp"

namespace drft::format_detail {

/// xDIR: what a reader needs to choose among a world's regions before it fetches any. Chunks are named by ordinal,
/// so their byte ranges are the table's and their hashes those of xSUM.
struct Directory {
    static constexpr FourCc code = "xDIR";
    static constexpr std::size_t max_regions = 65536;

    /// Region n is REGN n.
    struct Entry {
        Aabb drawn, ground; ///< Of its levels; and of its collision and navigation. Either may be empty.
        std::uint32_t collision = no_ordinal, navigation = no_ordinal; ///< Its xCOL and xNAV.
        std::uint32_t head_bytes = 0;                                  ///< Of its REGN, before the collision.
        float far_error = 0;                                           ///< Metres, of its mesh in the far view.
        IndexRange levels;
    };
    struct Level {
        float error = 0;
        IndexRange meshes; ///< Ordinals.
        IndexRange shared; ///< In `Directory::shared`: the props or kit pieces that it draws.
    };

    std::uint32_t loose_meshes = 0; ///< The first so many belong to no region and are no pieces.
    std::uint32_t far_bytes = 0;    ///< The far view, decoded.
    std::span<const Entry> regions = {};
    std::span<const Level> levels = {};
    std::span<const std::uint32_t> shared = {};
    /// By ordinal, what each takes once decoded: an assembly as a matrix for each copy.
    std::span<const std::uint32_t> mesh_bytes = {}, texture_bytes = {};
    /// For each number that collision triangles carry, a MATL ordinal or `no_ordinal`.
    std::span<const std::uint32_t> materials = {};
    /// For each region or none, a range in `prototypes`: the ordinals of the xPRO that its xCOL places, ascending.
    std::span<const IndexRange> region_prototypes = {};
    std::span<const std::uint32_t> prototypes = {};

    std::span<const std::uint32_t> prototypes_of(std::size_t region) const {
        return region_prototypes.empty() ? prototypes.first(0) : region_prototypes[region].of(prototypes);
    }
};

/// Checks every ordinal against the table.
Result<Directory> read_directory(Bytes payload, const ChunkTable& table);
void write(Output& out, const Directory& directory);

/// xFAR: a coarse mesh of each region, as MSHQ payloads that lie back to back.
struct FarView {
    static constexpr FourCc code = "xFAR";

    std::span<const IndexRange> regions = {}; ///< In `words`. It is empty where nothing is drawn.
    std::span<const std::uint32_t> words = {};

    Bytes payload_of(std::size_t region) const { return std::as_bytes(regions[region].of(words)); }
};

Result<FarView> read_far_view(Bytes payload, std::size_t region_count);
void write(Output& out, const FarView& view);

} // namespace drft::format_detail
