#pragma once

#include "render/gl.hpp"

namespace drft::render_detail {

/// A texture and the framebuffer that draws into it.
struct Target {
    GlTexture texture;
    GlFramebuffer framebuffer;
    GLsizei width = 0, height = 0;

    void begin() const {
        glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
        glViewport(0, 0, width, height);
    }
};

struct TargetSizes {
    GLsizei width = 0, height = 0, supersampling = 1, samples = 1, shadow_side = 0;
    friend bool operator==(const TargetSizes&, const TargetSizes&) = default;
};

/// What a frame draws into.
struct Targets {
    Status allocate(const TargetSizes& wanted);
    /// Makes `scene_copy` the scene so far, with all its smaller levels.
    void copy_scene();

    TargetSizes sizes;
    Target scene; ///< Linear light, multisampled and supersampled.
    GlTexture scene_depth;
    Target scene_copy;
    Target depth, raw_occlusion, occlusion;
    Target shadows; ///< Two layers.
    Target output;
};

} // namespace drft::render_detail
