#pragma once

#include <drft/base/result.hpp>
#include <drft/base/tasks.hpp>

#include "bake/geometry/triangles.hpp"

#include <vector>

namespace drft::bake_detail {

struct DecomposeOptions {
    unsigned resolution = 64; ///< Cells on the longest side, from 4 to 256. A gap narrower than a cell may be filled.
    unsigned max_hulls = 16;  ///< From 1 to 32.
    double concavity = 0.05;  ///< The fraction of a hull that may be empty when the budget does not force it; below 1.
    bool fill = true;         ///< False keeps only the shell.
    Tasks* tasks = nullptr;
};

struct DecomposedHull {
    std::vector<Vec3> points; ///< From 4 to 50, not all in one plane.
    double volume = 0;
};

struct Decomposition {
    std::vector<DecomposedHull> hulls;
    double source_volume = 0; ///< Of the cells that the solid touches.
    double hull_volume = 0;   ///< Summed.
    double coverage = 0;      ///< The fraction of the cell centres inside the solid that lie in a hull.
    /// How far a hull reaches into empty space at worst, in the surface's units and to within about a cell.
    double error = 0;
    double cell_size = 0;
};

/// Convex hulls that together stand for the surface and what it encloses. A convex surface gives one, and a flat
/// one is thickened by a cell behind its front. The result does not depend on the thread count.
Result<Decomposition> decompose_convex(const IndexedTriangles& surface, const DecomposeOptions& options = {});

} // namespace drft::bake_detail
