#pragma once

#include "import/usd/layer.hpp"

#include <optional>

namespace drft::import_detail::usd {

struct Knot {
    struct Tangent {
        std::optional<double> width; ///< In time codes. A Hermite tangent has none.
        double slope = 0;
    };
    enum class Segment : std::uint8_t { held, linear, curve };

    double before = 0, value = 0; ///< They differ where the spline jumps.
    Tangent in, out;
    Segment segment = Segment::held; ///< Up to the next knot.
};

/// Gives the property time samples that follow a spline, whose knots are by their times.
void sample_spline(ImportContext& context, const std::map<double, Knot>& knots, Property& property);

} // namespace drft::import_detail::usd
