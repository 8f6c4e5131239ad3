#include <drft/base/array.hpp>
#include <drft/base/tasks.hpp>

#include "base/internal/platform.hpp"

#include <condition_variable>
#include <mutex>

namespace drft {
namespace {

/// A thread yields this often before it sleeps: a simulation's loops follow each other within microseconds, and
/// waking a sleeper takes far longer.
constexpr int yields_before_sleep = 200;

/// A parallel_for in progress, on its caller's stack.
struct Loop {
    void help(unsigned thread) {
        for (std::size_t run = next_run++; run < runs; run = next_run++)
            body(run * grain, run + 1 == runs ? count : (run + 1) * grain, thread);
    }
    bool has_work() const { return next_run.load(std::memory_order_relaxed) < runs; }

    Tasks::LoopBody body;
    std::size_t count, grain, runs;
    std::atomic<std::size_t> next_run = 0;
    std::atomic<unsigned> helpers = 0;
    Loop* next = nullptr;
};

} // namespace

struct ThreadPool::Shared {
    struct Worker : platform::Thread {
        Shared* shared = nullptr;
        unsigned number = 0; ///< From 1; a loop's caller is 0.
    };

    explicit Shared(Allocator* allocator) : workers(allocator) {}

    ~Shared() {
        announce([&] { stopping = true; });
        for (Worker& worker : workers) platform::join_thread(worker);
    }

    /// Makes a change that the workers should look at.
    template <class Change>
    void announce(Change change) {
        {
            const std::lock_guard lock(mutex);
            change();
            ++announcements;
        }
        work_changed.notify_all();
    }

    /// Needs the lock. Unlinks `wanted`, or the oldest job if that is null.
    Job* take_job(const Job* wanted) {
        Job** link = &first_job;
        while (*link != nullptr && wanted != nullptr && *link != wanted) link = &(*link)->next_;
        Job* job = *link;
        if (job == nullptr) return nullptr;
        *link = std::exchange(job->next_, nullptr);
        if (*link == nullptr) last_link = link;
        return job;
    }

    void work(unsigned number) {
        std::unique_lock lock(mutex);
        for (;;) {
            Loop* loop = loops;
            while (loop != nullptr && !loop->has_work()) loop = loop->next;
            if (loop != nullptr) {
                ++loop->helpers;
                lock.unlock();
                loop->help(number);
                lock.lock();
                if (--loop->helpers == 0) helper_left.notify_all();
            } else if (Job* job = take_job(nullptr)) {
                lock.unlock();
                job->execute();
                lock.lock();
            } else if (stopping) {
                return;
            } else {
                const unsigned seen = announcements;
                lock.unlock();
                wait_until(work_changed, [&] { return announcements != seen; });
                lock.lock();
            }
        }
    }

    /// `holds` reads atomics that change only under the lock.
    template <class Condition>
    void wait_until(std::condition_variable& changed, Condition holds) {
        for (int i = 0; i < yields_before_sleep; ++i) {
            if (holds()) return;
            platform::yield_thread();
        }
        std::unique_lock lock(mutex);
        changed.wait(lock, holds);
    }

    Array<Worker> workers;
    std::mutex mutex;
    std::condition_variable work_changed, helper_left;
    std::atomic<unsigned> announcements = 0;
    Loop* loops = nullptr;
    Job* first_job = nullptr;
    Job** last_link = &first_job;
    bool stopping = false;
};

Result<ThreadPool> ThreadPool::create(unsigned workers, Allocator* allocator) {
    ThreadPool pool;
    pool.shared_ = Owned<Shared>::make(allocator, allocator);
    if (!pool.shared_ || !pool.shared_->workers.reserve(workers)) return out_of_memory("a thread pool");
    Shared& shared = *pool.shared_;
    const auto entry = [](platform::Thread& thread) {
        auto& worker = static_cast<Shared::Worker&>(thread);
        worker.shared->work(worker.number);
    };
    for (unsigned number = 1; number <= workers; ++number) {
        shared.workers.push_back_reserved({{.entry = entry}, &shared, number});
        if (const Status started = platform::start_thread(shared.workers.back()); !started) {
            shared.workers.pop_back();
            return started.error();
        }
    }
    return pool;
}

unsigned ThreadPool::thread_count() const {
    return static_cast<unsigned>(shared_->workers.size()) + 1;
}

void ThreadPool::parallel_for(std::size_t count, std::size_t grain, LoopBody body) {
    DRFT_ASSERT(grain > 0);
    Shared& shared = *shared_;
    if (count <= grain || shared.workers.empty()) return serial_tasks().parallel_for(count, grain, body);

    Loop loop = {.body = body, .count = count, .grain = grain, .runs = (count - 1) / grain + 1};
    shared.announce([&] { loop.next = std::exchange(shared.loops, &loop); });
    loop.help(0);
    {
        const std::lock_guard lock(shared.mutex);
        Loop** link = &shared.loops;
        while (*link != &loop) link = &(*link)->next;
        *link = loop.next;
    }
    shared.wait_until(shared.helper_left, [&] { return loop.helpers == 0; });
}

void ThreadPool::enqueue(Job& job) {
    Shared& shared = *shared_;
    if (shared.workers.empty()) return job.execute();
    shared.announce([&] { *std::exchange(shared.last_link, &job.next_) = &job; });
}

void ThreadPool::wait(Job& job) {
    std::unique_lock lock(shared_->mutex);
    Job* untaken = shared_->take_job(&job);
    lock.unlock();
    if (untaken != nullptr) untaken->execute();
    Tasks::wait(job);
}

} // namespace drft
