// Evaluates a curve. A cubic segment is a Bezier curve in time and value, whose handles follow the tangents for their
// weights' share of its duration. With both weights at 1/3 time runs evenly along it; otherwise it is bisected for.

#include "import/fbx/curve.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace drft::import_detail::fbx {
namespace {

double bezier(double a, double b, double c, double d, double t) {
    const double s = 1 - t;
    return s * s * (s * a + 3 * t * b) + t * t * (t * d + 3 * s * c);
}

double cubic_between(const Curve::Key& from, const Curve::Key& to, double fraction) {
    double t = fraction;
    if (std::abs(from.out.weight - 1.0 / 3) + std::abs(to.in.weight - 1.0 / 3) > 1e-9) {
        t = 0.5;
        for (int halvings = 2; halvings < 32; ++halvings) {
            const double step = 1.0 / (1U << halvings);
            t += bezier(0, from.out.weight, 1 - to.in.weight, 1, t) < fraction ? step : -step;
        }
    }
    const double ticks = to.tick - from.tick;
    return bezier(from.value, from.value + from.out.slope * from.out.weight * ticks,
                  to.value - to.in.slope * to.in.weight * ticks, to.value, t);
}

bool is_odd(double whole) {
    return std::fmod(whole, 2) != 0;
}

} // namespace

std::optional<Curve> Curve::read(const Document& document, const Record& record) {
    std::optional<std::vector<Key>> keys = read_keys(document, record);
    if (!keys) document.context.drop("an animation curve whose keys are damaged");
    if (!keys || keys->empty()) return {};
    Curve curve;
    curve.keys_ = std::move(*keys);
    curve.before_ = read_extrapolation(document, record["Pre-Extrapolation"]);
    curve.after_ = read_extrapolation(document, record["Post-Extrapolation"]);
    curve.flat_ = curve.at(curve.first_tick() - 1e10) == curve.keys_[0].value &&
                  curve.at(curve.last_tick() + 1e10) == curve.keys_[0].value;
    for (std::size_t i = 1; i < curve.keys_.size() && curve.flat_; ++i) {
        const Key &from = curve.keys_[i - 1], &to = curve.keys_[i];
        curve.flat_ =
            from.value == to.value && (from.segment != Segment::cubic || (from.out.slope == 0 && to.in.slope == 0));
    }
    return curve;
}

Curve::Extrapolation Curve::read_extrapolation(const Document& document, const Record& record) {
    const std::string_view type = record["Type"].text();
    if (type.empty()) return {};
    if (std::string_view("CRMKA").find(type[0]) == std::string_view::npos) {
        document.context.drop("a curve's extrapolation of the unknown type %s", Quoted(type).c_str());
        return {};
    }
    const double cycles = std::floor(record["Repetition"].number(-1));
    return {static_cast<Extrapolation::Mode>(type[0]), cycles < 0 ? std::numeric_limits<double>::infinity() : cycles};
}

double Curve::within(double tick) const {
    const auto to = std::ranges::upper_bound(keys_, tick, {}, &Key::tick);
    if (to == keys_.begin()) return to->value;
    const Key& from = *(to - 1);
    if (to == keys_.end() || tick == from.tick) return from.value;
    const double fraction = (tick - from.tick) / (to->tick - from.tick);
    switch (from.segment) {
    case Segment::hold: return from.value;
    case Segment::hold_next: return to->value;
    case Segment::linear: return from.value + (to->value - from.value) * fraction;
    case Segment::cubic: break;
    }
    return cubic_between(from, *to, fraction);
}

double Curve::end_slope(bool after) const {
    const Key& end = after ? keys_.back() : keys_.front();
    if (end.segment == Segment::cubic) return end.out.slope;
    if (keys_.size() == 1) return 0;
    const Key &from = keys_[after ? keys_.size() - 2 : 0], &to = *(&from + 1);
    if (from.segment == Segment::cubic) return to.in.slope;
    return from.segment == Segment::linear && to.tick > from.tick ? (to.value - from.value) / (to.tick - from.tick) : 0;
}

double Curve::at(double tick) const {
    const double first = first_tick(), last = last_tick(), period = last - first;
    if (tick >= first && tick <= last) return within(tick);
    const bool after = tick > last;
    const Extrapolation& rule = after ? after_ : before_;
    const Key& end = after ? keys_.back() : keys_.front();
    if (rule.mode == Extrapolation::Mode::keep_slope) return end.value + end_slope(after) * (tick - end.tick);
    if (!rule.repeats() || period == 0) return end.value;
    // Cycle 0 is the keys themselves.
    const double cycle = std::clamp(std::floor((tick - first) / period), -rule.cycles, rule.cycles);
    const double into = std::clamp(tick - first - cycle * period, 0.0, period);
    if (rule.mode == Extrapolation::Mode::mirror) return within(is_odd(cycle) ? last - into : first + into);
    const double rise = rule.mode == Extrapolation::Mode::accumulate ? keys_.back().value - keys_.front().value : 0;
    return within(first + into) + cycle * rise;
}

bool Curve::jumps_at(std::size_t key) const {
    const Key &here = keys_[key], &before = keys_[key > 0 ? key - 1 : key];
    return here.segment == Segment::hold_next ||
           (before.value != here.value && (before.segment == Segment::hold || before.tick == here.tick));
}

void Curve::add_knots(double start, double stop, std::vector<Knot>& knots, Budget& budget) const {
    const double first = first_tick(), last = last_tick(), period = last - first;
    const auto cycle_at = [&](double tick) {
        if (period == 0) return 0.0;
        return std::clamp(std::floor((tick - first) / period), before_.repeats() ? -before_.cycles : 0,
                          after_.repeats() ? after_.cycles : 0);
    };
    const double first_cycle = cycle_at(start), cycles = cycle_at(stop) - first_cycle + 1;
    // A knot costs several evaluations later, so a curve that repeats too often is refused before any is made.
    budget.spend(8 * cycles * static_cast<double>(keys_.size()));
    budget.charge(static_cast<std::uint64_t>(cycles) - 1, keys_.size() * sizeof(Knot), "the repetitions of a curve");
    for (std::uint64_t count = 0; count < static_cast<std::uint64_t>(cycles); ++count) {
        const double cycle = first_cycle + static_cast<double>(count);
        const bool mirrored = (cycle < 0 ? before_ : after_).mode == Extrapolation::Mode::mirror && is_odd(cycle);
        for (std::size_t i = 0; i < keys_.size(); ++i) {
            const double tick = (mirrored ? first + (last - keys_[i].tick) : keys_[i].tick) + cycle * period;
            const bool is_seam = (i == 0 || i + 1 == keys_.size()) && (before_.mode == Extrapolation::Mode::repeat ||
                                                                       after_.mode == Extrapolation::Mode::repeat);
            if (tick >= start && tick <= stop) knots.push_back({tick, is_seam || jumps_at(i)});
        }
    }
}

} // namespace drft::import_detail::fbx
