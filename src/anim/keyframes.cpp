// Cubic keys are a Hermite spline, as in glTF: with t from 0 to 1 over a gap of d seconds,
// v = (1 - h) v0 + h v1 + d t (1 - t) ((1 - t) out0 - t in1), where h = t^2 (3 - 2 t).

#include "anim/keyframes.hpp"

#include "base/internal/elementary.hpp"
#include "base/internal/frames.hpp"

#include <algorithm>
#include <cmath>

namespace drft::anim_detail {

using format_detail::Interpolation;
using format_detail::NodeProperty;
using format_detail::NodeTrack;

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

NodeTrack as_node_track(const Track& track, std::uint32_t node) {
    const NodeProperty property = track.property == TrackProperty::rotation ? NodeProperty::rotation
                                  : track.property == TrackProperty::scale  ? NodeProperty::scale
                                                                            : NodeProperty::translation;
    return {node, property, Interpolation::linear, track.times, track.values};
}

void sample_track(const NodeTrack& track, float seconds, Transform& transform, std::span<float> weights) {
    const std::size_t width = track.width();
    const KeyPair keys = find_keys(track.times, seconds);
    const auto stored = [&](std::size_t index, std::size_t component) {
        return track.values[index * width + component];
    };
    const auto value = [&, a = keys.before, b = keys.after, t = keys.fraction](std::size_t c) {
        if (track.interpolation == Interpolation::step) return stored(a, c);
        if (track.interpolation == Interpolation::linear) return stored(a, c) + (stored(b, c) - stored(a, c)) * t;
        const float rest = 1 - t, h = t * t * (3 - 2 * t);
        return (1 - h) * stored(3 * a + 1, c) + h * stored(3 * b + 1, c) +
               keys.seconds * t * rest * (rest * stored(3 * a + 2, c) - t * stored(3 * b, c));
    };
    const auto rotation = [&](std::size_t key) {
        return normalize(Quat{stored(key, 0), stored(key, 1), stored(key, 2), stored(key, 3)});
    };

    if (track.property == NodeProperty::morph_weights)
        for (std::size_t c = 0; c < width; ++c) weights[c] = std::isfinite(value(c)) ? value(c) : 0;
    else if (track.property != NodeProperty::rotation)
        (track.property == NodeProperty::scale ? transform.scale : transform.translation) =
            Vec3{value(0), value(1), value(2)};
    else if (track.interpolation == Interpolation::linear)
        transform.rotation = slerp(rotation(keys.before), rotation(keys.after), keys.fraction);
    else
        transform.rotation = normalize(Quat{value(0), value(1), value(2), value(3)});
}

Transform decompose(const DMat4& matrix, const Transform& like) {
    DVec3 scale;
    for (std::size_t axis = 0; axis < 3; ++axis)
        scale[axis] = length(matrix.column(axis)) * (like.scale[axis] < 0 ? -1 : 1);
    if (determinant(matrix) * (scale.x * scale.y * scale.z) < 0) scale.x = -scale.x;
    if (!is_finite(to_float(scale)) || !is_finite(to_float(matrix.column(3)))) return like;
    const bool is_flat = scale.x * scale.y * scale.z == 0;
    const Quat rotation =
        is_flat ? like.rotation : to_float(RigidFrame::of(matrix * compose(DVec3{}, DQuat{}, scale)).rotation);
    return {to_float(matrix.column(3)), rotation, to_float(scale)};
}

} // namespace drft::anim_detail
