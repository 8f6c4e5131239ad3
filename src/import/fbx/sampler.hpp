#pragma once

#include "import/fbx/take.hpp"

#include <span>
#include <vector>

namespace drft::import_detail::fbx {

/// Something that a track is to follow.
struct Motion {
    SceneProperty property;
    std::vector<const Signal*> signals; ///< All that it depends on.
    std::vector<double> rest;           ///< The value that the scene has without a track.
    /// Fills in a value, which starts as zeros.
    FunctionRef<void(double tick, std::span<double> value)> evaluate;
};

/// Linear keys from the take's start to its end. There are none if the motion stays at rest.
SceneTrack sample_motion(const Document& document, const Take& take, const Motion& motion);

} // namespace drft::import_detail::fbx
