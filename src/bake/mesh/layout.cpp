// Plans the output's meshes, and finds instances. Two uses of a primitive have the same shape if their matrices M have
// the same metric up to scale, M^T M / trace(M^T M). The first of them is stored in world space, and each is drawn at
//     M M_first^-1.
// A node's other uses are batched into one submesh for each primitive.

#include "bake/mesh/layout.hpp"

#include <drft/format/asset.hpp>

#include "bake/scene/transform.hpp"
#include "base/internal/try.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace drft::bake_detail {
namespace {

CollisionRole role_of_name(std::string_view name) {
    // Blender numbers its duplicates: "wall-col.001".
    const std::size_t stem = name.find_last_not_of("0123456789");
    if (stem != name.npos && stem + 1 < name.size() && name[stem] == '.') name = name.substr(0, stem);
    if (name.starts_with("UCX_")) return CollisionRole::hull;
    if (name.ends_with("-colonly")) return CollisionRole::triangles;
    return name.ends_with("-col") ? CollisionRole::also : CollisionRole::none;
}

CollisionRole role_of(const SceneNode& node, const SceneMesh& mesh) {
    const CollisionRole role = role_of_name(node.name);
    return role != CollisionRole::none ? role : role_of_name(mesh.name);
}

bool is_drawn(const PrimitiveInstance& instance) {
    return instance.role == CollisionRole::none || instance.role == CollisionRole::also;
}

bool is_skinned(const Skeleton& skeleton, const SceneNode& node, const ScenePrimitive& primitive) {
    return node.skin >= 0 && primitive.influences > 0 && !skeleton.bindings[to_index(node.skin)].joints.empty();
}

Result<std::vector<PrimitiveInstance>> list_instances(BakeContext& context, const SceneGraph& graph,
                                                      std::span<const SceneMesh> meshes,
                                                      std::span<const SceneMaterial> materials,
                                                      const Skeleton& skeleton) {
    std::vector<PrimitiveInstance> instances;
    for (std::uint32_t i = 0; i < graph.nodes.size(); ++i) {
        const SceneNode& node = graph.nodes[i];
        if (node.mesh < 0) continue;
        const SceneMesh& mesh = meshes[to_index(node.mesh)];
        const CollisionRole role = role_of(node, mesh);
        const std::size_t count =
            mesh.primitives.size() + (is_drawn({.role = role}) ? mesh.lines.size() + mesh.points.size() : 0);
        const std::size_t copies = std::max<std::size_t>(node.instances.size(), 1);
        DRFT_TRY(context.charge(copies, count * 2 * sizeof(PrimitiveInstance), "the copies of a mesh"));
        for (std::size_t copy = 0; copy < copies; ++copy)
            for (std::uint32_t primitive = 0; primitive < count; ++primitive) {
                DMat4 matrix = node.instances.empty() ? graph.world[i] : graph.world[i] * node.instances[copy];
                if (is_skinned(skeleton, node, primitive_of(mesh, primitive))) {
                    if (copy > 0) {
                        context.note(SceneNoteKind::dropped, "dropped an instance of a skinned mesh, after the first");
                        continue;
                    }
                    matrix = skeleton.bindings[to_index(node.skin)].bind_shape;
                }
                if (copy == 0 && primitive == 0 && determinant(matrix) == 0)
                    context.note(SceneNoteKind::warning,
                                 "a node's scale of 0 flattens its mesh, and it is stored flat");
                const std::int32_t material = primitive_of(mesh, primitive).material;
                instances.push_back({.node = i,
                                     .primitive = primitive,
                                     .matrix = matrix,
                                     .role = role,
                                     .two_sided = material >= 0 && materials[to_index(material)].double_sided});
            }
    }
    if (!instances.empty() && std::ranges::none_of(instances, is_drawn)) {
        context.note(SceneNoteKind::choice, "every mesh is named as collision only, so they are drawn as well");
        for (PrimitiveInstance& instance : instances) instance.role = CollisionRole::also;
    }
    return instances;
}

void demote_surplus_hulls(BakeContext& context, MeshLayout& layout) {
    std::size_t hulls = 0;
    for (PrimitiveInstance& instance : layout.instances) {
        if (instance.role != CollisionRole::hull) continue;
        if (hulls == max_stored_hulls) {
            instance.role = CollisionRole::triangles;
            context.note(SceneNoteKind::warning,
                         "a UCX_ mesh past the 32 hulls that a file holds collides as triangles");
        } else if (instance.primitive + 1 == layout.mesh_of(instance.node).primitives.size()) {
            ++hulls;
        }
    }
}

/// Instances of one class differ only by a rigid transform and a modest uniform scale, so one can stand for all.
struct ShapeClass {
    std::int32_t mesh;
    std::uint32_t primitive;
    std::int32_t moving_ancestor;
    int magnitude; ///< Odd for a mirror.
    std::array<std::int32_t, 6> metric;
    friend auto operator<=>(const ShapeClass&, const ShapeClass&) = default;
};

ShapeClass classify(const PrimitiveInstance& instance, std::int32_t mesh, std::int32_t moving_ancestor) {
    const DMat4& matrix = instance.matrix;
    double square = 0;
    for (std::size_t i = 0; i < 3; ++i) square += dot(matrix.column(i), matrix.column(i));
    // A class spans a factor of 16 in size, with the scale 1 in the middle of one.
    const int magnitude = (std::ilogb(square) + 3) >> 3;
    ShapeClass shape = {
        mesh, instance.primitive, moving_ancestor, 2 * magnitude + (determinant(matrix) < 0 ? 1 : 0), {}};
    std::size_t slot = 0;
    for (std::size_t i = 0; i < 3; ++i)
        for (std::size_t j = 0; j <= i; ++j)
            shape.metric[slot++] =
                static_cast<std::int32_t>(std::round(dot(matrix.column(i), matrix.column(j)) / square * 30'000));
    return shape;
}

/// Widens a class to all that are within a factor of 16 along each axis, unless its axes are far from square.
void allow_stretch(ShapeClass& shape, const DMat4& matrix) {
    std::array<std::int32_t, 6> metric = {-1}; // No true metric starts below 0.
    for (std::size_t i = 0; i < 3; ++i) {
        const DVec3 axis = matrix.column(i), next = matrix.column((i + 1) % 3);
        if (std::fabs(dot(axis, next)) > 0.25 * length(axis) * length(next)) return;
        metric[i + 1] = (std::ilogb(dot(axis, axis)) + 4) >> 3;
    }
    shape.metric = metric;
    shape.magnitude &= 1;
}

/// For each instance, the first of its class if the class has several; otherwise -1.
std::vector<std::int32_t> find_prototypes(BakeContext& context, const MeshLayout& layout, const Skeleton& skeleton,
                                          const Mobility& mobility, Instancing instancing) {
    const SceneGraph& graph = layout.graph;
    std::vector<std::int32_t> prototypes(layout.instances.size(), -1);

    // A reader may shade an unevenly scaled instance wrongly, but that is a lesser harm than a forest of copies.
    constexpr std::size_t most_copied_vertices = 1 << 20;
    std::map<const ScenePrimitive*, std::size_t> stored_vertices;
    std::map<ShapeClass, std::int32_t> firsts;
    for (std::size_t i = 0; i < prototypes.size(); ++i) {
        const PrimitiveInstance& instance = layout.instances[i];
        const SceneNode& node = graph.nodes[instance.node];
        const ScenePrimitive& primitive = layout.primitive(instance.node, instance.primitive);
        if (!is_drawn(instance) || is_skinned(skeleton, node, primitive) || !primitive.morph_targets.empty() ||
            !is_invertible(instance.matrix))
            continue;
        ShapeClass shape = classify(instance, node.mesh, mobility.moving_ancestors[instance.node]);
        if (instancing == Instancing::stretched_too) allow_stretch(shape, instance.matrix);
        std::size_t& stored = stored_vertices[&primitive];
        if (stored > most_copied_vertices && !firsts.contains(shape)) {
            context.note(
                SceneNoteKind::choice,
                "a mesh has too many stretched copies to store each, so one is an instance with an uneven scale");
            shape.metric = {};
        }
        const auto [first, is_new] = firsts.emplace(shape, static_cast<std::int32_t>(i));
        if (is_new)
            stored += primitive.positions.size();
        else
            prototypes[i] = prototypes[to_index(first->second)] = first->second;
    }
    return prototypes;
}

Topology topology_at(const SceneMesh& mesh, std::size_t primitive) {
    return primitive < mesh.primitives.size()                       ? Topology::triangles
           : primitive < mesh.primitives.size() + mesh.lines.size() ? Topology::lines
                                                                    : Topology::points;
}

/// The mean scale, to 10 bits, so that the rounding in a rotation makes no new material.
float rounded_scale(const DMat4& matrix) {
    const double scale = (length(matrix.column(0)) + length(matrix.column(1)) + length(matrix.column(2))) / 3;
    if (!(scale > 1e-30 && scale < 1e30)) return 1;
    const double unit = std::ldexp(1.0, std::ilogb(scale) - 10);
    return static_cast<float>(std::round(scale / unit) * unit);
}

/// The first use of a source material keeps its number, and each that differs gets a new one.
void assign_material_uses(MeshLayout& layout, std::span<const SceneMaterial> materials) {
    std::vector<MaterialUse>& uses = layout.material_uses;
    uses.resize(materials.size() + 1);
    for (std::uint32_t i = 0; i < uses.size(); ++i) uses[i].source = i;
    const auto has_volume = [&](std::size_t source) {
        return source < materials.size() && materials[source].extensions.thickness > 0;
    };
    std::map<MaterialUse, std::uint32_t> numbers;
    for (SubmeshPlan& plan : layout.submeshes) {
        const ScenePrimitive& primitive = layout.primitive(plan.node, plan.primitive);
        MaterialUse use = {
            static_cast<std::uint32_t>(primitive.material < 0 ? materials.size() : to_index(primitive.material)), true,
            topology_at(layout.mesh_of(plan.node), plan.primitive)};
        use.has_no_side = use.topology != Topology::triangles && primitive.normals.empty();
        bool needs_scale = has_volume(use.source);
        for (const auto& [variant, material] : primitive.variants) {
            use.variants.emplace_back(variant, material);
            needs_scale = needs_scale || has_volume(material);
        }
        use.variants_share_colors = !use.variants.empty() && !primitive.colors.empty();
        if (needs_scale) use.scale = rounded_scale(plan.baked_transforms[0]);
        const auto [entry, is_new] =
            numbers.emplace(use, uses[use.source].is_drawn ? static_cast<std::uint32_t>(uses.size()) : use.source);
        plan.material = entry->second;
        if (is_new) (plan.material < uses.size() ? uses[plan.material] : uses.emplace_back()) = std::move(use);
    }
}

/// Fills in the layout's submeshes, and each instance's.
void plan_submeshes(MeshLayout& layout, std::span<const std::int32_t> prototypes, const Skeleton& skeleton,
                    const Mobility& mobility) {
    const auto add_submesh = [&](const PrimitiveInstance& instance) {
        const SceneNode& node = layout.graph.nodes[instance.node];
        const ScenePrimitive& primitive = layout.primitive(instance.node, instance.primitive);
        return import_detail::append(layout.submeshes, {.node = instance.node,
                                                        .primitive = instance.primitive,
                                                        .skin = is_skinned(skeleton, node, primitive) ? node.skin : -1,
                                                        .is_static = mobility.is_static(instance.node)});
    };
    std::vector<std::int32_t> batches; // The present node's, by primitive.
    for (std::size_t i = 0; i < prototypes.size(); ++i) {
        PrimitiveInstance& instance = layout.instances[i];
        if (i == 0 || layout.instances[i - 1].node != instance.node) batches.clear();
        if (!is_drawn(instance)) continue;
        if (prototypes[i] < 0) {
            batches.resize(std::max<std::size_t>(batches.size(), instance.primitive + 1), -1);
            std::int32_t& batch = batches[instance.primitive];
            if (batch < 0) batch = add_submesh(instance);
            instance.submesh = batch;
            layout.submeshes[to_index(batch)].baked_transforms.push_back(instance.matrix);
            continue;
        }
        const PrimitiveInstance& prototype = layout.instances[to_index(prototypes[i])];
        const bool is_first = &prototype == &instance;
        instance.submesh = is_first ? add_submesh(instance) : prototype.submesh;
        SubmeshPlan& plan = layout.submeshes[to_index(instance.submesh)];
        if (is_first) plan.baked_transforms.push_back(instance.matrix);
        plan.placements.push_back(is_first ? Mat4() : to_float(instance.matrix * inverse(prototype.matrix)));
        plan.placement_nodes.push_back(instance.node);
    }
}

void mark_sole_users(MeshLayout& layout) {
    std::map<const ScenePrimitive*, std::size_t> users;
    for (const SubmeshPlan& plan : layout.submeshes)
        users[&layout.primitive(plan.node, plan.primitive)] += plan.baked_transforms.size();
    for (SubmeshPlan& plan : layout.submeshes)
        plan.is_sole_user = users[&layout.primitive(plan.node, plan.primitive)] == 1;
}

Status charge_for_submeshes(BakeContext& context, const MeshLayout& layout) {
    constexpr std::size_t bookkeeping_bytes = 424; // About those of a submesh with no vertices.
    for (const SubmeshPlan& plan : layout.submeshes) {
        const ScenePrimitive& primitive = layout.primitive(plan.node, plan.primitive);
        const std::size_t copies = plan.baked_transforms.size();
        const std::size_t vertices = primitive.normals.empty() ? primitive.indices.size() : primitive.positions.size();
        if (std::max(vertices, primitive.indices.size()) > UINT32_MAX / copies)
            return Error(ErrorCode::limit_exceeded, "the copies of node %s come to more than 2^32 vertices or indices",
                         Quoted(layout.graph.nodes[plan.node].name).c_str());
        const std::size_t vertex_bytes = 32 + 8 * primitive.influences + sizeof(Vec3) * primitive.morph_targets.size();
        DRFT_TRY(context.charge(copies, vertices * vertex_bytes + 4 * primitive.indices.size() + bookkeeping_bytes,
                                "the baked meshes"));
    }
    return {};
}

} // namespace

Result<MeshLayout> lay_out_meshes(BakeContext& context, std::vector<SceneMesh> meshes,
                                  std::span<const SceneMaterial> materials, const SceneGraph& graph,
                                  const Skeleton& skeleton, const Mobility& mobility, Instancing instancing) {
    MeshLayout layout = {graph, std::move(meshes)};
    DRFT_TRY_ASSIGN(layout.instances, list_instances(context, graph, layout.meshes, materials, skeleton));
    demote_surplus_hulls(context, layout);
    const std::vector<std::int32_t> prototypes = instancing != Instancing::none
                                                     ? find_prototypes(context, layout, skeleton, mobility, instancing)
                                                     : std::vector<std::int32_t>(layout.instances.size(), -1);
    plan_submeshes(layout, prototypes, skeleton, mobility);
    std::erase_if(layout.instances, [&](const PrimitiveInstance& instance) {
        return instance.primitive >= layout.mesh_of(instance.node).primitives.size();
    });
    assign_material_uses(layout, materials);
    DRFT_TRY(charge_for_submeshes(context, layout));
    mark_sole_users(layout);
    return layout;
}

} // namespace drft::bake_detail
