#pragma once

#include "bake/context.hpp"
#include "bake/output/chunk.hpp"

namespace drft::bake_detail {

class SpillFile;

/// Returns the file's length. Extension chunks that go to the same place are written in the order given. `spill`, if
/// there is one, is paged out as it is read.
Result<std::uint64_t> write_container(BakeContext& context, Asset asset,
                                      std::initializer_list<std::span<const BakedChunk>> chunks, bool quantise,
                                      const SpillFile* spill, ByteSink& sink);

} // namespace drft::bake_detail
