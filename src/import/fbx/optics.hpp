#pragma once

#include "import/fbx/hierarchy.hpp"

#include <span>

namespace drft::import_detail::fbx {

/// `world` has the nodes at rest.
void add_lights_and_cameras(const Document& document, const Hierarchy& hierarchy, std::span<const DMat4> world);

} // namespace drft::import_detail::fbx
