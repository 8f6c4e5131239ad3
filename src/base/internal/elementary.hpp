#pragma once

// Elementary functions made of + - * / and square root alone, so that they give the same bits everywhere; the C
// library's differ between versions and CPUs. Each is within a few units in the last place of a double.

namespace drft {

inline constexpr double pi = 3.14159265358979323846;

struct SineCosine {
    double sine, cosine;
};

/// Accurate for |radians| up to 1e6; NaN beyond 1e15.
SineCosine sine_cosine(double radians);
/// In [-pi, pi]; 0 at the origin.
double arc_tangent(double y, double x);
double exponential(double x);
/// Natural. -infinity at 0, NaN below.
double logarithm(double x);
/// For base >= 0. Its error grows with |exponent * log(base)|.
double power(double base, double exponent);
/// Clamped to 0-1.
double linear_from_srgb(double value);

} // namespace drft
