// Any bytes end a load, keep every upload within its buffer, and leave nothing behind.

#include "scenes/memory_backend.hpp"
#include "without_hashes.hpp"

#include <drft/load/loader.hpp>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace drft;
    scenes::MemoryBackend backend;
    backend.offered.block_formats = backend.offered.srgb_block_formats = 0xFF;
    const std::string file = without_hashes(data, size);
    MemorySource source(std::as_bytes(std::span(file)));
    Result<Loader> loader = Loader::create(backend, {.texture_preview = 2, .limits = {.max_decoded_bytes = 1 << 22}});
    loader->load(source, Fit{});
    static_cast<void>(loader->finish());
    for (const Region& region : loader->regions()) loader->page_region(region.id, 0, true);
    static_cast<void>(loader->finish());
    loader->pose(0, 0.5F);
    loader->draw();
    for (const Part& part : backend.drawn)
        for (std::size_t corner = 0; corner < part.index_count; ++corner) backend.corner<Vec3>(part, corner);
    if (!loader->progress().ended()) std::abort();
    loader->dispose();
    if (!backend.buffers.empty() || !backend.textures.empty()) std::abort();
    return 0;
}
