// Any bytes let a world settle or fail, keep every draw within its buffers, and leave nothing behind.

#include "scenes/memory_backend.hpp"
#include "without_hashes.hpp"

#include <drft/world/streamed_world.hpp>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace drft;
    const std::string file = without_hashes(data, size);
    MemorySource source(std::as_bytes(std::span(file)));
    scenes::MemoryBackend backend;
    {
        Result<StreamedWorld> world = StreamedWorld::create(
            source, {.paging = {.memory_budget = 1 << 22, .backend = &backend, .retry_seconds = 0, .retries = 0}});
        Array<DVec3> path;
        for (const Focus focus : {Focus{{52, 0, 20}, 30, 100, 50}, Focus{{-90, 0, 0}, 0, 200, 200}}) {
            static_cast<void>(world->finish({&focus, 1}));
            static_cast<void>(world->navigation().find_path({45, 0, 20}, {8, 0, 24}, path));
            static_cast<void>(world->physics().cast_ray({{52, 9, 20}, {-30, -10, 0}}));
            backend.drawn.clear();
            world->pager().draw();
            for (const Part& part : backend.drawn)
                for (std::size_t corner = 0; corner < part.index_count; ++corner) backend.corner<Vec3>(part, corner);
        }
    }
    if (!backend.buffers.empty() || !backend.textures.empty()) std::abort();
    return 0;
}
