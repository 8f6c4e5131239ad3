#pragma once

#include "import/fbx/curve.hpp"
#include "import/fbx/euler.hpp"

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

// A take is a stack of layers. Each layer has channels, which drive properties through curves.

namespace drft::import_detail::fbx {

/// What one layer does to one property.
struct Channel {
    std::size_t layer = 0;
    std::array<std::shared_ptr<const Curve>, 3> curves = {};
    std::array<std::optional<double>, 3> constants = {}; ///< For the components that have no curve.

    /// A component of which it says nothing is `otherwise`'s.
    DVec3 at(double tick, DVec3 otherwise) const;
};

struct Layer {
    enum class Mode : std::uint8_t { add, replace, mix };

    Mode mode = Mode::replace;
    bool composes_rotations = true; ///< Otherwise each angle is blended by itself.
    bool multiplies_scales = true;  ///< Otherwise scales are blended like any numbers.
    Channel weight = {};            ///< In percent.
};

struct Take {
    struct Target {
        std::vector<Channel> channels = {}; ///< The lowest layer's first.
        mutable bool used = false;          ///< A `Signal` has been made of it.
    };

    std::string name = {};
    double start = 0, stop = 0; ///< Ticks.
    std::vector<Layer> layers = {};
    std::map<std::pair<std::uint32_t, std::string_view>, Target> targets = {}; ///< By object and property.
};

std::vector<Take> read_takes(const Document& document);

/// One property through a take, with the layers blended. It views the take.
class Signal {
public:
    enum class Kind : std::uint8_t { plain, rotation, scale, flag };

    Signal() = default;
    Signal(const Take& take, const Object& object, std::string_view property, DVec3 rest, Kind kind = Kind::plain,
           RotationOrder order = RotationOrder::xyz);

    DVec3 at(double tick) const;
    DVec3 rest() const { return rest_; }
    bool is_driven() const { return !channels_.empty(); }
    /// Adds the curves with which it changes, and gives the steps that one call of `at` takes.
    std::size_t add_curves(std::vector<const Curve*>& curves) const;

private:
    DVec3 blend(const Layer& layer, DVec3 below, DVec3 value, double weight) const;

    std::span<const Layer> layers_;
    std::span<const Channel> channels_;
    DVec3 rest_;
    Kind kind_ = Kind::plain;
    RotationOrder order_ = RotationOrder::xyz;
};

} // namespace drft::import_detail::fbx
