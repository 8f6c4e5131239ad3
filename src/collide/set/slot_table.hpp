#pragma once

#include "collide/internal/pool.hpp"

namespace drft::collide_detail {

/// Which collider each slot holds. It grows a page at a time, so growth never copies the slots.
class SlotTable {
public:
    struct Slot {
        /// `no_index` in a dead slot, whose `position` is then the next on the stack of free ones.
        std::uint32_t group;
        std::uint32_t position;
    };

    explicit SlotTable(Allocator* allocator) : pages_(allocator) {}

    /// Room to append `count` more.
    [[nodiscard]] bool reserve_more(std::size_t count) {
        while (pages_.size() * page_slots < capacity_ + count) {
            auto page = Owned<Page>::make(pages_.allocator());
            if (!page || !pages_.push_back(std::move(page))) return false;
        }
        return true;
    }

    std::uint32_t append(Slot holder) {
        at(capacity_) = holder;
        return capacity_++;
    }
    /// Gives a slot to each position that `wants` one, and `no_index` to the rest: those freed last, and then new ones.
    template <class Wants>
    void take(std::uint32_t group, std::span<std::uint32_t> taken, Wants wants) {
        std::uint32_t next_free = first_free_, left = free_count_;
        for (std::uint32_t position = 0; position < taken.size(); ++position) {
            if (!wants(position)) {
                taken[position] = no_index;
            } else if (left == 0) {
                taken[position] = append({group, position});
            } else {
                taken[position] = std::exchange(next_free, std::exchange(at(next_free), {group, position}).position);
                --left;
            }
        }
        first_free_ = next_free, free_count_ = left;
    }
    void release(std::uint32_t slot) {
        at(slot) = {no_index, std::exchange(first_free_, slot)};
        ++free_count_;
    }

    const Slot& operator[](std::uint32_t slot) const { return pages_[slot / page_slots]->slots[slot % page_slots]; }
    bool is_live(std::uint32_t slot) const { return slot < capacity_ && (*this)[slot].group != no_index; }
    std::uint32_t capacity() const { return capacity_; }
    std::uint32_t free_count() const { return free_count_; }
    std::uint32_t live_count() const { return capacity_ - free_count_; }
    std::size_t bytes() const { return pages_.size() * sizeof(Page) + bytes_held(pages_); }

private:
    static constexpr std::uint32_t page_slots = 512;
    struct Page {
        Slot slots[page_slots];
    };

    Slot& at(std::uint32_t slot) { return pages_[slot / page_slots]->slots[slot % page_slots]; }

    Array<Owned<Page>> pages_;
    std::uint32_t capacity_ = 0, free_count_ = 0, first_free_ = no_index;
};

} // namespace drft::collide_detail
