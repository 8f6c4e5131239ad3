#pragma once

#include <drft/base/allocator.hpp>
#include <drft/base/compiler.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>

namespace drft {

/// A growable array whose growth can fail: each call that may allocate returns false, and leaves the array as it
/// was, when there is no room.
template <class T>
class Array {
public:
    Array() = default;
    explicit Array(Allocator* allocator) : allocator_(allocator) {}
    Array(Array&& other) noexcept : allocator_(other.allocator_) { swap(other); }
    Array& operator=(Array&& other) noexcept {
        Array(std::move(other)).swap(*this);
        return *this;
    }
    ~Array() {
        clear();
        release();
    }

    T* data() { return items_; }
    const T* data() const { return items_; }
    T* begin() { return items_; }
    const T* begin() const { return items_; }
    T* end() { return items_ + size_; }
    const T* end() const { return items_ + size_; }
    std::size_t size() const { return size_; }
    std::size_t capacity() const { return capacity_; }
    bool empty() const { return size_ == 0; }
    Allocator* allocator() const { return allocator_; }

    T& operator[](std::size_t index) {
        DRFT_ASSERT(index < size_);
        return items_[index];
    }
    const T& operator[](std::size_t index) const {
        DRFT_ASSERT(index < size_);
        return items_[index];
    }
    T& back() { return (*this)[size_ - 1]; }
    const T& back() const { return (*this)[size_ - 1]; }

    /// Room for exactly `count` items, if there is less.
    [[nodiscard]] bool reserve(std::size_t count) { return count <= capacity_ || reallocate(count); }

    /// Room for `count` more items, growing geometrically.
    [[nodiscard]] bool reserve_more(std::size_t count) {
        if (count <= capacity_ - size_) return true;
        return count <= max_count() - size_ && reallocate(size_ + (count > capacity_ ? count : capacity_));
    }

    /// New items are value-initialised.
    [[nodiscard]] bool resize(std::size_t count) {
        if (count > size_ && !reserve_more(count - size_)) return false;
        for (; size_ < count; ++size_) new (items_ + size_) T();
        truncate(count);
        return true;
    }

    /// New items hold no value until they are written.
    [[nodiscard]] bool resize_for_overwrite(std::size_t count)
    requires std::is_trivially_copyable_v<T>
    {
        if (count > size_ && !reserve_more(count - size_)) return false;
        size_ = count;
        return true;
    }

    [[nodiscard]] bool push_back(T item) {
        if (!reserve_more(1)) return false;
        push_back_reserved(std::move(item));
        return true;
    }

    /// Appends into room that was reserved before.
    void push_back_reserved(T item) {
        DRFT_ASSERT(size_ < capacity_);
        new (items_ + size_++) T(std::move(item));
    }

    /// `items` must not lie in this array.
    [[nodiscard]] bool append(std::span<const T> items) {
        if (!reserve_more(items.size())) return false;
        if constexpr (std::is_trivially_copyable_v<T>) {
            if (!items.empty()) std::memcpy(static_cast<void*>(items_ + size_), items.data(), items.size_bytes());
            size_ += items.size();
        } else {
            for (const T& item : items) push_back_reserved(item);
        }
        return true;
    }

    void pop_back() { truncate(size_ - 1); }
    void clear() { truncate(0); }

    /// Keeps the first `count` items, and the memory.
    void truncate(std::size_t count) {
        DRFT_ASSERT(count <= size_);
        if constexpr (!std::is_trivially_destructible_v<T>)
            for (std::size_t i = count; i < size_; ++i) items_[i].~T();
        size_ = count;
    }

    void swap(Array& other) noexcept {
        std::swap(items_, other.items_);
        std::swap(size_, other.size_);
        std::swap(capacity_, other.capacity_);
        std::swap(allocator_, other.allocator_);
    }

private:
    static constexpr std::size_t bytes_for(std::size_t count) { return count * sizeof(T[1]); }
    static constexpr std::size_t max_count() { return PTRDIFF_MAX / bytes_for(1); }

    [[gnu::noinline]] bool reallocate(std::size_t capacity) {
        if (capacity > max_count()) return false;
        auto* moved = static_cast<T*>(allocator_or_default(allocator_).allocate(bytes_for(capacity), alignof(T)));
        if (moved == nullptr) return false;
        if constexpr (std::is_trivially_copyable_v<T>) {
            if (size_ != 0) std::memcpy(static_cast<void*>(moved), items_, bytes_for(size_));
        } else {
            for (std::size_t i = 0; i < size_; ++i) {
                new (moved + i) T(std::move(items_[i]));
                items_[i].~T();
            }
        }
        release();
        items_ = moved;
        capacity_ = capacity;
        return true;
    }

    void release() {
        if (items_ != nullptr) allocator_or_default(allocator_).deallocate(items_, bytes_for(capacity_), alignof(T));
    }

    T* items_ = nullptr;
    std::size_t size_ = 0;
    std::size_t capacity_ = 0;
    Allocator* allocator_ = nullptr;
};

} // namespace drft
