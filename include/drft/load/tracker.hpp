#pragma once

#include <drft/base/array.hpp>
#include <drft/base/result.hpp>

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

namespace drft {

/// One progress bar for many tasks, which keep the order in which they were added. Any text is an id, even none, and
/// unknown ids are ignored. A call takes time in proportion to the number of tasks. For one thread at a time.
class LoadTracker {
public:
    struct Entry {
        std::string_view id = {}; ///< Valid until the task is removed.
        double weight = 1, fraction = 0;
        bool done = false;
    };

    struct Summary {
        double fraction = 1; ///< The weighted mean; 1 with no tasks.
        /// The unfinished task of greatest weight, the earliest among equals.
        std::optional<std::string_view> active_id = {};
        bool done = true;
        std::size_t tasks_done = 0, tasks_total = 0;
    };

    explicit LoadTracker(Allocator* allocator = nullptr) : entries_(allocator), ids_(allocator) {}

    /// A weight that is not finite and positive becomes 1. Adding an id again changes only its weight.
    Status add(std::string_view id, double weight = 1);
    /// Clamped to 0-1, with 0 for what is not finite. It may go back; 1 does not finish, and a finished task stays
    /// at 1.
    void report(std::string_view id, double fraction);
    void finish(std::string_view id);
    void drop(std::string_view id);
    void clear();

    std::span<const Entry> entries() const { return entries_; }
    Summary summary() const;

private:
    Entry* find(std::string_view id);

    Array<Entry> entries_;
    Array<Array<char>> ids_;
};

} // namespace drft
