#pragma once

#include <drft/load/loader.hpp>

#include "base/internal/steady_clock.hpp"

namespace drft::load_detail {

/// The time in which one update may start steps of work. Its first step is always allowed, so a load ends on any
/// budget.
class FrameBudget {
public:
    /// Without a limit.
    FrameBudget() = default;
    /// From now, by the steady clock if `clock` is null.
    FrameBudget(double milliseconds, Clock* clock)
        : clock_(clock), deadline_(now() + milliseconds / 1000), unlimited_(false) {}

    bool unlimited() const { return unlimited_; }
    /// Asks for one more step.
    bool take_step() { return unlimited_ || std::exchange(is_first_, false) || now() < deadline_; }

private:
    double now() const { return clock_ != nullptr ? clock_->seconds() : steady_seconds(); }

    Clock* clock_ = nullptr;
    double deadline_ = 0;
    bool unlimited_ = true, is_first_ = true;
};

} // namespace drft::load_detail
