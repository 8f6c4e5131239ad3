#include "anim/keyframes.hpp"

#include "base/internal/elementary.hpp"

#include <algorithm>
#include <cmath>

namespace drft::anim_detail {

KeyPair find_keys(std::span<const float> times, float seconds) {
    std::size_t before = 0;
    for (std::size_t end = times.size(); before + 1 < end;) {
        const std::size_t middle = (before + end) / 2;
        (times[middle] <= seconds ? before : end) = middle;
    }
    const std::size_t after = std::min(before + 1, times.size() - 1);
    const float gap = times[after] - times[before], into = seconds - times[before];
    return {before, after, gap > 0 && into > 0 ? std::min(1.0F, into / gap) : 0, gap};
}

Quat slerp(Quat a, Quat b, float fraction) {
    const double cosine = (a.x * b.x + a.y * b.y) + (a.z * b.z + a.w * b.w);
    double from = 1 - fraction, to = fraction;
    if (std::fabs(cosine) < 0.9999) {
        const double angle = arc_tangent(square_root(1 - cosine * cosine), std::fabs(cosine));
        from = sine_cosine(from * angle).sine;
        to = sine_cosine(to * angle).sine;
    }
    if (cosine < 0) to = -to;
    return to_float(
        normalize(DQuat{a.x * from + b.x * to, a.y * from + b.y * to, a.z * from + b.z * to, a.w * from + b.w * to}));
}

} // namespace drft::anim_detail
