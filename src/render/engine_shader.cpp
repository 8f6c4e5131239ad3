// DriftEngine's shading, by the rules in docs/rendering.md.

#include "render/shaders.hpp"

namespace drft::render_detail {

const char engine_shading_source[] = R"glsl(
#if !VERTEX
uniform sampler2D albedo_map;

#if WIRE
out vec4 result;
#elif !DEPTH_ONLY
uniform sampler2D normal_map;
uniform sampler2D orm_map;
uniform sampler2D emissive_map;
uniform vec4 response; // reflectivity, roughness scale, metallic scale, occlusion strength
uniform vec4 glass;    // tint, transmission
uniform float frost;

vec3 sky_light(vec3 direction) {
    return mix(ground.rgb, sky.rgb, direction.y * 0.5 + 0.5);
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
} s;

void add_light(vec3 toward, vec3 light) {
    vec3 between = unit(toward + s.view, s.normal);
    float facing = max(dot(s.normal, toward), 0.0), peak = max(dot(s.normal, between), 0.0);
    float lobe = s.width / (peak * peak * (s.width - 1.0) + 1.0);
    s.diffuse += light * facing;
    s.highlight += light * min(facing * 8.0, 1.0) * lobe * lobe *
                   mix(s.tone, vec3(1), s.metal * fifth(1.0 - dot(s.view, between)));
}

void add_even_light(vec3 light) {
    s.diffuse += light;
}

void shade(vec4 texel, bool front) {
    vec3 albedo = surface.color * texel.rgb;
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
    gather_lights(flat_normal, smooth_normal);

    float open = openness();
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
    if (blurred > 0.0) light += blurred_scene(gl_FragCoord.xy, level) * glass.rgb * through * blurred;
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
#if WIRE
    result = vec4(0, 0.02, 0.04, 0.8);
#elif !DEPTH_ONLY
    shade(texel, is_front());
#endif
    discard_if_hidden(texel.a);
}
#endif
)glsl";

} // namespace drft::render_detail
