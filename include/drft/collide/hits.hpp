#pragma once

#include <drft/base/math.hpp>

#include <cstdint>

// What queries take and give, for every kind of shape. Positions are in world space.

namespace drft {

/// Stands in for a triangle's number where the shape has none.
inline constexpr std::uint32_t no_triangle = 0xFFFFFFFF;

/// The segment from `origin` to `origin + delta`, ends included. One that is not finite, or has no length, misses.
struct Ray {
    DVec3 origin = {};
    DVec3 delta = {};
};

/// Where a ray or a moving shape first touches something.
struct Hit {
    /// How much of the delta was travelled, from 0 to 1.
    double fraction = 0;
    /// On the surface that was hit.
    DVec3 position = {};
    /// Of unit length, pointing from that surface toward the ray or the moving shape.
    Vec3 normal = {};
    /// The source triangle of a mesh or heightfield.
    std::uint32_t triangle = no_triangle;
};

/// The nearest points of two shapes A and B.
struct ClosestPoints {
    /// Metres; negative by the depth where they overlap.
    double distance = 0;
    DVec3 on_a = {};
    DVec3 on_b = {};
    /// Of unit length, from A toward B.
    Vec3 normal = {};
};

struct ContactPoint {
    /// Midway between the two surfaces, from the manifold's `origin`, along the world's axes.
    Vec3 offset = {};
    /// Metres along the normal; negative where the shapes overlap.
    float separation = 0;
    /// Names the features that touch, so it stays the same while they do.
    std::uint32_t id = 0;
};

/// Where two shapes A and B touch with one normal.
struct Manifold {
    static constexpr std::uint32_t max_points = 4;

    /// A's position.
    DVec3 origin = {};
    /// Of unit length, from A toward B.
    Vec3 normal = {};
    /// Against a mesh or heightfield, the source triangle of the deepest point.
    std::uint32_t triangle = no_triangle;
    std::uint32_t point_count = 0;
    ContactPoint points[max_points] = {};
};

} // namespace drft
