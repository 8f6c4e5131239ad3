// A curved segment is a cubic Bezier in time and in value, whose inner control points are at the ends of the tangents.
// A Hermite tangent reaches a third of the way across.

#include "import/usd/spline.hpp"

#include <algorithm>

namespace drft::import_detail::usd {

void sample_spline(ImportContext& context, const std::map<double, Knot>& knots, Property& property) {
    constexpr int chords = 16;
    or_throw(context.charge(knots.size(), std::size_t{160} * chords, "its splines"));
    const auto add = [&](double time, double value) {
        if (__builtin_isfinite(time)) property.samples[time] = std::make_shared<const Value>(Value{{value}, {}});
    };
    for (auto entry = knots.begin(); entry != knots.end(); ++entry) {
        const auto& [start, from] = *entry;
        add(start, from.value);
        if (std::next(entry) == knots.end()) break;
        const auto& [end, to] = *std::next(entry);
        const double span = end - start;
        const double reached = from.segment == Knot::Segment::held ? from.value : to.before;
        if (reached != to.value) add(end - std::min(span / 256, 0.01), reached);
        if (from.segment != Knot::Segment::curve) continue;
        const double out = std::clamp(from.out.width.value_or(span / 3), 0.0, span),
                     in = std::clamp(to.in.width.value_or(span / 3), 0.0, span);
        for (int i = 1; i < chords; ++i) {
            const double t = static_cast<double>(i) / chords, rest = 1 - t;
            const auto bezier = [&](double a, double b, double c, double d) {
                return rest * rest * (rest * a + 3 * t * b) + t * t * (3 * rest * c + t * d);
            };
            add(bezier(start, start + out, end - in, end),
                bezier(from.value, from.value + out * from.out.slope, to.before - in * to.in.slope, to.before));
        }
    }
}

} // namespace drft::import_detail::usd
