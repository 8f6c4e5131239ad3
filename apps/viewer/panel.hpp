#pragma once

#include "viewer.hpp"

namespace drft::viewer {

/// Lays out this frame's progress bar, controls and statistics.
void show_panel(Viewer& viewer);

} // namespace drft::viewer
