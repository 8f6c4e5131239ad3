#pragma once

#include <drft/collide/hits.hpp>

#include "collide/internal/placement.hpp"

#include <cstdint>

// What the solver reads and writes. Rows of four floats are loaded whole, so the order of fields matters.

namespace drft::physics_detail {

using collide_detail::Mat3;

/// The solver's body 0 stands for everything that does not move.
struct alignas(64) Motion {
    Vec3 velocity = {};
    float unused_0 = 0;
    Vec3 spin = {};
    float unused_1 = 0;
    /// Since the step began: how far the centre has gone, and the turn as an axis times an angle.
    Vec3 travel = {};
    float unused_2 = 0;
    Vec3 turn = {};
    float unused_3 = 0;
};

/// Inverses, along the world's axes; all zero for a body that contacts cannot move.
struct alignas(64) Response {
    Vec3 diagonal = {};
    float inverse_mass = 0;
    /// Elements xy, xz and yz.
    Vec3 products = {};
    float unused = 0;
    Vec3 acceleration = {}, angular_acceleration = {};

    Vec3 spin_from(Vec3 angular_impulse) const {
        const Vec3 l = angular_impulse, p = products;
        return diagonal * l + Vec3{p.x * l.y + p.y * l.z, p.x * l.x + p.z * l.z, p.y * l.x + p.z * l.y};
    }
};

/// A manifold, with the forces that held it last. Forces, unlike impulses, outlast a change of time step.
struct alignas(64) Contact {
    /// From A toward B.
    Vec3 normal = {};
    float twist_torque = 0;
    /// On B.
    Vec3 friction_force = {};
    float friction = 0;
    /// B's centre, from A's.
    Vec3 centre_b = {};
    float restitution = 0;
    /// Names the two parts that touch.
    std::uint64_t parts = 0;
    std::uint32_t point_count = 0;
    alignas(16) float forces[Manifold::max_points] = {};
    struct Point {
        /// From A's centre.
        Vec3 offset = {};
        float separation = 0;
    } points[Manifold::max_points] = {};
    /// When the narrow phase last ran.
    float found_separations[Manifold::max_points] = {};
    std::uint32_t ids[Manifold::max_points] = {};
};

/// A damped spring, as the factors of one implicit substep.
struct Softness {
    /// The speed asked for a metre of error.
    float bias_rate = 0;
    float mass_scale = 1, impulse_scale = 0;
};

struct SolverSettings {
    /// Seconds.
    float substep = 0;
    std::uint32_t substeps = 0, iterations = 0;
    float linear_decay = 1, angular_decay = 1, max_spin = 0;
    /// A contact with something that cannot give way is stiffer, so that nothing is pressed through the ground.
    Softness contact, ground_contact, joint;
    bool elliptical_friction = false;
};

DRFT_INLINE void fetch_ahead(const void* start, std::size_t bytes) {
    for (std::size_t at = 0; at < bytes; at += 64) __builtin_prefetch(static_cast<const char*>(start) + at);
}

/// Metres a second.
inline constexpr float max_push_speed = 4, max_speed = 1e6F;

/// Shortened to `limit` if it is longer, and zero if it is not finite.
DRFT_INLINE Vec3 limited(Vec3 v, float limit) {
    if (dot(v, v) <= limit * limit) [[likely]]
        return v;
    return is_finite(v) ? to_float(normalize(to_double(v)) * double{limit}) : Vec3{};
}

/// The rotation by an axis times an angle of up to pi.
DRFT_INLINE Quat rotation_by(Vec3 turn) {
    const float x = dot(turn, turn) / 4;
    const float sine = 0.5F - x * (1 / 12.0F - x * (1 / 240.0F - x * (1 / 10080.0F - x * (1 / 725760.0F))));
    const float cosine = 1 - x * (0.5F - x * (1 / 24.0F - x * (1 / 720.0F - x * (1 / 40320.0F))));
    return {turn.x * sine, turn.y * sine, turn.z * sine, cosine};
}

} // namespace drft::physics_detail
