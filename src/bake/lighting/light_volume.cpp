// An irradiance volume of direct light, with one shadow ray for each sample and light. At distance d, a light of
// intensity I and range r gives, as in KHR_lights_punctual,
//     E = I max(1 - (d / r)^4, 0) / d^2,
// times clamp((cos a - cos outer) / (cos inner - cos outer), 0, 1)^2 for a spot. A sample holds the sum of colour x E,
// and the dominant direction: the sum of the directions to the lights, each weighted by its luminance.

#include "bake/lighting/light_volume.hpp"

#include <drft/collide/collider_set_queries.hpp>
#include <drft/collide/triangle_mesh.hpp>

#include "bake/mesh/operations.hpp"
#include "bake/mesh/source_triangles.hpp"
#include "base/internal/elementary.hpp"
#include "base/internal/try.hpp"
#include "format/internal/moving_lights.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

namespace drft::bake_detail {
namespace {

constexpr double most_samples = 1 << 25, longest_side = 2048;
constexpr float largest_half = 65504;

/// A light with no range is followed until it has fallen to 1/4096 of what it gives at 1 m, or at one spacing.
double range_of(const Light& light, double spacing) {
    if (light.kind == LightKind::directional) return INFINITY;
    return light.range > 0 ? light.range : 64 * std::max(spacing, 1.0);
}

DAabb lit_box(const Light& light, double spacing) {
    const DVec3 position = to_double(light.position);
    return grown(DAabb{position, position}, std::min(range_of(light, spacing), 1e30));
}

/// What glows is taken to be the lamp itself, and what can be seen through casts no shadow.
bool casts_shadows(const BakedMaterial& material) {
    return !material.blend && material.cutout == 0 && material.transmission == 0 &&
           (material.emissive_strength == 0 || material.emissive_map >= 0);
}

class LightAccumulator {
public:
    LightAccumulator(BakeContext& context, std::span<const Light> lights, double spacing)
        : context_(context), lights_(lights), spacing_(static_cast<float>(spacing)), reaches_something_(lights.size()) {
    }

    Result<BakedLightVolume> run(const MeshLayout& layout, const MaterialSet& materials) {
        BakedLightVolume volume;
        DRFT_TRY(place_grid(layout));
        if (light_.empty()) {
            context_.note(SceneNoteKind::warning, "there is no light volume, since no light reaches the model");
            return volume;
        }
        DRFT_TRY(build_shadow_casters(layout, materials));
        std::vector<Aabb> boxes;
        for (const Light& light : lights_) {
            const DAabb box = lit_box(light, spacing_);
            boxes.push_back({to_float(box.min), to_float(box.max)});
        }
        DRFT_TRY_ASSIGN(light_index_, ColliderSet::create());
        DRFT_TRY(light_index_->add(boxes));
        DRFT_TRY(context_.for_each("light", std::size_t{dims_.y} * dims_.z, [&](std::size_t row) {
            accumulate_row(row);
            return Status();
        }));
        for (std::size_t i = 0; i < lights_.size(); ++i)
            if (!reaches_something_[i] && lights_[i].intensity > 0)
                context_.note(SceneNoteKind::warning, "the light %s reaches no sample of the light volume",
                              Quoted(lights_[i].name).c_str());
        volume.light = std::move(light_);
        volume.direction = std::move(direction_);
        volume.view = LightVolume{origin_, static_cast<float>(spacing_), dims_, volume.light, volume.direction};
        return volume;
    }

private:
    /// Round all that is both drawn and within a light's reach, with a sample to spare on each side.
    Status place_grid(const MeshLayout& layout) {
        std::map<const ScenePrimitive*, Aabb> known;
        for (const PrimitiveInstance& instance : layout.instances) {
            if (instance.submesh < 0) continue;
            const ScenePrimitive& primitive = layout.primitive(instance.node, instance.primitive);
            const auto [entry, is_new] = known.try_emplace(&primitive);
            if (is_new)
                for (const Vec3 position : primitive.positions) entry->second = merge(entry->second, position);
            scene_bounds_ = merge(scene_bounds_, transform_bounds(instance.matrix, to_double(entry->second)));
        }
        DAabb box;
        for (const Light& light : lights_) {
            const DAabb lit = lit_box(light, spacing_);
            if (!overlaps(lit, scene_bounds_)) continue;
            box = merge(box, DAabb{max(lit.min, scene_bounds_.min), min(lit.max, scene_bounds_.max)});
            // What walks under a lamp is lit too.
            if (light.kind != LightKind::directional) box = merge(box, to_double(light.position));
        }
        if (is_empty(box)) return {};

        DVec3 counts;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            // Half a step off the multiples, where floors and walls tend to lie.
            const double first = std::floor(box.min[axis] / spacing_ - 0.75);
            origin_[axis] = static_cast<float>((first + 0.5) * spacing_);
            counts[axis] = std::ceil(box.max[axis] / spacing_ - 0.25) - first + 1;
        }
        const double total = counts.x * counts.y * counts.z;
        if (!(total <= most_samples && max_component(counts) <= longest_side))
            return Error(
                ErrorCode::limit_exceeded,
                "the light volume would have %.0f x %.0f x %.0f samples, and the most are 2048 a side and 2^25 in "
                "all: give it a spacing of %.2g or more",
                counts.x, counts.y, counts.z,
                1.2 * spacing_ * std::max(power(total / most_samples, 1.0 / 3), max_component(counts) / longest_side));
        for (std::size_t axis = 0; axis < 3; ++axis) dims_[axis] = static_cast<std::uint32_t>(counts[axis]);
        DRFT_TRY(context_.charge(static_cast<std::uint64_t>(total), 2 * sizeof(Vec4), "the light volume"));
        light_.assign(static_cast<std::size_t>(total), {0, 0, 0, 1});
        direction_.resize(light_.size());
        return {};
    }

