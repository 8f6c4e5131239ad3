#pragma once

#include "physics/world/block_pool.hpp"

// The graph of pairs, as an array of neighbors for each body. Most pairs are of bodies that only pass near each other,
// and a step can tell so from these arrays and the bodies' bounds, without waiting for the pair's own memory.

namespace drft::physics_detail {

struct Neighbor {
    /// The other body's slot, and the pair's index times two plus the side of the body whose list this is.
    std::uint32_t body, end;

    std::uint32_t pair() const { return end / 2; }
    bool comes_later() const { return end % 2 == 0; }
};

/// A body's block of neighbors, which it has only while there are any. Their order depends on history.
struct NeighborList {
    std::uint32_t first = 0, count = 0;
    std::uint8_t size_class = 0;
};

enum class PairActivity : std::uint8_t {
    /// It holds nothing that a new pair would not.
    idle,
    /// Likewise, but that its bodies ignore each other.
    ignored,
    /// It may hold anything.
    live,
};

class Adjacency {
public:
    explicit Adjacency(Allocator* allocator) : blocks_(allocator), places_(allocator), activities_(allocator) {}

    /// After it, so many pairs can be connected without failing, in a graph that has `present` of them and has used
    /// indices below `index_count`.
    [[nodiscard]] bool reserve_more(std::size_t count, std::size_t present, std::size_t index_count);
    /// The pair is idle. False, with no pair added, without memory.
    [[nodiscard]] bool connect(std::uint32_t pair, std::uint32_t a, NeighborList& of_a, std::uint32_t b,
                               NeighborList& of_b);
    /// The last of each list takes the pair's place.
    void disconnect(std::uint32_t pair, NeighborList& of_a, NeighborList& of_b);

    std::span<const Neighbor> of(NeighborList list) const { return {blocks_.data() + list.first, list.count}; }
    /// Past every list.
    std::size_t extent() const { return blocks_.size(); }
    PairActivity& activity(std::uint32_t pair) { return activities_[pair]; }
    PairActivity activity(std::uint32_t pair) const { return activities_[pair]; }

private:
    bool make_room(NeighborList& list);
    void release_if_empty(NeighborList& list);

    BlockPool<Neighbor> blocks_;
    /// By end: where it is in its list.
    Array<std::uint32_t> places_;
    Array<PairActivity> activities_;
};

} // namespace drft::physics_detail
