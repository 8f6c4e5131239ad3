#include <drft/collide/triangle_mesh.hpp>

#include "bake/geometry/decompose.hpp"
#include "bake/regions/regions.hpp"
#include "bake/soup.hpp"
#include "base/internal/try.hpp"

#include <algorithm>

namespace drft::bake_detail {
namespace {

constexpr std::uint16_t no_material = UINT16_MAX;

using Hull = std::vector<Vec3>;

Status add_occurrence(Baking& baking, const Occurrence& occurrence, Soup& soup) {
    std::vector<Vec3> morphed;
    return soup.add(baking, surface_at_rest(baking, occurrence, morphed), occurrence.matrix, "the collision");
}

/// The distinct points that triangles use.
Hull used_points(const Soup& soup) {
    const std::vector<std::uint32_t> firsts = first_at_position(soup.positions);
    std::vector<bool> taken(firsts.size());
    Hull points;
    for (const std::uint32_t index : soup.indices) {
        if (!taken[firsts[index]]) points.push_back(soup.positions[index]);
        taken[firsts[index]] = true;
    }
    return points;
}

Result<Hull> convex_hull_of(const Soup& soup) {
    Hull points = used_points(soup);
    if (points.size() <= max_stored_hull_points) return points;
    DRFT_TRY_ASSIGN(Decomposition single, decompose_convex(soup, {.resolution = 16, .max_hulls = 1}));
    return std::move(single.parts.front().points);
}

/// One hull for each copy of a mesh that is named as one. Those that do not fit the container collide as triangles.
Result<std::vector<Hull>> authored_hulls(Baking& baking) {
    std::vector<Hull> hulls;
    Soup soup;
    for (Occurrence& occurrence : baking.occurrences) {
        if (occurrence.role != CollisionRole::hull) continue;
        if (hulls.size() == max_stored_hulls) {
            occurrence.role = CollisionRole::triangles;
            baking.note(SceneNoteKind::warning,
                        "a UCX_ mesh past the 32 hulls that a file holds collides as triangles");
            continue;
        }
        DRFT_TRY(add_occurrence(baking, occurrence, soup));
        const SceneMesh& mesh = baking.scene.meshes[place_of(baking.scene.nodes[occurrence.node].mesh)];
        if (occurrence.primitive + 1 < mesh.primitives.size()) continue;
        DRFT_TRY_ASSIGN(hulls.emplace_back(), convex_hull_of(std::exchange(soup, {})));
    }
    return hulls;
}

Status add_generated_hulls(Baking& baking, std::vector<Hull>& hulls) {
    Soup soup;
    for (const Occurrence& occurrence : baking.occurrences)
        if (occurrence.part >= 0) DRFT_TRY(add_occurrence(baking, occurrence, soup));
    if (baking.options.collider == BakeCollider::box) {
        Aabb box;
        for (const std::uint32_t index : soup.indices) box = merge(box, soup.positions[index]);
        Hull& corners = hulls.emplace_back();
        for (unsigned i = 0; i < 8; ++i) corners.push_back(corner_of(box, i));
        return {};
    }
    DRFT_TRY_ASSIGN(Decomposition result,
                    decompose_convex(soup, {.max_hulls = baking.options.max_hulls, .tasks = baking.options.tasks}));
    baking.note(SceneNoteKind::choice,
                "the convex decomposition has %zu hull%s, with an error of %.3g (cells of %.3g), bloat %.1f%% and "
                "coverage %.1f%%",
                result.parts.size(), result.parts.size() == 1 ? "" : "s", result.error, result.cell_size,
                100 * result.bloat, 100 * result.coverage);
    for (ConvexPart& part : result.parts) hulls.push_back(std::move(part.points));
    return {};
}

Status bake_hulls(Baking& baking) {
    DRFT_TRY_ASSIGN(std::vector<Hull> hulls, authored_hulls(baking));
    const BakeCollider wanted = baking.options.collider;
    if (wanted == BakeCollider::box || wanted == BakeCollider::hull) {
        if (hulls.empty())
            DRFT_TRY(add_generated_hulls(baking, hulls));
        else
            baking.note(SceneNoteKind::choice, "the model's own UCX_ hulls are used in place of generated ones");
    }
    std::vector<HullPoints> views;
    for (const Hull& hull : baking.keep(std::move(hulls))) views.push_back({hull});
    baking.report.hulls = views.size();
    baking.asset.colliders = baking.keep(std::move(views));
    return {};
}

Status bake_triangle_mesh(Baking& baking) {
    // A triangle's material is its MATL ordinal or, past what 16 bits hold, the first that is alike.
    std::vector<std::uint16_t> first_with_look(baking.looks.size(), no_material), materials;
    for (std::size_t i = std::min<std::size_t>(baking.parts.size(), no_material); i-- > 0;)
        first_with_look[baking.parts[i].look] = static_cast<std::uint16_t>(i);

    Soup soup;
    for (const Occurrence& occurrence : baking.occurrences) {
        if (!collides_as_triangles(baking, occurrence)) continue;
        DRFT_TRY(add_occurrence(baking, occurrence, soup));
        const std::int32_t part = occurrence.part;
        materials.resize(soup.indices.size() / 3, part < 0 ? no_material
                                                  : part < no_material
                                                      ? static_cast<std::uint16_t>(part)
                                                      : first_with_look[baking.parts[place_of(part)].look]);
    }
    if (materials.empty()) return {};
    Result<TriangleMesh> mesh = TriangleMesh::build(soup.positions, soup.indices, {.materials = materials});
    if (!mesh) return mesh.error().within("the collision mesh");
    baking.report.collision_triangles = materials.size();
    baking.add_extension("xCOL", baking.keep(std::move(*mesh)).bytes(), ChunkPlace::end, 64);
    return {};
}

} // namespace

Status bake_collision(Baking& baking) {
    if (baking.options.collider != BakeCollider::none) {
        baking.begin("collision");
        if (baking.parts.empty()) return Error(ErrorCode::unsupported, "it has no triangles to make a collider from");
    }
    DRFT_TRY(bake_hulls(baking));
    return baking.regions != nullptr ? cut_collision(baking) : bake_triangle_mesh(baking);
}

} // namespace drft::bake_detail
