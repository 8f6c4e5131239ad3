#pragma once

#include <drft/base/array.hpp>

#include <algorithm>
#include <cstdint>

namespace drft::physics_detail {

/// Disjoint sets with path halving. A set's root is its least member, so nothing depends on the order of joining.
class UnionFind {
public:
    explicit UnionFind(Allocator* allocator) : parents_(allocator) {}

    [[nodiscard]] bool reset(std::size_t count) {
        parents_.clear();
        if (!parents_.resize_for_overwrite(count)) return false;
        for (std::uint32_t i = 0; i < count; ++i) parents_[i] = i;
        return true;
    }
    std::uint32_t root_of(std::uint32_t member) {
        while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
        return member;
    }
    void join(std::uint32_t a, std::uint32_t b) {
        const std::uint32_t one = root_of(a), other = root_of(b);
        parents_[std::max(one, other)] = std::min(one, other);
    }

private:
    Array<std::uint32_t> parents_;
};

} // namespace drft::physics_detail
