#pragma once

#include <drft/base/allocator.hpp>

#include <atomic>
#include <cstdint>

namespace drft::test {

/// Counts what passes through it, and can run out.
class CountingAllocator final : public Allocator {
public:
    void* allocate(std::size_t bytes, std::size_t alignment) override {
        if (allocations++ >= fail_from) return nullptr;
        const std::size_t now = live_bytes += bytes;
        for (std::size_t peak = peak_bytes; peak < now && !peak_bytes.compare_exchange_weak(peak, now);) continue;
        return default_allocator().allocate(bytes, alignment);
    }
    void deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
        live_bytes -= bytes;
        default_allocator().deallocate(block, bytes, alignment);
    }

    std::atomic<std::size_t> allocations = 0, live_bytes = 0, peak_bytes = 0;
    std::size_t fail_from = SIZE_MAX; ///< This allocation, counted from 0, and all later ones fail.
};

} // namespace drft::test
