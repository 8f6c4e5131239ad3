// glTF's metallic-roughness model and its material extensions. With a = roughness^2 and h the half vector,
//     specular = F D V,   D = a^2 / (pi ((n.h)^2 (a^2 - 1) + 1)^2)                                  (GGX)
//     V = 0.5 / (n.l sqrt((n.v)^2 (1 - a^2) + a^2) + n.v sqrt((n.l)^2 (1 - a^2) + a^2))             (Smith)
//     F = f0 + (f90 - f0) (1 - v.h)^5                                                               (Schlick)
// A dielectric gives what F leaves to its diffuse or transmitted light. Sheen and then clear coat lie over that, and
// each dims what is under it by what it reflects.
//
// Light from the surroundings goes by the split sum: their radiance filtered by the lobe, times the lobe's albedo
// f0 A + f90 B, which is tabulated. Light that bounces between facets is added back as a geometric series.

#include "render/shaders.hpp"

namespace drft::render_detail {

// Each NAME_SLOT is the map's place in `maps`, or -1. `PbrSurface::factors` fills `factors`.
const char gltf_shading_source[] = R"glsl(
#if !VERTEX
#if MAP_COUNT > 0
uniform sampler2D maps[MAP_COUNT];
uniform vec4 map_rows[2 * MAP_COUNT]; // Of its UV matrix; w is its UV set.

vec2 map_uv(int map) {
    vec3 uv = vec3(map_rows[2 * map].w == 0.0 ? surface.uv : surface.second_uv, 1);
    return vec2(dot(map_rows[2 * map].xyz, uv), dot(map_rows[2 * map + 1].xyz, uv));
}
#endif
#define TEXEL(slot) texture(maps[slot], map_uv(slot))

#if !DEPTH_ONLY
uniform vec4 factors[11];
uniform mat4 world_from_part;
uniform sampler2D lobe_albedo; // By n.v and roughness: A, B, and the albedo of white sheen.
uniform samplerCube surroundings;

const float pi = 3.14159265;

struct Shading {
    vec3 normal, view;
    float facing;            // n.v
    float roughness, metal;
    vec3 base, f0;           // f0 is the dielectric's
    float f90;
    vec3 matte, backlit;     // Diffuse albedo toward the light's side, and away from it.
    vec3 many_bounces;       // What a single bounce is multiplied by.
    vec3 along, across;      // The anisotropy's directions,
    float anisotropy;        // and its strength.
    vec3 film, metal_film;   // A thin film's reflectance over the dielectric and the metal,
    float iridescence;       // and its share.
    vec3 sheen;
    float sheen_roughness, under_sheen;
    vec3 coat_normal;
    float coat_roughness;
    vec3 light, coat_light;  // Sums.
} s;

float largest(vec3 v) {
    return max(v.x, max(v.y, v.z));
}

// pi D V
float ggx(vec3 normal, vec3 toward, vec3 between, float roughness) {
    float a2 = roughness * roughness * roughness * roughness;
    float nl = max(dot(normal, toward), 0.0), nv = max(dot(normal, s.view), 1e-4);
    vec3 aside = cross(normal, between);
    float spread = dot(aside, aside) * (1.0 - a2) + a2;
    return a2 / (spread * spread) * 0.5 / (nl * sqrt(mix(nv * nv, 1.0, a2)) + nv * sqrt(mix(nl * nl, 1.0, a2)));
}

// Likewise, with a wider lobe along one direction.
float stretched_ggx(vec3 toward, vec3 between) {
    float b = s.roughness * s.roughness, a = mix(b, 1.0, s.anisotropy * s.anisotropy);
    mat3 local = transpose(mat3(s.along, s.across, s.normal));
    vec3 h = local * between / vec3(a, b, 1), v = local * s.view * vec3(a, b, 1), l = local * toward * vec3(a, b, 1);
    return 0.5 / (a * b * dot(h, h) * dot(h, h) * max(max(l.z, 0.0) * length(v) + s.facing * length(l), 1e-6));
}

// Lambda, the share of fibres that others hide, by the fit of Estevez and Kulla.
float hidden_fibres(float cosine) {
    float smoothness = 1.0 - s.sheen_roughness * s.sheen_roughness, t = smoothness * smoothness;
    vec2 x = vec2(min(cosine, 1.0 - cosine), 0.5);
    vec2 bend = mix(3.82987, 3.32435, t) * pow(max(x, 1e-12), vec2(mix(0.19823, 0.16801, t)));
    vec2 fit = mix(21.5473, 25.3245, t) / (1.0 + bend) - mix(1.97760, 1.27393, t) * x - mix(4.32054, 4.85967, t);
    return exp(cosine < 0.5 ? fit.x : 2.0 * fit.y - fit.x);
}

void add_light(vec3 toward, vec3 light) {
    vec3 between = unit(toward + s.view, s.normal);
    float cosine = dot(s.normal, toward), lit = max(cosine, 0.0), grazing = fifth(1.0 - dot(s.view, between));
    vec3 dielectric = mix(s.f0, vec3(s.f90), grazing), metal = mix(s.base, vec3(1), grazing);
#if IRIDESCENCE
    dielectric = mix(dielectric, s.film, s.iridescence);
    metal = mix(metal, s.metal_film, s.iridescence);
#endif
#if ANISOTROPY
    float lobe = stretched_ggx(toward, between);
#else
    float lobe = ggx(s.normal, toward, between, s.roughness);
#endif
    vec3 sum = (s.matte * (1.0 - largest(dielectric)) + mix(dielectric, metal, s.metal) * s.many_bounces * lobe) * lit;
#if TRANSLUCENT
    sum += s.backlit * (1.0 - largest(s.f0)) * max(-cosine, 0.0);
#endif
#if SHEEN
    // The Charlie distribution, D = (2 + 1/a) sin^(1/a) / (2 pi), and V = 1 / (4 n.l n.v (1 + Lambda_l + Lambda_v)).
    float power = 1.0 / (s.sheen_roughness * s.sheen_roughness), peak = dot(s.normal, between);
    float fibres = (1.0 + 0.5 * power) * pow(max(1.0 - peak * peak, 1e-6), 0.5 * power);
    sum *= s.under_sheen;
    if (lit > 0.0) sum += s.sheen * fibres / (4.0 * s.facing * (1.0 + hidden_fibres(lit) + hidden_fibres(s.facing)));
#endif
    s.light += sum * light;
#if CLEARCOAT
    s.coat_light += light * ggx(s.coat_normal, toward, between, s.coat_roughness) *
        max(dot(s.coat_normal, toward), 0.0);
#endif
}

void add_even_light(vec3 light) {
    s.light += light * (s.matte + s.backlit + s.base * s.metal) * s.under_sheen;
}

// The mean radiance over the lobe round a direction. At a roughness of 1 that is the cosine's.
vec3 radiance(vec3 direction, float roughness) {
#if SURROUNDINGS
    return textureLod(surroundings, direction, 5.0 * pow(roughness, 2.0 / 3.0)).rgb;
#else
    // GGX's slopes along one axis have the distribution 1/2 + x / (2 sqrt(x^2 + a^2)), and reflection doubles them.
    float a = roughness * roughness, width = max(2.0 * a / (1.0 + a), 0.01), up = direction.y;
    return mix(ground.rgb, sky.rgb, 0.5 + 0.5 * up * inversesqrt(mix(width * width, 1.0, up * up)));
#endif
}

// A rough lobe leans from the mirror direction toward the normal.
vec3 reflected(vec3 normal, float roughness) {
    float a = roughness * roughness;
    return radiance(normalize(mix(reflect(-s.view, normal), normal, a * a)), roughness);
}

vec3 albedo_of_lobe(vec3 f0, float f90, vec2 split) {
    vec3 once = f0 * split.x + f90 * split.y, mean = mix(f0, vec3(f90), 1.0 / 21.0);
    return once / (1.0 - mean * (1.0 - split.x - split.y));
}

// The mesh's tangent and bitangent or, without any, those that these UVs give: v runs down the image.
mat3 tangent_frame(vec3 normal, vec2 uv) {
#if TANGENTS
    vec3 along = unit(surface.tangent.xyz - normal * dot(normal, surface.tangent.xyz), vec3(0));
    return mat3(is_front() ? along : -along, cross(normal, along) * (surface.tangent.w < 0.0 ? -1.0 : 1.0), normal);
#else
    vec3 dx = dFdx(surface.position), dy = dFdy(surface.position);
    float size = inversesqrt(dot(dx, dx) + dot(dy, dy));
    vec3 per_x = cross(dy * size, normal), per_y = cross(normal, dx * size);
    vec2 ux = dFdx(uv), uy = dFdy(uv);
    float side = is_front() ? 1.0 : -1.0;
    return mat3(unit(per_x * ux.x + per_y * uy.x, vec3(0)) * side, unit(per_x * ux.y + per_y * uy.y, vec3(0)) * -side,
        normal);
#endif
}

vec3 bumped(vec3 normal, vec3 texel, vec2 uv, float scale) {
    vec3 bump = texel * 2.0 - 1.0;
    if (bump.z <= 0.0) bump.z = sqrt(max(1.0 - dot(bump.xy, bump.xy), 0.0));
    return unit(tangent_frame(normal, uv) * (bump * vec3(scale, scale, 1)), normal);
}

#if IRIDESCENCE
// The eye's response to interference over a path difference in micrometres: the Fourier transform of Gaussians that
// are fitted to CIE's curves over wave number (Belcour and Barla). The last of the four is X's second lobe.
vec3 fringes(float path, vec3 shift) {
    float phase = 2.0 * pi * path;
    vec4 lobes = vec4(0.8466, 1.0002, 1.0011, 0.1539) * cos(vec4(1.6810, 1.7953, 2.2084, 2.2399) * phase + shift.xyzx) *
                 exp(vec4(4.3278e-3, 9.3046e-3, 6.6121e-3, 4.5282e-3) * -phase * phase);
    return mat3(3.2405, -0.9693, 0.0556, -1.5371, 1.8760, -0.2040, -0.4985, 0.0416, 1.0572) *
        (lobes.xyz + vec3(lobes.w, 0, 0));
}

// Airy's sum of the reflections within a film, to its second harmonic.
vec3 film_over(vec3 f0, float index, float nanometres) {
    index = mix(1.0, index, smoothstep(0.0, 0.03, nanometres));
    float inside = sqrt(max(1.0 - (1.0 - s.facing * s.facing) / (index * index), 0.0));
    float top = (index - 1.0) / (index + 1.0);
    top = mix(top * top, 1.0, fifth(1.0 - s.facing));
    vec3 root = sqrt(clamp(f0, 0.0, 0.9999)), under = (1.0 + root) / (1.0 - root);
    vec3 bottom = (under - index) / (under + index);
    bottom = mix(bottom * bottom, vec3(1), fifth(1.0 - inside));
    // A reflection off a denser medium turns the phase by pi.
    vec3 shift = pi + pi * vec3(lessThan(under, vec3(index)));
    vec3 round_trip = clamp(top * bottom, 1e-5, 0.9999), amplitude = sqrt(round_trip);
    vec3 escaped = (1.0 - top) * (1.0 - top) * bottom / (1.0 - round_trip);
    float path = 2e-3 * index * nanometres * inside;
    vec3 beats = amplitude * fringes(path, shift) + round_trip * fringes(2.0 * path, 2.0 * shift);
    return max(top + escaped + 2.0 * (escaped - 1.0 + top) * beats, 0.0);
}
#endif

// Widened by how far the normal turns within a pixel, so that highlights do not sparkle.
float drawn_roughness(float roughness, vec3 normal) {
    return min(max(roughness, 0.045) + largest(max(abs(dFdx(normal)), abs(dFdy(normal)))) * 0.5, 1.0);
}

// Sets the dielectric's reflectance, and whatever the extensions lay over it.
void set_layers(vec3 smooth_normal) {
    vec4 specular = factors[4];
#if SPECULAR_SLOT >= 0
    specular.a *= TEXEL(SPECULAR_SLOT).a;
#endif
#if SPECULAR_COLOR_SLOT >= 0
    specular.rgb *= TEXEL(SPECULAR_COLOR_SLOT).rgb;
#endif
    float amplitude = (factors[3].z - 1.0) / (factors[3].z + 1.0);
    s.f0 = min(amplitude * amplitude * specular.rgb, 1.0) * specular.a;
    s.f90 = specular.a;
#if ANISOTROPY
    vec2 way = factors[10].yz, uv = surface.uv;
    s.anisotropy = factors[10].x;
#if ANISOTROPY_SLOT >= 0
    vec3 painted = TEXEL(ANISOTROPY_SLOT).rgb;
    way = mat2(way, -way.y, way.x) * (painted.rg * 2.0 - 1.0);
    s.anisotropy *= painted.b;
#endif
#if NORMAL_SLOT >= 0
    uv = map_uv(NORMAL_SLOT);
#endif
    vec3 any_tangent = cross(s.normal, abs(s.normal.y) < 0.9 ? vec3(0, 1, 0) : vec3(1, 0, 0));
    s.across = unit(cross(s.normal, tangent_frame(smooth_normal, uv) * vec3(way, 0)), normalize(any_tangent));
    s.along = cross(s.across, s.normal);
#endif
#if IRIDESCENCE
    float nanometres = factors[9].w;
    s.iridescence = factors[9].x;
#if IRIDESCENCE_SLOT >= 0
    s.iridescence *= TEXEL(IRIDESCENCE_SLOT).r;
#endif
#if IRIDESCENCE_THICKNESS_SLOT >= 0
    nanometres = mix(factors[9].z, nanometres, TEXEL(IRIDESCENCE_THICKNESS_SLOT).g);
#endif
    if (nanometres == 0.0) s.iridescence = 0.0;
    s.film = film_over(s.f0, factors[9].y, nanometres);
    s.metal_film = film_over(s.base, factors[9].y, nanometres);
#endif
    s.under_sheen = 1.0;
#if SHEEN
    vec4 sheen = factors[8];
#if SHEEN_COLOR_SLOT >= 0
    sheen.rgb *= TEXEL(SHEEN_COLOR_SLOT).rgb;
#endif
#if SHEEN_ROUGHNESS_SLOT >= 0
    sheen.a *= TEXEL(SHEEN_ROUGHNESS_SLOT).a;
#endif
    s.sheen = sheen.rgb;
    s.sheen_roughness = max(sheen.a, 0.07);
#endif
#if CLEARCOAT
    s.coat_normal = smooth_normal;
    s.coat_roughness = factors[7].y;
#if CLEARCOAT_ROUGHNESS_SLOT >= 0
    s.coat_roughness *= TEXEL(CLEARCOAT_ROUGHNESS_SLOT).g;
#endif
#if CLEARCOAT_NORMAL_SLOT >= 0
    s.coat_normal = bumped(smooth_normal, TEXEL(CLEARCOAT_NORMAL_SLOT).rgb, map_uv(CLEARCOAT_NORMAL_SLOT),
        factors[7].z);
#endif
    s.coat_roughness = drawn_roughness(s.coat_roughness, smooth_normal);
#endif
}

vec2 split_at(float facing, float roughness) {
    return textureLod(lobe_albedo, (vec2(facing, roughness) * 31.0 + 0.5) / 32.0, 0.0).rg;
}

#if GLASS
// The solid scene where a ray that is bent on its way in has gone that far.
vec3 seen_through(float index, float distance, float level) {
    vec4 clip = clip_from_world * vec4(surface.position + refract(-s.view, s.normal, 1.0 / index) * distance, 1);
    return blurred_scene((clip.xy / max(clip.w, 1e-20) * 0.5 + 0.5) * viewport.xy, level);
}

// Adds the light that is bent or blurred, of which `passed` gets through. Returns the share that goes straight on.
vec3 transmit(vec3 passed, float roughness) {
    float index = factors[3].z == 0.0 ? 1000.0 : factors[3].z, distance = 0.0;
    roughness *= clamp(2.0 * index - 2.0, 0.0, 1.0);
    float level = log2(viewport.y) * roughness, bent = smoothstep(0.03, 0.12, roughness);
#if VOLUME
    distance = factors[5].w * surface.scale;
#if THICKNESS_SLOT >= 0
    distance *= TEXEL(THICKNESS_SLOT).g;
#endif
    passed *= exp(-factors[5].rgb * distance); // Beer's law
    distance *= length(world_from_part[0].xyz);
    bent = 1.0;
#endif
    if (bent == 0.0) return passed;
    vec3 behind = seen_through(index, distance, level);
#if DISPERSION
    // The Abbe number is 20 / dispersion, and red and blue lie (index - 1) / Abbe apart.
    float spread = (index - 1.0) * 0.025 * factors[3].w;
    behind.r = seen_through(max(index - spread, 1.0), distance, level).r;
    behind.b = seen_through(index + spread, distance, level).b;
#endif
    s.light += behind * passed * bent;
    return passed * (1.0 - bent);
}
#endif

// Leaves the light in `s.light`. Returns the share of what is behind that goes straight through.
vec3 shade(vec3 base) {
    s.base = base;
    s.view = unit(-surface.position, vec3(0, 1, 0));
    vec3 flat_normal = unit(cross(dFdx(surface.position), dFdy(surface.position)), s.view);
    vec3 smooth_normal = s.normal = unit(is_front() ? surface.normal : -surface.normal, flat_normal);
#if NORMAL_SLOT >= 0
    s.normal = bumped(s.normal, TEXEL(NORMAL_SLOT).rgb, map_uv(NORMAL_SLOT), factors[0].w);
#endif
    s.facing = clamp(abs(dot(s.normal, s.view)), 1e-4, 1.0);
    s.metal = factors[3].x;
    float roughness = factors[3].y < 0.0 ? clamp(surface.finish.y, 0.0, 1.0) : factors[3].y;
#if METALLIC_ROUGHNESS_SLOT >= 0
    vec4 finish = TEXEL(METALLIC_ROUGHNESS_SLOT);
    roughness *= finish.g;
    s.metal *= finish.b;
#endif
    s.roughness = drawn_roughness(roughness, smooth_normal);
    set_layers(smooth_normal);

    float transmission = factors[7].w;
#if TRANSMISSION_SLOT >= 0
    transmission *= TEXEL(TRANSMISSION_SLOT).r;
#endif
    vec4 translucent = factors[6];
#if DIFFUSE_TRANSMISSION_SLOT >= 0
    translucent.a *= TEXEL(DIFFUSE_TRANSMISSION_SLOT).a;
#endif
#if DIFFUSE_TRANSMISSION_COLOR_SLOT >= 0
    translucent.rgb *= TEXEL(DIFFUSE_TRANSMISSION_COLOR_SLOT).rgb;
#endif
    float scattered = (1.0 - s.metal) * (1.0 - transmission);
    s.matte = base * scattered * (1.0 - translucent.a);
    s.backlit = translucent.rgb * scattered * translucent.a;

    vec2 split = split_at(s.facing, s.roughness);
    vec3 dielectric = albedo_of_lobe(s.f0, s.f90, split), metal = albedo_of_lobe(base, 1.0, split);
    s.many_bounces = 1.0 / (1.0 - mix(s.f0, base, s.metal) * (1.0 - split.x - split.y));
#if IRIDESCENCE
    dielectric = mix(dielectric, s.film, s.iridescence);
    metal = mix(metal, s.metal_film, s.iridescence);
#endif
    float entering = max(1.0 - largest(dielectric), 0.0), open = openness();
#if OCCLUSION_SLOT >= 0
    open *= mix(1.0, TEXEL(OCCLUSION_SLOT).r, factors[1].w);
#endif
    vec3 mirror_normal = s.normal, irradiance = radiance(s.normal, 1.0);
#if ANISOTROPY
    // A stretched lobe reflects as if the surface were bent round its fibres.
    float straight = 1.0 - s.anisotropy * (1.0 - s.roughness);
    mirror_normal = normalize(mix(unit(s.view - s.across * dot(s.across, s.view), s.normal), s.normal,
        pow(straight, 4.0)));
#endif
    // A narrow lobe along the normal is the least likely to be blocked (Lagarde).
    float mirror_open = clamp(pow(s.facing + open, exp2(-16.0 * s.roughness - 1.0)) - 1.0 + open, 0.0, 1.0);
    s.light = s.matte * entering * irradiance * open +
              mix(dielectric, metal, s.metal) * reflected(mirror_normal, s.roughness) * mirror_open;
#if TRANSLUCENT
    s.light += s.backlit * entering * radiance(-s.normal, 1.0) * open;
#endif
    vec3 straight_through = vec3(0);
#if GLASS
    straight_through = transmit(base * (1.0 - s.metal) * transmission * entering, roughness);
#endif
#if SHEEN
    float sheen_albedo = textureLod(lobe_albedo, (vec2(s.facing, s.sheen_roughness) * 31.0 + 0.5) / 32.0, 0.0).b;
    s.under_sheen = 1.0 - largest(s.sheen) * sheen_albedo;
    s.light = s.light * s.under_sheen + s.sheen * sheen_albedo * irradiance * open;
    straight_through *= s.under_sheen;
#endif
    s.coat_light = vec3(0);
    gather_lights(flat_normal, smooth_normal);

    vec3 glow = factors[2].rgb + factors[2].w * surface.emission.a *
        (surface.emission.r < 0.0 ? base : surface.emission.rgb);
#if EMISSIVE_SLOT >= 0
    glow *= TEXEL(EMISSIVE_SLOT).rgb;
#endif
    s.light += glow;
#if CLEARCOAT
    float coat = factors[7].x, coat_facing = clamp(abs(dot(s.coat_normal, s.view)), 0.0, 1.0);
#if CLEARCOAT_SLOT >= 0
    coat *= TEXEL(CLEARCOAT_SLOT).r;
#endif
    float fresnel = mix(0.04, 1.0, fifth(1.0 - coat_facing));
    float coat_albedo = dot(split_at(coat_facing, s.coat_roughness), vec2(0.04, 1));
    s.light = s.light * (1.0 - coat * fresnel) +
              coat * (fresnel * s.coat_light + coat_albedo * reflected(s.coat_normal, s.coat_roughness) * open);
    straight_through *= 1.0 - coat * fresnel;
#endif
    float clear = exp(-horizon.w * length(surface.position));
    s.light = mix(horizon.rgb * (1.0 - straight_through), s.light, clear);
    s.light = any(isnan(s.light)) ? vec3(0) : clamp(s.light, 0.0, 1000.0);
    return straight_through;
}
#endif

// The image's alpha is the share of its light that is tone-mapped, which an unlit surface's is not.
void main() {
    vec4 texel = vec4(1);
#if BASE_COLOR_SLOT >= 0
    texel = TEXEL(BASE_COLOR_SLOT);
#endif
    float alpha = coverage.x * texel.a * surface.alpha;
#if !DEPTH_ONLY
    vec3 base = clamp(surface.color * factors[0].rgb + factors[1].rgb, 0.0, 1.0) * texel.rgb;
    float cover = 1.0;
#if BLENDED
    cover = (factors[10].w != 0.0 ? clamp(alpha, 0.0, 1.0) : 1.0) * coverage.z;
#endif
#if UNLIT && BLENDED
    result = vec4(base, 1) * cover;
#elif UNLIT
    result = vec4(base, 0);
#else
    vec3 straight_through = shade(base);
    result = vec4(s.light, 1) * cover;
#if GLASS
    kept = vec4(mix(vec3(1), straight_through, cover), 1.0 - cover);
#endif
#endif
#endif
    discard_if_hidden(alpha);
}
#endif
)glsl";

} // namespace drft::render_detail
