#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

namespace drft::import_detail {

/// Union-find, with path halving.
class DisjointSets {
public:
    explicit DisjointSets(std::size_t count) : parents_(count) { std::iota(parents_.begin(), parents_.end(), 0U); }

    /// The lowest member of the item's set.
    std::uint32_t find(std::uint32_t item) {
        // Nearly every item is a root or next to one, and which of the two cannot be predicted.
        do item = parents_[item] = parents_[parents_[item]];
        while (parents_[item] != item);
        return item;
    }
    template <class... Items>
    void join(Items... items) {
        const std::uint32_t roots[] = {find(items)...};
        std::uint32_t lowest = roots[0];
        for (const std::uint32_t root : roots) lowest = root < lowest ? root : lowest;
        for (const std::uint32_t root : roots) parents_[root] = lowest;
    }

private:
    std::vector<std::uint32_t> parents_;
};

} // namespace drft::import_detail
