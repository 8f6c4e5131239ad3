#include "bake/output/write.hpp"

#include "bake/regions/spill_file.hpp"
#include "format/internal/checksums.hpp"
#include "format/internal/write_plan.hpp"

#include <atomic>

namespace drft::bake_detail {

Result<std::uint64_t> write_container(BakeContext& context, Asset asset,
                                      std::initializer_list<std::span<const BakedChunk>> chunks, bool quantise,
                                      const SpillFile* spill, ByteSink& sink) {
    context.begin("writing");
    // The writer fills the hashes in.
    std::vector<ExtensionChunk> extensions = {
        {.code = format_detail::Checksums::code, .place = ChunkPlace::after_head}};
    for (const std::span<const BakedChunk> list : chunks)
        for (const BakedChunk& chunk : list)
            extensions.push_back({chunk.code, {&chunk.payload.bytes, 1}, chunk.place, chunk.anchor, chunk.alignment});
    asset.extensions = extensions;
    std::atomic<unsigned> chunks_read = 0;
    const auto after_chunk = [&] {
        if (spill != nullptr && ++chunks_read % 64 == 0) spill->page_out();
    };
    return format_detail::write_asset(
        asset, sink, {.quantise = quantise, .limits = context.limits(), .tasks = &context.tasks()}, after_chunk);
}

} // namespace drft::bake_detail
