#pragma once

#include <drft/render/renderer.hpp>

#include "render/gl.hpp"
#include "render/shaders.hpp"

namespace drft::render_detail {

/// A light volume, as the surface shader samples it.
class VolumeTextures {
public:
    Status upload(const PackedLightVolume& packed);
    void bind_for(const FrameOptions& options, FrameBlock& block) const;

private:
    GlTexture light_, direction_;
    Vec3 origin_;
    float spacing_ = 1;
};

} // namespace drft::render_detail
