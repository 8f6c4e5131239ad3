#include "bake/soup.hpp"

#include "base/internal/try.hpp"

namespace drft::bake_detail {

Status Soup::add(Baking& baking, Surface piece, const DMat4& matrix, const char* purpose) {
    DRFT_TRY(baking.budget.charge(3 * piece.positions.size() + piece.indices.size(), 4, purpose));
    if (positions.size() + piece.positions.size() > UINT32_MAX)
        return Error(ErrorCode::limit_exceeded, "%s would have more than 2^32 vertices", purpose);
    const auto base = static_cast<std::uint32_t>(positions.size());
    const bool moves = matrix != DMat4();
    for (const Vec3 position : piece.positions)
        positions.push_back(moves ? to_float(transform_point(matrix, to_double(position))) : position);
    if (!all_finite(floats_of(positions).subspan(3 * std::size_t{base})))
        return Error(ErrorCode::malformed, "a vertex of %s lies past the range of a float", purpose);
    const std::size_t second = determinant(matrix) < 0 ? 2 : 1;
    for (std::size_t i = 0; i < piece.indices.size(); i += 3)
        for (const std::size_t corner : {i, i + second, i + 3 - second})
            indices.push_back(base + piece.indices[corner]);
    return {};
}

Surface surface_at_rest(Baking& baking, const Occurrence& occurrence, std::vector<Vec3>& morphed) {
    const ScenePrimitive& primitive = baking.primitive(occurrence.node, occurrence.primitive);
    for (std::size_t i = 0; i < primitive.morph_targets.size(); ++i) {
        const float weight = baking.rest_weight(occurrence.node, i);
        if (weight == 0) continue;
        if (morphed.empty()) morphed = primitive.positions;
        const std::vector<Vec3>& deltas = primitive.morph_targets[i].positions;
        for (std::size_t v = 0; v < deltas.size(); ++v) morphed[v] += deltas[v] * weight;
    }
    return {morphed.empty() ? primitive.positions : morphed, primitive.indices};
}

bool collides_as_triangles(const Baking& baking, const Occurrence& occurrence) {
    if (occurrence.role == CollisionRole::none) return baking.options.collider == BakeCollider::mesh;
    return occurrence.role != CollisionRole::hull;
}

} // namespace drft::bake_detail
