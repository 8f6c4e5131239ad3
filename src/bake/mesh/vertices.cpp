#include "bake/mesh/vertices.hpp"

#include "bake/mesh/operations.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace drft::bake_detail {
namespace {

template <class Element>
std::vector<Element> take(std::vector<Element>& array, bool is_sole_user) {
    return is_sole_user ? std::move(array) : array;
}

void take_uvs(BakeContext& context, const BakedMaterial& material, ScenePrimitive& source, bool is_sole_user,
              MeshData& mesh) {
    const std::vector<std::vector<Vec2>>& sets = source.uv_sets;
    const auto has = [&](std::size_t number) { return number < sets.size() && !sets[number].empty(); };
    if ((material.textured && !has(material.uv_set)) || (material.second_uv_set && !has(*material.second_uv_set)))
        context.note(SceneNoteKind::warning, "a mesh lacks the UV set that its material %s samples",
                     Quoted(material.name).c_str());
    const std::size_t set = has(material.uv_set) ? material.uv_set : 0;
    if (!has(set)) return;

    // Exporters often repeat a set, and a repeat is no loss.
    constexpr std::size_t no_set = SIZE_MAX;
    std::size_t second = no_set;
    if (material.second_uv_set) second = has(*material.second_uv_set) ? *material.second_uv_set : set;
    for (std::size_t other = 0; other < sets.size(); ++other) {
        if (other == set || !has(other) || sets[other] == sets[set]) continue;
        if (second == no_set) second = other;
        if (other != second && sets[other] != sets[second])
            context.note(SceneNoteKind::dropped, "dropped a mesh's UV sets beyond two");
    }
    if (second != no_set) mesh.second_uvs = sets[second];
    mesh.uvs = take(source.uv_sets[set], is_sole_user);
    if (material.uv_transform != UvTransform())
        for (Vec2& uv : mesh.uvs) {
            const DVec2 mapped = material.uv_transform({uv.x, uv.y});
            uv = {static_cast<float>(mapped.x), static_cast<float>(mapped.y)};
        }
}

/// Each segment or point becomes a triangle with no area.
std::vector<std::uint32_t> as_triangles(std::span<const std::uint32_t> indices, Topology topology) {
    const std::size_t corners = import_detail::corners_of(topology);
    std::vector<std::uint32_t> triangles(indices.size() / corners * 3);
    for (std::size_t i = 0; i < triangles.size(); ++i)
        triangles[i] = indices[i / 3 * corners + std::min(i % 3, corners - 1)];
    return triangles;
}

void take_colors(const BakedMaterial& material, const ScenePrimitive& source, MeshData& mesh) {
    mesh.colors.reserve(source.colors.size());
    for (const Vec4 color : source.colors) mesh.colors.push_back(xyz(color) * material.color);
    if (material.needs_vertex_alpha && std::ranges::any_of(source.colors, [](Vec4 color) { return color.w != 1; }))
        for (const Vec4 color : source.colors) mesh.channel.push_back({0, 1, color.w, 1});
}

void take_influences(BakeContext& context, const ScenePrimitive& source, std::span<const std::uint32_t> joint_remap,
                     MeshData& mesh) {
    bool rescaled = false, past_four = false;
    for (std::size_t first = 0; first < source.weights.size(); first += source.influences) {
        std::array<std::pair<float, float>, 8> slots = {}; // Minus the weight, so that the heaviest sorts first.
        float sum = 0;
        for (std::size_t i = 0; i < source.influences; ++i) {
            const float weight = source.weights[first + i];
            if (!(weight > 0 && weight < 1e30F) || source.joints[first + i] >= joint_remap.size()) continue;
            slots[i] = {-weight, static_cast<float>(joint_remap[source.joints[first + i]])};
            sum += weight;
        }
        std::ranges::sort(slots);
        rescaled = rescaled || std::fabs(sum - 1) >= 0.001F;
        if (sum == 0) slots[0] = {-(sum = 1), static_cast<float>(joint_remap[0])};
        for (auto& slot : slots) slot.first = std::fabs(slot.first) / sum;
        past_four = past_four || slots[4].first > 0;
        mesh.weights.push_back({slots[0].first, slots[1].first, slots[2].first, slots[3].first});
        mesh.joints.push_back({slots[0].second, slots[1].second, slots[2].second, slots[3].second});
        if (source.influences <= 4) continue;
        mesh.weights2.push_back({slots[4].first, slots[5].first, slots[6].first, slots[7].first});
        mesh.joints2.push_back({slots[4].second, slots[5].second, slots[6].second, slots[7].second});
    }
    if (!past_four) mesh.weights2 = mesh.joints2 = {};
    if (rescaled) context.note(SceneNoteKind::warning, "a mesh's skin weights did not sum to 1, and were rescaled");
}

/// The container has no resting weights, so the stored shape is the one that they give.
void take_morphs(const ScenePrimitive& source, const SceneGraph& graph, std::uint32_t node, MeshData& mesh) {
    const std::size_t count = source.morph_targets.size();
    mesh.morph_deltas.resize(count * mesh.vertex_count());
    for (std::size_t i = 0; i < count; ++i) {
        const SceneMorphTarget& target = source.morph_targets[i];
        const float weight = graph.rest_weight(node, i);
        for (std::size_t v = 0; v < target.positions.size(); ++v)
            mesh.morph_deltas[v * count + i] = target.positions[v];
        if (!target.normals.empty() && !mesh.normals.empty()) {
            mesh.morph_normals.resize(mesh.morph_deltas.size());
            for (std::size_t v = 0; v < target.normals.size(); ++v)
                mesh.morph_normals[v * count + i] = target.normals[v];
        }
        if (weight == 0) continue;
        for (std::size_t v = 0; v < target.positions.size(); ++v) mesh.positions[v] += target.positions[v] * weight;
        for (std::size_t v = 0; v < std::min(target.normals.size(), mesh.normals.size()); ++v)
            mesh.normals[v] += target.normals[v] * weight;
    }
}

} // namespace

