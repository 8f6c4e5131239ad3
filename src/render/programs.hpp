#pragma once

#include <drft/base/math.hpp>

#include "render/gl.hpp"

#include <map>

namespace drft::render_detail {

/// Each is a macro of the shaders, 1 or 0.
enum Feature : std::uint32_t {
    instanced = 1 << 0,
    skinned = 1 << 1,
    morphed = 1 << 2,
    with_albedo_map = 1 << 3,
    with_normal_map = 1 << 4,
    with_orm_map = 1 << 5,
    with_emissive_map = 1 << 6,
    grained = 1 << 7,
    discards = 1 << 8,
    blended = 1 << 9,
    glass = 1 << 10,
    with_lights = 1 << 11,
    depth_only = 1 << 12,
    backdrop_pass = 1 << 13,
    occlusion_pass = 1 << 14,
    blur_pass = 1 << 15,
    resolve_pass = 1 << 16,
    wire = 1 << 17,
};

/// Locations of uniforms; -1, which OpenGL ignores, for those that it lacks.
struct Program {
    GLuint name;
    GLint world_from_part, clip_from_part, first_instance, morph_stride, morphs;
    GLint coverage, response, glass, frost, texels_per_splat, sampling;
};

inline void set_uniform(GLint location, const Mat4& matrix) {
    glUniformMatrix4fv(location, 1, GL_FALSE, matrix.m);
}

/// Compiles each variant when it is first used.
class Programs {
public:
    Programs() = default;
    Programs(const Programs&) = delete;
    ~Programs();

    /// Makes it current.
    Result<const Program*> use(const char* source, std::uint32_t features = 0);

private:
    std::map<std::pair<const char*, std::uint32_t>, Program> programs_;
};

} // namespace drft::render_detail
