#pragma once

#include <atomic>
#include <thread>

namespace drft::cli {

/// One line on standard error that is rewritten in place, if that is a terminal and the work proves long. It is
/// erased when this object ends.
class ProgressLine {
public:
    explicit ProgressLine(const char* first_stage);

    /// From any thread. `stage` must outlive this object.
    void show(const char* stage, double fraction) {
        stage_ = stage;
        fraction_ = fraction;
    }

private:
    void redraw_until(const std::stop_token& stop) const;

    std::atomic<const char*> stage_;
    std::atomic<double> fraction_ = 0;
    std::jthread drawer_;
};

} // namespace drft::cli
