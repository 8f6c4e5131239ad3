// Turns a motion into linear keys. Euler angles, pivots, layers and weighted tangents have no form in a scene's tracks,
// so the motion is evaluated at every key of its curves, and each span between two is halved until a straight line
// follows it. A jump becomes two keys a moment apart.

#include "import/fbx/sampler.hpp"

#include <algorithm>
#include <cmath>

namespace drft::import_detail::fbx {
namespace {

/// Keys this close are a motion that was baked frame by frame. Between them Euler angles may flip, and mean nothing.
constexpr double baked_frame_seconds = 1 / 23.9;
constexpr double finest_seconds = 1.0 / 240;
/// Of a quaternion's components, which is about 0.06 degrees; and of how far other values go within a span.
constexpr double sampling_tolerance = 5e-4;
/// Golden sections, so that no whole number of turns looks like standing still.
constexpr double probe_fractions[] = {0.1909830056, 0.3819660113, 0.7639320225};

using Sample = std::vector<double>;

class Sampler {
public:
    Sampler(const Document& document, const Take& take, const Motion& motion)
        : budget_(document.budget), rate_(document.ticks_per_second), take_(take), motion_(motion),
          turns_(motion.property == SceneProperty::rotation) {
        track_.property = motion.property;
    }

    SceneTrack sample() {
        const std::vector<Knot> knots = find_knots();
        double from_tick = take_.start;
        Sample from = at(from_tick);
        add(from_tick, from);
        const auto advance = [&](double tick) {
            if (tick <= from_tick) return;
            Sample to = at(tick);
            follow(from_tick, from, tick, to);
            from_tick = tick;
            from = std::move(to);
        };
        for (std::size_t i = 0; i < knots.size(); ++i) {
            const double tick = knots[i].tick;
            if (!knots[i].jumps) {
                advance(tick);
                continue;
            }
            // The value at the jump is held for a moment on each side, so that a rounded time still finds it.
            const double moment = std::max(1e-5 * rate_, 0x1p-22 * (tick - take_.start));
            const double room = i + 1 < knots.size() ? (knots[i + 1].tick - tick) / 4 : 0;
            advance(tick - 2 * moment);
            const Sample there = at(tick);
            add(std::max(tick - moment, from_tick), there);
            add(tick + std::min(moment, room), there);
            from_tick = tick + std::min(2 * moment, 2 * room);
            from = at(from_tick);
            add(from_tick, from);
        }
        if (!moved_) track_.times = track_.values = {};
        return std::move(track_);
    }

private:
    /// In order, each once, and ending with the take's end.
    std::vector<Knot> find_knots() {
        std::vector<const Curve*> curves;
        steps_ = static_cast<double>(motion_.rest.size());
        for (const Signal* signal : motion_.signals) steps_ += static_cast<double>(signal->add_curves(curves));
        std::vector<Knot> knots = {{take_.stop, false}};
        for (const Curve* curve : curves) curve->add_knots(take_.start, take_.stop, knots, budget_);
        std::ranges::sort(knots, {}, [](const Knot& knot) { return std::pair(knot.tick, !knot.jumps); });
        knots.erase(std::unique(knots.begin(), knots.end(), [](Knot a, Knot b) { return a.tick == b.tick; }),
                    knots.end());
        return knots;
    }

    Sample at(double tick) {
        budget_.spend(steps_);
        Sample value(motion_.rest.size());
        motion_.evaluate(tick, value);
        if (!std::ranges::all_of(value, [](double x) { return std::abs(x) < 1e38; }))
            throw Error(ErrorCode::malformed, "it goes beyond the range of 32-bit floats");
        return value;
    }

    /// -1 if b is the farther from a of a turn's two quaternions; otherwise 1.
    double side(const Sample& a, const Sample& b) const {
        return turns_ && a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3] < 0 ? -1 : 1;
    }

    double distance(const Sample& a, const Sample& b) const {
        const double sign = side(a, b);
        double most = 0;
        for (std::size_t i = 0; i < a.size(); ++i) most = std::max(most, std::abs(a[i] - sign * b[i]));
        return most;
    }

    /// What rounding to floats may change, as keys were.
    double rounding(const Sample& value) const {
        double most = 1e-3;
        for (const double x : value) most = std::max(most, std::abs(x));
        return 1e-6 * most;
    }

    void follow(double begin, const Sample& from, double end, const Sample& to) {
        if (end - begin <= baked_frame_seconds * rate_ && (!turns_ || distance(from, to) < 0.5)) return add(end, to);
        double travel = distance(from, to);
        for (const double fraction : probe_fractions)
            travel = std::max(travel, distance(from, at(begin + (end - begin) * fraction)));
        subdivide(begin, from, end, to, turns_ ? sampling_tolerance : sampling_tolerance * travel + rounding(from));
    }

    bool is_straight(double begin, const Sample& from, double end, const Sample& to, double tolerance) {
        // Over a short arc, a normalised blend is the spherical one that a player uses.
        if (turns_ && distance(from, to) > 0.2) return false;
        const double sign = side(from, to);
        Sample blend(from.size());
        for (const double t : probe_fractions) {
            double square = 0;
            for (std::size_t i = 0; i < blend.size(); ++i) {
                blend[i] = from[i] + (sign * to[i] - from[i]) * t;
                square += blend[i] * blend[i];
            }
            for (std::size_t i = 0; turns_ && i < blend.size(); ++i) blend[i] /= square_root(square);
            if (distance(blend, at(begin + (end - begin) * t)) > tolerance) return false;
        }
        return true;
    }

    void subdivide(double begin, const Sample& from, double end, const Sample& to, double tolerance) {
        if (end - begin <= finest_seconds * rate_ || is_straight(begin, from, end, to, tolerance)) return add(end, to);
        const double middle = (begin + end) / 2;
        const Sample between = at(middle);
        subdivide(begin, from, middle, between, tolerance);
        subdivide(middle, between, end, to, tolerance);
    }

    /// Of a run of equal keys, only the first and the last are kept.
    void add(double tick, Sample value) {
        moved_ = moved_ || distance(value, motion_.rest) > rounding(value);
        const float time = static_cast<float>((tick - take_.start) / rate_);
        const bool same = !last_.empty() && distance(last_, value) <= rounding(value) / 8;
        if (same && (in_run_ || time <= track_.times.back())) {
            track_.times.back() = std::max(track_.times.back(), time);
            return;
        }
        in_run_ = same;
        if (!last_.empty() && side(last_, value) < 0)
            for (double& x : value) x = -x;
        if (!same) last_ = std::move(value);
        budget_.charge(2 + 2 * last_.size(), sizeof(float), "its clips");
        track_.times.push_back(track_.times.empty() ? time
                                                    : std::max(time, std::nextafter(track_.times.back(), 1e38F)));
        for (const double x : last_) track_.values.push_back(static_cast<float>(x));
    }

    Budget& budget_;
    const double rate_;
    const Take& take_;
    const Motion& motion_;
    const bool turns_;
    double steps_ = 0; ///< Of one evaluation.
    SceneTrack track_;
    Sample last_;
    bool in_run_ = false, moved_ = false;
};

} // namespace

SceneTrack sample_motion(const Document& document, const Take& take, const Motion& motion) {
    return Sampler(document, take, motion).sample();
}

} // namespace drft::import_detail::fbx
