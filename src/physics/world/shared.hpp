#pragma once

#include <drft/base/allocator.hpp>

#include <atomic>
#include <new>
#include <utility>

namespace drft::physics_detail {

/// A value that never changes, and that copies share, so a snapshot of a body allocates nothing.
template <class T>
class Shared {
public:
    Shared() = default;
    /// Null without memory.
    static Shared make(Allocator* allocator, T value) {
        Shared made;
        if (void* block = allocator_or_default(allocator).allocate(sizeof(Block), alignof(Block)))
            made.block_ = new (block) Block{1, allocator, std::move(value)};
        return made;
    }
    Shared(const Shared& other) : block_(other.block_) {
        if (block_ != nullptr) block_->references.fetch_add(1, std::memory_order_relaxed);
    }
    Shared(Shared&& other) noexcept : block_(std::exchange(other.block_, nullptr)) {}
    Shared& operator=(const Shared& other) {
        if (this != &other && block_ != other.block_) *this = Shared(other);
        return *this;
    }
    Shared& operator=(Shared&& other) noexcept {
        Shared old(std::move(other));
        std::swap(block_, old.block_);
        return *this;
    }
    ~Shared() {
        if (block_ == nullptr || block_->references.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
        Allocator& allocator = allocator_or_default(block_->allocator);
        block_->~Block();
        allocator.deallocate(block_, sizeof(Block), alignof(Block));
    }

    explicit operator bool() const { return block_ != nullptr; }
    const T& operator*() const { return block_->value; }
    const T* operator->() const { return &block_->value; }

private:
    struct Block {
        std::atomic<std::uint32_t> references;
        Allocator* allocator;
        T value;
    };

    Block* block_ = nullptr;
};

} // namespace drft::physics_detail
