#pragma once

#include <drft/collide/collider_set.hpp>

// Moving a body through a ColliderSet one axis at a time. These allocate nothing. A body or move that is not finite,
// or a size that is not positive, is an error that changes nothing.

namespace drft {

enum class Axis : std::uint8_t { x, y, z };

/// How far short of a surface a swept body stops, in metres along the contact normal.
inline constexpr double sweep_skin = 0.001;

struct SweptPart {
    ConvexShape shape = {};
    /// In the body's frame.
    DVec3 offset = {};
};

struct SweptBody {
    /// Of its centre.
    DVec3 position = {};
    /// Its nominal box, which is also its solid unless it has a shape or parts.
    DVec3 half_extents = {};
    /// Its local Y and Z; local X is up x forward. Neither need be of unit length, and `forward` is made
    /// perpendicular to `up`.
    DVec3 up = {0, 1, 0};
    DVec3 forward = {0, 0, 1};
    /// The frame turns about this point of its local Y; minus the half height is the feet.
    double pivot_y = 0;
    /// Replaces the box.
    ConvexShape shape = {};
    /// Replace both. Borrowed.
    std::span<const SweptPart> parts = {};

    /// Set by each blocked move: from the obstacle toward the body.
    Vec3 contact_normal = {};
    /// Set by each downward move. False if it was stopped by a slope whose normal's Y is under 0.3, or by an edge
    /// with no ground under the body's centre.
    bool contact_support = true;
    /// Set by each downward move: on such an edge the horizontal unit vector that leads off it, and otherwise zero.
    Vec3 contact_rim = {};
};

/// Moves the body by up to `delta` metres along a world axis, stopping `sweep_skin` short of the first surface, and
/// returns how far it went. It never slides, steps up or backs away.
Result<double> move_axis(SweptBody& body, const ColliderSet& set, Axis axis, double delta);

/// Frees a body whose nominal box is buried in solid colliders, by one move up or sideways that leaves it flush with
/// them. Returns whether it moved.
Result<bool> eject_from_solid(SweptBody& body, const ColliderSet& set);

/// The fraction of a segment that lies before the first obstacle, each widened by `radius`: 1 if the way is clear, and
/// 0 if it starts inside. Boxes and hulls keep their sharp corners.
Result<double> segment_hit(DVec3 origin, DVec3 delta, const ColliderSet& set, double radius = 0);

} // namespace drft
