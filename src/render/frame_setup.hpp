#pragma once

#include <drft/render/renderer.hpp>

#include "render/shaders.hpp"

namespace drft::render_detail {

/// A part's transform with the camera at the origin.
Mat4 relative_to(DVec3 eye, const Mat4& transform);

/// `bounds` are of all that is drawn, with the camera at the origin.
FrameBlock set_up_frame(const FrameOptions& options, const Aabb& bounds, std::uint32_t shadow_side);

/// False only if the box lies wholly beside the clip volume.
bool may_be_seen(const Mat4& clip_from_box, const Aabb& box);

} // namespace drft::render_detail
