#include "commands/bake/progress.hpp"

#include <unistd.h>

#include <condition_variable>
#include <cstdio>

namespace drft::cli {

ProgressLine::ProgressLine(const char* first_stage) : stage_(first_stage) {
    if (isatty(STDERR_FILENO) != 0) drawer_ = std::jthread([this](const std::stop_token& stop) { redraw_until(stop); });
}

void ProgressLine::redraw_until(const std::stop_token& stop) const {
    using namespace std::chrono_literals;
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any sleeper;
    const auto start = std::chrono::steady_clock::now();
    bool visible = false;
    while (!sleeper.wait_for(lock, stop, visible ? 100ms : 300ms, [&] { return stop.stop_requested(); })) {
        const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
        std::fprintf(stderr, "\r\033[K%.1f s: %s", elapsed.count(), stage_.load());
        if (const double fraction = fraction_; fraction > 0) std::fprintf(stderr, " %.0f%%", 100 * fraction);
        visible = true;
    }
    if (visible) std::fputs("\r\033[K", stderr);
}

} // namespace drft::cli
