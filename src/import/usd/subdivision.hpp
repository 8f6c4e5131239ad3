#pragma once

#include "import/scene/motion.hpp"
#include "import/scene/smoothing.hpp"

namespace drft::import_detail::usd {

enum class Scheme : std::uint8_t { catmull_clark, loop };

/// A sharpness is a number of levels for which an edge or a point stays sharp. From this on, it always does.
inline constexpr float infinitely_sharp = 10;

/// A control mesh. Every polygon has at least three corners, and under Loop's scheme no more.
struct Cage : PolygonTopology {
    std::vector<float> edge_sharpness;  ///< For each corner, of the edge that starts there.
    std::vector<float> point_sharpness; ///< For each point.
    bool is_linear = false;             ///< The edges that subdividing adds are sharp too.

    /// Makes sharp the edges that do not lie between two polygons that face alike, and with `pins_corners` the points
    /// of only one polygon.
    void sharpen_boundaries(bool pins_corners);
    /// Whether all of it is sharp for good, so that subdividing would only cut its polygons up.
    bool is_polygonal() const;
};

/// Weighted sums, each of a cage's points and of earlier sums, which are numbered after those.
struct Stencils {
    struct Term {
        std::uint32_t source;
        double weight;
    };
    std::vector<Term> terms;
    std::vector<std::size_t> starts = {0};

    std::size_t count() const { return starts.size() - 1; }
    std::span<const Term> operator[](std::size_t i) const {
        return {terms.data() + starts[i], starts[i + 1] - starts[i]};
    }
};

/// A cage that has been subdivided uniformly. The children of each polygon follow those of the one before.
class Subdivision {
public:
    Subdivision(Cage control, Scheme scheme, unsigned levels);

    const Cage& cage() const { return cage_; }
    /// From `width` numbers for each control point to as many for each point of `cage()`.
    std::vector<double> interpolate(std::vector<double> values, std::size_t width) const;
    /// Likewise, keeping the eight heaviest.
    std::vector<std::vector<Influence>> interpolate(std::vector<std::vector<Influence>> influences) const;

private:
    Cage cage_;
    std::vector<Stencils> levels_;
};

/// How values at corners, such as UVs, follow the surface: USD's faceVaryingLinearInterpolation.
enum class FaceVaryingRule : std::uint8_t { none, corners_only, corners_plus1, corners_plus2, boundaries, all };

/// The cage on which such values are subdivided. `value_of` numbers the distinct pairs of a point and a value, for each
/// corner, so that seams are its boundaries.
Cage face_varying_cage(const Cage& surface, std::vector<std::uint32_t> value_of, std::size_t value_count,
                       FaceVaryingRule rule);

} // namespace drft::import_detail::usd
