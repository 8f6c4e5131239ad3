#pragma once

#include <drft/anim/pose.hpp>

#include "format/internal/scene_records.hpp"

namespace drft::anim_detail {

/// A moment between two keys of a track, or held at an end.
struct KeyPair {
    std::size_t before, after;
    float fraction; ///< Of the later key, from 0 to 1.
    float seconds;  ///< From one to the other.
};

/// There is at least one time. They need not be in order, or finite.
KeyPair find_keys(std::span<const float> times, float seconds);
/// Spherical linear interpolation along the shorter arc, between rotations of unit length.
Quat slerp(Quat a, Quat b, float fraction);

format_detail::NodeTrack as_node_track(const Track& track, std::uint32_t node);
/// Sets the property that it is of. Its width is not 0, and for morph weights at most their number.
void sample_track(const format_detail::NodeTrack& track, float seconds, Transform& transform, std::span<float> weights);

inline Transform transform_of(const Node& node) {
    return {node.translation, node.rotation, node.scale};
}
inline Mat4 matrix_of(const Transform& transform) {
    return compose(transform.translation, normalize(transform.rotation), transform.scale);
}
/// Without any shear. It is `like` if the matrix is not finite; and its scale has the signs of `like`'s, but for that
/// of X where the matrix needs the other.
Transform decompose(const DMat4& matrix, const Transform& like);

} // namespace drft::anim_detail
