#include "render/frame_setup.hpp"

#include "base/internal/elementary.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace drft {
namespace {

constexpr float inverse_pi = static_cast<float>(1 / pi);

struct Axes {
    Vec3 right, up, back;
};

Axes axes_looking_from(Vec3 back) {
    back = normalize(back, {0, 0, 1});
    const Vec3 right = normalize(cross(Vec3{0, 1, 0}, back), {1, 0, 0});
    return {right, cross(back, right), back};
}

Vec4 with_w(Vec3 v, float w = 0) {
    return {v.x, v.y, v.z, w};
}

/// The lux that reach a point, taking the light to be no nearer than `least_distance`. 0 for a broken light.
float illuminance(const Light& light, Vec3 point, float least_distance) {
    const float distance = std::max(length(light.position - point), least_distance);
    const float lux =
        light.intensity * max_component(light.color) / (light.kind == LightKind::directional ? 1 : distance * distance);
    return lux > 0 && std::isfinite(lux) && is_finite(light.position) && is_finite(light.direction) ? lux : 0;
}

void set_lights(render_detail::FrameBlock& block, const FrameOptions& options, float radius) {
    const auto [scale, offset] = options.light_placement;
    std::vector<std::pair<float, Light>> ranked;
    for (Light light : options.lights) {
        light.position = to_float(to_double(light.position * scale + offset) - options.camera.position);
        light.range *= scale;
        if (light.kind != LightKind::directional) light.intensity *= scale * scale;
        if (const float lux = illuminance(light, {}, radius * 0.05F); lux > 0) ranked.emplace_back(lux, light);
    }
    std::ranges::stable_sort(ranked, std::greater(), &std::pair<float, Light>::first);
    ranked.resize(std::min(ranked.size(), render_detail::most_lights));
    block.eye.w = static_cast<float>(ranked.size());
    for (std::size_t i = 0; i < ranked.size(); ++i) {
        const Light& light = ranked[i].second;
        const bool distant = light.kind == LightKind::directional;
        float slope = distant ? 1 : 0, ramp_offset = 1;
        if (light.kind == LightKind::spot) {
            slope = 1 / std::max(0.001F, std::cos(light.inner_cone) - std::cos(light.outer_cone));
            ramp_offset = -std::cos(light.outer_cone) * slope;
        }
        block.lights[i] = {with_w(light.position, light.range > 0 ? 1 / (light.range * light.range) : 0),
                           with_w(light.color * (light.intensity * options.light_gain * inverse_pi), ramp_offset),
                           with_w(normalize(light.direction) * slope, distant ? 1 : 0)};
    }
}

float row_length(const Mat4& matrix, std::size_t row) {
    return length(Vec3{matrix.m[row], matrix.m[4 + row], matrix.m[8 + row]});
}

/// One map holds everything. A camera among the parts gets a finer one too, for what is just ahead of it.
void set_shadows(render_detail::FrameBlock& block, const Aabb& bounds, Vec3 toward_sun, Vec3 ahead, float side) {
    const Mat4 whole = block.shadow_from_world[0] = shadow_fit(bounds, toward_sun);
    const float widest = 1 / std::min(row_length(whole, 0), row_length(whole, 1));
    block.shadow.x = 2 * widest / side;
    block.shadow.z = 1 / side;
    const float outside = length(max(max(bounds.min, -bounds.max), Vec3{}));
    // In a large world the fine map stays near walking scale.
    const float reach = std::min(widest / 4, 4 * std::sqrt(widest));
    if (outside > reach) return;

    Mat4 near = whole;
    const Vec3 middle = transform_point(whole, ahead * (0.8F * reach));
    for (std::size_t row = 0; row < 2; ++row) {
        const float zoom = 1 / (row_length(whole, row) * reach);
        for (std::size_t column = 0; column < 4; ++column) near.m[4 * column + row] *= zoom;
        // It moves by whole texels, so that edges do not crawl.
        near.m[12 + row] -= std::round(middle[row] * zoom * side / 2) * 2 / side;
    }
    block.shadow_from_world[1] = near;
    block.shadow.y = 2 * reach / side;
}

} // namespace

