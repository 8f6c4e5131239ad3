#pragma once

#include "import/fbx/geometry.hpp"
#include "import/scene/motion.hpp"

#include <span>
#include <string_view>
#include <vector>

namespace drft::import_detail::fbx {

/// One slider. It passes through its shapes in turn, and each shape is a morph target.
struct BlendChannel {
    /// The property that holds its percentage.
    const Object* owner = nullptr;
    std::string_view property = {};
    double rest_percent = 0;
    std::vector<BlendStop> stops = {{0, -1}}; ///< At least two, in order of their percentages.
};

/// Gives the primitives their morph targets.
std::vector<BlendChannel> read_blend_shapes(const Document& document, const Object& source, Geometry& geometry);

} // namespace drft::import_detail::fbx
