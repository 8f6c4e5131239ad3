#include "physics/broadphase/adjacency.hpp"

namespace drft::physics_detail {

namespace {

/// Eight neighbors: a cache line.
constexpr std::uint8_t first_size_class = 3;

} // namespace

bool Adjacency::reserve_more(std::size_t count, std::size_t present, std::size_t index_count) {
    if (count == 0) return true;
    // A list that doubles its way to n neighbors takes fewer than 4 n on the way.
    const std::size_t most = 8 * (present + count) + (2 * count << first_size_class), indices = index_count + count;
    return blocks_.reserve_more(most) &&
           (indices <= activities_.size() || (places_.resize(2 * indices) && activities_.resize(indices)));
}

bool Adjacency::make_room(NeighborList& list) {
    if (list.count != 0 && list.count < 1U << list.size_class) return true;
    const std::uint8_t size_class = list.count == 0 ? first_size_class : static_cast<std::uint8_t>(list.size_class + 1);
    const std::uint32_t first = blocks_.take(size_class);
    if (first == no_index) return false;
    std::ranges::copy(of(list), blocks_.data() + first);
    if (list.count != 0) blocks_.give_back(list.first, list.size_class);
    list = {first, list.count, size_class};
    return true;
}

void Adjacency::release_if_empty(NeighborList& list) {
    if (list.count != 0) return;
    blocks_.give_back(list.first, list.size_class);
    list = {};
}

bool Adjacency::connect(std::uint32_t pair, std::uint32_t a, NeighborList& of_a, std::uint32_t b, NeighborList& of_b) {
    const std::size_t indices = pair + std::size_t{1};
    if (indices > activities_.size() && !(places_.resize(2 * indices) && activities_.resize(indices))) return false;
    if (!make_room(of_a)) return false;
    if (!make_room(of_b)) {
        release_if_empty(of_a);
        return false;
    }
    const auto append = [&](NeighborList& list, Neighbor neighbor) {
        places_[neighbor.end] = list.count;
        blocks_.data()[list.first + list.count++] = neighbor;
    };
    append(of_a, {b, 2 * pair});
    append(of_b, {a, 2 * pair + 1});
    activities_[pair] = PairActivity::idle;
    return true;
}

void Adjacency::disconnect(std::uint32_t pair, NeighborList& of_a, NeighborList& of_b) {
    const auto erase = [&](NeighborList& list, std::uint32_t end) {
        Neighbor* const neighbors = blocks_.data() + list.first;
        const Neighbor last = neighbors[--list.count];
        neighbors[places_[last.end] = places_[end]] = last;
        release_if_empty(list);
    };
    erase(of_a, 2 * pair);
    erase(of_b, 2 * pair + 1);
}

} // namespace drft::physics_detail
