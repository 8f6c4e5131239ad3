#pragma once

#include <drft/base/array.hpp>

#include <algorithm>
#include <cstdint>

namespace drft::physics_detail {

/// Packs bodies into groups that no constraint joins. A small group stays in the cache through all its substeps, and
/// needs no other thread. Like colours, groups depend only on the constraints of this step.
class Islands {
public:
    /// Islands that are too large for a small group go here, and threads share them.
    static constexpr std::uint32_t large_group = 0;

    explicit Islands(Allocator* allocator) : bodies_(allocator) {}

    [[nodiscard]] bool reset(std::size_t body_count) {
        bodies_.clear();
        if (!bodies_.resize_for_overwrite(body_count)) return false;
        for (std::uint32_t body = 0; body < body_count; ++body) bodies_[body] = {body, 1};
        return true;
    }

    /// Body 0 joins nothing.
    void add_constraint(std::uint32_t a, std::uint32_t b) {
        const std::uint32_t one = root_of(a != 0 ? a : b), other = b != 0 ? root_of(b) : one;
        const std::uint32_t root = std::min(one, other), joined = std::max(one, other);
        bodies_[root].weight += constraint_weight + (joined != root ? bodies_[joined].weight : 0);
        bodies_[joined].link = root;
    }

    /// Call it after the last constraint. Returns how many groups there are, the large one included.
    std::uint32_t pack() {
        std::uint32_t last = large_group;
        std::uint64_t filled = group_weight;
        for (std::uint32_t body = 1; body < bodies_.size(); ++body) {
            auto& [link, weight] = bodies_[body];
            if (link != body || weight > group_weight) {
                link = link != body ? bodies_[link].link : large_group;
                continue;
            }
            if (filled >= group_weight) {
                ++last;
                filled = 0;
            }
            filled += weight;
            link = last;
        }
        return last + 1;
    }

    /// After `pack`.
    std::uint32_t group_of(std::uint32_t body) const { return bodies_[body].link; }

private:
    /// Against a body's 1, as their memory is. A group then takes about half a megabyte.
    static constexpr std::uint64_t constraint_weight = 4, group_weight = 4096;

    struct Entry {
        /// An earlier body of its island, or itself for the first; after `pack`, its group.
        std::uint32_t link;
        std::uint64_t weight;
    };

    std::uint32_t root_of(std::uint32_t body) {
        while (bodies_[body].link != body) body = bodies_[body].link = bodies_[bodies_[body].link].link;
        return body;
    }

    Array<Entry> bodies_;
};

} // namespace drft::physics_detail
