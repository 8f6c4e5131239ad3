#pragma once

#include <drft/base/math.hpp>

#include <span>

// A file stores vertices in world space, and nothing could grow them again from a node's scale of 0. So where NODE
// gives a node a scale of 0 along an axis, vertices are stored as if it had the largest that xANM's tracks give it.

namespace drft::format_detail {

/// Raises `*peak_of(node)`, unless that is null, to the size of each key of the node's scale tracks. A cubic key's
/// tangents do not count. The clips are xANM's or a scene's.
template <class Clips, class PeakOf>
void gather_peak_scales(const Clips& clips, const PeakOf& peak_of) {
    for (const auto& clip : clips)
        for (const auto& track : clip.tracks) {
            Vec3* const peak = track.property == decltype(track.property)::scale ? peak_of(track.node) : nullptr;
            const bool cubic = track.interpolation == decltype(track.interpolation)::cubic;
            const std::span<const float> values = track.values;
            for (std::size_t at = cubic ? 3 : 0; peak != nullptr && at + 3 <= values.size(); at += cubic ? 9 : 3)
                if (const Vec3 key = {values[at], values[at + 1], values[at + 2]}; is_finite(key))
                    *peak = max(*peak, abs(key));
        }
}

template <class T>
Vector3<T> stored_scale(Vector3<T> scale, Vec3 peak) {
    for (std::size_t axis = 0; axis < 3; ++axis)
        if (scale[axis] == 0) scale[axis] = peak[axis];
    return scale;
}

} // namespace drft::format_detail
