#pragma once

#include <atomic>
#include <thread>

namespace drft::cli {

/// Says on standard error how far long work has got. On a terminal it is one line that is rewritten in place, and
/// erased when this object ends; elsewhere it is a plain line every ten seconds.
class ProgressLine {
public:
    explicit ProgressLine(const char* first_stage);

    /// From any thread. `stage` must outlive this object.
    void show(const char* stage, double fraction) {
        stage_ = stage;
        fraction_ = fraction;
    }
    /// Makes way for another message.
    void erase();

private:
    void redraw_until(const std::stop_token& stop);

    const bool on_terminal_;
    std::atomic<bool> is_visible_ = false; ///< On the terminal.
    std::atomic<const char*> stage_;
    std::atomic<double> fraction_ = 0;
    std::jthread drawer_;
};

} // namespace drft::cli
