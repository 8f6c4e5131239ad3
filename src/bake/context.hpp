#pragma once

#include <drft/bake/bake.hpp>

#include "base/internal/decode_budget.hpp"
#include "import/internal/reader.hpp"

#include <map>
#include <mutex>

namespace drft::bake_detail {

/// The services that any pass may use, from any thread. No pass's results go through it.
class BakeContext {
public:
    /// It borrows the options' tasks, limits and callbacks.
    explicit BakeContext(const BakeOptions& options);

    Tasks& tasks() const { return tasks_; }
    const Limits& limits() const { return limits_; }
    /// Call it before allocating `count` items of `item_bytes` for `what`.
    Status charge(std::uint64_t count, std::uint64_t item_bytes, const char* what) {
        return budget_.charge(count, item_bytes, what);
    }

    /// A note for the user, formatted like printf. Equal ones are counted.
    [[gnu::format(printf, 3, 4)]] void note(SceneNoteKind kind, const char* format, ...);
    /// A warning that the user should see before the bake ends. Call it from the thread that runs the passes.
    void warn_at_once(const std::string& text);
    /// Those `earlier`, and then its own in an order that does not depend on the threads.
    std::vector<SceneNote> notes_after(std::vector<SceneNote> earlier) const;

    void begin(const char* stage) { report_progress(stage, 0); }
    /// A parallel loop that reports its progress.
    Status for_each(const char* stage, std::size_t count, FunctionRef<Status(std::size_t)> work);

private:
    void report_progress(const char* stage, double fraction);

    Tasks& tasks_;
    const Limits& limits_;
    const std::function<void(const char*, double)>& progress_;
    const std::function<void(const std::string&)>& early_warning_;
    DecodeBudget budget_;
    std::mutex mutex_;
    std::map<std::pair<SceneNoteKind, std::string>, std::uint64_t> notes_;
};

/// For an index that is known not to be -1.
inline std::size_t to_index(std::int32_t index) {
    return static_cast<std::size_t>(index);
}

} // namespace drft::bake_detail
