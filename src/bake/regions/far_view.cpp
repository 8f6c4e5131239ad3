// The far view is a hierarchical level of detail: one small mesh with no textures for each region. Components and props
// go in from the largest while a triangle budget lasts. Its borders move, so it has a skirt to hide the cracks.

#include "bake/regions/far_view.hpp"

#include "bake/mesh/operations.hpp"
#include "bake/scene/transform.hpp"
#include "base/internal/try.hpp"

#include <algorithm>
#include <cmath>

namespace drft::bake_detail {
namespace {

/// Of the whole view, and the least that any region may have.
constexpr std::size_t far_view_triangles = 1 << 17, least_region_triangles = 96;

/// Gathers triangles. Walls are faceted, and the ground keeps its normals.
class FarMeshBuilder {
public:
    explicit FarMeshBuilder(const FarViewPlan& plan) : plan_(plan) {}

    void add_corner(const MeshData& from, std::uint32_t material_index, std::uint32_t vertex, Vec3 position,
                    Vec3 normal) {
        const BakedMaterial& material = plan_.materials[material_index];
        const auto [entry, is_new] = textured_.try_emplace(&from);
        if (is_new) entry->second = plan_.thumbnails.colors_of(from, material);
        const std::vector<Vec3>& colors = entry->second.empty() ? from.colors : entry->second;
        mesh_.indices.push_back(static_cast<std::uint32_t>(mesh_.positions.size()));
        mesh_.positions.push_back(position);
        mesh_.normals.push_back(normal);
        mesh_.colors.push_back(colors.empty() ? material.color : colors[vertex]);
        // It rides in an array that welding compares. A map confines the glow to a few texels.
        mesh_.uvs.push_back({material.emissive_map < 0 ? material.emissive_strength : 0, 0});
    }

    void add_copy(const Prop& prop, const Mat4& placement) {
        MeshData copy = prop.far_lod().mesh;
        transform(copy, to_double(placement));
        for (const std::uint32_t vertex : copy.indices)
            add_corner(prop.far_lod().mesh, prop.submesh.material, vertex, copy.positions[vertex],
                       copy.normals[vertex]);
    }

    void add_component(const RegionBatches& batches, const LodSimplifier& simplifier,
                       const LodSimplifier::Component& component, float error) {
        const auto face_normal = [&](const std::uint32_t* corners) {
            const auto at = [&](int k) { return simplifier.positions[corners[k]]; };
            return normalize(cross(at(1) - at(0), at(2) - at(0)), {0, 1, 0});
        };
        const auto add = [&](std::uint32_t corner, Vec3 offset, Vec3 face) {
            const auto [number, vertex] = simplifier.source_of(corner);
            const MeshData& from = batches.meshes[number];
            const bool is_smooth = !from.normals.empty() && dot(from.normals[vertex], face) > 0.7F;
            add_corner(from, batches.keys[number].material, vertex, simplifier.positions[corner] + offset,
                       is_smooth ? from.normals[vertex] : face);
        };
        for (std::size_t i = 0; i < component.indices.size(); ++i)
            add(component.indices[i], {}, face_normal(&component.indices[i - i % 3]));
        if (!component.is_split) return;
        const std::vector<std::uint32_t> edges = simplifier.boundary_edges(component);
        for (std::size_t i = 0; i < edges.size(); i += 3) {
            const Vec3 face = face_normal(&edges[i]);
            if (face.y < 0.5F) continue;
            const auto skirt_offset = [&](std::uint32_t corner) {
                const Vec3 outward = (simplifier.positions[corner] - centre(component.bounds)) * Vec3{1, 0, 1};
                return (normalize(outward) * 0.5F - Vec3{0, 1, 0}) * error;
            };
            for (const auto& [end, hangs] :
                 {std::pair(1, false), {0, false}, {0, true}, {1, false}, {0, true}, {1, true}}) {
                const std::uint32_t corner = edges[i + static_cast<std::size_t>(end)];
                add(corner, hangs ? skirt_offset(corner) : Vec3{}, face);
            }
        }
    }

