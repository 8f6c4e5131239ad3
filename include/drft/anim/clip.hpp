#pragma once

#include <drft/base/math.hpp>
#include <drft/format/motion.hpp>

#include <span>

namespace drft {

/// Gives each joint the matrix that takes its vertices from the bind pose to the clip's pose at that time. Keys are
/// blended linearly, rotations along the shorter arc, and the end keys are held. What has no track keeps the bind
/// pose, and a track of a joint that the skin lacks is passed over. `matrices` has one for each joint.
void sample_clip(const Skin& skin, const Clip& clip, float seconds, std::span<Mat4> matrices);

} // namespace drft
