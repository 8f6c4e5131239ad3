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

/// A town of streets round a square, on rolling ground. Two places in it, at ground level, and a view down a street.
Status write_town(const char* path);
inline constexpr DVec3 town_gate = {0, 0, 105}, town_square = {-9, 0, -6};
Camera town_camera();

} // namespace drft::demo
