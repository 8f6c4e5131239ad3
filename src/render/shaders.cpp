#include "render/shaders.hpp"

namespace drft::render_detail {

const char common_source[] = R"glsl(
#if VERTEX
#define BETWEEN out
#else
#define BETWEEN in
#endif

struct Light {
    vec4 position; // w: 1 / range^2
    vec4 color;   // w: the offset of a spot's ramp
    vec4 axis;     // xyz: the way it shines, times the slope of a spot's ramp; w: 1 if it is distant
};

layout(std140) uniform Frame {
    mat4 clip_from_world;
    mat4 view_from_world;
    mat4 shadow_from_world[2]; // everything; the camera's surroundings
    vec4 lens;                 // x and y scale, near, far
    vec4 viewport;             // size in pixels, and its reciprocal
    vec4 eye;                  // w: the number of lights
    vec4 toward_sun;
    vec4 sun;                  // w: exposure
    vec4 sky;
    vec4 ground;
    vec4 zenith;
    vec4 horizon;              // w: haze
    vec4 nadir;
    vec4 shadow;               // each map's texel in metres or 0; a texel in its map or 0; 1 with ambient occlusion
    vec4 volume_origin;        // w: its samples a metre, or 0 with no light volume
    vec4 volume_gain;          // x alone
    Light lights[64];
};

vec3 unit(vec3 v, vec3 fallback) {
    float squared = dot(v, v);
    return squared > 1e-36 ? v * inversesqrt(squared) : fallback;
}

// From 0 up to 1, evenly spread among neighbouring pixels: the plastic number's low-discrepancy sequence.
float dither(vec2 pixel) {
    return min(fract(dot(floor(pixel), vec2(0.75487767, 0.56984029))), 0.999);
}
)glsl";

const char splat_source[] = R"glsl(
BETWEEN Splat {
    vec2 offset; // in standard deviations
    flat vec4 color;
} splat;

#if VERTEX
layout(location = 0) in uint index;
uniform usamplerBuffer splat_records;
uniform int texels_per_splat;
uniform mat4 world_from_part;

float half_float(uint bits) {
    float size = float(bits & 1023u), exponent = float(bits >> 10 & 31u);
    size = exponent == 0.0 ? size * exp2(-24.0) : (1024.0 + size) * exp2(exponent - 25.0);
    return (bits & 32768u) != 0u ? -size : size;
}

vec4 bytes_of(uint word) {
    return vec4(uvec4(word) >> uvec4(0, 8, 16, 24) & 255u);
}

void main() {
    int first = int(index) * texels_per_splat;
    uvec4 head = texelFetch(splat_records, first), shape = texelFetch(splat_records, first + 1);
    vec4 centre = world_from_part * vec4(uintBitsToFloat(head.xyz), 1);
    vec3 seen = (view_from_world * centre).xyz;
    vec4 clip = clip_from_world * centre;

    vec4 color = bytes_of(head.w) / 255.0;
    if (texels_per_splat == 3) {
        uvec4 words = texelFetch(splat_records, first + 2);
        vec4 a = bytes_of(words.x) - 128.0, b = bytes_of(words.y) - 128.0, c = bytes_of(words.z) - 128.0;
        vec3 d = unit(transpose(mat3(world_from_part)) * centre.xyz, vec3(0));
        color.rgb += 0.48860251 / 127.0 * uintBitsToFloat(words.w) *
                      (-d.y * a.xyz + d.z * vec3(a.w, b.xy) - d.x * vec3(b.zw, c.x));
    }
    vec3 coded = clamp(color.rgb, 0.0, 1.0);
    splat.color = vec4(mix(coded / 12.92, pow((coded + 0.055) / 1.055, vec3(2.4)), step(0.04045, coded)), color.a);

    float xy = half_float(shape.x >> 16), xz = half_float(shape.y), yz = half_float(shape.z);
    mat3 covariance = mat3(half_float(shape.x), xy, xz, xy, half_float(shape.y >> 16), yz, xz, yz,
                           half_float(shape.z >> 16));
    // How a step in the part's space moves the centre, in pixels.
    vec2 focal = lens.xy * viewport.xy * 0.5 / -seen.z;
    mat3x2 to_pixels = mat3x2(focal.x, 0, 0, focal.y, focal * seen.xy / -seen.z) *
        mat3(view_from_world * world_from_part);
    mat2 spread = to_pixels * covariance * transpose(to_pixels) + mat2(0.3);

    float mean = (spread[0][0] + spread[1][1]) * 0.5;
    vec2 lean = vec2((spread[0][0] - spread[1][1]) * 0.5, spread[0][1]);
    float angle = length(lean) > 0.0 ? atan(lean.y, lean.x) * 0.5 : 0.0;
    vec2 deviations = sqrt(max(vec2(mean + length(lean), mean - length(lean)), 0.1));
    // The quad ends where the splat has faded to one part in 255.
    splat.offset = (vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0) * sqrt(2.0 * log(max(color.a * 255.0, 1.0)));
    vec2 pixels = mat2(cos(angle), sin(angle), -sin(angle), cos(angle)) * (splat.offset * deviations);
    bool shown = -seen.z > lens.z && all(lessThan(abs(clip.xy), vec2(1.4 * clip.w)));
    gl_Position = shown ? clip + vec4(pixels * 2.0 * viewport.zw * clip.w, 0, 0) : vec4(0, 0, 2, 1);
}
#else
out vec4 result;

