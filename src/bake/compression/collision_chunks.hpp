#pragma once

#include "bake/compression/drawn_copies.hpp"
#include "bake/context.hpp"

namespace drft::bake_detail {

/// An xCOL, xPRO or xSHP, which waits until the meshes have been compressed.
struct CollisionChunk {
    std::uint32_t place; ///< In the list of all chunks.
    Bytes payload;
    std::size_t scope; ///< 0, or its region plus 1.
};

struct CollisionSources {
    /// What is drawn outside the regions, and then in the finest level of each.
    std::vector<std::vector<DrawnCopy>> scopes = {};
    /// For each shape of xSHP, from its frame to the world at rest, as far as that is known.
    std::span<const DMat4> shape_frames = {};
    float reach = 0; ///< No drawn point has moved by more.
};

/// Fills in those of the `chunks`.
Status compress_collision(BakeContext& context, std::span<const CollisionChunk> waiting,
                          const CollisionSources& sources, std::span<CompressedChunk> chunks);

} // namespace drft::bake_detail
