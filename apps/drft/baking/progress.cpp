#include "baking/progress.hpp"

#include <unistd.h>

#include <cstdio>

namespace drft::cli {

using namespace std::chrono_literals;

ProgressLine::ProgressLine()
    : quiet_until_(std::chrono::steady_clock::now() + 200ms), on_terminal_(isatty(STDERR_FILENO) != 0) {}

void ProgressLine::show(const char* stage, double fraction, bool may_be_long) {
    if (!on_terminal_) return;
    const auto now = std::chrono::steady_clock::now();
    if (now < quiet_until_ && !may_be_long && !(visible_ && fraction == 0)) return;
    quiet_until_ = now + 100ms;
    visible_ = true;
    if (fraction > 0)
        std::fprintf(stderr, "\r\033[K%s %.0f%%", stage, 100 * fraction);
    else
        std::fprintf(stderr, "\r\033[K%s...", stage);
}

void ProgressLine::clear() {
    if (visible_) std::fputs("\r\033[K", stderr);
    visible_ = false;
}

} // namespace drft::cli
