#pragma once

#include "collide/internal/pool.hpp"

#include <algorithm>
#include <functional>
#include <span>

namespace drft::physics_detail {

using collide_detail::no_index;
using collide_detail::Pool;

/// Items that ids name. A new one takes the lowest free place, so the ids to come follow from what is held now.
template <class T>
class Slots {
public:
    struct Slot {
        T item;
        /// Odd while it holds an item.
        std::uint32_t generation = 0;
    };

    explicit Slots(Allocator* allocator) : slots_(allocator), free_(allocator) {}

    [[nodiscard]] bool reserve_one() {
        return !free_.empty() ||
               (slots_.size() < no_index / 4 && slots_.reserve_more(1) && free_.reserve(slots_.capacity()));
    }
    std::uint32_t next_index() const { return free_.empty() ? size() : free_[0]; }
    /// Needs `reserve_one` first.
    std::uint32_t add(T item) {
        const std::uint32_t index = next_index();
        if (free_.empty()) {
            slots_.push_back_reserved({T(), 0});
        } else {
            std::pop_heap(free_.begin(), free_.end(), std::greater());
            free_.pop_back();
        }
        slots_[index].item = std::move(item);
        ++slots_[index].generation;
        return index;
    }
    void remove(std::uint32_t index) {
        slots_[index].item = T();
        ++slots_[index].generation;
        free_.push_back_reserved(index);
        std::push_heap(free_.begin(), free_.end(), std::greater());
    }
    /// For restoring: a place at the end, which holds a default item if the generation is odd.
    [[nodiscard]] bool append(std::uint32_t generation) {
        if (!slots_.reserve_more(1) || !free_.reserve(slots_.capacity())) return false;
        if (generation % 2 == 0) free_.push_back_reserved(size());
        slots_.push_back_reserved({T(), generation});
        return true;
    }

    [[nodiscard]] bool reserve(std::size_t count) {
        return (count <= slots_.size() || slots_.reserve_more(count - slots_.size())) &&
               free_.reserve(slots_.capacity());
    }
    /// For rolling back: takes a size that was reserved, and new generations at the listed places, which include all
    /// that it gains. Items stay, but for those of free places.
    template <class GenerationOf>
    void rewrite(std::uint32_t new_size, std::span<const std::uint32_t> listed, GenerationOf generation_of) {
        const std::uint32_t old_size = size();
        static_cast<void>(slots_.resize(new_size));
        bool any = new_size != old_size;
        for (const std::uint32_t index : listed) {
            if (index >= new_size) continue;
            const bool was_free = index < old_size && !is_live(index);
            slots_[index].generation = generation_of(index);
            any |= was_free == is_live(index);
            if (is_live(index) || was_free) continue;
            slots_[index].item = T();
            free_.push_back_reserved(index);
        }
        if (!any) return;
        const auto is_taken = [&](std::uint32_t index) { return index >= new_size || is_live(index); };
        free_.truncate(static_cast<std::size_t>(std::remove_if(free_.begin(), free_.end(), is_taken) - free_.begin()));
        std::make_heap(free_.begin(), free_.end(), std::greater());
    }

    T& operator[](std::uint32_t index) { return slots_[index].item; }
    const T& operator[](std::uint32_t index) const { return slots_[index].item; }
    std::uint32_t generation(std::uint32_t index) const { return slots_[index].generation; }
    bool is_live(std::uint32_t index) const { return index < size() && generation(index) % 2 == 1; }
    template <class Id>
    bool holds(Id id) const {
        return is_live(id.index) && generation(id.index) == id.generation;
    }
    std::uint32_t size() const { return static_cast<std::uint32_t>(slots_.size()); }
    std::uint32_t count() const { return size() - static_cast<std::uint32_t>(free_.size()); }

private:
    Array<Slot> slots_;
    /// A heap with the lowest on top.
    Array<std::uint32_t> free_;
};

/// Puts a joint in a list on each of its two bodies. An end is an item's index times two, plus its side.
struct Link {
    std::uint32_t bodies[2] = {no_index, no_index};
    std::uint32_t next[2] = {no_index, no_index}, previous[2] = {no_index, no_index};
};

struct LinkList {
    std::uint32_t first = no_index, count = 0;
};

template <class Items>
void link_in(Items& items, std::uint32_t index, std::uint32_t side, LinkList& list) {
    items[index].link.next[side] = list.first;
    if (list.first != no_index) items[list.first / 2].link.previous[list.first % 2] = 2 * index + side;
    list = {2 * index + side, list.count + 1};
}

template <class Items>
void link_out(Items& items, std::uint32_t index, std::uint32_t side, LinkList& list) {
    const std::uint32_t next = items[index].link.next[side], previous = items[index].link.previous[side];
    (previous == no_index ? list.first : items[previous / 2].link.next[previous % 2]) = next;
    if (next != no_index) items[next / 2].link.previous[next % 2] = previous;
    --list.count;
}

/// Calls visit(item's index, the other body), which may unlink that item. The order depends on history.
template <class Items, class Visit>
void for_each_linked(const Items& items, LinkList list, Visit visit) {
    for (std::uint32_t end = list.first; end != no_index;) {
        const Link& link = items[end / 2].link;
        const std::uint32_t index = end / 2, other = link.bodies[1 - end % 2];
        end = link.next[end % 2];
        visit(index, other);
    }
}

} // namespace drft::physics_detail
