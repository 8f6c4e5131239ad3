#include "bake/collision/hulls.hpp"

#include "bake/collision/convex_decomposition.hpp"
#include "bake/geometry/vertex_clustering.hpp"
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
        if (instance.role != CollisionRole::hull || !instance.is_scenery) continue;
        DRFT_TRY(add_to_soup(context, layout, instance, "the collision", soup));
        if (instance.primitive + 1 < layout.mesh_of(instance.node).primitives.size()) continue;
        DRFT_TRY_ASSIGN(hulls.emplace_back(), convex_hull_of(std::exchange(soup, {})));
    }
    return hulls;
}

/// The decomposition takes about 350 bytes a triangle, and sees no detail finer than a 64th of the model.
constexpr std::size_t most_decomposed_triangles = 250'000;

/// All that is drawn, clustered on as fine a grid as keeps it small.
Result<VertexClustering> clustered_surface(const MeshLayout& layout, const DAabb& bounds) {
    for (std::size_t cells = 512;; cells /= 2) {
        VertexClustering clustering(bounds, cells);
        bool fits = true;
        DRFT_TRY(visit_drawn_triangles(layout, [&](IndexedTriangles surface) {
            clustering.add(surface);
            return fits = cells == 64 || clustering.triangles().indices.size() <= 3 * most_decomposed_triangles;
        }));
        if (fits) return clustering;
    }
}

Result<Decomposition> decompose_drawn(BakeContext& context, const MeshLayout& layout, const DAabb& bounds,
                                      std::size_t triangles, std::uint32_t max_hulls) {
    const DecomposeOptions options = {.max_hulls = max_hulls, .tasks = &context.tasks()};
    if (triangles > most_decomposed_triangles && max_component(extent(bounds)) > 0) {
        DRFT_TRY_ASSIGN(const VertexClustering clustering, clustered_surface(layout, bounds));
        DRFT_TRY(context.charge(clustering.triangles().indices.size(), 120, "the collision"));
        return decompose_convex(clustering.triangles(), options);
    }
    TriangleSoup soup;
    for (const PrimitiveInstance& instance : layout.instances)
        if (instance.submesh >= 0) DRFT_TRY(add_to_soup(context, layout, instance, "the collision", soup));
    return decompose_convex(soup, options);
}

Result<std::vector<PointList>> generated_hulls(BakeContext& context, const MeshLayout& layout, BakeCollider collider,
                                               std::uint32_t max_hulls) {
    DAabb bounds;
    std::size_t triangles = 0;
    DRFT_TRY(visit_drawn_triangles(layout, [&](IndexedTriangles surface) {
        bounds = merge(bounds, bounds_of(surface));
        triangles += surface.indices.size() / 3;
        return true;
    }));
    std::vector<PointList> hulls;
    if (collider == BakeCollider::box) {
        PointList& corners = hulls.emplace_back();
        for (unsigned i = 0; i < 8; ++i) corners.push_back(to_float(corner_of(bounds, i)));
        return hulls;
    }
    DRFT_TRY_ASSIGN(Decomposition result, decompose_drawn(context, layout, bounds, triangles, max_hulls));
    context.note(SceneNoteKind::choice,
                 "the hulls have an error of up to %.2g, which is how far one may reach into empty space%s",
                 result.error + result.cell_size,
                 result.hulls.size() < max_hulls ? ""
                 : max_hulls < max_stored_hulls  ? "; --collider hull:32 or mesh is closer"
                                                 : "; --collider mesh is exact");
    if (result.coverage < 0.95)
        context.note(SceneNoteKind::warning,
                     "the hulls leave out %.0f%% of the model's volume; --collider mesh is exact",
                     100 * (1 - result.coverage));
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
