#include "scenes/memory_backend.hpp"
#include "support/counting_allocator.hpp"
#include "tests/load/hamlet.hpp"

#include <drft/base/tasks.hpp>
#include <drft/load/pager.hpp>

#include <algorithm>
#include <atomic>

namespace drft::test {
namespace {

/// Counts, for the whole file and each of the hamlet's regions, the `prepare`s that no `remove` has followed.
struct CountingKeeper final : GroundKeeper {
    Status open(std::span<const RegionState>) override { return {}; }
    Status prepare(std::uint32_t region, std::span<const Chunk>) override {
        EXPECT_EQ(++held[region + 1], 1);
        return {};
    }
    Status add(std::uint32_t region) override {
        EXPECT_EQ(held[region + 1], 1);
        ++added;
        return {};
    }
    void remove(std::uint32_t region) override { EXPECT_EQ(--held[region + 1], 0); }

    std::atomic<int> held[17] = {};
    int added = 0;
};

TEST(PagerThreads, EvictionAtAnyStageGivesEverythingBack) {
    ThreadPool pool = must(ThreadPool::create(3));
    const std::string file = hamlet();
    const GreyDecoder decoder;
    CountingAllocator allocator;
    CountingKeeper keeper;
    scenes::MemoryBackend backend;
    scenes::Random random(9);
    for (std::uint64_t round = 0; round < 20; ++round) {
        ScriptedSource fetched(file, round + 1);
        MemorySource mapped(bytes_of(file));
        Pager pager = must(
            Pager::create(round % 2 == 0 ? static_cast<RangeSource&>(fetched) : mapped, {.memory_budget = 400'000,
                                                                                         .backend = &backend,
                                                                                         .keeper = &keeper,
                                                                                         .upload_ms_per_frame = 0,
                                                                                         .decoder = &decoder,
                                                                                         .tasks = &pool,
                                                                                         .allocator = &allocator}));
        for (int jump = 0; jump < 30; ++jump) {
            const Focus focus = {random.in_cube(40) + DVec3{32, 0, 32}, 10, 30, 300};
            // It moves on, or ends, after a few runs of the planner, with resources at every stage.
            auto runs = random.below(6);
            must(pager.finish({&focus, 1}, [&] { return runs-- == 0; }));
            must(pager.update({&focus, 1}));
            backend.drawn.clear();
            pager.draw();
            for (const Part& part : backend.drawn) backend.corner<Vec3>(part, part.index_count - 1);
            ASSERT_LE(pager.progress().held_bytes, 400'000U);
        }
    }
    EXPECT_GT(keeper.added, 100);
    EXPECT_TRUE(std::ranges::all_of(keeper.held, [](const std::atomic<int>& count) { return count == 0; }));
    EXPECT_EQ(allocator.live_bytes, 0U);
    EXPECT_TRUE(backend.buffers.empty() && backend.textures.empty());
}

} // namespace
} // namespace drft::test