    Status build_shadow_casters(const MeshLayout& layout, const MaterialSet& materials) {
        TriangleBins bins(std::max(max_component(extent(scene_bounds_)) / 32, spacing_), SIZE_MAX, "");
        const auto is_shadow_caster = [&](const PrimitiveInstance& instance) {
            if (instance.submesh < 0) return false;
            const SubmeshPlan& plan = layout.submeshes[to_index(instance.submesh)];
            return plan.is_static && plan.skin < 0 && casts_shadows(materials[plan.material]);
        };
        DRFT_TRY(fill_bins(context_, layout, is_shadow_caster, bins));
        std::vector<const TriangleBins::Bin*> lit;
        for (const auto& entry : bins.bins)
            if (std::ranges::any_of(lights_, [&](const Light& light) {
                    return overlaps(lit_box(light, spacing_), to_double(entry.second.bounds));
                }))
                lit.push_back(&entry.second);
        meshes_.resize(lit.size());
        DRFT_TRY(context_.for_each("shadows", lit.size(), [&](std::size_t i) -> Status {
            const std::vector<Vec3> corners = bins.corners_of(*lit[i]);
            DRFT_TRY_ASSIGN(meshes_[i],
                            TriangleMesh::build(corners, position_remap(corners), {.classify_edges = false}));
            return {};
        }));
        std::vector<Collider> colliders;
        colliders.reserve(meshes_.size());
        for (const std::optional<TriangleMesh>& mesh : meshes_) colliders.emplace_back(Surface(*mesh));
        DRFT_TRY_ASSIGN(shadow_casters_, ColliderSet::create(colliders));
        return {};
    }

    /// Inside something, or under the ground.
    bool is_solid(DVec3 point) const {
        const double far = 2 * length(extent(scene_bounds_)) + 4 * spacing_;
        const auto facing_hit = [&](DVec3 ray) {
            const std::optional<ColliderHit> hit = cast_ray(*shadow_casters_, {point, ray * far});
            if (!hit) return 0;
            return dot(to_double(plane_of(meshes_[hit->slot]->triangle(hit->triangle)).normal), ray) > 0 ? -1 : 1;
        };
        if (facing_hit({0, 1, 0}) >= 0) return false;
        if (facing_hit({0, -1, 0}) == 0) return true;
        int back_faces = 0;
        for (const DVec3 ray : {DVec3{1, 0, 0}, {-1, 0, 0}, {0, 0, 1}, {0, 0, -1}})
            back_faces += facing_hit(ray) < 0 ? 1 : 0;
        return back_faces >= 3;
    }

