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

/// A blend shape's slider passes through its in-betweens in turn, and each of those is a morph target.
struct BlendStop {
    double amount;
    std::int32_t target; ///< -1 for the mesh itself, which stands at 0.
};

/// Sets the weights of the two stops that are nearest, of at least two that are in order. Past the ends it
/// extrapolates.
void set_blend_weights(std::span<const BlendStop> stops, double amount, std::span<double> weights);

/// Adds linear tracks that take a node through these local transforms, one for each time.
void add_matrix_tracks(SceneClip& clip, std::uint32_t node, std::span<const double> seconds,
                       std::span<const DMat4> transforms);

} // namespace drft::import_detail