void main() {
    result = vec4(splat.color.rgb, 1) * splat.color.a * exp(-0.5 * dot(splat.offset, splat.offset));
}
#endif
)glsl";

const char line_source[] = R"glsl(
#if VERTEX
layout(location = 0) in vec3 position;
uniform mat4 clip_from_part;

void main() {
    gl_Position = clip_from_part * vec4(position, 1);
    gl_Position.z -= lens.z * 0.004; // A little nearer, so that a line on a surface wins.
}
#else
uniform vec4 coverage;
out vec4 result;

void main() {
    result = coverage;
}
#endif
)glsl";

const char screen_source[] = R"glsl(
BETWEEN vec2 place; // -1 to 1 across the image

#if VERTEX
void main() {
    place = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0;
    gl_Position = vec4(place, 1, 1);
}
#else
uniform sampler2D depth_map;
uniform sampler2D occlusion_map;
uniform sampler2DMS scene_samples;
uniform ivec2 sampling; // samples a pixel, supersampling; or a cube's face, samples
uniform samplerCube surroundings;
uniform sampler2D panorama;
uniform float frost;    // the roughness that PREFILTER is for
out vec4 result;

vec3 seen_at(ivec2 pixel) {
    ivec2 size = textureSize(depth_map, 0);
    float depth = texelFetch(depth_map, clamp(pixel, ivec2(0), size - 1), 0).r;
    float away = lens.z * lens.w / (lens.w * (1.0 - depth) + depth * lens.z);
    return vec3(((vec2(pixel) + 0.5) / vec2(size) * 2.0 - 1.0) / lens.xy, -1) * away;
}

// Along the surface, from whichever neighbour is more likely to lie on it.
vec3 slope_at(ivec2 pixel, vec3 here, ivec2 way) {
    vec3 ahead = seen_at(pixel + way) - here, behind = here - seen_at(pixel - way);
    return abs(ahead.z) < abs(behind.z) ? ahead : behind;
}

#if GLTF
// Khronos's PBR Neutral. It takes off the 4% that a dielectric reflects, so that a base color under even white light
// comes out as itself, and rolls off toward white above 0.76.
vec3 tone_map(vec3 light) {
    const float knee = 0.76;
    float least = min(min(light.r, min(light.g, light.b)), 0.08);
    light -= least - least * least / 0.16;
    float peak = max(light.r, max(light.g, light.b));
    if (peak <= knee) return light;
    float mapped = 1.0 - (1.0 - knee) * (1.0 - knee) / (peak + 1.0 - 2.0 * knee);
    return mix(vec3(mapped), light * mapped / peak, 1.0 / (0.15 * (peak - mapped) + 1.0));
}

vec3 shown(vec4 light) {
    return mix(light.rgb, tone_map(light.rgb * sun.w), min(light.a, 1.0));
}
#else
// Leaves all up to the knee as it is, then rolls off toward white, keeping the hue.
vec3 tone_map(vec3 light) {
    const float knee = 0.7;
    float peak = max(light.r, max(light.g, light.b));
    if (peak <= knee) return light;
    float mapped = 1.0 - (1.0 - knee) * (1.0 - knee) / (peak + 1.0 - 2.0 * knee);
    return mix(vec3(mapped), light * mapped / peak, 1.0 / (0.2 * (peak - mapped) + 1.0));
}

vec3 shown(vec4 light) {
    return tone_map(light.rgb * sun.w);
}
#endif

#if PREFILTER
// Of an equirectangular image, over about that solid angle.
vec3 panorama_at(vec3 direction, float solid_angle) {
    vec2 size = vec2(textureSize(panorama, 0));
    vec2 uv = vec2(atan(direction.z, direction.x + 1e-20) / 6.2831853 + 0.5,
        acos(clamp(direction.y, -1.0, 1.0)) / 3.1415927);
    return textureLod(panorama, uv, 0.5 * log2(solid_angle * size.x * size.y / 19.739209)).rgb;
}