    /// The lux that a light of no colour gives a surface that faces it, and the vector to it; with no regard to
    /// shadows.
    std::pair<double, DVec3> illuminance(const Light& light, DVec3 point) const {
        if (light.kind == LightKind::directional)
            return {light.intensity, to_double(-light.direction) * (2 * length(extent(scene_bounds_)) + 4 * spacing_)};
        const DVec3 toward = to_double(light.position) - point;
        const double range = range_of(light, spacing_), range_fraction_squared = dot(toward, toward) / (range * range);
        // A sample stands for its whole cell, so it never comes nearer than this.
        double lux = light.intensity * std::max(1 - range_fraction_squared * range_fraction_squared, 0.0) /
                     std::max(dot(toward, toward), spacing_ * spacing_ / 4);
        if (light.kind == LightKind::spot && lux > 0) {
            const double inner = sine_cosine(light.inner_cone).cosine, outer = sine_cosine(light.outer_cone).cosine;
            const double along = -dot(normalize(toward), to_double(light.direction));
            const double cone = std::clamp((along - outer) / std::max(inner - outer, 1e-3), 0.0, 1.0);
            lux *= cone * cone;
        }
        return {lux, toward};
    }

    void accumulate_row(std::size_t row) {
        const std::size_t slice = row / dims_.y;
        const DVec3 start =
            to_double(origin_) + DVec3{0, static_cast<double>(row % dims_.y), static_cast<double>(slice)} * spacing_;
        std::vector<std::uint32_t> near;
        for (std::uint32_t x = 0; x < dims_.x; ++x) {
            const DVec3 point = start + DVec3{x * spacing_, 0, 0};
            near.clear();
            light_index_->query({point, point},
                                [&](std::uint32_t slot) { near.push_back(light_index_->info(slot).position); });
            if (near.empty()) continue;
            Vec4& sample = light_[row * dims_.x + x];
            std::ranges::sort(near);
            DVec3 sum, direction;
            for (const std::uint32_t index : near) {
                const auto [lux, toward] = illuminance(lights_[index], point);
                // It stops short, since a lamp often lies in the surface that holds it.
                if (!(lux > 0) || cast_ray(*shadow_casters_, {point, toward - normalize(toward) * 0.01})) continue;
                const DVec3 color = max(to_double(lights_[index].color) * lux, DVec3{});
                sum += color;
                direction += normalize(toward) * dot(color, DVec3{0.2126, 0.7152, 0.0722});
                reaches_something_[index].store(true, std::memory_order_relaxed);
            }
            // A room of thin walls shows their backs too, but a lamp reaches into it.
            if (sum == DVec3{}) {
                if (is_solid(point)) sample = {};
                continue;
            }
            const double scale = std::min(1.0, largest_half / max_component(sum));
            const Vec3 color = to_float(sum * scale), toward = to_float(direction * scale);
            if (!is_finite(color) || !is_finite(toward)) continue;
            sample = {color.x, color.y, color.z, 1};
            direction_[row * dims_.x + x] = {toward.x, toward.y, toward.z, 0};
        }
    }

    BakeContext& context_;
    std::span<const Light> lights_;
    double spacing_;
    std::vector<std::atomic<bool>> reaches_something_;
    DAabb scene_bounds_;
    Vec3 origin_;
    GridSize dims_;
    std::vector<Vec4> light_, direction_;
    std::vector<std::optional<TriangleMesh>> meshes_;
    std::optional<ColliderSet> shadow_casters_, light_index_;
};

} // namespace

Result<BakedLightVolume> bake_light_volume(BakeContext& context, const MeshLayout& layout, const MaterialSet& materials,
                                           const LightList& lights, double spacing) {
    if (spacing == 0) return BakedLightVolume();
    const std::span<const Light> fixed = std::span(lights.lights).subspan(lights.moving_count);
    if (fixed.empty()) {
        context.note(SceneNoteKind::warning, "there is no light volume, since the model has no fixed light");
        return BakedLightVolume();
    }
    DRFT_TRY_ASSIGN(BakedLightVolume volume, LightAccumulator(context, fixed, spacing).run(layout, materials));
    if (!volume.view || lights.moving_count == 0) return volume;
    DRFT_TRY_ASSIGN(Array<std::byte> payload,
                    format_detail::encode_payload(format_detail::MovingLights{lights.moving_count}));
    volume.chunks.push_back(
        {format_detail::MovingLights::code, import_detail::share(std::move(payload)), ChunkPlace::before_meshes});
    return volume;
}

} // namespace drft::bake_detail