Camera frame_bounds(const Aabb& bounds, float aspect, Vec3 from) {
    Camera camera;
    if (is_empty(bounds) || !is_finite(extent(bounds))) return camera;
    const Axes axes = axes_looking_from(from);
    const float slope = std::tan(camera.field_of_view / 2) * 0.94F;
    float distance = 0;
    for (unsigned corner = 0; corner < 8; ++corner) {
        const Vec3 point = corner_of(bounds, corner) - centre(bounds);
        const float aside = std::max(std::fabs(dot(point, axes.right)) / aspect, std::fabs(dot(point, axes.up)));
        distance = std::max(distance, dot(point, axes.back) + aside / slope);
    }
    camera.target = to_double(centre(bounds));
    camera.position = camera.target + to_double(axes.back * (distance > 0 ? distance : 1));
    return is_finite(camera.position) ? camera : Camera{};
}

float pixels_per_radian(const Camera& camera, std::uint32_t height) {
    return std::max(static_cast<float>(height) / (2 * std::tan(camera.field_of_view / 2)), 1.0F);
}

float auto_light_gain(std::span<const Light> lights, const Aabb& bounds) {
    float brightest = 0;
    for (const Light& light : lights)
        brightest = std::max(brightest, illuminance(light, centre(bounds), length(extent(bounds)) / 8) * inverse_pi);
    return brightest > 1 ? 1 / brightest : 1;
}

namespace render_detail {

Mat4 relative_to(DVec3 eye, const Mat4& transform) {
    Mat4 moved = transform;
    for (std::size_t axis = 0; axis < 3; ++axis)
        moved.m[12 + axis] = static_cast<float>(transform.m[12 + axis] - eye[axis]);
    return moved;
}

FrameBlock set_up_frame(const FrameOptions& options, const Aabb& bounds, std::uint32_t shadow_side) {
    const Camera& camera = options.camera;
    const auto [right, up, back] = axes_looking_from(to_float(camera.position - camera.target));
    FrameBlock block = {};
    block.view_from_world = {
        {right.x, up.x, back.x, 0, right.y, up.y, back.y, 0, right.z, up.z, back.z, 0, 0, 0, 0, 1}};

    const Aabb seen = transform_bounds(block.view_from_world, bounds);
    const float far = seen.min.z < 0 ? -seen.min.z * 1.05F : 1;
    const float near = std::clamp(-seen.max.z * 0.9F, std::max(std::min(far * 5e-4F, 0.2F), far * 2e-5F), far / 2);
    const auto width = static_cast<float>(options.width * options.quality.supersampling);
    const auto height = static_cast<float>(options.height * options.quality.supersampling);
    const float zoom = 1 / std::tan(camera.field_of_view / 2);
    block.lens = {zoom * height / width, zoom, near, far};
    block.viewport = {width, height, 1 / width, 1 / height};
    const Mat4 projection = {{block.lens.x, 0, 0, 0, 0, zoom, 0, 0, 0, 0, (far + near) / (near - far), -1, 0, 0,
                              2 * far * (near / (near - far)), 0}};
    block.clip_from_world = projection * block.view_from_world;

    const Environment& environment = options.environment;
    const Vec3 toward_sun = normalize(environment.toward_sun, {0, 1, 0});
    block.eye = with_w(to_float(camera.position));
    block.toward_sun = with_w(toward_sun);
    block.sun = with_w(environment.sun, environment.exposure);
    block.sky = with_w(environment.sky);
    block.ground = with_w(environment.ground);
    block.zenith = with_w(environment.zenith);
    block.horizon = with_w(environment.horizon, environment.haze);
    block.nadir = with_w(environment.nadir);
    if (is_empty(bounds)) return block;
    block.shadow.w = options.quality.ambient_occlusion ? 1 : 0;
    if (shadow_side != 0) set_shadows(block, bounds, toward_sun, -back, static_cast<float>(shadow_side));
    set_lights(block, options, length(extent(bounds)) / 2);
    return block;
}

bool may_be_seen(const Mat4& clip_from_box, const Aabb& box) {
    const float* m = clip_from_box.m;
    const Vec3 middle = centre(box), half = extent(box) * 0.5F;
    for (std::size_t row = 0; row < 2; ++row) {
        for (const float sign : {-1.0F, 1.0F}) {
            const Vec3 inward = Vec3{m[3], m[7], m[11]} + Vec3{m[row], m[4 + row], m[8 + row]} * sign;
            if (dot(inward, middle) + dot(abs(inward), half) + m[15] + m[12 + row] * sign < 0) return false;
        }
    }
    return true;
}

} // namespace render_detail
} // namespace drft
