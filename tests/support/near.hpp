#pragma once

#include <drft/base/math.hpp>

#include <gtest/gtest.h>

namespace drft::test {

inline testing::AssertionResult is_near(DVec3 actual, DVec3 expected, double tolerance = 1e-5) {
    if (is_finite(actual) && max_component(abs(actual - expected)) <= tolerance) return testing::AssertionSuccess();
    return testing::AssertionFailure() << actual.x << ' ' << actual.y << ' ' << actual.z << " is not " << expected.x
                                       << ' ' << expected.y << ' ' << expected.z;
}

inline testing::AssertionResult is_near(Vec3 actual, Vec3 expected, double tolerance = 1e-5) {
    return is_near(to_double(actual), to_double(expected), tolerance);
}

} // namespace drft::test
