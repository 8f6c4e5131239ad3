#pragma once

#include "import/collada/document.hpp"

#include <cmath>
#include <optional>
#include <span>

namespace drft::import_detail::collada {

/// Seconds on the file's timeline.
struct TimeRange {
    double start = INFINITY, end = -INFINITY;
};

/// A <sampler>: `width()` numbers as a function of seconds. Beyond its keys it follows its pre- and post-behavior.
class Curve {
public:
    /// Nothing if it has no keys, or they are out of order or do not match its values.
    static std::optional<Curve> read(const Document& document, pugi::xml_node sampler);

    std::size_t width() const { return values_.size() / times_.size(); }
    std::span<const double> times() const { return times_; }
    /// Adds times between which straight lines follow it throughout the range; some may lie outside. If the values are
    /// `degrees`, no piece turns so far that the shorter arc would be another.
    Status add_sample_times(ImportContext& context, const TimeRange& range, bool degrees,
                            std::vector<double>& times) const;
    double at(double time, std::size_t component) const;

private:
    enum class Kind : std::uint8_t { linear, step, bezier, hermite };

    enum class Behavior : std::uint8_t { constant, gradient, cycle, cycle_relative, oscillate };

    static Behavior behavior_named(std::string_view name);
    Kind kind_of(std::size_t key) const;
    /// Into how many straight pieces the span from a key to the next must be cut.
    std::size_t pieces_after(std::size_t key, bool degrees) const;
    /// `keyed` has the sample times from the first key to the last, and `until` lies beyond them.
    Status add_extrapolated_times(ImportContext& context, std::span<const double> keyed, double until, bool degrees,
                                  std::vector<double>& times) const;
    double interpolate(double time, std::size_t component) const;
    double end_slope(bool is_last, std::size_t component) const;

    std::vector<double> times_, values_;
    /// Empty, or for each value a number or a pair of a time and a number.
    std::vector<double> in_tangents_, out_tangents_;
    std::vector<Kind> kinds_;
    Behavior before_ = Behavior::constant, after_ = Behavior::constant;
};

} // namespace drft::import_detail::collada
