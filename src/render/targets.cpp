#include "render/targets.hpp"

#include "base/internal/try.hpp"

namespace drft::render_detail {
namespace {

void set_sampling(GLenum target, GLint filter) {
    glTexParameteri(target, GL_TEXTURE_MIN_FILTER, filter);
    glTexParameteri(target, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
    glTexParameteri(target, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
}

void draw_no_color() {
    glDrawBuffer(GL_NONE);
    glReadBuffer(GL_NONE);
}

void allocate_flat(Target& target, GLint format, GLsizei width, GLsizei height, GLint filter = GL_LINEAR) {
    const bool is_depth = format == GL_DEPTH_COMPONENT32F;
    target.width = width;
    target.height = height;
    bind(Unit::scratch, GL_TEXTURE_2D, target.texture);
    glTexImage2D(GL_TEXTURE_2D, 0, format, width, height, 0, is_depth ? GL_DEPTH_COMPONENT : GL_RGBA, GL_FLOAT,
                 nullptr);
    set_sampling(GL_TEXTURE_2D, filter);
    target.begin();
    glFramebufferTexture(GL_FRAMEBUFFER, is_depth ? GL_DEPTH_ATTACHMENT : GL_COLOR_ATTACHMENT0, target.texture, 0);
    if (is_depth) draw_no_color();
}

} // namespace

Status Targets::allocate(const TargetSizes& wanted) {
    sizes = wanted;
    allocate_flat(output, GL_RGBA8, sizes.width, sizes.height);
    allocate_flat(depth, GL_DEPTH_COMPONENT32F, sizes.width, sizes.height);
    allocate_flat(raw_occlusion, GL_R8, sizes.width, sizes.height);
    allocate_flat(occlusion, GL_R8, sizes.width, sizes.height);

    if (sizes.shadow_side != 0) {
        shadows.width = shadows.height = sizes.shadow_side;
        bind(Unit::scratch, GL_TEXTURE_2D_ARRAY, shadows.texture);
        glTexImage3D(GL_TEXTURE_2D_ARRAY, 0, GL_DEPTH_COMPONENT32F, shadows.width, shadows.height, 2, 0,
                     GL_DEPTH_COMPONENT, GL_FLOAT, nullptr);
        set_sampling(GL_TEXTURE_2D_ARRAY, GL_LINEAR);
        glTexParameteri(GL_TEXTURE_2D_ARRAY, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
        shadows.begin();
        draw_no_color();
    }

    scene.width = sizes.width * sizes.supersampling;
    scene.height = sizes.height * sizes.supersampling;
    scene.begin();
    const auto attach = [&](GLuint texture, GLenum format, GLenum attachment) {
        bind(Unit::scratch, GL_TEXTURE_2D_MULTISAMPLE, texture);
        glTexImage2DMultisample(GL_TEXTURE_2D_MULTISAMPLE, sizes.samples, format, scene.width, scene.height, GL_TRUE);
        glFramebufferTexture(GL_FRAMEBUFFER, attachment, texture, 0);
    };
    attach(scene.texture, GL_RGBA16F, GL_COLOR_ATTACHMENT0);
    attach(scene_depth, GL_DEPTH_COMPONENT32F, GL_DEPTH_ATTACHMENT);
    DRFT_TRY(take_error("a picture of that size"));
    if (glCheckFramebufferStatus(GL_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE)
        return Error(ErrorCode::unsupported, "the OpenGL driver cannot draw a picture of %d x %d", sizes.width,
                     sizes.height);
    return {};
}

void Targets::copy_scene() {
    if (scene_copy.width == 0)
        allocate_flat(scene_copy, GL_RGBA16F, scene.width, scene.height, GL_LINEAR_MIPMAP_LINEAR);
    scene_copy.begin();
    glBindFramebuffer(GL_READ_FRAMEBUFFER, scene.framebuffer);
    glBlitFramebuffer(0, 0, scene.width, scene.height, 0, 0, scene.width, scene.height, GL_COLOR_BUFFER_BIT,
                      GL_NEAREST);
    scene.begin();
    bind(Unit::scene_copy, GL_TEXTURE_2D, scene_copy.texture);
    glGenerateMipmap(GL_TEXTURE_2D);
}

} // namespace drft::render_detail
