#pragma once

#include <drft/base/math.hpp>

#include <algorithm>
#include <optional>

namespace drft::physics_detail {

/// In shares of the step.
struct TimeWindow {
    float first = 0, last = 1;
};

/// When a ball that moves by `translation` may touch another, which starts at `offset` from it.
DRFT_INLINE std::optional<TimeWindow> balls_meet(Vec3 offset, Vec3 translation, float radii) {
    const float inverse = 1 / (dot(translation, translation) + 1e-18F), middle = dot(offset, translation) * inverse;
    const Vec3 nearest = offset - translation * middle;
    const float wide = 1.001F * radii + 1e-6F * max_component(abs(offset)), spare = wide * wide - dot(nearest, nearest);
    if (spare < 0) return {};
    const float half = square_root(spare * inverse);
    if (middle - half > 1 || middle + half < 0) return {};
    return TimeWindow{std::max(middle - half, 0.0F), std::min(middle + half, 1.0F)};
}

} // namespace drft::physics_detail
