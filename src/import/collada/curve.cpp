// A curved span is a cubic Bezier in time and in value. Its inner control points are the keys' tangents for BEZIER, and
// lie a third of a tangent from the keys for HERMITE. The parameter for a time is found by bisection.

#include "import/collada/curve.hpp"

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

} // namespace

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
    return curve;
}

Curve::Kind Curve::kind_of(std::size_t key) const {
    return kinds_.empty() ? Kind::linear : kinds_[std::min(key, kinds_.size() - 1)];
}

std::size_t Curve::pieces_after(std::size_t key, bool degrees) const {
    if (steps_after(key)) return 1;
    // A rotation's angle is its last number.
    const std::size_t last = (key + 1) * width() - 1;
    const double turn = degrees ? std::fabs(values_[last + width()] - values_[last]) : 0;
    const auto for_turn = static_cast<std::size_t>(std::min<double>(std::ceil(turn / degrees_per_piece), most_pieces));
    return std::max(for_turn, kind_of(key) == Kind::linear ? 1 : pieces_of_a_curve);
}

double Curve::at(double time, std::size_t component) const {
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
