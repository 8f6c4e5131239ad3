#pragma once

#include <drft/format/chunk.hpp>

#include "bake/compression/archive_writer.hpp"
#include "bake/compression/rounding.hpp"

namespace drft::bake_detail {

/// Compresses a chunk of `asset`, of any code but those of collision. `uv_exponent` is for a mesh.
Result<CompressedChunk> compress_chunk(const Chunk& chunk, const Asset& asset, const Rounding& rounding,
                                       std::int32_t uv_exponent);

} // namespace drft::bake_detail
