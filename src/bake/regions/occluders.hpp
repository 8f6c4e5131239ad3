#pragma once

#include "bake/geometry/grid.hpp"

#include <optional>

namespace drft::bake_detail {

/// A box that lies wholly within a solid.
struct Occluder {
    DAabb box;
    /// The solid is open below, in the level plane of this height, so the box hides things only if it stands on ground.
    std::optional<double> open_floor;
};

/// One for each solid that the triangles close, with its fronts outward, if it holds a box of two sides that long.
/// Equal positions have one index.
std::vector<Occluder> find_occluders(const IndexedTriangles& surface, double least_side);

/// The same within a moved solid, as far as an upright box can be.
std::optional<Occluder> move_occluder(const Occluder& occluder, const DMat4& matrix, double least_side);

} // namespace drft::bake_detail
