#include "render/shaders.hpp"

namespace drft::render_detail {

// Attribute locations follow `Attribute`, without `layers`. glTF's shading has the second UVs in place of `specular`.
const char surface_source[] = R"glsl(
BETWEEN Surface {
    vec3 position;
    vec2 uv;
#if INSTANCED
    flat float handedness;
#endif
#if GLTF
    vec2 second_uv;
    float alpha;
#endif
#if VOLUME
    float scale;    // of the instance or the joints
#endif
#if !DEPTH_ONLY
    vec3 normal;
    vec3 color;
    vec4 emission;  // color, strength
    vec4 finish;    // specular, roughness, grain, relief
    vec2 channel;   // share of sunlight, alpha
#if NORMAL_MAP || TANGENTS
    vec4 tangent;
#endif
#endif
} surface;

#if VERTEX
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec3 color;
layout(location = 3) in float emissive;
#if GLTF
layout(location = 4) in vec2 second_uv;
const float specular = 0.0;
#else
layout(location = 4) in float specular;
#endif
layout(location = 5) in vec2 uv;
layout(location = 6) in vec3 emissive_color;
layout(location = 7) in float roughness;
layout(location = 8) in float grain;
layout(location = 9) in float relief;
layout(location = 10) in vec4 tangent;
layout(location = 11) in vec4 joints;
layout(location = 12) in vec4 weights;
layout(location = 13) in vec4 channel;
layout(location = 14) in vec4 joints2;
layout(location = 15) in vec4 weights2;

uniform mat4 world_from_part;
uniform mat4 clip_from_part;
uniform samplerBuffer joint_matrices;
uniform samplerBuffer instance_matrices;
uniform int first_instance;
uniform samplerBuffer morph_deltas;
uniform int morph_stride;
uniform samplerBuffer morph_normals;
uniform samplerBuffer morph_weights; // target, weight
uniform int morph_count;
uniform vec3 point_size; // in pixels: at a distance of 1, the least, the most

mat4 matrix_at(samplerBuffer matrices, int index) {
    return mat4(texelFetch(matrices, 4 * index), texelFetch(matrices, 4 * index + 1),
                texelFetch(matrices, 4 * index + 2), texelFetch(matrices, 4 * index + 3));
}

vec3 delta_at(samplerBuffer deltas, int first) {
    return vec3(texelFetch(deltas, first).r, texelFetch(deltas, first + 1).r, texelFetch(deltas, first + 2).r);
}

mat4 blend_joints(vec4 numbers, vec4 shares) {
    mat4 sum = mat4(0);
    for (int i = 0; i < 4; ++i) sum += shares[i] * matrix_at(joint_matrices, int(numbers[i]));
    return sum;
}

void main() {
    vec3 point = position, facing = normal;
#if MORPHED
    for (int i = 0; i < morph_count; ++i) {
        vec2 morph = texelFetch(morph_weights, i).rg;
        int first = 3 * (gl_VertexID * morph_stride + int(morph.x));
        point += morph.y * delta_at(morph_deltas, first);
#if MORPHED_NORMALS
        facing += morph.y * delta_at(morph_normals, first);
#endif
    }
#endif
    mat4 moved = mat4(1);
#if SKINNED
    moved = blend_joints(joints, weights);
    if (weights2 != vec4(0)) moved += blend_joints(joints2, weights2);
#endif
#if INSTANCED
    mat4 instance = matrix_at(instance_matrices, first_instance + gl_InstanceID);
    surface.handedness = determinant(mat3(instance));
    moved = instance * moved;
#endif
    vec4 placed = vec4((moved * vec4(point, 1)).xyz, 1);
    gl_Position = clip_from_part * placed;
    surface.position = (world_from_part * placed).xyz;
    surface.uv = uv;
#if POINTS
    gl_PointSize = clamp(point_size.x / gl_Position.w, point_size.y, point_size.z);
#endif
#if GLTF
    surface.second_uv = second_uv;
    surface.alpha = channel.z;
#endif
#if VOLUME
    surface.scale = (length(moved[0].xyz) + length(moved[1].xyz) + length(moved[2].xyz)) / 3.0;
#endif
#if !DEPTH_ONLY
    mat3 linear = mat3(world_from_part) * mat3(moved);
    linear /= length(linear[0]) + length(linear[1]) + length(linear[2]);
    float hand = determinant(linear) < 0.0 ? -1.0 : 1.0;
    mat3 cofactors = mat3(cross(linear[1], linear[2]), cross(linear[2], linear[0]), cross(linear[0], linear[1]));
    surface.normal = unit(cofactors * facing * hand, vec3(0));
    surface.color = color;
    surface.emission = vec4(emissive_color, emissive);
    surface.finish = vec4(specular, roughness, grain, relief);
    surface.channel = channel.yz;
#if NORMAL_MAP || TANGENTS
    surface.tangent = vec4(unit(linear * tangent.xyz, vec3(0)), tangent.w * hand);
#endif
#endif
}

#else
uniform vec4 coverage; // opacity, cutout, reveal, 1 if back faces show

bool is_front() {
#if INSTANCED
    return gl_FrontFacing == (surface.handedness >= 0.0);
#else
    return gl_FrontFacing;
#endif
}

void discard_if_hidden(float alpha) {
#if DISCARDS
    if (alpha < coverage.y || (!is_front() && coverage.w == 0.0)) discard;
#if !BLENDED
    if (dither(gl_FragCoord.xy) >= coverage.z) discard;
#endif
#endif
}

#if !DEPTH_ONLY
uniform sampler2D occlusion_map;
uniform sampler2D scene_copy;
uniform sampler2DArrayShadow shadow_maps;

layout(location = 0, index = 0) out vec4 result;
#if GLASS
layout(location = 0, index = 1) out vec4 kept; // The share of what is behind that stays.
#endif

// Each shading model defines these. A light of 1 makes a white matte surface that faces it white.
void add_light(vec3 toward, vec3 light);
void add_even_light(vec3 light);

float fifth(float x) {
    x = clamp(x, 0.0, 1.0);
    return x * x * x * x * x;
}

float sunlit(vec3 facing) {
    if (shadow.z == 0.0) return 1.0;
    // The point is lifted off its surface by the filter's reach, or it would shade itself.
    float layer = 1.0;
    vec3 at = (shadow_from_world[1] * vec4(surface.position + facing * 2.0 * shadow.y, 1)).xyz;
    if (shadow.y == 0.0 || max(abs(at.x), abs(at.y)) > 0.98) {
        layer = 0.0;
        at = (shadow_from_world[0] * vec4(surface.position + facing * 2.0 * shadow.x, 1)).xyz;
    }
    at = at * 0.5 + 0.5;
    float lit = 0.0;
    for (int i = 0; i < 4; ++i)
        lit += texture(shadow_maps, vec4(at.xy + (vec2(i & 1, i >> 1) - 0.5) * 1.2 * shadow.z, layer, at.z));
    return lit / 4.0;
}

#if LIGHTS
uniform sampler3D volume_light;
uniform sampler3D volume_direction;

// Samples in a solid, or behind the surface, are passed over, so that no light comes through a wall.
void add_volume(vec3 facing) {
    vec3 at = (surface.position - volume_origin.xyz) * volume_origin.w + facing * 0.05;
    if (any(lessThan(at, vec3(0))) || any(greaterThanEqual(at, vec3(textureSize(volume_light, 0) - 1)))) return;
    vec4 light = vec4(0);
    vec3 direction = vec3(0);
    for (int i = 0; i < 8; ++i) {
        ivec3 corner = ivec3(at) + ivec3(i & 1, i >> 1 & 1, i >> 2);
        vec3 offset = vec3(corner) - at, near = 1.001 - abs(offset);
        float weight = near.x * near.y * near.z * smoothstep(-0.05, 0.25, dot(offset, facing));
        light += weight * texelFetch(volume_light, corner, 0);
        direction += weight * texelFetch(volume_direction, corner, 0).xyz;
    }
    if (light.a < 1e-6) return;
    // Where the lights lie all round, their directions cancel, and they light every side alike.
    float focus = min(length(direction) / max(dot(light.rgb, vec3(0.2126, 0.7152, 0.0722)), 1e-12), 1.0);
    vec3 total = light.rgb / light.a * volume_gain.x;
    add_light(unit(direction, facing), total * focus);
    add_even_light(total * (1.0 - focus) * 0.5);
}
#endif

void gather_lights(vec3 flat_normal, vec3 smooth_normal) {
    add_light(toward_sun.xyz, sun.rgb * surface.channel.x * sunlit(normalize(flat_normal + smooth_normal * 0.9)));
#if LIGHTS
    if (volume_origin.w != 0.0) add_volume(flat_normal);
    for (int i = 0; i < int(eye.w); ++i) {
        Light light = lights[i];
        vec3 toward = light.position.xyz - surface.position;
        float squared = max(dot(toward, toward), 1e-8), spent = squared * light.position.w;
        toward *= inversesqrt(squared);
        float cone = clamp(light.color.w - dot(toward, light.axis.xyz), 0.0, 1.0);
        float strength = cone * cone * max(1.0 - spent * spent, 0.0) / squared;
        if (light.axis.w != 0.0) add_light(-light.axis.xyz, light.color.rgb);
        else if (strength > 0.0) add_light(toward, light.color.rgb * strength);
    }
#endif
}

// The share of the sky that ambient occlusion leaves.
float openness() {
#if !BLENDED
    if (shadow.w != 0.0) return textureLod(occlusion_map, gl_FragCoord.xy * viewport.zw, 0.0).r;
#endif
    return 1.0;
}

// The scene so far round a pixel. Four taps hide the texels of a coarse level.
vec3 blurred_scene(vec2 pixel, float level) {
    vec3 sum = vec3(0);
    for (int i = 0; i < 4; ++i)
        sum += textureLod(scene_copy, (pixel + (vec2(i & 1, i >> 1) - 0.5) * (exp2(level) - 1.0)) * viewport.zw,
            level).rgb;
    return sum / 4.0;
}
#endif
#endif
)glsl";

} // namespace drft::render_detail
