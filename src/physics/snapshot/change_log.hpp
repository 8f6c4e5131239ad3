#pragma once

#include "physics/world/containers.hpp"

namespace drft::physics_detail {

/// Which slots have changed since any given moment, at a cost that follows their number: a list in the order of last
/// change. Moments are counted in epochs, from 1.
class ChangeLog {
public:
    explicit ChangeLog(Allocator* allocator) : entries_(allocator) {}

    [[nodiscard]] bool reserve(std::size_t slot_count) {
        return slot_count <= entries_.size() || entries_.resize(slot_count);
    }

    void note(std::uint32_t slot) {
        Entry& entry = entries_[slot];
        if (std::exchange(entry.epoch, epoch_) == epoch_ || latest_ == slot) return;
        if (entry.earlier != no_index) entries_[entry.earlier].later = entry.later;
        if (entry.later != no_index) entries_[entry.later].earlier = entry.earlier;
        if (latest_ != no_index) entries_[latest_].later = slot;
        entry.earlier = std::exchange(latest_, slot);
        entry.later = no_index;
    }

    /// Returns the epoch that it ends.
    std::uint64_t end_epoch() { return epoch_++; }

    /// Appends those that changed after an epoch had ended.
    [[nodiscard]] bool list_since(std::uint64_t epoch, Array<std::uint32_t>& slots) const {
        for (std::uint32_t slot = latest_; slot != no_index && entries_[slot].epoch > epoch;
             slot = entries_[slot].earlier)
            if (!slots.push_back(slot)) return false;
        return true;
    }
    [[nodiscard]] bool list_present(Array<std::uint32_t>& slots) const { return list_since(epoch_ - 1, slots); }

private:
    struct Entry {
        std::uint64_t epoch = 0;
        std::uint32_t earlier = no_index, later = no_index;
    };

    Array<Entry> entries_;
    std::uint32_t latest_ = no_index;
    std::uint64_t epoch_ = 1;
};

} // namespace drft::physics_detail
