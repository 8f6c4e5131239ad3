// Sums the lights that do not move into a grid of samples, with shadows.

#include <drft/collide/collider_set_queries.hpp>
#include <drft/collide/triangle_mesh.hpp>

#include "bake/bins.hpp"
#include "bake/payload.hpp"
#include "base/internal/elementary.hpp"
#include "format/internal/moving_lights.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

namespace drft::bake_detail {
namespace {

constexpr double most_samples = 1 << 25, longest_side = 2048;
constexpr float largest_half = 65504;

/// A light with no range is followed until it has fallen to 1/4096 of what it gives at 1 m, or at one spacing.
double reach_of(const Light& light, double spacing) {
    if (light.kind == LightKind::directional) return INFINITY;
    return light.range > 0 ? light.range : 64 * std::max(spacing, 1.0);
}

DAabb lit_box(const Light& light, double spacing) {
    const DVec3 position = to_double(light.position);
    return grown(DAabb{position, position}, std::min(reach_of(light, spacing), 1e30));
}

/// What glows is taken to be the lamp itself, and what can be seen through casts no shadow.
bool casts_shadows(const Look& look) {
    const Material& material = look.material;
    return !material.blend && material.cutout == 0 && material.transmission == 0 &&
           (look.emissive == 0 || material.emissive_map >= 0);
}

class Summer {
public:
    Summer(Baking& baking, std::span<const Light> lights)
        : baking_(baking), lights_(lights), spacing_(static_cast<float>(baking.options.light_spacing)),
          reaches_something_(lights.size()) {}

