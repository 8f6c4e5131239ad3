#pragma once

#include <drft/base/array.hpp>
#include <drft/base/result.hpp>

#include <cstdint>

namespace drft::format_detail {

/// Counts how often each key has come. It is a digital search tree, which no choice of keys makes deeper than 33.
class KeyCounter {
public:
    explicit KeyCounter(Allocator* allocator) : nodes_(allocator) {}

    /// Returns how often it came before.
    Result<std::uint32_t> add(std::uint32_t key) {
        if (!nodes_.reserve_more(1)) return out_of_memory("finding repeats");
        std::uint32_t* link = nullptr;
        for (std::uint32_t at = 0, path = key; !nodes_.empty() && (link == nullptr || (at = *link) != 0); path >>= 1) {
            if (nodes_[at].key == key) return nodes_[at].count++;
            link = &nodes_[at].children[path & 1];
        }
        if (link != nullptr) *link = static_cast<std::uint32_t>(nodes_.size());
        nodes_.push_back_reserved({key, 1, {}});
        return 0;
    }

private:
    struct Node {
        std::uint32_t key, count;
        std::uint32_t children[2]; ///< 0, the root, stands for none.
    };
    Array<Node> nodes_;
};

} // namespace drft::format_detail
