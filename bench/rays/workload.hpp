#pragma once

#include "subject.hpp"

namespace drft::bench {

struct RayWorkload {
    scenes::Triangles mesh;
    std::vector<Cast> rays, sweeps;
};

/// Checked against the workload's checksums.
RayWorkload regular_workload();

/// The same mesh and rays with nothing regular left to exploit: each vertex is moved by up to 0.3 m on each axis,
/// everything is turned off the axes, and the triangles are shuffled. It has no sweeps.
RayWorkload irregular_workload(const RayWorkload& regular);

/// 500 balls of 2,048 triangles that crowd a cube, and rays from all over it: each has many surfaces in its way.
RayWorkload crowded_workload();

/// A prop: a bent, lumpy ring of 5,000 triangles, 2 m across. Rays aim at points in its bounds from 1 to 10 m away.
RayWorkload small_workload();

} // namespace drft::bench
