#pragma once

#include <drft/base/math.hpp>

namespace drft::test {

/// Triples, rounds to single precision, and doubles.
void round_through_float(const DVec3& value, DVec3& out);

} // namespace drft::test
