#include "format/internal/directory.hpp"
#include "scenes/memory_backend.hpp"
#include "tests/load/hamlet.hpp"

#include <drft/load/pager.hpp>

namespace drft::test {
namespace {

TEST(Pager, AMappedFileThatIsWrittenOverStops) {
    std::string file = hamlet();
    MemorySource mapped(bytes_of(file));
    Pager pager = must(Pager::create(mapped));
    must(pager.finish({}));
    file[entry_of(file, "xSUM").offset + 8] ^= 1;
    EXPECT_TRUE(fails(pager.finish({}), ErrorCode::io, "replaced"));
}

TEST(Pager, UpdateIsTrueWheneverWhatIsDrawnChanges) {
    ScriptedSource source(hamlet());
    scenes::MemoryBackend backend;
    const GreyDecoder decoder;
    Pager pager = must(Pager::create(source, {.backend = &backend, .upload_ms_per_frame = 0, .decoder = &decoder}));
    std::vector<std::uint64_t> shown;
    int changes = 0;
    for (const DVec3 position : {DVec3{56, 0, 8}, {5000, 0, 0}, {8, 0, 56}}) {
        const Focus focus = {.position = position, .pixels_per_radian = 200};
        do {
            const bool changed = must(pager.update({&focus, 1}));
            backend.drawn.clear();
            pager.draw();
            std::vector<std::uint64_t> now;
            for (const Part& part : backend.drawn)
                now.insert(now.end(), {part.vertices.value, part.index_count, part.instances.value, part.albedo.value});
            EXPECT_TRUE(changed || now == shown);
            changes += std::exchange(shown, now) != now ? 1 : 0;
        } while (!pager.progress().settled);
        EXPECT_FALSE(must(pager.update({&focus, 1})));
    }
    EXPECT_GT(changes, 6);
}

TEST(Pager, AMeshThatTheDirectoryUsesTwiceIsRefusedAndLeaksNothing) {
    std::string file = hamlet();
    file.replace(file.find("xSUM"), 4, "xOLD");
    const ChunkEntry entry = entry_of(file, "xDIR");
    const format_detail::Directory directory = must(format_detail::read_directory(
        bytes_of(file).subspan(entry.offset, entry.size), must(ChunkTable::read(bytes_of(file)))));
    ASSERT_GT(directory.loose_meshes, 0U);
    // The first shared mesh becomes the first loose one.
    std::memset(&file[static_cast<std::size_t>(reinterpret_cast<const char*>(directory.shared.data()) - file.data())],
                0, 4);

    MemorySource source(bytes_of(file));
    scenes::MemoryBackend backend;
    {
        Pager pager = must(Pager::create(source, {.backend = &backend, .retry_seconds = 0}));
        const Focus focus = {.position = {32, 0, 32}, .pixels_per_radian = 1e6F};
        must(pager.finish({&focus, 1}));
        EXPECT_TRUE(std::ranges::any_of(pager.failures(), [](const RegionFailure& failure) {
            return bool(is_error(failure.error, ErrorCode::malformed, "two uses for mesh 0"));
        }));
        EXPECT_GT(pager.draw(), 0U);
    }
    EXPECT_TRUE(backend.buffers.empty());
}

} // namespace
} // namespace drft::test
