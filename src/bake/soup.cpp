#include "bake/soup.hpp"

#include "base/try.hpp"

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

} // namespace drft::bake_detail
