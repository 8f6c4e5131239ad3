#pragma once

#include "bake/geometry/solid.hpp"

#include <optional>

namespace drft::bake_detail {

/// The part of a solid that lies behind some planes, in its grid's space.
struct Piece {
    std::vector<Corners> triangles;
    std::vector<CutPlane> cuts;
    /// Where three cuts meet inside the solid. With the triangles' corners these span the piece's hull.
    std::vector<DVec3> inner_corners;
};

Hull hull_of(const Piece& piece, std::size_t max_corners = Hull::max_corners);
/// What of the piece lies behind the plane.
Piece cut_piece(const Piece& piece, const CutPlane& plane, const Solid& solid);
/// The plane that does most to shrink the piece's hulls, at once or with one more cut.
std::optional<CutPlane> choose_cut(const Piece& piece, const Hull& hull, const Solid& solid, Tasks& tasks);

} // namespace drft::bake_detail
