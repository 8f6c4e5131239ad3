#include "base/internal/elementary.hpp"

#include <cmath>
#include <cstdint>
#include <limits>

namespace drft {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

// Each constant is split so that its first part times a moderate integer is exact.
constexpr double half_pi_high = 0x1.921fb544p+0, half_pi_low = 0x1.0b4611a626331p-34;
constexpr double log_two_high = 0x1.62e42feep-1, log_two_low = 0x1.a39ef35793c76p-33;

/// 1 + t/3 + t^2/5 + ... to `terms` terms: atanh(x)/x for t = x^2, and atan(x)/x for t = -x^2.
double odd_reciprocal_series(double t, int terms) {
    double sum = 0;
    for (int k = terms - 1; k >= 0; --k) sum = sum * t + 1.0 / (2 * k + 1);
    return sum;
}

/// For a ratio in [0, 1].
double small_arc_tangent(double ratio) {
    // Halving the angle twice brings the ratio under 0.2, where the series is short.
    for (int i = 0; i < 2; ++i) ratio /= 1 + std::sqrt(1 + ratio * ratio);
    return 4 * ratio * odd_reciprocal_series(-ratio * ratio, 12);
}

} // namespace

SineCosine sine_cosine(double radians) {
    if (!(std::fabs(radians) <= 1e15)) return {not_a_number, not_a_number};
    const double quarters = std::floor(radians * (2 / pi) + 0.5);
    const double x = (radians - quarters * half_pi_high) - quarters * half_pi_low;
    double sine = 1, cosine = 1;
    for (int k = 16; k > 0; k -= 2) {
        sine = 1 - sine * (x * x / (k * (k + 1)));
        cosine = 1 - cosine * (x * x / (k * (k - 1)));
    }
    sine *= x;
    switch (static_cast<std::int64_t>(quarters) & 3) {
    case 0: return {sine, cosine};
    case 1: return {cosine, -sine};
    case 2: return {-sine, -cosine};
    default: return {-cosine, sine};
    }
}

double arc_tangent(double y, double x) {
    const double rise = std::fabs(y), run = std::fabs(x);
    if (rise == 0 && run == 0) return 0;
    const double acute = rise <= run ? small_arc_tangent(rise / run) : pi / 2 - small_arc_tangent(run / rise);
    return std::copysign(x < 0 ? pi - acute : acute, y);
}

double exponential(double x) {
    if (std::isnan(x)) return not_a_number;
    if (std::fabs(x) > 750) return x > 0 ? infinity : 0;
    const double doublings = std::floor(x / (log_two_high + log_two_low) + 0.5);
    const double rest = (x - doublings * log_two_high) - doublings * log_two_low;
    double sum = 1;
    for (int k = 13; k > 0; --k) sum = 1 + sum * (rest / k);
    return std::ldexp(sum, static_cast<int>(doublings));
}

double logarithm(double x) {
    if (!(x > 0)) return x == 0 ? -infinity : not_a_number;
    if (x == infinity) return x;
    int doublings = 0;
    double fraction = std::frexp(x, &doublings);
    if (fraction < 0.70710678118654752) {
        fraction *= 2;
        --doublings;
    }
    const double s = (fraction - 1) / (fraction + 1);
    return doublings * log_two_high + (2 * s * odd_reciprocal_series(s * s, 11) + doublings * log_two_low);
}

double power(double base, double exponent) {
    return exponent == 0 ? 1 : exponential(exponent * logarithm(base));
}

double linear_from_srgb(double value) {
    if (!(value > 0.04045)) return value > 0 ? value / 12.92 : 0;
    return value >= 1 ? 1 : power((value + 0.055) / 1.055, 2.4);
}

} // namespace drft
