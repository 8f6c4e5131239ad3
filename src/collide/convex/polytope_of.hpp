#pragma once

#include "collide/internal/view.hpp"

namespace drft::collide_detail {

inline constexpr std::uint16_t box_loop_starts[7] = {0, 4, 8, 12, 16, 20, 24};
inline constexpr std::uint8_t box_loops[24] = {1, 3, 7, 5, 0, 4, 6, 2, 2, 6, 7, 3, 0, 1, 5, 4, 4, 5, 7, 6, 0, 2, 3, 1};
inline constexpr PolytopeEdge box_edges[12] = {{1, 3, 0, 5}, {3, 7, 0, 2}, {7, 5, 0, 4}, {5, 1, 0, 3},
                                               {0, 4, 1, 3}, {4, 6, 1, 4}, {6, 2, 1, 2}, {2, 0, 1, 5},
                                               {6, 7, 2, 4}, {3, 2, 2, 5}, {0, 1, 3, 5}, {5, 4, 3, 4}};

DRFT_INLINE Vec3 box_corner(Vec3 low, Vec3 high, unsigned corner) {
    return {(corner & 1) != 0 ? high.x : low.x, (corner & 2) != 0 ? high.y : low.y, (corner & 4) != 0 ? high.z : low.z};
}
DRFT_INLINE Plane box_plane(Vec3 low, Vec3 high, std::size_t face) {
    Plane plane;
    plane.normal[face / 2] = face % 2 == 0 ? 1.0F : -1.0F;
    plane.distance = face % 2 == 0 ? high[face / 2] : -low[face / 2];
    return plane;
}

/// In double, so that a sliver's is as good as its corners.
DRFT_INLINE Vec3 triangle_normal(Vec3 a, Vec3 b, Vec3 c) {
    return to_float(normalize(cross(to_double(b) - to_double(a), to_double(c) - to_double(a)), DVec3{0, 1, 0}));
}

/// How far a disc of radius 1 reaches along x, y and z.
template <class T>
DRFT_INLINE Vector3<T> disc_extent(Vector3<T> axis) {
    const Vector3<T> squares = axis * axis;
    return {square_root(squares.y + squares.z), square_root(squares.x + squares.z), square_root(squares.x + squares.y)};
}

/// In the view's own frame. A box has only its min and max here.
DRFT_INLINE std::span<const Vec3> core_points(const ConvexView& view) {
    if (view.core == Core::polytope) return {view.polytope->points, view.polytope->point_count};
    return {view.points, view.core == Core::point ? 1U : view.core == Core::triangle ? 3U : 2U};
}

/// Whether the core has flat faces.
DRFT_INLINE bool has_faces(const ConvexView& view) {
    return view.core >= Core::box;
}

/// Roughly the core's diameter.
DRFT_INLINE float core_size(const ConvexView& view) {
    if (view.core == Core::point) return 0;
    const float first = length(view.points[1] - view.points[0]);
    const float second = view.core == Core::triangle ? length(view.points[2] - view.points[0]) : 2 * view.side_radius;
    return first > second ? first : second;
}

/// Any core as a polytope in the view's own frame, which borrows from the view. A segment is one edge between planes
/// without normals, and a cylinder is its axis.
class PolytopeOf : public Polytope {
public:
    explicit PolytopeOf(const ConvexView& view);
    PolytopeOf(const PolytopeOf&) = delete;
    PolytopeOf& operator=(const PolytopeOf&) = delete;

private:
    union {
        Vec3 corners_[8];
    };
    union {
        Plane planes_[6];
    };
};

} // namespace drft::collide_detail