// The mean over a GGX lobe that is seen along its normal, by filtered importance sampling: each sample reads the level
// whose texels are as large as its share of the lobe.
vec3 prefiltered(vec3 normal) {
    if (frost == 0.0) return panorama_at(normal, 3e-5);
    vec3 right = normalize(cross(abs(normal.y) < 0.99 ? vec3(0, 1, 0) : vec3(1, 0, 0), normal)),
        up = cross(normal, right);
    float a2 = frost * frost * frost * frost;
    vec4 sum = vec4(0);
    for (int i = 0; i < sampling.y; ++i) {
        float share = (float(i) + 0.5) / float(sampling.y), angle = float(i) * 2.3999632;
        float cosine2 = (1.0 - share) / (1.0 + (a2 - 1.0) * share), spread = cosine2 * (a2 - 1.0) + 1.0;
        vec3 between = normal * sqrt(cosine2) + (right * cos(angle) + up * sin(angle)) * sqrt(1.0 - cosine2);
        float density = a2 / (12.566371 * spread * spread), weight = 2.0 * cosine2 - 1.0;
        if (weight > 0.0) sum += vec4(panorama_at(reflect(-normal, between), 2.0 / (density * float(sampling.y))), 1) *
            weight;
    }
    return sum.rgb / sum.a;
}
#endif

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
#if PREFILTER
    vec3 faces[6] = vec3[](vec3(1, -place.yx), vec3(-1, -place.y, place.x), vec3(place.x, 1, place.y),
        vec3(place.x, -1, -place.y),
                           vec3(place.x, -place.y, 1), vec3(-place, -1));
    result = vec4(min(prefiltered(normalize(faces[sampling.x])), 65000.0), 1);
#elif BACKDROP && SURROUNDINGS
    result = vec4(min(textureLod(surroundings, transpose(mat3(view_from_world)) * vec3(place / lens.xy, -1), 0.0).rgb,
        1000.0), 1);
#elif BACKDROP
    float up = normalize(transpose(mat3(view_from_world)) * vec3(place / lens.xy, -1)).y;
    result = vec4(mix(horizon.rgb, up > 0.0 ? zenith.rgb : nadir.rgb, 1.0 - pow(1.0 - min(abs(up), 0.999), 4.0)), 1);
#elif OCCLUSION
    result = vec4(1);
    if (texelFetch(depth_map, pixel, 0).r == 1.0) return;
    vec3 here = seen_at(pixel);
    vec3 normal = normalize(cross(normalize(slope_at(pixel, here, ivec2(1, 0))),
        normalize(slope_at(pixel, here, ivec2(0, 1)))));
    // The reach is a share of the image's height, so that it suits a model of any size.
    const float reach = 0.07;
    float pixels = reach * float(textureSize(depth_map, 0).y), metres = 2.0 * reach * -here.z / lens.y;
    float turn = float((pixel.x & 3) * 4 + (pixel.y & 3)), blocked = 0.0;
    for (int i = 0; i < 12; ++i) {
        float angle = float(i) * 2.39996 + turn * 2.74889, out_by = (float(i) + (turn + 0.5) / 16.0) / 12.0;
        vec3 toward = seen_at(pixel + ivec2(vec2(cos(angle), sin(angle)) * (1.5 + out_by * pixels))) - here;
        blocked += max(dot(normal, unit(toward, vec3(0))) - 0.12, 0.0) *
            (1.0 - smoothstep(1.0, 3.0, length(toward) / metres));
    }
    result = vec4(max(1.0 - blocked * 0.16, 0.2));
#elif BLUR
    // Sixteen pixels hold each turn of the pattern once.
    float away = seen_at(pixel).z;
    vec2 sum = vec2(0);
    for (int i = 0; i < 16; ++i) {
        ivec2 other = clamp(pixel + ivec2(i & 3, i >> 2) - 2, ivec2(0), textureSize(depth_map, 0) - 1);
        sum += vec2(texelFetch(occlusion_map, other, 0).r, 1) *
            max(1.0 - 20.0 * abs(seen_at(other).z / away - 1.0), 1e-3);
    }
    result = vec4(sum.x / sum.y);
#elif RESOLVE
    // Each sample is mapped by itself, or a bright one would undo the smoothing of its edge.
    vec3 sum = vec3(0);
    for (int y = 0; y < sampling.y; ++y)
        for (int x = 0; x < sampling.y; ++x)
            for (int i = 0; i < sampling.x; ++i)
                sum += shown(texelFetch(scene_samples, pixel * sampling.y + ivec2(x, y), i));
    sum = clamp(sum / float(sampling.x * sampling.y * sampling.y), 0.0, 1.0);
    result = vec4(mix(sum * 12.92, 1.055 * pow(sum, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, sum)), 1);
#endif
}
#endif
)glsl";

} // namespace drft::render_detail
