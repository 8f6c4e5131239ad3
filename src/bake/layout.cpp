#include "bake/baking.hpp"
#include "bake/similarity.hpp"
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

CollisionRole role_of(const Scene& scene, const SceneNode& node) {
    const CollisionRole role = role_of_name(node.name);
    return role != CollisionRole::none ? role : role_of_name(scene.meshes[place_of(node.mesh)].name);
}

bool is_drawn(const Occurrence& occurrence) {
    return occurrence.role == CollisionRole::none || occurrence.role == CollisionRole::also;
}

bool is_skinned(const Baking& baking, const SceneNode& node, const ScenePrimitive& primitive) {
    return node.skin >= 0 && primitive.influences > 0 && !baking.skeleton.bindings[place_of(node.skin)].joints.empty();
}

Status list_occurrences(Baking& baking) {
    const Scene& scene = baking.scene;
    for (std::uint32_t i = 0; i < scene.nodes.size(); ++i) {
        const SceneNode& node = scene.nodes[i];
        if (node.mesh < 0) continue;
        const std::vector<ScenePrimitive>& primitives = scene.meshes[place_of(node.mesh)].primitives;
        const std::size_t copies = std::max<std::size_t>(node.instances.size(), 1);
        DRFT_TRY(baking.budget.charge(copies, primitives.size() * 2 * sizeof(Occurrence), "the copies of a mesh"));
        const CollisionRole role = role_of(scene, node);
        for (std::size_t copy = 0; copy < copies; ++copy)
            for (std::uint32_t primitive = 0; primitive < primitives.size(); ++primitive) {
                DMat4 matrix = node.instances.empty() ? baking.world[i] : baking.world[i] * node.instances[copy];
                if (is_skinned(baking, node, primitives[primitive])) {
                    if (copy > 0) {
                        baking.note(SceneNoteKind::dropped, "dropped an instance of a skinned mesh, after the first");
                        continue;
                    }
                    matrix = baking.skeleton.bindings[place_of(node.skin)].matrix;
                }
                if (copy == 0 && primitive == 0 && determinant(matrix) == 0)
                    baking.note(SceneNoteKind::warning, "a node's scale of 0 flattens its mesh, and it is stored flat");
                baking.occurrences.push_back({.node = i, .primitive = primitive, .matrix = matrix, .role = role});
            }
    }
    if (!baking.occurrences.empty() && std::ranges::none_of(baking.occurrences, is_drawn)) {
        baking.note(SceneNoteKind::choice, "every mesh is named as collision only, so they are drawn as well");
        for (Occurrence& occurrence : baking.occurrences) occurrence.role = CollisionRole::also;
    }
    return {};
}

void find_movers(Baking& baking) {
    std::vector<std::int32_t>& movers = baking.movers;
    for (const SceneNode& node : baking.scene.nodes) {
        const std::size_t i = movers.size();
        const bool moves = baking.animated[i] || baking.skeleton.joint_of_node[i] >= 0;
        movers.push_back(moves ? static_cast<std::int32_t>(i) : node.parent >= 0 ? movers[place_of(node.parent)] : -1);
    }
}

/// Occurrences of one class differ only by a move, a turn and a modest uniform scale, so one can stand for all.
struct ShapeClass {
    std::int32_t mesh;
    std::uint32_t primitive;
    std::int32_t mover; ///< The nearest animated node at or above it, or -1.
    int magnitude;      ///< Odd for a mirror.
    std::array<std::int32_t, 6> proportions;
    friend auto operator<=>(const ShapeClass&, const ShapeClass&) = default;
};

