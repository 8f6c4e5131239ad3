#pragma once

#include <chrono>

namespace drft::cli {

/// One line on standard error that is rewritten in place, if that is a terminal and the work proves long.
class ProgressLine {
public:
    ProgressLine();
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;
    ~ProgressLine() { clear(); }

    /// A fraction of 0 begins a stage, which is shown at once if `may_be_long`.
    void show(const char* stage, double fraction, bool may_be_long = false);
    void clear();

private:
    std::chrono::steady_clock::time_point quiet_until_;
    bool on_terminal_, visible_ = false;
};

} // namespace drft::cli
