// A curved span is a cubic Bezier in time and in value. Its inner control points are the keys' tangents for BEZIER, and
// lie a third of a tangent from the keys for HERMITE. The parameter for a time is found by bisection.

#include "import/collada/curve.hpp"

#include "base/internal/try.hpp"
#include "import/io/text.hpp"

#include <algorithm>
#include <cmath>

namespace drft::import_detail::collada {
namespace {

/// Eight chords follow an ease in and out to about a hundredth of its rise.
constexpr std::size_t pieces_of_a_curve = 8, most_pieces = 1024;
constexpr double degrees_per_piece = 15;

double cubic_bezier(double a, double b, double c, double d, double t) {
    const double rest = 1 - t;
    return rest * rest * (rest * a + 3 * t * b) + t * t * (3 * rest * c + t * d);
}

std::size_t pieces_of_turn(double degrees) {
    return static_cast<std::size_t>(std::min<double>(std::ceil(std::fabs(degrees) / degrees_per_piece), most_pieces));
}

/// How long a jump takes that ends a span of that length.
double jump_seconds(double length) {
    return std::min(1e-4, length / 16);
}

} // namespace

Curve::Behavior Curve::behavior_named(std::string_view name) {
    return name == "GRADIENT" || name == "LINEAR" ? Behavior::gradient
           : name == "CYCLE"                      ? Behavior::cycle
           : name == "CYCLE_RELATIVE"             ? Behavior::cycle_relative
           : name == "OSCILLATE"                  ? Behavior::oscillate
                                                  : Behavior::constant;
}

std::optional<Curve> Curve::read(const Document& document, pugi::xml_node sampler) {
    const auto floats = [&](const char* semantic) {
        return numbers_of(document.input(sampler, semantic).child("float_array"));
    };
    Curve curve;
    curve.times_ = floats("INPUT");
    curve.values_ = floats("OUTPUT");
    const std::size_t count = curve.values_.size();
    if (curve.times_.empty() || count == 0 || count % curve.times_.size() != 0 || !std::ranges::is_sorted(curve.times_))
        return std::nullopt;
    curve.in_tangents_ = floats("IN_TANGENT");
    curve.out_tangents_ = floats("OUT_TANGENT");
    const std::size_t tangents = curve.in_tangents_.size();
    const bool has_tangents = tangents == curve.out_tangents_.size() && (tangents == count || tangents == 2 * count);
    for (Tokenizer names(document.input(sampler, "INTERPOLATION").child_value("Name_array")); !names.peek().empty();) {
        const std::string_view name = names.next();
        curve.kinds_.push_back(name == "STEP"                      ? Kind::step
                               : has_tangents && name == "BEZIER"  ? Kind::bezier
                               : has_tangents && name == "HERMITE" ? Kind::hermite
                                                                   : Kind::linear);
    }
    if (curve.times_.front() < curve.times_.back()) {
        curve.before_ = behavior_named(sampler.attribute("pre_behavior").value());
        curve.after_ = behavior_named(sampler.attribute("post_behavior").value());
    }
    return curve;
}

Curve::Kind Curve::kind_of(std::size_t key) const {
    return kinds_.empty() ? Kind::linear : kinds_[std::min(key, kinds_.size() - 1)];
}

std::size_t Curve::pieces_after(std::size_t key, bool degrees) const {
    if (kind_of(key) == Kind::step) return 1;
    // A rotation's angle is its last number.
    const std::size_t last = (key + 1) * width() - 1;
    const std::size_t for_turn = degrees ? pieces_of_turn(values_[last + width()] - values_[last]) : 0;
    return std::max(for_turn, kind_of(key) == Kind::linear ? 1 : pieces_of_a_curve);
}

Status Curve::add_sample_times(ImportContext& context, const TimeRange& range, bool degrees,
                               std::vector<double>& times) const {
    std::vector<double> keyed;
    for (std::size_t key = 0; key + 1 < times_.size(); ++key) {
        const std::size_t pieces = pieces_after(key, degrees);
        DRFT_TRY(context.charge(pieces + 1, 16, "its animation"));
        const double length = times_[key + 1] - times_[key];
        for (std::size_t i = 0; i < pieces; ++i)
            keyed.push_back(times_[key] + length * static_cast<double>(i) / static_cast<double>(pieces));
        // A step is held until just before the next key.
        if (kind_of(key) == Kind::step) keyed.push_back(times_[key + 1] - jump_seconds(length));
    }
    keyed.push_back(times_.back());
    times.insert(times.end(), keyed.begin(), keyed.end());
    if (range.start < times_.front()) DRFT_TRY(add_extrapolated_times(context, keyed, range.start, degrees, times));
    if (range.end > times_.back()) DRFT_TRY(add_extrapolated_times(context, keyed, range.end, degrees, times));
    return {};
}

Status Curve::add_extrapolated_times(ImportContext& context, std::span<const double> keyed, double until, bool degrees,
                                     std::vector<double>& times) const {
    const bool is_after = until > times_.back();
    const Behavior behavior = is_after ? after_ : before_;
    if (behavior == Behavior::constant) return {};
    const double first = times_.front(), last = times_.back(), edge = is_after ? last : first;
    if (behavior == Behavior::gradient) {
        const std::size_t pieces =
            1 + (degrees ? pieces_of_turn(end_slope(is_after, width() - 1) * (until - edge)) : 0);
        DRFT_TRY(context.charge(pieces, 16, "its animation"));
        for (std::size_t i = 1; i <= pieces; ++i)
            times.push_back(edge + (until - edge) * static_cast<double>(i) / static_cast<double>(pieces));
        return {};
    }
    const double period = is_after ? last - first : first - last;
    const auto cycles = static_cast<std::uint64_t>(std::min(std::ceil((until - edge) / period), 1e15));
    DRFT_TRY(context.charge(cycles, 16 * (keyed.size() + 1), "its animation"));
    for (std::uint64_t cycle = 1; cycle <= cycles; ++cycle) {
        const double shift = period * static_cast<double>(cycle);
        const bool runs_back = behavior == Behavior::oscillate && cycle % 2 != 0;
        for (const double time : keyed) times.push_back((runs_back ? first + (last - time) : time) + shift);
        if (behavior == Behavior::cycle)
            times.push_back(edge + (shift - period) + std::copysign(jump_seconds(last - first), period));
    }
    return {};
}

double Curve::end_slope(bool is_last, std::size_t component) const {
    const std::size_t key = is_last ? times_.size() - 2 : 0;
    const double edge = times_[is_last ? key + 1 : key],
                 step = (times_[key + 1] - times_[key]) * (is_last ? -1e-3 : 1e-3);
    if (kind_of(key) == Kind::step || step == 0) return 0;
    // A one-sided difference of the second order.
    return (4 * interpolate(edge + step, component) - interpolate(edge + 2 * step, component) -
            3 * interpolate(edge, component)) /
           (2 * step);
}

double Curve::at(double time, std::size_t component) const {
    const double first = times_.front(), last = times_.back();
    const bool is_after = time > last;
    const Behavior behavior = is_after ? after_ : time < first ? before_ : Behavior::constant;
    if (behavior == Behavior::constant) return interpolate(time, component);
    const double beyond = time - (is_after ? last : first);
    if (behavior == Behavior::gradient) return interpolate(time, component) + beyond * end_slope(is_after, component);
    // Where two cycles meet, the one nearer the keys holds, whatever the rounding.
    const double cycles = std::copysign(std::ceil(std::fabs(beyond) / (last - first) - 1e-9), beyond);
    const double within = time - cycles * (last - first);
    if (behavior == Behavior::oscillate && std::fmod(cycles, 2) != 0)
        return interpolate(first + (last - within), component);
    const double rise = behavior == Behavior::cycle_relative ? interpolate(last, component) - values_[component] : 0;
    return interpolate(within, component) + cycles * rise;
}

double Curve::interpolate(double time, std::size_t component) const {
    const auto after = static_cast<std::size_t>(std::ranges::upper_bound(times_, time) - times_.begin());
    if (after == 0) return values_[component];
    const std::size_t from = (after - 1) * width() + component, to = from + width();
    const Kind kind = kind_of(after - 1);
    if (after == times_.size() || kind == Kind::step) return values_[from];
    const double start = times_[after - 1], end = times_[after];
    double t = (time - start) / (end - start);
    if (kind == Kind::linear || t == 0) return values_[from] + (values_[to] - values_[from]) * t;

    const bool timed = in_tangents_.size() != values_.size();
    const auto control = [&](double key, double tangent, double toward) {
        return kind == Kind::bezier ? tangent : key + toward * tangent / 3;
    };
    if (timed) {
        const double second = std::clamp(control(start, out_tangents_[2 * from], 1), start, end),
                     third = std::clamp(control(end, in_tangents_[2 * to], -1), start, end);
        t = 0;
        for (int bit = 1; bit <= 24; ++bit)
            if (const double further = t + 1.0 / (1 << bit); cubic_bezier(start, second, third, end, further) <= time)
                t = further;
    }
    return cubic_bezier(values_[from], control(values_[from], out_tangents_[timed ? 2 * from + 1 : from], 1),
                        control(values_[to], in_tangents_[timed ? 2 * to + 1 : to], -1), values_[to], t);
}

} // namespace drft::import_detail::collada