ShapeClass classify(const Occurrence& occurrence, std::int32_t mesh, std::int32_t mover) {
    const DMat4& matrix = occurrence.matrix;
    double square = 0;
    for (std::size_t i = 0; i < 3; ++i) square += dot(matrix.column(i), matrix.column(i));
    // A class spans a factor of 16 in size, with the scale 1 in the middle of one.
    const int magnitude = (std::ilogb(square) + 3) >> 3;
    ShapeClass shape = {mesh, occurrence.primitive, mover, 2 * magnitude + (determinant(matrix) < 0 ? 1 : 0), {}};
    std::size_t slot = 0;
    for (std::size_t i = 0; i < 3; ++i)
        for (std::size_t j = 0; j <= i; ++j)
            shape.proportions[slot++] =
                static_cast<std::int32_t>(std::round(dot(matrix.column(i), matrix.column(j)) / square * 30'000));
    return shape;
}

/// For each occurrence, the first of its class if the class has several; otherwise -1.
std::vector<std::int32_t> find_prototypes(Baking& baking) {
    const Scene& scene = baking.scene;
    std::vector<std::int32_t> prototypes(baking.occurrences.size(), -1);
    if (!baking.options.instances) return prototypes;
    // A reader may shade an unevenly scaled instance wrongly, but that is a lesser harm than a forest of copies.
    constexpr std::size_t most_copied_vertices = 1 << 20;
    std::map<const ScenePrimitive*, std::size_t> stored_vertices;
    std::map<ShapeClass, std::int32_t> firsts;
    for (std::size_t i = 0; i < prototypes.size(); ++i) {
        const Occurrence& occurrence = baking.occurrences[i];
        const SceneNode& node = scene.nodes[occurrence.node];
        const ScenePrimitive& primitive = baking.primitive(occurrence.node, occurrence.primitive);
        if (!is_drawn(occurrence) || is_skinned(baking, node, primitive) || !primitive.morph_targets.empty() ||
            !is_invertible(occurrence.matrix))
            continue;
        ShapeClass shape = classify(occurrence, node.mesh, baking.movers[occurrence.node]);
        std::size_t& stored = stored_vertices[&primitive];
        if (stored > most_copied_vertices && !firsts.contains(shape)) {
            baking.note(
                SceneNoteKind::choice,
                "a mesh has too many stretched copies to store each, so one is an instance with an uneven scale");
            shape.proportions = {};
        }
        const auto [first, is_new] = firsts.emplace(shape, static_cast<std::int32_t>(i));
        if (is_new)
            stored += primitive.positions.size();
        else
            prototypes[i] = prototypes[place_of(first->second)] = first->second;
    }
    return prototypes;
}

std::int32_t add_part(Baking& baking, const Occurrence& occurrence) {
    const SceneNode& node = baking.scene.nodes[occurrence.node];
    const ScenePrimitive& primitive = baking.primitive(occurrence.node, occurrence.primitive);
    const std::size_t look = primitive.material < 0 ? baking.scene.materials.size() : place_of(primitive.material);
    baking.parts.push_back({.node = occurrence.node,
                            .primitive = occurrence.primitive,
                            .look = static_cast<std::uint32_t>(look),
                            .skin = is_skinned(baking, node, primitive) ? node.skin : -1});
    return static_cast<std::int32_t>(baking.parts.size() - 1);
}

Status charge_and_find_sole_users(Baking& baking) {
    std::map<const ScenePrimitive*, std::size_t> users;
    for (const Part& part : baking.parts) {
        const ScenePrimitive& primitive = baking.primitive(part.node, part.primitive);
        users[&primitive] += part.copies.size();
        const std::size_t vertices = primitive.normals.empty() ? primitive.indices.size() : primitive.positions.size();
        if (std::max(vertices, primitive.indices.size()) > UINT32_MAX / part.copies.size())
            return Error(ErrorCode::limit_exceeded, "the copies of node %s come to more than 2^32 vertices or indices",
                         Quoted(baking.scene.nodes[part.node].name).c_str());
        const std::size_t vertex_bytes = 32 + 8 * primitive.influences + sizeof(Vec3) * primitive.morph_targets.size();
        DRFT_TRY(baking.budget.charge(part.copies.size(),
                                      vertices * vertex_bytes + 4 * primitive.indices.size() + sizeof(Part),
                                      "the baked meshes"));
    }
    for (Part& part : baking.parts) part.sole_user = users[&baking.primitive(part.node, part.primitive)] == 1;
    return {};
}

} // namespace

Status lay_out_parts(Baking& baking) {
    find_movers(baking);
    DRFT_TRY(list_occurrences(baking));
    const std::vector<std::int32_t> prototypes = find_prototypes(baking);
    // A node's copies that are instances of nothing share one part for each primitive.
    std::vector<std::int32_t> own_parts;
    for (std::size_t i = 0; i < prototypes.size(); ++i) {
        Occurrence& occurrence = baking.occurrences[i];
        if (i == 0 || baking.occurrences[i - 1].node != occurrence.node) own_parts.clear();
        if (!is_drawn(occurrence)) continue;
        if (prototypes[i] < 0) {
            own_parts.resize(std::max<std::size_t>(own_parts.size(), occurrence.primitive + 1), -1);
            std::int32_t& own = own_parts[occurrence.primitive];
            if (own < 0) own = add_part(baking, occurrence);
            occurrence.part = own;
            baking.parts[place_of(own)].copies.push_back(occurrence.matrix);
            continue;
        }
        const Occurrence& prototype = baking.occurrences[place_of(prototypes[i])];
        const bool is_first = &prototype == &occurrence;
        occurrence.part = is_first ? add_part(baking, occurrence) : prototype.part;
        Part& part = baking.parts[place_of(occurrence.part)];
        if (is_first) part.copies.push_back(occurrence.matrix);
        part.placements.push_back(is_first ? Mat4() : to_float(occurrence.matrix * inverse(prototype.matrix)));
        part.placement_nodes.push_back(occurrence.node);
    }
    return charge_and_find_sole_users(baking);
}

} // namespace drft::bake_detail
