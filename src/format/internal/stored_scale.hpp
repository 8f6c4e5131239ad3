#pragma once

#include <drft/base/math.hpp>

#include <span>

// A file stores vertices in world space, and nothing could grow them again from a node's scale of 0. So where NODE
// gives a node a scale of 0 along an axis, vertices are stored as if it had the largest that xANM's tracks give it.

namespace drft::format_detail {

/// `peak`, raised to the size of each key of a scale track. A cubic key's tangents do not count.
inline Vec3 peak_scale(Vec3 peak, std::span<const float> values, bool cubic) {
    for (std::size_t at = cubic ? 3 : 0; at + 3 <= values.size(); at += cubic ? 9 : 3)
        if (const Vec3 key = {values[at], values[at + 1], values[at + 2]}; is_finite(key)) peak = max(peak, abs(key));
    return peak;
}

template <class T>
Vector3<T> stored_scale(Vector3<T> scale, Vec3 peak) {
    for (std::size_t axis = 0; axis < 3; ++axis)
        if (scale[axis] == 0) scale[axis] = peak[axis];
    return scale;
}

} // namespace drft::format_detail
