#pragma once

#include <drft/base/function_ref.hpp>
#include <drft/base/math.hpp>

#include <cstdint>

namespace drft {

/// What a line shows, for choosing its color.
enum class DebugLineKind : std::uint8_t { fixed, kinematic, awake, asleep, sensor, contact, joint, bounds };

using DebugLineSink = FunctionRef<void(DVec3 from, DVec3 to, DebugLineKind kind)>;

struct DebugDrawOptions {
    /// The outlines of convex parts, wheels and cloths; and the triangles of meshes and heightfields that are bodies.
    bool shapes = true, triangles = false;
    /// A normal at each point; each joint's arms and axes; each body's box.
    bool contacts = true, joints = true, bounds = false;
    /// Only what touches this is drawn.
    DAabb within = {{-1e9, -1e9, -1e9}, {1e9, 1e9, 1e9}};
};

/// Of the last step. Unlike all else that a world gives, the times and `pairs` differ between peers.
struct StepStatistics {
    /// Seconds on the clock in each stage; docs/solver.md says what they do.
    double broad_phase = 0, narrow_phase = 0, solver = 0, backstop = 0, commit = 0;
    /// Likewise for fluids, vehicles and cloth.
    double components = 0;
    /// The pairs of bodies that are near each other, and the manifolds that were solved.
    std::uint32_t pairs = 0, contacts = 0;
    /// Those with a contact or a joint, how many of them took more than the least substeps, and the most that any took.
    std::uint32_t islands = 0, refined_islands = 0, most_substeps = 0;
    /// The articulations that were solved directly.
    std::uint32_t direct_articulations = 0;
};

} // namespace drft