Result<MeshData> build_vertices(BakeContext& context, ScenePrimitive& source, const SubmeshPlan& plan,
                                const BakedMaterial& material, const SceneGraph& graph, const Skeleton& skeleton) {
    MeshData mesh;
    mesh.indices = material.topology == Topology::triangles ? take(source.indices, plan.is_sole_user)
                                                            : as_triangles(source.indices, material.topology);
    mesh.positions = take(source.positions, plan.is_sole_user);
    mesh.normals = take(source.normals, plan.is_sole_user);
    mesh.tangents = take(source.tangents, plan.is_sole_user);
    take_uvs(context, material, source, plan.is_sole_user, mesh);
    take_colors(material, source, mesh);
    if (plan.skin >= 0)
        take_influences(context, source, skeleton.bindings[to_index(plan.skin)].joints, mesh);
    else if (source.influences > 0)
        context.note(SceneNoteKind::dropped, "dropped the joint weights of a mesh that has no skin");
    take_morphs(source, graph, plan.node, mesh);

    if (plan.baked_transforms.size() == 1) {
        transform(mesh, plan.baked_transforms[0]);
    } else {
        const MeshData original = std::exchange(mesh, {});
        for (const DMat4& matrix : plan.baked_transforms) {
            MeshData copy = original;
            transform(copy, matrix);
            mesh.append(copy);
        }
    }

    if (!mesh.is_finite())
        return Error(ErrorCode::malformed, "the vertices of node %s lie past the range of a float",
                     Quoted(graph.nodes[plan.node].name).c_str());
    if (mesh.normals.empty() && material.topology != Topology::triangles)
        mesh.normals.assign(mesh.vertex_count(), {0, 1, 0});
    if (!mesh.normals.empty()) normalize_directions(mesh);
    return mesh;
}

} // namespace drft::bake_detail
