#pragma once

#include <drft/format/chunk.hpp>

#include "bake/compression/archive_writer.hpp"
#include "bake/compression/attribute_codes.hpp"
#include "bake/compression/rounding.hpp"

namespace drft::bake_detail {

/// Compresses a chunk of `asset`, of any code but those of collision. `precision` is for a mesh.
Result<CompressedChunk> compress_chunk(const Chunk& chunk, const Asset& asset, const Rounding& rounding,
                                       const AttributePrecision& precision);

} // namespace drft::bake_detail
