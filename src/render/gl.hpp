#pragma once

#include <drft/base/result.hpp>

#include <epoxy/gl.h>

#include <cstdint>
#include <utility>

namespace drft::render_detail {

enum class ObjectKind : std::uint8_t { buffer, texture, framebuffer, vertex_array, sampler };

/// Owns an OpenGL name, from construction on.
template <ObjectKind Kind>
class Object {
public:
    Object() {
        if constexpr (Kind == ObjectKind::buffer) glGenBuffers(1, &name_);
        if constexpr (Kind == ObjectKind::texture) glGenTextures(1, &name_);
        if constexpr (Kind == ObjectKind::framebuffer) glGenFramebuffers(1, &name_);
        if constexpr (Kind == ObjectKind::vertex_array) glGenVertexArrays(1, &name_);
        if constexpr (Kind == ObjectKind::sampler) glGenSamplers(1, &name_);
    }
    Object(Object&& other) noexcept : name_(std::exchange(other.name_, 0)) {}
    ~Object() {
        if constexpr (Kind == ObjectKind::buffer) glDeleteBuffers(1, &name_);
        if constexpr (Kind == ObjectKind::texture) glDeleteTextures(1, &name_);
        if constexpr (Kind == ObjectKind::framebuffer) glDeleteFramebuffers(1, &name_);
        if constexpr (Kind == ObjectKind::vertex_array) glDeleteVertexArrays(1, &name_);
        if constexpr (Kind == ObjectKind::sampler) glDeleteSamplers(1, &name_);
    }

    operator GLuint() const { return name_; }

private:
    GLuint name_ = 0;
};

using GlBuffer = Object<ObjectKind::buffer>;
using GlTexture = Object<ObjectKind::texture>;
using GlFramebuffer = Object<ObjectKind::framebuffer>;
using GlVertexArray = Object<ObjectKind::vertex_array>;
using GlSampler = Object<ObjectKind::sampler>;

/// Each sampler of the shaders has a texture unit of its own.
enum class Unit : std::uint8_t {
    albedo_map,
    normal_map,
    orm_map,
    emissive_map,
    joint_matrices,
    instance_matrices,
    morph_deltas,
    splat_records,
    shadow_maps,
    occlusion_map,
    scene_copy,
    depth_map,
    scene_samples,
    volume_light,
    volume_direction,
    morph_normals,
    morph_weights,
    lobe_albedo,
    surroundings,
    scratch,   ///< For making and filling textures.
    first_map, ///< A glTF material's maps take this and those after it.
};

inline void bind(Unit unit, GLenum target, GLuint texture) {
    glActiveTexture(GL_TEXTURE0 + static_cast<GLenum>(unit));
    glBindTexture(target, texture);
}

inline void set_enabled(GLenum capability, bool enabled) {
    enabled ? glEnable(capability) : glDisable(capability);
}

/// OpenGL takes offsets into buffers as pointers.
inline const void* as_pointer(std::uint64_t offset) {
    return reinterpret_cast<const void*>(offset); // NOLINT(performance-no-int-to-ptr)
}

/// Reports and clears whatever error is pending. `purpose` completes "out of memory for ...".
inline Status take_error(const char* purpose) {
    const GLenum error = glGetError();
    if (error == GL_NO_ERROR) return {};
    if (error == GL_OUT_OF_MEMORY) return out_of_memory(purpose);
    return Error(ErrorCode::unsupported, "OpenGL gave error 0x%04X for %s", error, purpose);
}

} // namespace drft::render_detail
