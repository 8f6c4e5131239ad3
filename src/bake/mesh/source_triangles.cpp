#include "bake/mesh/source_triangles.hpp"

#include "base/internal/try.hpp"

namespace drft::bake_detail {
namespace {

/// Before the instance's matrix.
IndexedTriangles triangles_at_rest(const MeshLayout& layout, const PrimitiveInstance& instance,
                                   std::vector<Vec3>& morphed) {
    const auto weight_of = [&](std::size_t target) { return layout.graph.rest_weight(instance.node, target); };
    return morphed_triangles(layout.primitive(instance.node, instance.primitive), weight_of, morphed);
}

} // namespace

DMat4 matrix_at_rest(const MeshLayout& layout, const PrimitiveInstance& instance) {
    const auto found = layout.graph.to_rest.find(instance.node);
    const bool is_skinned = instance.submesh >= 0 && layout.submeshes[to_index(instance.submesh)].skin >= 0;
    return found == layout.graph.to_rest.end() || is_skinned ? instance.matrix : found->second * instance.matrix;
}

IndexedTriangles morphed_triangles(const ScenePrimitive& primitive, FunctionRef<float(std::size_t)> weight_of,
                                   std::vector<Vec3>& morphed) {
    for (std::size_t i = 0; i < primitive.morph_targets.size(); ++i) {
        const float weight = weight_of(i);
        if (weight == 0) continue;
        if (morphed.empty()) morphed = primitive.positions;
        const std::vector<Vec3>& deltas = primitive.morph_targets[i].positions;
        for (std::size_t v = 0; v < deltas.size(); ++v) morphed[v] += deltas[v] * weight;
    }
    return {morphed.empty() ? primitive.positions : morphed, primitive.indices};
}

Status add_to_soup(BakeContext& context, const MeshLayout& layout, const PrimitiveInstance& instance,
                   const char* purpose, TriangleSoup& soup, const DMat4& then) {
    std::vector<Vec3> morphed;
    return soup.add(context, triangles_at_rest(layout, instance, morphed), then * matrix_at_rest(layout, instance),
                    purpose);
}

Status visit_drawn_triangles(const MeshLayout& layout, FunctionRef<bool(IndexedTriangles)> visit) {
    TriangleSoup soup;
    for (const PrimitiveInstance& instance : layout.instances) {
        if (instance.submesh < 0) continue;
        std::vector<Vec3> morphed;
        soup.positions.clear();
        soup.indices.clear();
        DRFT_TRY(soup.append(triangles_at_rest(layout, instance, morphed), matrix_at_rest(layout, instance), "a mesh"));
        if (!visit(soup)) break;
    }
    return {};
}

Status fill_bins(BakeContext& context, const MeshLayout& layout, FunctionRef<bool(const PrimitiveInstance&)> chosen,
                 TriangleBins& bins) {
    for (const PrimitiveInstance& instance : layout.instances) {
        if (!chosen(instance)) continue;
        std::vector<Vec3> morphed;
        const IndexedTriangles triangles = triangles_at_rest(layout, instance, morphed);
        if (!morphed.empty()) bins.own(std::move(morphed));
        DRFT_TRY(context.charge(triangles.indices.size() / 3, 8, "the copies of a mesh's triangles"));
        DRFT_TRY(bins.add({triangles, matrix_at_rest(layout, instance),
                           instance.submesh < 0 ? UINT32_MAX : layout.submeshes[to_index(instance.submesh)].material,
                           instance.two_sided}));
    }
    return bins.build_index();
}

} // namespace drft::bake_detail
