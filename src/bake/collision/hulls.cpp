#include "bake/collision/hulls.hpp"

#include "bake/collision/convex_decomposition.hpp"
#include "bake/mesh/operations.hpp"
#include "bake/mesh/source_triangles.hpp"
#include "base/internal/try.hpp"

namespace drft::bake_detail {
namespace {

using PointList = std::vector<Vec3>;

/// The distinct points that triangles use.
PointList used_points(const TriangleSoup& soup) {
    const std::vector<std::uint32_t> firsts = position_remap(soup.positions);
    std::vector<bool> taken(firsts.size());
    PointList points;
    for (const std::uint32_t index : soup.indices) {
        if (!taken[firsts[index]]) points.push_back(soup.positions[index]);
        taken[firsts[index]] = true;
    }
    return points;
}

Result<PointList> convex_hull_of(const TriangleSoup& soup) {
    PointList points = used_points(soup);
    if (points.size() <= max_stored_hull_points) return points;
    DRFT_TRY_ASSIGN(Decomposition single, decompose_convex(soup, {.resolution = 16, .max_hulls = 1}));
    return std::move(single.hulls.front().points);
}

/// One hull for each copy of a mesh that is named as one.
Result<std::vector<PointList>> authored_hulls(BakeContext& context, const MeshLayout& layout) {
    std::vector<PointList> hulls;
    TriangleSoup soup;
    for (const PrimitiveInstance& instance : layout.instances) {
        if (instance.role != CollisionRole::hull) continue;
        DRFT_TRY(add_to_soup(context, layout, instance, "the collision", soup));
        if (instance.primitive + 1 < layout.mesh_of(instance.node).primitives.size()) continue;
        DRFT_TRY_ASSIGN(hulls.emplace_back(), convex_hull_of(std::exchange(soup, {})));
    }
    return hulls;
}

Result<std::vector<PointList>> generated_hulls(BakeContext& context, const MeshLayout& layout, BakeCollider collider,
                                               std::uint32_t max_hulls) {
    TriangleSoup soup;
    for (const PrimitiveInstance& instance : layout.instances)
        if (instance.submesh >= 0) DRFT_TRY(add_to_soup(context, layout, instance, "the collision", soup));
    std::vector<PointList> hulls;
    if (collider == BakeCollider::box) {
        Aabb box;
        for (const std::uint32_t index : soup.indices) box = merge(box, soup.positions[index]);
        PointList& corners = hulls.emplace_back();
        for (unsigned i = 0; i < 8; ++i) corners.push_back(corner_of(box, i));
        return hulls;
    }
    DRFT_TRY_ASSIGN(Decomposition result, decompose_convex(soup, {.max_hulls = max_hulls, .tasks = &context.tasks()}));
    context.note(SceneNoteKind::choice,
                 "the convex decomposition has %zu hull%s, with an error of %.3g (cells of %.3g), bloat %.1f%% and "
                 "coverage %.1f%%",
                 result.hulls.size(), result.hulls.size() == 1 ? "" : "s", result.error, result.cell_size,
                 100 * result.bloat, 100 * result.coverage);
    for (DecomposedHull& hull : result.hulls) hulls.push_back(std::move(hull.points));
    return hulls;
}

} // namespace

Result<CollisionHulls> bake_hulls(BakeContext& context, const MeshLayout& layout, BakeCollider collider,
                                  std::uint32_t max_hulls) {
    if (collider != BakeCollider::none) {
        context.begin("collision");
        if (layout.submeshes.empty())
            return Error(ErrorCode::unsupported, "it has no triangles to make a collider from");
    }
    CollisionHulls hulls;
    DRFT_TRY_ASSIGN(hulls.points, authored_hulls(context, layout));
    if (collider == BakeCollider::box || collider == BakeCollider::hull) {
        if (hulls.points.empty()) {
            DRFT_TRY_ASSIGN(hulls.points, generated_hulls(context, layout, collider, max_hulls));
        } else {
            context.note(SceneNoteKind::choice, "the model's own UCX_ hulls are used in place of generated ones");
        }
    }
    for (const PointList& points : hulls.points) hulls.views.push_back({points});
    return hulls;
}

} // namespace drft::bake_detail
