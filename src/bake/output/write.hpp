#pragma once

#include "bake/compression/compress.hpp"
#include "bake/output/chunk.hpp"

namespace drft::bake_detail {

class SpillFile;

/// Extension chunks that go to the same place are written in the order given. `spill`, if
/// there is one, is paged out as it is read.
Result<WrittenContainer> write_container(BakeContext& context, Asset asset,
                                         std::initializer_list<std::span<const BakedChunk>> chunks, bool quantise,
                                         const std::optional<Compression>& compression, const SpillFile* spill,
                                         ByteSink& sink);

} // namespace drft::bake_detail
