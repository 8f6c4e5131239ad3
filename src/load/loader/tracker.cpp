#include <drft/load/tracker.hpp>

#include <algorithm>
#include <cmath>

namespace drft {

LoadTracker::Entry* LoadTracker::find(std::string_view id) {
    Entry* entry = std::ranges::find(entries_, id, &Entry::id);
    return entry != entries_.end() ? entry : nullptr;
}

Status LoadTracker::add(std::string_view id, double weight) {
    if (!std::isfinite(weight) || weight <= 0) weight = 1;
    if (Entry* entry = find(id)) {
        entry->weight = weight;
        return {};
    }
    Array<char> text(ids_.allocator());
    if (!text.append(id) || !ids_.reserve_more(1) || !entries_.reserve_more(1)) return out_of_memory("a task");
    entries_.push_back_reserved({.id = {text.data(), text.size()}, .weight = weight});
    ids_.push_back_reserved(std::move(text));
    return {};
}

void LoadTracker::report(std::string_view id, double fraction) {
    if (Entry* entry = find(id); entry != nullptr && !entry->done)
        entry->fraction = std::isfinite(fraction) ? std::clamp(fraction, 0.0, 1.0) : 0;
}

void LoadTracker::finish(std::string_view id) {
    if (Entry* entry = find(id)) {
        entry->fraction = 1;
        entry->done = true;
    }
}

void LoadTracker::drop(std::string_view id) {
    const Entry* entry = find(id);
    if (entry == nullptr) return;
    for (auto i = static_cast<std::size_t>(entry - entries_.data()); i + 1 < entries_.size(); ++i) {
        entries_[i] = entries_[i + 1];
        ids_[i].swap(ids_[i + 1]);
    }
    entries_.pop_back();
    ids_.pop_back();
}

void LoadTracker::clear() {
    entries_.clear();
    ids_.clear();
}

LoadTracker::Summary LoadTracker::summary() const {
    Summary summary = {.tasks_total = entries_.size()};
    if (entries_.empty()) return summary;
    // Weights are taken as shares of the greatest, so that their sum cannot overflow.
    const double greatest = std::ranges::max(entries_, {}, &Entry::weight).weight;
    double total = 0, reached = 0, active_weight = 0;
    for (const Entry& entry : entries_) {
        total += entry.weight / greatest;
        reached += entry.weight / greatest * entry.fraction;
        if (entry.done) {
            ++summary.tasks_done;
        } else if (entry.weight > active_weight) {
            active_weight = entry.weight;
            summary.active_id = entry.id;
        }
    }
    summary.fraction = reached / total;
    summary.done = !summary.active_id;
    return summary;
}

} // namespace drft
