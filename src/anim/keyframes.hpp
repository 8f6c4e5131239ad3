#pragma once

#include <drft/base/math.hpp>

#include <span>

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

} // namespace drft::anim_detail
