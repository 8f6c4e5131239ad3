#pragma once

#include <drft/load/loader.hpp>
#include <drft/load/pager.hpp>

#include "base/internal/decode_budget.hpp"

namespace drft::load_detail {

class FileIndex;
class KitPieces;

/// All that decoding and uploading know of a file and of the caller's options. A policy fills it in before its first
/// resource, and workers then read it.
struct ResidencyContext {
    Allocator* allocator = nullptr;
    Limits limits = {};
    const ImageDecoder* decoder = nullptr;
    BackendAbilities abilities = {};
    TextureWrap texture_wrap = TextureWrap::repeat;
    float anisotropy = 1;
    std::uint32_t texture_preview = 0;
    LoaderHooks* hooks = nullptr;
    GroundKeeper* keeper = nullptr;

    Manifest manifest = {};
    /// What the blocks of splats decode to, as far as the limits allow.
    std::uint64_t splat_bytes = 0;
    /// For a file that is read whole: what all of it may decode to, and the pieces that assemblies are expanded from.
    DecodeBudget* budget = nullptr;
    const KitPieces* kit = nullptr;
    /// For one that is read by ranges. Its directory then bounds each chunk, and assemblies are drawn as instances.
    FileIndex* index = nullptr;

    void take_table(const ChunkTable& table) {
        manifest = table.manifest();
        splat_bytes = 0;
        for (const ChunkEntry& entry : table.entries())
            if (entry.code == "SPLT") splat_bytes += entry.payload_size;
        if (splat_bytes > limits.max_decoded_bytes) splat_bytes = limits.max_decoded_bytes;
    }
};

} // namespace drft::load_detail