    Result<FarMesh> encode(float error) {
        FarMesh far;
        far.error = error;
        if (mesh_.indices.empty()) return far;
        weld(mesh_);
        std::vector<float> emissive(mesh_.vertex_count());
        std::ranges::transform(mesh_.uvs, emissive.begin(), &Vec2::x);
        const Mesh arrays = {.positions = mesh_.positions,
                             .normals = mesh_.normals,
                             .colors = mesh_.colors,
                             .emissive = emissive,
                             .indices = mesh_.indices};
        far.decoded_bytes = static_cast<std::uint32_t>(arrays.size().decoded_bytes());
        DRFT_TRY_ASSIGN(far.payload, quantised_payload(arrays, {}));
        return far;
    }

private:
    const FarViewPlan& plan_;
    MeshData mesh_;
    std::map<const MeshData*, std::vector<Vec3>> textured_; ///< The colors of each source's vertices.
};

/// The size of the largest features that a mesh loses with its colour texture: a quarter of one repeat of that, or
/// of the mesh if it is smaller.
double texture_feature_size(const MeshData& mesh, const BakedMaterial& material) {
    if (material.albedo < 0 || mesh.uvs.empty()) return 0;
    double area = 0, uv_area = 0;
    Aabb bounds;
    for (std::size_t i = 0; i < mesh.indices.size(); i += 3) {
        const std::uint32_t a = mesh.indices[i], b = mesh.indices[i + 1], c = mesh.indices[i + 2];
        const Vec2 u = mesh.uvs[a], v = mesh.uvs[b], w = mesh.uvs[c];
        area += length(
            cross(to_double(mesh.positions[b] - mesh.positions[a]), to_double(mesh.positions[c] - mesh.positions[a])));
        uv_area += std::fabs(double{v.x - u.x} * (w.y - u.y) - double{w.x - u.x} * (v.y - u.y));
        for (const std::uint32_t corner : {a, b, c}) bounds = merge(bounds, mesh.positions[corner]);
    }
    if (!(area > 0)) return 0;
    return std::min(double{max_component(extent(bounds))}, square_root(area / uv_area)) / 4;
}

/// A component, or a placement of a prop.
struct Feature {
    double radius;
    LodSimplifier::Component* component;
    const Prop* prop = nullptr;
    const Mat4* placement = nullptr;
};

} // namespace

Result<FarViewPlan> plan_far_view(BakeContext& context, const MaterialSet& materials, double region_size,
                                  std::size_t region_count) {
    DRFT_TRY_ASSIGN(ColorThumbnails thumbnails, ColorThumbnails::make(context, materials, "far view"));
    return FarViewPlan{materials, std::move(thumbnails), region_size * std::end(level_errors)[-1],
                       std::max(far_view_triangles / std::max<std::size_t>(region_count, 1), least_region_triangles)};
}

Result<FarMesh> build_far_mesh(const FarViewPlan& plan, const RegionBatches& batches, std::span<const Prop> props,
                               const PropPlacements& placements, LodSimplifier& simplifier) {
    double error = simplifier.simplify(plan.target_error, true);
    for (std::size_t i = 0; i < batches.meshes.size(); ++i)
        error = std::max(error, texture_feature_size(batches.meshes[i], plan.materials[batches.keys[i].material]));
    std::vector<Feature> features;
    for (LodSimplifier::Component& component : simplifier.components)
        if (!component.is_culled) features.push_back({component.radius(), &component});
    for (const auto& [index, matrices] : placements) {
        const Prop& prop = props[index];
        const double texture_error = texture_feature_size(prop.far_lod().mesh, plan.materials[prop.submesh.material]);
        for (const Mat4& placement : matrices) {
            if (can_cull_placement(simplifier, prop, placement, plan.target_error)) continue;
            const double stretch = largest_stretch(to_double(placement));
            features.push_back({length(extent(prop.submesh.bounds)) / 2 * stretch, nullptr, &prop, &placement});
            error = std::max({error, prop.far_lod().error * stretch, texture_error * stretch});
        }
    }

    // What is left out, or simplified sloppily, counts as wrong by its whole size.
    std::ranges::stable_sort(features, std::greater(), &Feature::radius);
    std::size_t budget = plan.triangle_budget;
    FarMeshBuilder builder(plan);
    for (const auto& [radius, component, prop, placement] : features) {
        const auto count = [&, component = component, prop = prop] {
            return component != nullptr ? component->indices.size() / 3 : prop->far_lod().mesh.triangle_count();
        };
        if (count() > budget) error = std::max(error, 2 * radius);
        if (count() > budget && component != nullptr && budget >= least_region_triangles / 2)
            simplifier.simplify_sloppy(*component, budget / 2);
        if (count() > budget) continue;
        budget -= count();
        if (component != nullptr)
            builder.add_component(batches, simplifier, *component, static_cast<float>(plan.target_error));
        else
            builder.add_copy(*prop, *placement);
    }
    return builder.encode(static_cast<float>(error));
}

} // namespace drft::bake_detail
