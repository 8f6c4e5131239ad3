#include "bake/baking.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace drft::bake_detail {
namespace {

template <class Element>
std::vector<Element> take(std::vector<Element>& array, bool sole_user) {
    return sole_user ? std::move(array) : array;
}

void take_uvs(Baking& baking, const Look& look, ScenePrimitive& source, Part& part) {
    const bool has_set = look.uv_set < source.uv_sets.size() && !source.uv_sets[look.uv_set].empty();
    const std::size_t set = has_set ? look.uv_set : 0;
    if (look.textured && !has_set)
        baking.note(SceneNoteKind::warning, "a mesh lacks the UV set that its material %s samples",
                    Quoted(look.material.name).c_str());
    if (source.uv_sets.size() > 1) baking.note(SceneNoteKind::dropped, "dropped a mesh's further UV sets");
    if (set >= source.uv_sets.size()) return;

    std::vector<Vec2>& uvs = part.mesh.uvs = take(source.uv_sets[set], part.sole_user);
    if (look.uv_map != UvMap())
        for (Vec2& uv : uvs) {
            const DVec2 mapped = look.uv_map({uv.x, uv.y});
            uv = {static_cast<float>(mapped.x), static_cast<float>(mapped.y)};
        }
    if (!look.repeats &&
        std::ranges::any_of(floats_of(uvs), [](float value) { return value < -1e-3F || value > 1.001F; }))
        baking.note(SceneNoteKind::dropped,
                    "dropped the clamping or mirroring of the textures of material %s, which will repeat",
                    Quoted(look.material.name).c_str());
}

void take_colors(const Look& look, const ScenePrimitive& source, PartMesh& mesh) {
    mesh.colors.reserve(source.colors.size());
    for (const Vec4 color : source.colors) mesh.colors.push_back(xyz(color) * look.material.color);
    if (look.material.blend && std::ranges::any_of(source.colors, [](Vec4 color) { return color.w != 1; }))
        for (const Vec4 color : source.colors) mesh.channel.push_back({0, 1, color.w, 1});
}

void take_influences(Baking& baking, const ScenePrimitive& source, Part& part) {
    const std::vector<std::uint32_t>& numbers = baking.skeleton.bindings[place_of(part.skin)].joints;
    PartMesh& mesh = part.mesh;
    bool rescaled = false, past_four = false;
    for (std::size_t first = 0; first < source.weights.size(); first += source.influences) {
        std::array<std::pair<float, float>, 8> slots = {}; // Minus the weight, so that the heaviest sorts first.
        float sum = 0;
        for (std::size_t i = 0; i < source.influences; ++i) {
            const float weight = source.weights[first + i];
            if (!(weight > 0 && weight < 1e30F) || source.joints[first + i] >= numbers.size()) continue;
            slots[i] = {-weight, static_cast<float>(numbers[source.joints[first + i]])};
            sum += weight;
        }
        std::ranges::sort(slots);
        rescaled = rescaled || std::fabs(sum - 1) >= 0.001F;
        if (sum == 0) slots[0] = {-(sum = 1), static_cast<float>(numbers[0])};
        for (auto& slot : slots) slot.first = std::fabs(slot.first) / sum;
        past_four = past_four || slots[4].first > 0;
        mesh.weights.push_back({slots[0].first, slots[1].first, slots[2].first, slots[3].first});
        mesh.joints.push_back({slots[0].second, slots[1].second, slots[2].second, slots[3].second});
        if (source.influences <= 4) continue;
        mesh.weights2.push_back({slots[4].first, slots[5].first, slots[6].first, slots[7].first});
        mesh.joints2.push_back({slots[4].second, slots[5].second, slots[6].second, slots[7].second});
    }
    if (!past_four) mesh.weights2 = mesh.joints2 = {};
    if (rescaled) baking.note(SceneNoteKind::warning, "a mesh's skin weights did not sum to 1, and were rescaled");
}

/// The container has no resting weights, so the stored shape is the one that they give.
void take_morphs(Baking& baking, const ScenePrimitive& source, Part& part) {
    PartMesh& mesh = part.mesh;
    const std::size_t count = source.morph_targets.size();
    mesh.morph_deltas.resize(count * mesh.vertex_count());
    for (std::size_t i = 0; i < count; ++i) {
        const SceneMorphTarget& target = source.morph_targets[i];
        const float weight = baking.rest_weight(part.node, i);
        for (std::size_t v = 0; v < target.positions.size(); ++v)
            mesh.morph_deltas[v * count + i] = target.positions[v];
        if (weight == 0) continue;
        for (std::size_t v = 0; v < target.positions.size(); ++v) mesh.positions[v] += target.positions[v] * weight;
        for (std::size_t v = 0; v < std::min(target.normals.size(), mesh.normals.size()); ++v)
            mesh.normals[v] += target.normals[v] * weight;
    }
    if (std::ranges::any_of(source.morph_targets,
                            [](const SceneMorphTarget& target) { return !target.normals.empty(); }))
        baking.note(SceneNoteKind::dropped, "dropped the changes that a mesh's morph targets make to its normals");
}

} // namespace

Status place_vertices(Baking& baking, Part& part) {
    ScenePrimitive& source = baking.primitive(part.node, part.primitive);
    const Look& look = baking.looks[part.look];
    PartMesh& mesh = part.mesh;
    mesh.indices = take(source.indices, part.sole_user);
    mesh.positions = take(source.positions, part.sole_user);
    mesh.normals = take(source.normals, part.sole_user);
    mesh.tangents = take(source.tangents, part.sole_user);
    take_uvs(baking, look, source, part);
    take_colors(look, source, mesh);
    if (look.material.cutout > 0 && std::ranges::any_of(source.colors, [](Vec4 color) { return color.w != 1; }))
        baking.note(SceneNoteKind::dropped, "dropped the vertex alpha of a cut-out mesh");
    if (part.skin >= 0)
        take_influences(baking, source, part);
    else if (source.influences > 0)
        baking.note(SceneNoteKind::dropped, "dropped the joint weights of a mesh that has no skin");
    take_morphs(baking, source, part);

    if (part.copies.size() == 1) {
        transform(mesh, part.copies[0]);
    } else {
        const PartMesh original = std::exchange(mesh, {});
        for (const DMat4& matrix : part.copies) {
            PartMesh copy = original;
            transform(copy, matrix);
            mesh.append(copy);
        }
    }

    if (!mesh.is_finite())
        return Error(ErrorCode::malformed, "the vertices of node %s lie past the range of a float",
                     Quoted(baking.scene.nodes[part.node].name).c_str());
    part.flat = mesh.normals.empty();
    if (!part.flat) mend_directions(mesh);
    return {};
}

} // namespace drft::bake_detail
