#include "collide/set/swept_body.hpp"

namespace drft::collide_detail {

Error body_error(const SweptBody& body) {
    const auto refuse = [](const char* what, const char* rule, DVec3 value) {
        return Error(ErrorCode::invalid_argument, "a swept body's %s must be %s, not (%g, %g, %g)", what, rule, value.x,
                     value.y, value.z);
    };
    const DVec3 half = body.half_extents;
    if (!is_finite(body.position)) return refuse("position", "finite", body.position);
    if (!is_finite(half) || !(half.x > 0 && half.y > 0 && half.z > 0))
        return refuse("half extents", "positive and finite", half);
    if (!is_finite(body.up) || body.up == DVec3{}) return refuse("up", "a finite direction", body.up);
    if (!is_finite(body.forward)) return refuse("forward", "finite", body.forward);
    for (std::size_t i = 0; i < body.parts.size(); ++i) {
        if (!body.parts[i].shape) return Error(ErrorCode::invalid_argument, "part %zu of a swept body has no shape", i);
        if (!is_finite(body.parts[i].offset)) return refuse("part offsets", "finite", body.parts[i].offset);
    }
    return Error(ErrorCode::invalid_argument, "a swept body's pivot must be finite, not %g", body.pivot_y);
}

double exit_distance(const ConvexView& body, const ConvexView& obstacle, DVec3 direction) {
    const Vec3 forward = to_float(direction);
    const double beyond = dot(support(obstacle, forward) - support(body, -forward), forward) + 0.01;
    if (beyond <= 0) return 0;
    const auto impact = cast(moved(body, direction * beyond), direction * -beyond, obstacle);
    return impact ? beyond * (1 - impact->fraction) : 0;
}

} // namespace drft::collide_detail
