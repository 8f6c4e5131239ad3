#pragma once

#include <drft/import/import.hpp>

#include <cstdint>

namespace drft::test {

/// Of a scene as it is drawn at rest: every instance, with skins and morph weights applied.
struct Measures {
    std::uint64_t triangles = 0;
    DAabb bounds = {}; ///< Of the corners and the splats' centres.
    double area = 0;
    double volume = 0; ///< Positive for a closed surface that faces outward.
    /// Of every corner's attributes and material. Names, and how corners are shared, play no part.
    std::uint64_t digest = 0;
};

Measures measure(const Scene& scene);

} // namespace drft::test
