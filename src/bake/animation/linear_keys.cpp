// Resamples a track to linear keys. A step becomes two keys one ulp apart. A cubic Hermite segment of duration d,
//     p(t) = s^2 ((1 + 2t) p0 + t d m0) + t^2 ((1 + 2s) p1 - s d m1),  s = 1 - t,
// is halved adaptively until a straight line matches it at three interior points.

#include "bake/animation/linear_keys.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace drft::bake_detail {
namespace {

using Value = std::array<double, 4>;

class TrackResampler {
public:
    TrackResampler(const SceneTrack& source, SceneTrack& out)
        : source_(source), out_(out), width_(source.property == SceneProperty::rotation ? 4 : 3) {}

    void resample_steps() {
        for (std::size_t key = 0; key < source_.times.size(); ++key) {
            const float time = source_.times[key], just_before = std::nextafter(time, -INFINITY);
            if (key > 0 && just_before > source_.times[key - 1] && run(key) != run(key - 1))
                add(just_before, run(key - 1));
            add(time, run(key));
        }
    }

    void resample_cubic() {
        add(source_.times[0], finish(run(1)));
        for (key_ = 0; key_ + 1 < source_.times.size(); ++key_) {
            double travel = 0;
            for (const double t : {0.25, 0.5, 0.75, 1.0}) travel = std::max(travel, distance(at(0), at(t)));
            tolerance_ = width_ == 4 ? 1e-4 : 2e-4 * travel;
            subdivide(0, 1, 0);
        }
    }

private:
    static constexpr int max_depth = 7;

    Value run(std::size_t index) const {
        Value value = {};
        std::copy_n(&source_.values[index * width_], width_, value.begin());
        return value;
    }

    Value finish(Value value) const {
        if (width_ == 3) return value;
        const DQuat unit = normalize(DQuat{value[0], value[1], value[2], value[3]});
        return {unit.x, unit.y, unit.z, unit.w};
    }

    static double distance(const Value& a, const Value& b) {
        double most = 0;
        for (std::size_t i = 0; i < 4; ++i) most = std::max(most, std::fabs(a[i] - b[i]));
        return most;
    }

    double span() const { return double{source_.times[key_ + 1]} - source_.times[key_]; }

    /// The Hermite curve of the present segment, for t from 0 to 1.
    Value at(double t) const {
        const Value from = run(3 * key_ + 1), out_tangent = run(3 * key_ + 2), in_tangent = run(3 * key_ + 3),
                    to = run(3 * key_ + 4);
        const double s = 1 - t;
        Value value;
        for (std::size_t i = 0; i < 4; ++i)
            value[i] = s * s * ((1 + 2 * t) * from[i] + t * span() * out_tangent[i]) +
                       t * t * ((1 + 2 * s) * to[i] - s * span() * in_tangent[i]);
        return finish(value);
    }

    bool is_straight(double begin, double end) const {
        const Value from = at(begin), to = at(end);
        // Over a short arc, a normalised blend is the spherical one that a player uses.
        if (width_ == 4 && distance(from, to) > 0.1) return false;
        return std::ranges::all_of(std::array{0.25, 0.5, 0.75}, [&](double t) {
            Value blend;
            for (std::size_t i = 0; i < 4; ++i) blend[i] = from[i] + (to[i] - from[i]) * t;
            return distance(finish(blend), at(begin + (end - begin) * t)) <= tolerance_ + 1e-9;
        });
    }

    void subdivide(double begin, double end, int depth) {
        if (depth < max_depth && span() > 0 && !is_straight(begin, end)) {
            subdivide(begin, (begin + end) / 2, depth + 1);
            subdivide((begin + end) / 2, end, depth + 1);
        } else {
            add(end == 1 ? source_.times[key_ + 1] : static_cast<float>(source_.times[key_] + span() * end), at(end));
        }
    }

    void add(float time, const Value& value) {
        out_.times.push_back(time);
        for (std::size_t i = 0; i < width_; ++i) out_.values.push_back(static_cast<float>(value[i]));
    }

    const SceneTrack& source_;
    SceneTrack& out_;
    const std::size_t width_;
    std::size_t key_ = 0;
    double tolerance_ = 0;
};

} // namespace

SceneTrack to_linear_keys(SceneTrack track) {
    if (track.interpolation == SceneInterpolation::linear) return track;
    SceneTrack linear = {.node = track.node, .property = track.property};
    TrackResampler resampler(track, linear);
    if (track.interpolation == SceneInterpolation::step)
        resampler.resample_steps();
    else
        resampler.resample_cubic();
    return linear;
}

} // namespace drft::bake_detail
