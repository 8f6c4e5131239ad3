#include <drft/base/tasks.hpp>

#include "support/check.hpp"
#include "support/counting_allocator.hpp"

#include <thread>

namespace drft::test {
namespace {

struct CountingJob final : Job {
    void run() override { ++runs; }
    int runs = 0;
};

struct BlockingJob final : Job {
    void run() override {
        begun = true;
        while (!cancelled()) std::this_thread::yield();
    }
    std::atomic<bool> begun = false;
};

TEST(ThreadPool, NestedLoopsVisitEachItemOnceAndNeverShareAThreadNumber) {
    for (const unsigned workers : {0U, 1U, 7U}) {
        ThreadPool pool = must(ThreadPool::create(workers));
        std::vector<int> visits(100 * 37);
        std::vector<std::atomic<int>> users(pool.thread_count());
        pool.parallel_for(100, 3, [&](std::size_t begin, std::size_t end, unsigned thread) {
            EXPECT_EQ(++users.at(thread), 1);
            for (std::size_t row = begin; row < end; ++row)
                pool.parallel_for(37, 5, [&](std::size_t first, std::size_t last, unsigned) {
                    for (std::size_t i = first; i < last; ++i) ++visits[row * 37 + i];
                });
            --users.at(thread);
        });
        EXPECT_EQ(visits, std::vector<int>(visits.size(), 1));
    }
}

TEST(ThreadPool, JobsRunOnceEachTimeTheyAreStarted) {
    for (const unsigned workers : {0U, 3U}) {
        ThreadPool pool = must(ThreadPool::create(workers));
        CountingJob jobs[20];
        for (int round = 1; round <= 20; ++round) {
            for (CountingJob& job : jobs) pool.start(job);
            for (CountingJob& job : jobs) pool.wait(job);
            for (const CountingJob& job : jobs) EXPECT_EQ(job.runs, round);
        }
    }
}

TEST(ThreadPool, CancellingStopsARunningJobAndDropsAQueuedOne) {
    ThreadPool pool = must(ThreadPool::create(1));
    BlockingJob blocking;
    CountingJob queued;
    pool.start(blocking);
    while (!blocking.begun) std::this_thread::yield();
    pool.start(queued);
    queued.cancel();
    pool.wait(queued);
    EXPECT_EQ(queued.runs, 0);
    EXPECT_FALSE(blocking.idle());
    blocking.cancel();
    pool.wait(blocking);
    EXPECT_TRUE(blocking.idle());
}

TEST(ThreadPool, RunningOutOfMemoryIsAnError) {
    for (const std::size_t fail_from : {0U, 1U}) {
        CountingAllocator allocator;
        allocator.fail_from = fail_from;
        EXPECT_TRUE(fails(ThreadPool::create(2, &allocator), ErrorCode::out_of_memory, "thread pool"));
        EXPECT_EQ(allocator.live_bytes, 0U);
    }
}

} // namespace
} // namespace drft::test
