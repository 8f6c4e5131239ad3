#pragma once

#include <drft/base/array.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>

namespace drft::physics_detail {

/// Greedy graph coloring: gives constraints colors such that no two of one color move the same body. They depend only
/// on the order in which the constraints are offered, so there is nothing to save and no history to matter.
class Coloring {
public:
    explicit Coloring(Allocator* allocator) : bodies_(allocator) {}

    [[nodiscard]] bool reset(std::size_t body_count) {
        bodies_.clear();
        return bodies_.resize(body_count);
    }

    /// 0 stands for a body that the constraint cannot move.
    std::uint32_t assign(std::uint32_t a, std::uint32_t b) {
        Taken &first = bodies_[a], &second = bodies_[b];
        const std::uint64_t free = ~(first.colors | second.colors);
        std::uint32_t color = 0;
        if (free == 0) {
            color = 64 + std::max(first.beyond, second.beyond);
            first.beyond = second.beyond = color - 63;
        } else {
            // The ground is solved last, so it has the last word.
            color = static_cast<std::uint32_t>(a != 0 && b != 0 ? std::countr_zero(free) : 63 - std::countl_zero(free));
            first.colors |= std::uint64_t{1} << color;
            second.colors |= std::uint64_t{1} << color;
        }
        bodies_[0] = {};
        return color;
    }

private:
    struct Taken {
        std::uint64_t colors = 0;
        /// How many of the colors past the first 64 are closed to it.
        std::uint32_t beyond = 0;
    };

    Array<Taken> bodies_;
};

} // namespace drft::physics_detail
