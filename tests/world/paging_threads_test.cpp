#include "scenes/memory_backend.hpp"
#include "support/counting_allocator.hpp"
#include "tests/world/lockstep_scene.hpp"

namespace drft::test {
namespace {

TEST(PagingThreads, WorkersChangeNoBitOfALockstepWorld) {
    ThreadPool pool = must(ThreadPool::create(3));
    scenes::MemoryBackend backend;
    ScriptedSource source(hamlet());
    EXPECT_EQ(play_in_lockstep(source, {.backend = &backend, .tasks = &pool}), lockstep_hash);
}

TEST(PagingThreads, DrawingAndJumpingAboutLeaveNothingBehind) {
    ThreadPool pool = must(ThreadPool::create(3));
    CountingAllocator allocator;
    scenes::MemoryBackend backend;
    scenes::Random random(5);
    for (const int updates : {1, 30, 2000}) {
        ScriptedSource source(hamlet());
        StreamedWorld world = must(StreamedWorld::create(
            source,
            {.paging = {.backend = &backend, .upload_ms_per_frame = 0, .tasks = &pool, .allocator = &allocator}}));
        Focus focus = {.ground_radius = 10, .pixels_per_radian = 100};
        for (int i = 0; i < updates; ++i) {
            if (i % 50 == 0) focus.position = random.in_cube(40) + DVec3{32, 0, 32};
            must(world.update({&focus, 1}));
            backend.drawn.clear();
            world.pager().draw();
            for (const Part& part : backend.drawn) backend.corner<Vec3>(part, part.index_count - 1);
        }
        if (updates < 100) continue;
        must(world.finish({&focus, 1}));
        EXPECT_GT(world.pager().draw(), 0U);
    }
    EXPECT_EQ(allocator.live_bytes, 0U);
    EXPECT_TRUE(backend.buffers.empty());
}

} // namespace
} // namespace drft::test
