#pragma once

#include "bake/geometry/triangle_bvh.hpp"

#include <optional>

namespace drft::bake_detail {

/// A distance within which every point of `from`, and not only each corner, has a point of `to`. It is at least
/// `least`, which is positive and spares the work of finding smaller ones. Nothing if it would be more than `most`.
std::optional<double> bound_hausdorff_distance(std::span<const Triangle3d> from, const TriangleBvh& to, double least,
                                               double most);

} // namespace drft::bake_detail
