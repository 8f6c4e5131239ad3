#pragma once

#include <drft/format/asset.hpp>
#include <drft/import/scene.hpp>

#include <vector>

namespace drft::bake_detail {

/// An extension chunk that a pass has made. A payload with no owner lies in the spill file.
struct BakedChunk {
    FourCc code;
    SharedBytes payload;
    ChunkPlace place;
    std::uint32_t alignment = 4, anchor = 0; ///< As in `ExtensionChunk`.
};

using BakedChunks = std::vector<BakedChunk>;

} // namespace drft::bake_detail
