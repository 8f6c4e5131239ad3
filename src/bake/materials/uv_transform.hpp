#pragma once

#include <drft/base/math.hpp>

#include <compare>

namespace drft::bake_detail {

/// An affine map of texture coordinates.
struct UvTransform {
    double uu = 1, uv = 0, vu = 0, vv = 1, u0 = 0, v0 = 0;

    DVec2 operator()(DVec2 p) const { return {uu * p.x + uv * p.y + u0, vu * p.x + vv * p.y + v0}; }
    friend auto operator<=>(const UvTransform&, const UvTransform&) = default;
};

} // namespace drft::bake_detail
