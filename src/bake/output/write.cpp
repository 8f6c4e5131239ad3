#include "bake/output/write.hpp"

#include "bake/regions/spill_file.hpp"
#include "base/internal/try.hpp"
#include "format/internal/checksums.hpp"
#include "format/internal/write_plan.hpp"

#include <atomic>

namespace drft::bake_detail {

Result<WrittenContainer> write_container(BakeContext& context, Asset asset,
                                         std::initializer_list<std::span<const BakedChunk>> chunks, bool quantise,
                                         const std::optional<Compression>& compression, const SpillFile* spill,
                                         ByteSink& sink) {
    context.begin("writing");
    // The writer fills the hashes in. A compressed file has checksums of its own.
    std::vector<ExtensionChunk> extensions;
    if (!compression) extensions.push_back({.code = format_detail::Checksums::code, .place = ChunkPlace::after_head});
    for (const std::span<const BakedChunk> list : chunks)
        for (const BakedChunk& chunk : list)
            extensions.push_back({chunk.code, {&chunk.payload.bytes, 1}, chunk.place, chunk.anchor, chunk.alignment});
    asset.extensions = extensions;
    std::atomic<unsigned> chunks_read = 0;
    const auto after_chunk = [&] {
        if (spill != nullptr && ++chunks_read % 64 == 0) spill->page_out();
    };
    const WriteOptions options = {.quantise = quantise, .limits = context.limits(), .tasks = &context.tasks()};
    if (compression) return write_compressed(context, asset, options, *compression, after_chunk, sink);
    DRFT_TRY_ASSIGN(const std::uint64_t bytes, format_detail::write_asset(asset, sink, options, after_chunk));
    return WrittenContainer{bytes};
}

} // namespace drft::bake_detail
