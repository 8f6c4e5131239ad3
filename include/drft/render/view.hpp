#pragma once

#include <drft/base/math.hpp>

#include <cstdint>

namespace drft {

/// +Y is up. The near and far planes follow from what is drawn.
struct Camera {
    DVec3 position = {0, 0, 5}, target = {};
    float field_of_view = 0.6F; ///< Vertical, in radians.
};

/// The camera on the side `from` of a box that just sees all of it, in an image `aspect` times as wide as high.
Camera frame_bounds(const Aabb& bounds, float aspect, Vec3 from = {0.5F, 0.4F, 0.85F});

/// For `Focus`, in an image that many pixels high.
float pixels_per_radian(const Camera& camera, std::uint32_t height);

/// Colors are linear. A white surface that faces a light of 1 comes out white.
struct Environment {
    Vec3 toward_sun = {-0.35F, 0.75F, 0.56F};
    Vec3 sun = {0.95F, 0.9F, 0.8F};
    Vec3 sky = {0.52F, 0.56F, 0.64F}, ground = {0.25F, 0.23F, 0.21F}; ///< Light from above and below.
    /// What is seen where nothing is drawn.
    Vec3 zenith = {0.2F, 0.24F, 0.31F}, horizon = {0.26F, 0.28F, 0.32F}, nadir = {0.07F, 0.075F, 0.09F};
    float haze = 0; ///< The share of a surface's light that the horizon's color replaces, each metre.
    float exposure = 1;
};

enum class Shading : std::uint8_t {
    automatic, ///< glTF's if any part has such a material or there is an environment map, and otherwise DriftEngine's.
    gltf,      ///< glTF's model with its extensions, image-based light, and Khronos's neutral tone mapping.
    driftengine, ///< What the web engine draws, which leaves out points, lines and all but eight morph targets.
};

struct RenderQuality {
    std::uint32_t samples = 4;        ///< Of coverage in each pixel, as far as the driver allows.
    std::uint32_t supersampling = 1;  ///< From 1 to 4: shades this many times as finely each way.
    std::uint32_t shadow_side = 2048; ///< Texels; 0 turns the sun's shadows off.
    bool ambient_occlusion = true;
};

} // namespace drft
