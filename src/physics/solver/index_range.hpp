#pragma once

#include <drft/base/array.hpp>

#include <cstdint>

namespace drft::physics_detail {

/// A run of an array that may move.
struct IndexRange {
    std::uint32_t begin = 0, end = 0;

    std::uint32_t size() const { return end - begin; }
    template <class List>
    auto of(List& list) const {
        return std::span(list.data() + begin, size());
    }
};

template <class List>
std::uint32_t count_of(const List& list) {
    return static_cast<std::uint32_t>(list.size());
}

/// For scratch that is rewritten each time, so that growing it need copy nothing.
template <class T>
[[nodiscard]] bool renew(Array<T>& array, std::size_t count) {
    array.clear();
    return array.resize_for_overwrite(count);
}

} // namespace drft::physics_detail
