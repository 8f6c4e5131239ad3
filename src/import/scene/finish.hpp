#pragma once

#include "import/internal/reader.hpp"

namespace drft::import_detail {

/// Makes good all that scene.hpp promises of what a reader made, or refuses it. A scene with nothing to draw is
/// refused.
Status check_scene(ImportContext& context);

/// Sets the root transform of a checked scene: up axis, units and origin.
Status set_root_transform(ImportContext& context);

} // namespace drft::import_detail
