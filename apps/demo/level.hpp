#pragma once

#include <drft/base/result.hpp>
#include <drft/render/view.hpp>

// A courtyard on a hill, in metres. Its pavement is at y = 0 round a fountain at the origin; stairs and a ramp lead up
// to a terrace at y = 2.4 beyond z = -10.

namespace drft::demo {

/// Writes it as a GLB, with the same bytes on every run.
Status write_level(const char* path);

/// A good view of it, and the afternoon that suits it.
Camera level_camera();
Environment level_environment();

} // namespace drft::demo
