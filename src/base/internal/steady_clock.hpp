#pragma once

#include <chrono>

namespace drft {

/// From any fixed start.
inline double steady_seconds() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

} // namespace drft
