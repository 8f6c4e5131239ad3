#pragma once

#include "bake/geometry/triangle_bvh.hpp"

#include <optional>

namespace drft::bake_detail {

/// A distance within which every point of `from`, and not only each corner, has a point of `to`. It is at least
/// `least`, which is positive and spares the work of finding smaller ones. Nothing if it would be more than `most`.
std::optional<double> bound_hausdorff_distance(std::span<const Triangle3d> from, const TriangleBvh& to, double least,
                                               double most);

/// Whether every point of `from` is shown to lie within `distance`, which is positive, of `to`. `used` is told of
/// triangles of `to` that are enough for that, each with its place in `from`, in order and perhaps more than once.
bool lies_within(std::span<const Triangle3d> from, const TriangleBvh& to, double distance,
                 FunctionRef<void(std::size_t, std::uint32_t)> used);

} // namespace drft::bake_detail
