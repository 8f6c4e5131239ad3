#include "bake/context.hpp"

#include <atomic>
#include <cstdarg>
#include <cstdio>

namespace drft::bake_detail {

BakeContext::BakeContext(const BakeOptions& options)
    : tasks_(tasks_or_serial(options.tasks)), limits_(options.limits), progress_(options.progress),
      early_warning_(options.early_warning), budget_(options.limits.max_decoded_bytes) {}

void BakeContext::note(SceneNoteKind kind, const char* format, ...) {
    char text[1024];
    std::va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const std::lock_guard lock(mutex_);
    ++notes_[{kind, text}];
}

void BakeContext::warn_at_once(const std::string& text) {
    note(SceneNoteKind::warning, "%s", text.c_str());
    if (early_warning_) early_warning_(text);
}

std::vector<SceneNote> BakeContext::notes_after(std::vector<SceneNote> earlier) const {
    for (const auto& [key, count] : notes_) earlier.push_back({key.first, key.second, count});
    return earlier;
}

Status BakeContext::for_each(const char* stage, std::size_t count, FunctionRef<Status(std::size_t)> work) {
    begin(stage);
    std::atomic<std::size_t> done = 0;
    return import_detail::for_each_item(tasks_, count, [&](std::size_t index, unsigned) {
        Status status = work(index);
        report_progress(stage, static_cast<double>(++done) / static_cast<double>(count));
        return status;
    });
}

void BakeContext::report_progress(const char* stage, double fraction) {
    if (!progress_) return;
    const std::lock_guard lock(mutex_);
    progress_(stage, fraction);
}

} // namespace drft::bake_detail
