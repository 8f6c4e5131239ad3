#pragma once

#include <drft/base/math.hpp>

#include "base/internal/elementary.hpp"

namespace drft::collide_detail {

/// The exponential map: the rotation by a rotation vector, which is an axis times an angle.
DRFT_INLINE Quat rotation_by(Vec3 rotation) {
    const float x = dot(rotation, rotation) / 4;
    // Taylor series of sin(a / 2) / a and cos(a / 2), which hold up to half a turn.
    float sine = 0.5F - x * (1 / 12.0F - x * (1 / 240.0F - x * (1 / 10080.0F - x * (1 / 725760.0F))));
    float cosine = 1 - x * (0.5F - x * (1 / 24.0F - x * (1 / 720.0F - x * (1 / 40320.0F))));
    if (x > 2.5F) [[unlikely]] {
        const double angle = length(to_double(rotation));
        const SineCosine half = sine_cosine(angle / 2);
        sine = static_cast<float>(half.sine / angle);
        cosine = static_cast<float>(half.cosine);
    }
    return {rotation.x * sine, rotation.y * sine, rotation.z * sine, cosine};
}

} // namespace drft::collide_detail
