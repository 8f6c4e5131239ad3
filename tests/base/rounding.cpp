#include "base/rounding.hpp"

void drft::test::round_through_float(const DVec3& value, DVec3& out) {
    out = to_double(to_float(value * 3.0)) * 2.0;
}
