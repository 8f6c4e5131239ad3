#pragma once

#include "import/collada/document.hpp"

#include <optional>
#include <span>

namespace drft::import_detail::collada {

/// A <sampler>: `width()` numbers as a function of seconds. The end keys are held.
class Curve {
public:
    /// Nothing if it has no keys, or they are out of order or do not match its values.
    static std::optional<Curve> read(const Document& document, pugi::xml_node sampler);

    std::size_t width() const { return values_.size() / times_.size(); }
    std::span<const double> times() const { return times_; }
    /// Into how many straight pieces the span from a key to the next must be cut. If the values are `degrees`, no
    /// piece turns so far that the shorter arc would be another.
    std::size_t pieces_after(std::size_t key, bool degrees) const;
    bool steps_after(std::size_t key) const { return kind_of(key) == Kind::step; }
    double at(double time, std::size_t component) const;

private:
    enum class Kind : std::uint8_t { linear, step, bezier, hermite };

    Kind kind_of(std::size_t key) const;

    std::vector<double> times_, values_;
    /// Empty, or for each value a number or a pair of a time and a number.
    std::vector<double> in_tangents_, out_tangents_;
    std::vector<Kind> kinds_;
};

} // namespace drft::import_detail::collada
