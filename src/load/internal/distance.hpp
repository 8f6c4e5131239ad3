#pragma once

#include <drft/base/math.hpp>

namespace drft::load_detail {

/// Along each axis, from a point to a box; infinite if the box is empty.
inline DVec3 gap_to(const Aabb& box, DVec3 point) {
    return max(max(to_double(box.min) - point, point - to_double(box.max)), DVec3{});
}

/// Leaves out the difference in height.
inline double horizontal_distance(const Aabb& box, DVec3 point) {
    const DVec3 gap = gap_to(box, point);
    return square_root(gap.x * gap.x + gap.z * gap.z);
}

} // namespace drft::load_detail
