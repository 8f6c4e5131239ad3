#pragma once

#include "bake/collision/voxel_solid.hpp"

#include <optional>

namespace drft::bake_detail {

/// The part of a solid that lies behind some planes, in its grid's space.
struct Fragment {
    std::vector<Triangle3d> triangles;
    std::vector<SplitPlane> cuts;
    /// Where three cuts meet inside the solid. With the triangles' corners these span its hull.
    std::vector<DVec3> inner_corners;
};

ConvexHull hull_of(const Fragment& fragment, std::size_t max_corners = ConvexHull::max_corners);
/// What of the fragment lies behind the plane.
Fragment clip_fragment(const Fragment& fragment, const SplitPlane& plane, const VoxelSolid& solid);
/// The plane that does most to shrink the fragment's hulls, at once or with one more cut.
std::optional<SplitPlane> choose_split_plane(const Fragment& fragment, const ConvexHull& hull, const VoxelSolid& solid,
                                             Tasks& tasks);

} // namespace drft::bake_detail
