#pragma once

#include <drft/base/math.hpp>

#include <cstddef>

// GLSL 3.30. Each source holds both stages, chosen by VERTEX, and follows `common_source`. World space has the camera
// at its origin, so that floats stay precise far from the model's.

namespace drft::render_detail {

inline constexpr std::size_t most_lights = 64;

/// The uniform block `Frame` of `common_source`, which explains its fields.
struct FrameBlock {
    Mat4 clip_from_world, view_from_world, shadow_from_world[2];
    Vec4 lens, viewport, eye, toward_sun, sun, sky, ground, zenith, horizon, nadir, shadow, volume_origin, volume_gain;
    struct {
        Vec4 position, color, axis;
    } lights[most_lights];
};

extern const char common_source[];
/// The vertex stage of meshes, and what both shading models need. Either of those follows it.
extern const char surface_source[];
extern const char engine_shading_source[];
extern const char gltf_shading_source[];
extern const char splat_source[];
extern const char line_source[];
/// Passes over the whole image: one of BACKDROP, OCCLUSION, BLUR, PREFILTER and RESOLVE.
extern const char screen_source[];

} // namespace drft::render_detail
