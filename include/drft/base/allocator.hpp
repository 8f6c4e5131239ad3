#pragma once

#include <cstddef>
#include <new>
#include <utility>

namespace drft {

/// Where an object's memory comes from. It must outlive every object that was given it, and be safe to call from
/// each thread that uses those objects.
class Allocator {
public:
    /// Null when there is no room. `bytes` is positive and `alignment` a power of two.
    virtual void* allocate(std::size_t bytes, std::size_t alignment) = 0;
    /// Receives the size and alignment that the block was allocated with.
    virtual void deallocate(void* block, std::size_t bytes, std::size_t alignment) = 0;

protected:
    ~Allocator() = default;
};

/// The system's heap. Wherever an `Allocator*` is taken, null means this one.
Allocator& default_allocator();

inline Allocator& allocator_or_default(Allocator* allocator) {
    return allocator != nullptr ? *allocator : default_allocator();
}

/// Sole owner of one T from an allocator. T may be incomplete wherever it is not made or used.
template <class T>
class Owned {
public:
    Owned() = default;
    Owned(Owned&& other) noexcept { swap(other); }
    Owned& operator=(Owned&& other) noexcept {
        Owned(std::move(other)).swap(*this);
        return *this;
    }
    ~Owned() {
        if (object_ != nullptr) destroy_(object_, *allocator_);
    }

    /// Empty when there is no room.
    template <class... Arguments>
    [[nodiscard]] static Owned make(Allocator* allocator, Arguments&&... arguments) {
        Owned owned;
        owned.allocator_ = &allocator_or_default(allocator);
        owned.destroy_ = [](T* object, Allocator& from) {
            object->~T();
            from.deallocate(object, sizeof(T), alignof(T));
        };
        if (void* block = owned.allocator_->allocate(sizeof(T), alignof(T)))
            owned.object_ = new (block) T(std::forward<Arguments>(arguments)...);
        return owned;
    }

    explicit operator bool() const { return object_ != nullptr; }
    T* get() const { return object_; }
    T& operator*() const { return *object_; }
    T* operator->() const { return object_; }

private:
    void swap(Owned& other) {
        std::swap(object_, other.object_);
        std::swap(allocator_, other.allocator_);
        std::swap(destroy_, other.destroy_);
    }

    T* object_ = nullptr;
    Allocator* allocator_ = nullptr;
    void (*destroy_)(T*, Allocator&) = nullptr;
};

} // namespace drft
