#include "bake/mesh/submesh.hpp"

#include "bake/mesh/operations.hpp"
#include "bake/mesh/vertices.hpp"
#include "bake/scene/transform.hpp"
#include "base/internal/try.hpp"

#include <algorithm>

namespace drft::bake_detail {
namespace {

Result<Submesh> build_submesh(BakeContext& context, MeshLayout& layout, SubmeshPlan plan, const Skeleton& skeleton,
                              const BakedMaterial& material, bool instancing, bool paging) {
    ScenePrimitive& source = layout.primitive(plan.node, plan.primitive);
    Submesh submesh = {.node = plan.node, .material = plan.material, .skin = plan.skin};
    MeshData& mesh = submesh.mesh;
    DRFT_TRY_ASSIGN(mesh, build_vertices(context, source, plan, material, layout.graph, skeleton));
    submesh.is_flat = mesh.normals.empty();
    const bool is_surface = material.topology == Topology::triangles;
    submesh.is_paged = paging && plan.is_static && !mesh.deforms() && is_surface;
    submesh.rests_hidden = plan.skin < 0 && layout.graph.rests_hidden(plan.node);
    submesh.placements = std::move(plan.placements);
    submesh.placement_nodes = std::move(plan.placement_nodes);
    for (std::size_t i = 0; i < source.morph_targets.size(); ++i)
        submesh.morph_targets.push_back({source.morph_targets[i].name, layout.graph.rest_weight(plan.node, i)});

    // Flat shading trebles a mesh, so one that is to be cut into regions waits for its normals until it has been.
    const bool defers_normals = submesh.is_flat && submesh.is_paged;
    if (submesh.is_flat && !defers_normals) shade_flat(mesh);
    weld(mesh, &context.tasks());
    if (instancing && is_surface && submesh.placements.empty() && !mesh.deforms()) {
        submesh.placements = extract_rigid_copies(mesh);
        submesh.placement_nodes.assign(submesh.placements.size(), plan.node);
    }
    if (!defers_normals || !submesh.placements.empty()) complete_tangent_frames(mesh, material, &context.tasks());
    submesh.bounds = mesh.bounds();
    if (!is_finite(extent(submesh.world_bounds())) || !all_finite(floats_of(submesh.placements)))
        return Error(ErrorCode::malformed, "an instance of node %s lies past the range of a float",
                     Quoted(layout.graph.nodes[plan.node].name).c_str());
    return submesh;
}

void simplify_submesh(Submesh& submesh, double error) {
    MeshData& mesh = submesh.mesh;
    double largest = 0;
    for (const Mat4& placement : submesh.instance_transforms())
        largest = std::max(largest, largest_stretch(to_double(placement)));
    simplify(mesh, error / largest);
    submesh.bounds = mesh.bounds();
}

template <class Value>
std::span<const Value> constant_unless(const Value& value, const Value& absent) {
    return {&value, value == absent ? 0U : 1U};
}

} // namespace

std::span<const Mat4> Submesh::instance_transforms() const {
    static constexpr Mat4 identity[1];
    return placements.empty() ? std::span<const Mat4>(identity) : placements;
}

Aabb Submesh::world_bounds() const {
    if (placements.empty()) return bounds;
    Aabb box;
    for (const Mat4& placement : placements) box = merge(box, transform_bounds(placement, bounds));
    return box;
}

Mesh view_of(const MeshData& mesh, const BakedMaterial& material) {
    return {.positions = mesh.positions,
            .normals = mesh.normals,
            .colors = mesh.colors.empty() ? std::span(&material.color, 1) : std::span(mesh.colors),
            .emissive = {&material.emissive_strength, 1},
            .specular = constant_unless(material.specular, 0.0F),
            .uvs = mesh.uvs,
            .emissive_color = constant_unless(material.emissive_color, default_emissive_color),
            .roughness = constant_unless(material.roughness, default_roughness),
            .tangents = mesh.tangents,
            .joints = mesh.joints,
            .weights = mesh.weights,
            .channel = mesh.channel,
            .joints2 = mesh.joints2,
            .weights2 = mesh.weights2,
            .indices = material.topology == Topology::points ? std::span<const std::uint32_t>() : mesh.indices};
}

void complete_tangent_frames(MeshData& mesh, const BakedMaterial& material, Tasks* tasks) {
    if (mesh.normals.empty()) {
        shade_flat(mesh);
        weld(mesh, tasks);
    }
    if (!material.tangent_uvs || !mesh.tangents.empty() || mesh.uvs.empty()) return;
    const auto [set, matrix] = *material.tangent_uvs;
    std::vector<Vec2> uvs = set == 1 && !mesh.second_uvs.empty() ? mesh.second_uvs : mesh.uvs;
    for (Vec2& uv : uvs) uv = matrix(uv);
    generate_tangents(mesh, uvs);
}

Result<WeldedMeshes> build_submeshes(BakeContext& context, MeshLayout layout, const Skeleton& skeleton,
                                     const MaterialSet& materials, bool instancing, bool paging) {
    layout.instances = std::vector<PrimitiveInstance>(); // Freed before the meshes grow.
    std::vector<Submesh> submeshes(layout.submeshes.size());
    DRFT_TRY(context.for_each("meshes", submeshes.size(), [&](std::size_t i) -> Status {
        const BakedMaterial& material = materials[layout.submeshes[i].material];
        DRFT_TRY_ASSIGN(submeshes[i], build_submesh(context, layout, std::move(layout.submeshes[i]), skeleton, material,
                                                    instancing, paging));
        return {};
    }));
    return WeldedMeshes{std::move(submeshes)};
}

Result<OptimisedMeshes> optimise_submeshes(BakeContext& context, WeldedMeshes welded, const MaterialSet& materials,
                                           double simplify_error) {
    DRFT_TRY(
        context.for_each(simplify_error > 0 ? "simplifying" : "ordering", welded.submeshes.size(), [&](std::size_t i) {
            Submesh& submesh = welded.submeshes[i];
            if (materials[submesh.material].topology != Topology::triangles) return Status();
            if (simplify_error > 0 && !submesh.mesh.deforms()) simplify_submesh(submesh, simplify_error);
            // Blended triangles are drawn in the order that the artist gave them.
            if (submesh.is_paged || materials[submesh.material].blend) return Status();
            return optimise_vertex_cache(submesh.mesh, context.tasks());
        }));
    return OptimisedMeshes{std::move(welded.submeshes)};
}

std::pair<ResidentMeshes, PagedMeshes> split_by_paging(OptimisedMeshes optimised) {
    if (std::ranges::none_of(optimised.submeshes, &Submesh::is_paged))
        return {ResidentMeshes{std::move(optimised.submeshes)}, PagedMeshes()};
    ResidentMeshes resident;
    PagedMeshes paged;
    for (Submesh& submesh : optimised.submeshes)
        (submesh.is_paged ? paged.submeshes : resident.submeshes).push_back(std::move(submesh));
    return {std::move(resident), std::move(paged)};
}

} // namespace drft::bake_detail
