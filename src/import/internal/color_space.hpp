#pragma once

#include <drft/import/scene.hpp>

#include <string_view>

namespace drft::import_detail {

/// By its name in MaterialX or in USD.
std::optional<SceneColorSpace> color_space_named(std::string_view name);

/// Undoes the space's transfer function.
double linear_from(const SceneColorSpace& space, double encoded);
/// From a linear color. One that is out of the gamut is clipped at 0.
DVec3 rec709_from(ScenePrimaries primaries, DVec3 color);

} // namespace drft::import_detail
