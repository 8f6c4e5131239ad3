#pragma once

#include <drft/base/array.hpp>

#include <cstdint>

namespace drft::collide_detail {

inline constexpr std::uint32_t no_index = 0xFFFFFFFF;

template <class T>
std::size_t bytes_held(const Array<T>& array) {
    return array.capacity() * sizeof(T);
}

/// Items that keep their index, and whose places are reused. Only `reserve_more` allocates.
template <class T>
class Pool {
public:
    explicit Pool(Allocator* allocator) : items_(allocator), free_(allocator) {}

    [[nodiscard]] bool reserve_more(std::size_t count) {
        return count <= free_.size() || (items_.reserve_more(count - free_.size()) && free_.reserve(items_.capacity()));
    }
    std::uint32_t add(T item) {
        if (free_.empty()) {
            items_.push_back_reserved(std::move(item));
            return static_cast<std::uint32_t>(items_.size() - 1);
        }
        const std::uint32_t index = free_.back();
        free_.pop_back();
        items_[index] = std::move(item);
        return index;
    }
    void remove(std::uint32_t index) {
        items_[index] = T();
        free_.push_back_reserved(index);
    }

    T& operator[](std::uint32_t index) { return items_[index]; }
    const T& operator[](std::uint32_t index) const { return items_[index]; }
    /// With a default T in each free place.
    std::span<const T> places() const { return items_; }
    std::size_t count() const { return items_.size() - free_.size(); }
    std::size_t bytes() const { return bytes_held(items_) + bytes_held(free_); }

private:
    Array<T> items_;
    Array<std::uint32_t> free_;
};

} // namespace drft::collide_detail
