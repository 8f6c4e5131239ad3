#include "commands/bake/progress.hpp"

#include <unistd.h>

#include <condition_variable>
#include <cstdio>

namespace drft::cli {

ProgressLine::ProgressLine(const char* first_stage)
    : on_terminal_(isatty(STDERR_FILENO) != 0), stage_(first_stage),
      drawer_([this](const std::stop_token& stop) { redraw_until(stop); }) {}

void ProgressLine::erase() {
    if (is_visible_.exchange(false)) std::fputs("\r\033[K", stderr);
}

void ProgressLine::redraw_until(const std::stop_token& stop) {
    using namespace std::chrono_literals;
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any sleeper;
    const auto start = std::chrono::steady_clock::now();
    while (!sleeper.wait_for(lock, stop,
                             !on_terminal_ ? 10'000ms
                             : is_visible_ ? 100ms
                                           : 300ms,
                             [&] { return stop.stop_requested(); })) {
        const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
        char share[16] = "";
        if (const double fraction = fraction_; fraction > 0)
            std::snprintf(share, sizeof share, " %.0f%%", 100 * fraction);
        std::fprintf(stderr, on_terminal_ ? "\r\033[K%.1f s: %s%s" : "drft: %.0f s: %s%s\n", elapsed.count(),
                     stage_.load(), share);
        is_visible_ = on_terminal_;
    }
    erase();
}

} // namespace drft::cli
