#pragma once

#include "import/internal/reader.hpp"

namespace drft::import_detail {

/// Makes good all that scene.hpp promises of what a reader made, or refuses it. A scene with nothing to draw is
/// refused.
Status check_scene(Reading& reading);

/// Sets the root transform of a checked scene: up axis, units and origin.
Status place_scene(Reading& reading);

} // namespace drft::import_detail
