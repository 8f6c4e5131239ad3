#pragma once

#include "import/fbx/geometry.hpp"

#include <span>
#include <string_view>
#include <vector>

namespace drft::import_detail::fbx {

/// One slider. It passes through its shapes in turn, and each shape is a morph target.
struct BlendChannel {
    struct Stop {
        double percent;
        std::int32_t target; ///< -1 for the mesh itself, which stands at 0.
    };

    /// The property that holds its percentage.
    const Object* owner = nullptr;
    std::string_view property = {};
    double rest_percent = 0;
    std::vector<Stop> stops = {{0, -1}}; ///< At least two, in order.

    /// Sets the weights of the two stops that are nearest. Past the ends it extrapolates.
    void set_weights(double percent, std::span<double> weights) const;
};

/// Gives the primitives their morph targets.
std::vector<BlendChannel> read_blend_shapes(const Document& document, const Object& source, Geometry& geometry);

} // namespace drft::import_detail::fbx
