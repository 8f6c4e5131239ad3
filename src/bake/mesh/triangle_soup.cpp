#include "bake/mesh/triangle_soup.hpp"

#include "bake/mesh/mesh_data.hpp"
#include "base/internal/try.hpp"

namespace drft::bake_detail {

Status TriangleSoup::add(BakeContext& context, IndexedTriangles triangles, const DMat4& matrix, const char* purpose) {
    DRFT_TRY(context.charge(3 * triangles.positions.size() + triangles.indices.size(), 4, purpose));
    return append(triangles, matrix, purpose);
}

Status TriangleSoup::append(IndexedTriangles triangles, const DMat4& matrix, const char* purpose) {
    if (positions.size() + triangles.positions.size() > UINT32_MAX)
        return Error(ErrorCode::limit_exceeded, "%s would have more than 2^32 vertices", purpose);
    const auto base = static_cast<std::uint32_t>(positions.size());
    const bool moves = matrix != DMat4();
    for (const Vec3 position : triangles.positions)
        positions.push_back(moves ? to_float(transform_point(matrix, to_double(position))) : position);
    if (!all_finite(floats_of(positions).subspan(3 * std::size_t{base})))
        return Error(ErrorCode::malformed, "a vertex of %s lies past the range of a float", purpose);
    const std::size_t second = determinant(matrix) < 0 ? 2 : 1;
    for (std::size_t i = 0; i < triangles.indices.size(); i += 3)
        for (const std::size_t corner : {i, i + second, i + 3 - second})
            indices.push_back(base + triangles.indices[corner]);
    return {};
}

} // namespace drft::bake_detail
