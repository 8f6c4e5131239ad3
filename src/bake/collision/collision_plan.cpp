// Finds the source meshes that collide in several places. All the primitives of one make a single prototype, so a copy
// costs one record however many materials it has.

#include "bake/collision/collision_plan.hpp"

#include "bake/mesh/source_triangles.hpp"

#include <algorithm>
#include <cmath>

namespace drft::bake_detail {
namespace {

/// An instance takes about 120 bytes, as four merged triangles do, and is slower to query.
constexpr std::uint64_t least_prototype_triangles = 8;

/// One node's mesh at one place.
struct MeshCopy {
    std::span<const PrimitiveInstance> primitives;
    std::uint32_t number; ///< Among its node's.
    DMat4 matrix;
    std::optional<std::uint32_t> prototype = {};
};

std::uint64_t count_triangles(const MeshLayout& layout, std::span<const PrimitiveInstance> primitives) {
    std::uint64_t count = 0;
    for (const PrimitiveInstance& each : primitives)
        count += layout.primitive(each.node, each.primitive).indices.size() / 3;
    return count;
}

std::vector<MeshCopy> list_copies(const MeshLayout& layout) {
    std::vector<MeshCopy> copies;
    for (const PrimitiveInstance& instance : layout.instances) {
        const PrimitiveInstance* const last = copies.empty() ? nullptr : &copies.back().primitives.back();
        const bool same_node = last != nullptr && last->node == instance.node;
        if (same_node && last->primitive < instance.primitive)
            copies.back().primitives = {copies.back().primitives.data(), &instance + 1};
        else
            copies.push_back(
                {{&instance, 1}, same_node ? copies.back().number + 1 : 0, matrix_at_rest(layout, instance)});
    }
    return copies;
}

/// Whether all of the mesh collides, as its source has it but for one matrix.
bool is_whole_and_undeformed(const MeshLayout& layout, const MeshCopy& copy, BakeCollider collider) {
    const auto is_plain = [&](const PrimitiveInstance& instance) {
        const std::size_t targets = layout.primitive(instance.node, instance.primitive).morph_targets.size();
        for (std::size_t target = 0; target < targets; ++target)
            if (layout.graph.rest_weight(instance.node, target) != 0) return false;
        return instance.collides_as_triangles(collider) && matrix_at_rest(layout, instance) == copy.matrix;
    };
    return copy.primitives.size() == layout.mesh_of(copy.primitives[0].node).primitives.size() &&
           std::ranges::all_of(copy.primitives, is_plain);
}

DMat4 without_scale(const DMat4& matrix, double scale) {
    return matrix * compose<double>({}, {}, DVec3{1, 1, 1} / scale);
}

/// Edges are classified in metres, so a prototype is stored at about the size of its largest copy.
double choose_scale(std::span<MeshCopy* const> copies) {
    double largest = 0;
    for (const MeshCopy* copy : copies)
        for (std::size_t axis = 0; axis < 3; ++axis) largest = std::max(largest, length(copy->matrix.column(axis)));
    return std::isnormal(largest) ? std::ldexp(1.0, std::clamp(std::ilogb(largest * 1.5), -60, 60)) : 1;
}

void choose_prototypes(const MeshLayout& layout, BakeCollider collider, std::span<MeshCopy> copies,
                       std::vector<CollisionPlan::Prototype>& prototypes) {
    // What is not drawn has no materials, so it cannot stand for what is.
    std::map<std::pair<std::int32_t, bool>, std::vector<MeshCopy*>> groups;
    for (MeshCopy& copy : copies)
        if (is_whole_and_undeformed(layout, copy, collider))
            groups[{layout.graph.nodes[copy.primitives[0].node].mesh, copy.primitives[0].submesh < 0}].push_back(&copy);
    for (auto& [key, group] : groups) {
        const double scale = choose_scale(group);
        std::erase_if(group,
                      [&](MeshCopy* copy) { return !TriangleMesh::can_place(without_scale(copy->matrix, scale)); });
        const std::uint64_t triangles = group.size() < 2 ? 0 : count_triangles(layout, group[0]->primitives);
        if (triangles < least_prototype_triangles) continue;
        for (MeshCopy* copy : group) copy->prototype = static_cast<std::uint32_t>(prototypes.size());
        prototypes.push_back({group[0]->primitives, scale, triangles});
    }
}

} // namespace

CollisionPlan plan_collision(const MeshLayout& layout, BakeCollider collider, bool instancing) {
    CollisionPlan plan;
    std::vector<MeshCopy> copies = list_copies(layout);
    if (instancing) choose_prototypes(layout, collider, copies, plan.prototypes);
    for (const MeshCopy& copy : copies) {
        for (const PrimitiveInstance& instance : copy.primitives) {
            plan.is_merged.push_back(!copy.prototype && instance.collides_as_triangles(collider));
            if (plan.is_merged.back()) plan.merged_triangles += count_triangles(layout, {&instance, 1});
        }
        if (!copy.prototype) continue;
        const CollisionPlan::Prototype& prototype = plan.prototypes[*copy.prototype];
        plan.copies.push_back(
            {*copy.prototype, without_scale(copy.matrix, prototype.scale), copy.primitives[0].node, copy.number});
        plan.placed_triangles += prototype.triangle_count;
    }
    return plan;
}

} // namespace drft::bake_detail
