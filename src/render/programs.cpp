#include "render/programs.hpp"

#include "base/internal/try.hpp"
#include "render/shaders.hpp"

#include <bit>
#include <numeric>
#include <string>

namespace drft::render_detail {
namespace {

constexpr const char* feature_names[] = {
    "INSTANCED", "SKINNED", "MORPHED",    "ALBEDO_MAP",      "NORMAL_MAP", "ORM_MAP",  "EMISSIVE_MAP", "GRAINED",
    "DISCARDS",  "BLENDED", "GLASS",      "LIGHTS",          "DEPTH_ONLY", "BACKDROP", "OCCLUSION",    "BLUR",
    "RESOLVE",   "WIRE",    "PREFILTER",  "MORPHED_NORMALS", "POINTS",     "GLTF",     "SURROUNDINGS", "TANGENTS",
    "UNLIT",     "VOLUME",  "DISPERSION", "TRANSLUCENT",     "CLEARCOAT",  "SHEEN",    "IRIDESCENCE",  "ANISOTROPY"};
constexpr const char* slot_names[map_slot_count] = {"BASE_COLOR",
                                                    "EMISSIVE",
                                                    "NORMAL",
                                                    "METALLIC_ROUGHNESS",
                                                    "OCCLUSION",
                                                    "TRANSMISSION",
                                                    "THICKNESS",
                                                    "CLEARCOAT",
                                                    "CLEARCOAT_ROUGHNESS",
                                                    "CLEARCOAT_NORMAL",
                                                    "SPECULAR",
                                                    "SPECULAR_COLOR",
                                                    "SHEEN_COLOR",
                                                    "SHEEN_ROUGHNESS",
                                                    "IRIDESCENCE",
                                                    "IRIDESCENCE_THICKNESS",
                                                    "ANISOTROPY",
                                                    "DIFFUSE_TRANSMISSION",
                                                    "DIFFUSE_TRANSMISSION_COLOR"};
/// In the order of `Unit`.
constexpr const char* sampler_names[] = {"albedo_map",     "normal_map",        "orm_map",          "emissive_map",
                                         "joint_matrices", "instance_matrices", "morph_deltas",     "splat_records",
                                         "shadow_maps",    "occlusion_map",     "scene_copy",       "depth_map",
                                         "scene_samples",  "volume_light",      "volume_direction", "morph_normals",
                                         "morph_weights",  "lobe_albedo",       "surroundings",     "panorama"};

Result<GLuint> link(const char* source, Features features) {
    std::string macros;
    for (std::uint32_t bit = 0; const char* name : feature_names)
        macros += std::string("#define ") + name + ((features >> bit++ & 1) != 0 ? " 1\n" : " 0\n");
    int map_count = 0;
    for (std::uint32_t slot = 0; const char* name : slot_names) {
        const bool has_map = (features & feature_of(static_cast<MapSlot>(slot++))) != 0;
        macros.append("#define ").append(name).append("_SLOT ").append(std::to_string(has_map ? map_count++ : -1)) +=
            '\n';
    }
    macros.append("#define MAP_COUNT ").append(std::to_string(map_count)) += '\n';
    const bool is_surface = source == engine_shading_source || source == gltf_shading_source;

    const GLuint program = glCreateProgram();
    char log[400] = "";
    for (const bool vertex : {true, false}) {
        const GLuint shader = glCreateShader(vertex ? GL_VERTEX_SHADER : GL_FRAGMENT_SHADER);
        const char* texts[] = {"#version 330 core\n",
                               vertex ? "#define VERTEX 1\n" : "#define VERTEX 0\n",
                               macros.c_str(),
                               common_source,
                               is_surface ? surface_source : "",
                               source};
        glShaderSource(shader, std::size(texts), texts, nullptr);
        glCompileShader(shader);
        GLint compiled = 0;
        glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
        if (compiled == 0) glGetShaderInfoLog(shader, sizeof log, nullptr, log);
        glAttachShader(program, shader);
        glDeleteShader(shader);
    }
    glLinkProgram(program);
    GLint linked = 0;
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    if (linked != 0) return program;
    if (log[0] == '\0') glGetProgramInfoLog(program, sizeof log, nullptr, log);
    glDeleteProgram(program);
    return Error(ErrorCode::unsupported, "the OpenGL driver refused a shader: %s", Quoted(log).c_str());
}

} // namespace

Programs::~Programs() {
    for (const auto& [key, program] : programs_) glDeleteProgram(program.name);
}

Result<const Program*> Programs::use(const char* source, Features features) {
    if (const auto found = programs_.find({source, features}); found != programs_.end()) {
        glUseProgram(found->second.name);
        return &found->second;
    }
    DRFT_TRY_ASSIGN(const GLuint name, link(source, features));
    glUseProgram(name);
    const auto at = [&](const char* uniform) { return glGetUniformLocation(name, uniform); };
    for (GLint unit = 0; const char* sampler : sampler_names) glUniform1i(at(sampler), unit++);
    GLint map_units[map_slot_count];
    std::iota(std::begin(map_units), std::end(map_units), static_cast<GLint>(Unit::first_map));
    glUniform1iv(at("maps"), std::popcount(features / feature_of(MapSlot::base_color)), map_units);
    if (const GLuint block = glGetUniformBlockIndex(name, "Frame"); block != GL_INVALID_INDEX)
        glUniformBlockBinding(name, block, 0);
    return &(programs_[{source, features}] = {name, at("world_from_part"), at("clip_from_part"), at("first_instance"),
                                              at("morph_stride"), at("morph_count"), at("coverage"), at("response"),
                                              at("glass"), at("frost"), at("texels_per_splat"), at("sampling"),
                                              at("point_size"), at("factors"), at("map_rows")});
}

} // namespace drft::render_detail
