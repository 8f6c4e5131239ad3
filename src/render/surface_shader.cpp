#include "render/shaders.hpp"

namespace drft::render_detail {

// Attribute locations follow `Attribute`, without `layers`.
const char surface_source[] = R"glsl(
BETWEEN Surface {
    vec3 position;
    vec2 uv;
#if INSTANCED
    flat float handedness;
#endif
#if !DEPTH_ONLY
    vec3 normal;
    vec3 color;
    vec4 emission;  // color, strength
    vec4 finish;    // specular, roughness, grain, relief
    vec2 channel;   // share of sunlight, alpha
#if NORMAL_MAP
    vec4 tangent;
#endif
#endif
} surface;

#if VERTEX
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec3 color;
layout(location = 3) in float emissive;
layout(location = 4) in float specular;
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
uniform vec2 morphs[8]; // target, weight

mat4 matrix_at(samplerBuffer matrices, int index) {
    return mat4(texelFetch(matrices, 4 * index), texelFetch(matrices, 4 * index + 1),
                texelFetch(matrices, 4 * index + 2), texelFetch(matrices, 4 * index + 3));
}

mat4 blend_joints(vec4 numbers, vec4 shares) {
    mat4 sum = mat4(0);
    for (int i = 0; i < 4; ++i) sum += shares[i] * matrix_at(joint_matrices, int(numbers[i]));
    return sum;
}

void main() {
    vec3 point = position;
#if MORPHED
    for (int i = 0; i < 8; ++i) {
        int first = 3 * (gl_VertexID * morph_stride + int(morphs[i].x));
        if (morphs[i].y != 0.0)
            point += morphs[i].y * vec3(texelFetch(morph_deltas, first).r, texelFetch(morph_deltas, first + 1).r,
                                        texelFetch(morph_deltas, first + 2).r);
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
#if !DEPTH_ONLY
    mat3 linear = mat3(world_from_part) * mat3(moved);
    linear /= length(linear[0]) + length(linear[1]) + length(linear[2]);
    float hand = determinant(linear) < 0.0 ? -1.0 : 1.0;
    mat3 cofactors = mat3(cross(linear[1], linear[2]), cross(linear[2], linear[0]), cross(linear[0], linear[1]));
    surface.normal = unit(cofactors * normal * hand, vec3(0));
    surface.color = color;
    surface.emission = vec4(emissive_color, emissive);
    surface.finish = vec4(specular, roughness, grain, relief);
    surface.channel = channel.yz;
#if NORMAL_MAP
    surface.tangent = vec4(unit(linear * tangent.xyz, vec3(0)), tangent.w * hand);
#endif
#endif
}

#else
uniform sampler2D albedo_map;
uniform vec4 coverage; // opacity, cutout, reveal, 1 if back faces show

#if WIRE
out vec4 result;
#elif !DEPTH_ONLY
uniform sampler2D normal_map;
uniform sampler2D orm_map;
uniform sampler2D emissive_map;
uniform sampler2D occlusion_map;
uniform sampler2D scene_copy;
uniform sampler2DArrayShadow shadow_maps;
uniform vec4 response; // reflectivity, roughness scale, metallic scale, occlusion strength
uniform vec4 glass;    // tint, transmission
uniform float frost;

layout(location = 0, index = 0) out vec4 result;
#if GLASS
layout(location = 0, index = 1) out vec4 kept; // The share of what is behind that stays.
#endif

vec3 sky_light(vec3 direction) {
    return mix(ground.rgb, sky.rgb, direction.y * 0.5 + 0.5);
}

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

float lattice(ivec3 cell) {
    uint bits = uint(cell.x) * 0x8DA6B343u ^ uint(cell.y) * 0xD8163841u ^ uint(cell.z) * 0xCB1AB31Fu;
    bits = (bits ^ bits >> 15) * 0x2C1B3C6Du;
    return float(bits >> 16) / 32767.5 - 1.0;
}

// Value noise from -1 to 1 in x, and its slope in yzw. It fades out where a pixel spans a cycle.
vec4 noise(vec3 point) {
    ivec3 cell = ivec3(floor(point));
    vec3 t = fract(point), ease = t * t * (3.0 - 2.0 * t), rate = 6.0 * t * (1.0 - t);
    vec4 sum = vec4(0);
    for (int i = 0; i < 8; ++i) {
        ivec3 corner = ivec3(i & 1, i >> 1 & 1, i >> 2);
        vec3 w = mix(1.0 - ease, ease, vec3(corner)), slope = rate * (vec3(corner) * 2.0 - 1.0);
        sum += lattice(cell + corner) * vec4(w.x * w.y * w.z, slope * w.yzx * w.zxy);
    }
    return sum * (1.0 - smoothstep(0.5, 1.5, length(fwidth(point))));
}

struct Shading {
    vec3 normal, view, tone;
    float metal, width;
    vec3 diffuse, highlight;
};

void add_light(inout Shading s, vec3 toward, vec3 light) {
    vec3 between = unit(toward + s.view, s.normal);
    float facing = max(dot(s.normal, toward), 0.0), peak = max(dot(s.normal, between), 0.0);
    float lobe = s.width / (peak * peak * (s.width - 1.0) + 1.0);
    s.diffuse += light * facing;
    s.highlight += light * min(facing * 8.0, 1.0) * lobe * lobe *
                   mix(s.tone, vec3(1), s.metal * fifth(1.0 - dot(s.view, between)));
}

#if LIGHTS
uniform sampler3D volume_light;
uniform sampler3D volume_direction;

// Samples in a solid, or behind the surface, are passed over, so that no light comes through a wall.
void add_volume(inout Shading s, vec3 facing) {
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
    add_light(s, unit(direction, s.normal), total * focus);
    s.diffuse += total * (1.0 - focus) * 0.5;
}
#endif

void shade(vec4 texel, bool front) {
    vec3 albedo = surface.color * texel.rgb;
    Shading s;
    s.view = unit(-surface.position, vec3(0, 1, 0));
    vec3 flat_normal = unit(cross(dFdx(surface.position), dFdy(surface.position)), s.view);
    s.normal = unit(front ? surface.normal : -surface.normal, flat_normal);
    float occlusion = 1.0, roughness = surface.finish.y;
    s.metal = 0.0;
#if ORM_MAP
    vec3 orm = texture(orm_map, surface.uv).rgb;
    occlusion = mix(1.0, orm.r, response.w);
    roughness = orm.g * response.y;
    s.metal = clamp(orm.b * response.z, 0.0, 1.0);
#endif
    vec3 smooth_normal = s.normal;
#if NORMAL_MAP
    vec3 bump = texture(normal_map, surface.uv).rgb * 2.0 - 1.0;
    if (bump.z <= 0.0) bump.z = sqrt(max(1.0 - dot(bump.xy, bump.xy), 0.0));
    vec3 along = unit(surface.tangent.xyz - s.normal * dot(s.normal, surface.tangent.xyz), vec3(0));
    vec3 across = cross(s.normal, along) * (surface.tangent.w < 0.0 ? -1.0 : 1.0);
    s.normal = unit(mat3(front ? along : -along, across, s.normal) * bump, s.normal);
    roughness += 0.35;
#endif
#if GRAINED
    vec4 fine = noise((surface.position + eye.xyz) * 26.0), coarse = noise((surface.position + eye.xyz) * 4.5);
    albedo *= 1.0 + 0.03 * surface.finish.z * (fine.x + coarse.x);
    vec3 tilt = 0.12 * surface.finish.w * (fine.yzw + coarse.yzw);
    s.normal = normalize(s.normal - (tilt - s.normal * dot(tilt, s.normal)));
#endif
    roughness = clamp(roughness, 0.0, 1.0);
    s.width = max(roughness * roughness, 0.01);
    s.width *= s.width;
    s.tone = mix(vec3(surface.finish.x), albedo, s.metal);
    s.diffuse = s.highlight = vec3(0);
    add_light(s, toward_sun.xyz, sun.rgb * surface.channel.x * sunlit(normalize(flat_normal + smooth_normal * 0.9)));
#if LIGHTS
    if (volume_origin.w != 0.0) add_volume(s, flat_normal);
    for (int i = 0; i < int(eye.w); ++i) {
        Light light = lights[i];
        vec3 toward = light.position.xyz - surface.position;
        float squared = max(dot(toward, toward), 1e-8), spent = squared * light.position.w;
        toward *= inversesqrt(squared);
        float cone = clamp(light.color.w - dot(toward, light.axis.xyz), 0.0, 1.0);
        float strength = cone * cone * max(1.0 - spent * spent, 0.0) / squared;
        if (light.axis.w != 0.0) add_light(s, -light.axis.xyz, light.color.rgb);
        else if (strength > 0.0) add_light(s, toward, light.color.rgb * strength);
    }
#endif

    float open = 1.0;
#if !BLENDED
    if (shadow.w != 0.0) open = textureLod(occlusion_map, gl_FragCoord.xy * viewport.zw, 0.0).r;
#endif
    float grazing = fifth(1.0 - dot(s.normal, s.view)), through = 0.0;
#if GLASS
    through = min(glass.w, 1.0) * (1.0 - mix(0.04, 1.0, grazing));
#endif
    vec3 light = albedo * (sky_light(s.normal) * open + s.diffuse * (1.0 - s.metal)) * (1.0 - through);
    light += s.highlight * (1.0 - s.metal);
    vec3 mirrored = sky_light(reflect(-s.view, s.normal)) * open * mix(vec3(1), albedo, s.metal);
    light = mix(light, mirrored,
                mix(mix(0.04, 1.0, s.metal), 1.0, grazing) * max(response.x * (1.0 - roughness), s.metal));
    light += s.highlight * s.metal;
    vec3 glow = surface.emission.a * (surface.emission.r < 0.0 ? albedo : surface.emission.rgb);
#if EMISSIVE_MAP
    glow *= texture(emissive_map, surface.uv).rgb;
#endif
    light = (light + glow) * occlusion;
    light = mix(horizon.rgb * (1.0 - through), light, exp(-horizon.w * length(surface.position)));
    light = any(isnan(light)) ? vec3(0) : clamp(light, 0.0, 1000.0);

    float alpha = 1.0;
#if BLENDED
    alpha = clamp(coverage.x * texel.a * surface.channel.y, 0.0, 1.0) * coverage.z;
#endif
#if GLASS
    // Clear glass lets the blend pass on what is there, so that panes layer; frost takes the solid scene, blurred.
    float blurred = smoothstep(0.05, 0.3, frost), level = log2(1.0 + frost * frost * viewport.y * 0.04);
    vec3 behind = vec3(0);
    for (int i = 0; i < 4; ++i) {
        vec2 at = gl_FragCoord.xy + (vec2(i & 1, i >> 1) - 0.5) * exp2(level);
        if (blurred > 0.0) behind += textureLod(scene_copy, at * viewport.zw, level).rgb / 4.0;
    }
    light += behind * glass.rgb * through * blurred;
    kept = vec4(mix(vec3(1), glass.rgb * through * (1.0 - blurred), alpha), 1);
#endif
    result = vec4(light * alpha, alpha);
}
#endif

void main() {
    vec4 texel = vec4(1);
#if ALBEDO_MAP
    texel = texture(albedo_map, surface.uv);
#endif
    bool front = gl_FrontFacing;
#if INSTANCED
    front = front == (surface.handedness >= 0.0);
#endif
#if WIRE
    result = vec4(0, 0.02, 0.04, 0.8);
#elif !DEPTH_ONLY
    shade(texel, front);
#endif
#if DISCARDS
    if (texel.a < coverage.y || (!front && coverage.w == 0.0)) discard;
#if !BLENDED
    if (dither(gl_FragCoord.xy) >= coverage.z) discard;
#endif
#endif
}
#endif
)glsl";

} // namespace drft::render_detail
