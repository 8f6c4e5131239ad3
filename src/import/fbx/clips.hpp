#pragma once

#include "import/fbx/meshes.hpp"

#include <span>

namespace drft::import_detail::fbx {

/// Adds the take as a clip, unless it moves nothing.
void add_clip(const Document& document, const Hierarchy& hierarchy, std::span<const Drawing> drawings,
              const Take& take);

} // namespace drft::import_detail::fbx