    Status run() {
        DRFT_TRY(place_grid());
        if (light_.empty()) {
            baking_.note(SceneNoteKind::warning, "there is no light volume, since no light reaches the model");
            return {};
        }
        DRFT_TRY(build_obstacles());
        std::vector<Aabb> boxes;
        for (const Light& light : lights_) {
            const DAabb box = lit_box(light, spacing_);
            boxes.push_back({to_float(box.min), to_float(box.max)});
        }
        DRFT_TRY_ASSIGN(light_index_, ColliderSet::create());
        DRFT_TRY(light_index_->add(boxes));
        DRFT_TRY(baking_.for_each("light", std::size_t{dims_.y} * dims_.z, [&](std::size_t row) {
            sum_row(row);
            return Status();
        }));
        for (std::size_t i = 0; i < lights_.size(); ++i)
            if (!reaches_something_[i] && lights_[i].intensity > 0)
                baking_.note(SceneNoteKind::warning, "the light %s reaches no sample of the light volume",
                             Quoted(lights_[i].name).c_str());
        baking_.report.light_samples = light_.size();
        baking_.asset.light_volume = LightVolume{origin_, static_cast<float>(spacing_), dims_,
                                                 baking_.keep(std::move(light_)), baking_.keep(std::move(direction_))};
        return {};
    }

private:
    /// Round all that is both drawn and within a light's reach, with a sample to spare on each side.
    Status place_grid() {
        std::map<const ScenePrimitive*, Aabb> known;
        for (const Occurrence& occurrence : baking_.occurrences) {
            if (occurrence.part < 0) continue;
            const ScenePrimitive& primitive = baking_.primitive(occurrence.node, occurrence.primitive);
            const auto [entry, is_new] = known.try_emplace(&primitive);
            if (is_new)
                for (const Vec3 position : primitive.positions) entry->second = merge(entry->second, position);
            scene_ = merge(scene_, transform_bounds(occurrence.matrix, to_double(entry->second)));
        }
        DAabb box;
        for (const Light& light : lights_) {
            const DAabb lit = lit_box(light, spacing_);
            if (!overlaps(lit, scene_)) continue;
            box = merge(box, DAabb{max(lit.min, scene_.min), min(lit.max, scene_.max)});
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
        DRFT_TRY(baking_.budget.charge(static_cast<std::uint64_t>(total), 2 * sizeof(Vec4), "the light volume"));
        light_.assign(static_cast<std::size_t>(total), {0, 0, 0, 1});
        direction_.resize(light_.size());
        return {};
    }

    Status build_obstacles() {
        TriangleBins bins(std::max(max_component(extent(scene_)) / 32, spacing_), SIZE_MAX, "");
        DRFT_TRY(bins.add_occurrences(baking_, [&](const Occurrence& occurrence) {
            return occurrence.part >= 0 && baking_.movers[occurrence.node] < 0 &&
                   baking_.parts[place_of(occurrence.part)].skin < 0 &&
                   casts_shadows(baking_.looks[baking_.parts[place_of(occurrence.part)].look]);
        }));
        std::vector<const TriangleBins::Bin*> lit;
        for (const auto& entry : bins.bins)
            if (std::ranges::any_of(lights_, [&](const Light& light) {
                    return overlaps(lit_box(light, spacing_), to_double(entry.second.bounds));
                }))
                lit.push_back(&entry.second);
        meshes_.resize(lit.size());
        DRFT_TRY(baking_.for_each("shadows", lit.size(), [&](std::size_t i) -> Status {
            const std::vector<Vec3> corners = bins.corners_of(*lit[i]);
            DRFT_TRY_ASSIGN(meshes_[i],
                            TriangleMesh::build(corners, first_at_position(corners), {.classify_edges = false}));
            return {};
        }));
        std::vector<Collider> colliders;
        colliders.reserve(meshes_.size());
        for (const std::optional<TriangleMesh>& mesh : meshes_) colliders.emplace_back(drft::Surface(*mesh));
        DRFT_TRY_ASSIGN(obstacles_, ColliderSet::create(colliders));
        return {};
    }

    /// Inside something, or under the ground.
    bool is_solid(DVec3 point) const {
        const double far = 2 * length(extent(scene_)) + 4 * spacing_;
        const auto meets = [&](DVec3 way) {
            const std::optional<ColliderHit> hit = cast_ray(*obstacles_, {point, way * far});
            if (!hit) return 0;
            return dot(to_double(plane_of(meshes_[hit->slot]->triangle(hit->triangle)).normal), way) > 0 ? -1 : 1;
        };
        if (meets({0, 1, 0}) >= 0) return false;
        if (meets({0, -1, 0}) == 0) return true;
        int backs = 0;
        for (const DVec3 way : {DVec3{1, 0, 0}, {-1, 0, 0}, {0, 0, 1}, {0, 0, -1}}) backs += meets(way) < 0 ? 1 : 0;
        return backs >= 3;
    }

    /// The lux that a light of no colour gives a surface that faces it, and the way to it; with no regard to shadows.
    std::pair<double, DVec3> shine(const Light& light, DVec3 point) const {
        if (light.kind == LightKind::directional)
            return {light.intensity, to_double(-light.direction) * (2 * length(extent(scene_)) + 4 * spacing_)};
        const DVec3 toward = to_double(light.position) - point;
        const double reach = reach_of(light, spacing_), spent = dot(toward, toward) / (reach * reach);
        // A sample stands for its whole cell, so it never comes nearer than this.
        double lux =
            light.intensity * std::max(1 - spent * spent, 0.0) / std::max(dot(toward, toward), spacing_ * spacing_ / 4);
        if (light.kind == LightKind::spot && lux > 0) {
            const double inner = sine_cosine(light.inner_cone).cosine, outer = sine_cosine(light.outer_cone).cosine;
            const double along = -dot(normalize(toward), to_double(light.direction));
            const double cone = std::clamp((along - outer) / std::max(inner - outer, 1e-3), 0.0, 1.0);
            lux *= cone * cone;
        }
        return {lux, toward};
    }

    void sum_row(std::size_t row) {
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
            for (const std::uint32_t number : near) {
                const auto [lux, toward] = shine(lights_[number], point);
                // It stops short, since a lamp often lies in the surface that holds it.
                if (!(lux > 0) || cast_ray(*obstacles_, {point, toward - normalize(toward) * 0.01})) continue;
                const DVec3 color = max(to_double(lights_[number].color) * lux, DVec3{});
                sum += color;
                direction += normalize(toward) * dot(color, DVec3{0.2126, 0.7152, 0.0722});
                reaches_something_[number].store(true, std::memory_order_relaxed);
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

    Baking& baking_;
    std::span<const Light> lights_;
    double spacing_;
    std::vector<std::atomic<bool>> reaches_something_;
    DAabb scene_;
    Vec3 origin_;
    GridSize dims_;
    std::vector<Vec4> light_, direction_;
    std::vector<std::optional<TriangleMesh>> meshes_;
    std::optional<ColliderSet> obstacles_, light_index_;
};

} // namespace

Status bake_light_volume(Baking& baking) {
    if (baking.options.light_spacing == 0) return {};
    std::vector<Light> lights;
    const auto moving = static_cast<std::uint32_t>(list_lights(baking, lights));
    if (moving == lights.size()) {
        baking.note(SceneNoteKind::warning, "there is no light volume, since the model has no fixed light");
        return {};
    }
    DRFT_TRY(Summer(baking, std::span(lights).subspan(moving)).run());
    if (moving == 0 || !baking.asset.light_volume) return {};
    DRFT_TRY_ASSIGN(Array<std::byte> payload, format_detail::encode_payload(format_detail::MovingLights{moving}));
    baking.add_extension(format_detail::MovingLights::code, baking.keep(std::move(payload)), ChunkPlace::before_meshes);
    return {};
}

} // namespace drft::bake_detail
