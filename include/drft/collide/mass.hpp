#pragma once

#include <drft/collide/convex_shape.hpp>

#include <span>

namespace drft {

/// A symmetric 3 x 3 matrix, in kg m^2. The off-diagonal elements are the matrix's own: xy is minus the integral of
/// x y dm.
struct InertiaTensor {
    double xx = 0, yy = 0, zz = 0, xy = 0, xz = 0, yz = 0;
};

struct MassProperties {
    /// Cubic metres.
    double volume = 0;
    /// Kilograms.
    double mass = 0;
    DVec3 centre = {};
    /// About the centre, along the axes of the shape's frame.
    InertiaTensor inertia = {};
};

/// Exact for every kind of shape, rounding included. `density` is in kg/m^3. A shape without volume has no mass.
MassProperties mass_properties(const ConvexShape& shape, double density = 1000);

/// Of the same solid when it stands at `pose`.
MassProperties transform_mass(const MassProperties& part, const Pose& pose);

/// Of parts that are given in one frame. Where they overlap, both count.
MassProperties combine_mass(std::span<const MassProperties> parts);

/// Zero for a singular tensor.
InertiaTensor inverse(const InertiaTensor& inertia);

} // namespace drft
