#pragma once

#include <drft/import/scene.hpp>

#include <span>

// For readers whose formats state skins and animation less directly than a scene does.

namespace drft::import_detail {

struct Influence {
    std::uint16_t joint;
    float weight; ///< Above 0.
};

/// Gives the primitive each vertex's eight heaviest influences, scaled to sum to 1, and counts the vertices that had
/// more. It reorders the lists.
std::uint64_t set_influences(ScenePrimitive& primitive, std::span<std::vector<Influence>> influences);
inline constexpr const char* too_many_influences = "a vertex's joints beyond the eight heaviest";

/// Adds linear tracks that take a node through these local transforms, one for each time.
void add_matrix_tracks(SceneClip& clip, std::uint32_t node, std::span<const double> seconds,
                       std::span<const DMat4> transforms);

} // namespace drft::import_detail
