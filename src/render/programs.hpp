#pragma once

#include <drft/format/pbr_material.hpp>

#include "render/gl.hpp"

#include <map>

namespace drft::render_detail {

/// Each is a macro of the shaders, 1 or 0.
enum Feature : std::uint64_t {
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
    prefilter_pass = 1 << 18,
    morphed_normals = 1 << 19,
    points = 1 << 20,
    gltf = 1 << 21,
    with_surroundings = 1 << 22,
    with_tangents = 1 << 23,
    unlit = 1 << 24,
    with_volume = 1 << 25,
    with_dispersion = 1 << 26,
    translucent = 1 << 27,
    with_clearcoat = 1 << 28,
    with_sheen = 1 << 29,
    with_iridescence = 1 << 30,
    with_anisotropy = 1ULL << 31,
};
using Features = std::uint64_t;

/// Each map of a glTF material has a bit above those.
constexpr Features feature_of(MapSlot slot) {
    return Features{1} << 32 << static_cast<unsigned>(slot);
}
constexpr Features when(bool condition, Features features) {
    return condition ? features : 0;
}

/// Locations of uniforms; -1, which OpenGL ignores, for those that it lacks.
struct Program {
    GLuint name;
    GLint world_from_part, clip_from_part, first_instance, morph_stride, morph_count;
    GLint coverage, response, glass, frost, texels_per_splat, sampling;
    GLint point_size, factors, map_rows;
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
    Result<const Program*> use(const char* source, Features features = 0);

private:
    std::map<std::pair<const char*, Features>, Program> programs_;
};

} // namespace drft::render_detail
