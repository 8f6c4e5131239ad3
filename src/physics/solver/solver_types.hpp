#pragma once

#include <drft/collide/hits.hpp>
#include <drft/physics/material.hpp>

#include "collide/internal/placement.hpp"
#include "collide/internal/rotation.hpp"

#include <cstdint>

// What the solver reads and writes, all along the world's axes. Rows of four floats are loaded whole, so the order of
// fields matters. The solver's body 0 stands for everything that does not move.

namespace drft::physics_detail {

using collide_detail::Mat3;
using collide_detail::rotation_by;

/// Constraints are solved this many at a time with every lane type, so that all give the same bits.
inline constexpr std::uint32_t batch_width = 8;

/// Metres a second: the most at which an error is corrected, and at which a body moves.
inline constexpr float max_push_speed = 4, max_speed = 1e6F;
/// Kilograms: it stands for what is kinematic, or driven by something that is.
inline constexpr float unstoppable_mass = 1e25F;
/// Metres a second of approach, below which nothing bounces.
inline constexpr float least_bounce_speed = 1;
/// Sizes a second. It keeps a small body from being shot out of an overlap, and leaves enough for any load.
inline constexpr float max_push_rate = 60;

/// Of a symmetric tensor. Those of boxes, capsules and cylinders are.
DRFT_INLINE bool is_diagonal(const Mat3& tensor) {
    return tensor.x.y == 0 && tensor.x.z == 0 && tensor.y.z == 0;
}

/// The inverse of a symmetric matrix, given by columns; zero unless its determinant is positive.
inline collide_detail::DMat3 symmetric_inverse(DVec3 x, DVec3 y, DVec3 z) {
    const double determinant = dot(x, cross(y, z)), scale = determinant > 0 ? 1 / determinant : 0;
    return {cross(y, z) * scale, cross(z, x) * scale, cross(x, y) * scale};
}

/// The world's axes that a body may not move along, in bits 0 to 2, and turn about, in the next three.
struct AxisLocks {
    std::uint8_t bits = 0;

    bool any_translation() const { return (bits & 7) != 0; }
    bool any_rotation() const { return bits >> 3 != 0; }
    bool locks(std::size_t dof) const { return (bits >> dof & 1) != 0; }
    Vec3 free_translation(Vec3 v) const { return {locks(0) ? 0 : v.x, locks(1) ? 0 : v.y, locks(2) ? 0 : v.z}; }
    Vec3 free_rotation(Vec3 v) const { return {locks(3) ? 0 : v.x, locks(4) ? 0 : v.y, locks(5) ? 0 : v.z}; }
};

struct alignas(64) Motion {
    Vec3 linear_velocity = {};
    float unused_0 = 0;
    Vec3 angular_velocity = {};
    float unused_1 = 0;
    /// The integrals of those two since the step began, each beside its damping if the body has its own.
    Vec3 translation = {};
    float linear_damping = 0;
    Vec3 rotation = {};
    float angular_damping = 0;
};

/// How a body responds to impulses. The inverses are zero for one that constraints cannot move.
struct alignas(64) Dynamics {
    /// Of the inverse inertia tensor.
    Vec3 diagonal = {};
    float inverse_mass = 0;
    /// Its elements xy, xz and yz.
    Vec3 products = {};
    /// Metres: the length that its contacts' errors are measured against.
    float thickness = 1;
    Vec3 acceleration = {};
    float max_angular_speed = 0;
    Vec3 angular_acceleration = {};
    /// It has a JointedBody.
    bool jointed = false;
    bool has_own_damping = false;
    AxisLocks locks = {};

    /// Holds each locked axis e: W becomes W - W e e^T W / (e^T W e).
    void lock_inertia() {
        for (std::size_t axis = 0; axis < 3 && locks.any_rotation(); ++axis) {
            if (!locks.locks(3 + axis) || !(diagonal[axis] > 0)) continue;
            const Vec3 column = inverse_inertia_times(Mat3{}.column(axis)), share = column / diagonal[axis];
            diagonal = max(diagonal - column * share, Vec3{});
            products -= Vec3{column.x * share.y, column.x * share.z, column.y * share.z};
            diagonal[axis] = 0;
            products = {axis == 2 ? products.x : 0, axis == 1 ? products.y : 0, axis == 0 ? products.z : 0};
        }
    }
    /// From the body's own, and its axes: R I^-1 R^T.
    void set_inverse_inertia(const Mat3& axes, const Mat3& own) {
        const Mat3 scaled = is_diagonal(own) ? Mat3{axes.x * own.x.x, axes.y * own.y.y, axes.z * own.z.z} : axes * own;
        const auto with_others = [](Vec3 of_scaled, Vec3 axis) {
            return Vec3{of_scaled.x * axis.y, of_scaled.x * axis.z, of_scaled.y * axis.z};
        };
        diagonal = (scaled.x * axes.x + scaled.y * axes.y) + scaled.z * axes.z;
        products = (with_others(scaled.x, axes.x) + with_others(scaled.y, axes.y)) + with_others(scaled.z, axes.z);
    }
    template <class T>
    Vector3<T> inverse_inertia_times(Vector3<T> l) const {
        const Vec3 d = diagonal, p = products;
        return Vector3<T>{d.x * l.x, d.y * l.y, d.z * l.z} +
               Vector3<T>{p.x * l.y + p.y * l.z, p.x * l.x + p.z * l.z, p.y * l.x + p.z * l.y};
    }
};

/// Contacts are linearized once a step, but joints in every substep, so their bodies' orientations are kept exactly.
struct alignas(64) JointedBody {
    /// Since the step began, and where it began.
    Quat rotation = {}, start = {};
    /// In the body's frame; null unless it is dynamic.
    const Mat3* inertia = nullptr;
    /// h^2 times its joints' geometric stiffness, and the part of that which was added to its inertia.
    float geometric_stiffness = 0, added_inertia = 0;
    /// At most its least principal moment.
    float least_moment = 0;
    /// As in Geometry.
    float reach = 0;
    /// Its angular velocity over about the last step.
    Vec3 mean_spin = {};
    bool isotropic = false, has_contacts = false;
    Mat3 inverse_inertia = {};
};

/// Where a jointed body was after a substep. Its joints were closed then, as they are not on a straight line from the
/// start of the step to the end.
struct TrajectoryKey {
    /// In a step.
    static constexpr std::uint32_t most = 16;

    /// A share of the step; the last is 1.
    float time = 0;
    /// As in Motion and JointedBody.
    Vec3 translation = {}, rotation = {};
    Quat orientation = {};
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
    std::uint8_t point_count = 0;
    /// It applied an impulse at some time in the last step.
    bool pushed = false;
    /// Of A and of B.
    std::uint8_t children[2] = {};
    MaterialId materials[2] = {};
    alignas(16) float forces[Manifold::max_points] = {};
    struct Point {
        /// From A's centre.
        Vec3 offset = {};
        float separation = 0;
    } points[Manifold::max_points] = {};
    /// When the narrow phase last ran.
    float found_separations[Manifold::max_points] = {};
    std::uint32_t ids[Manifold::max_points] = {};
    /// As in BodyContact; `collider` is the attached set's slot.
    float approach_speed = 0, impulse = 0;
    std::uint32_t triangle = no_triangle, collider = 0xFFFFFFFF;

    void unload() {
        friction_force = {};
        twist_torque = impulse = 0;
        pushed = false;
        for (float& force : forces) force = 0;
    }
    bool has_materials() const { return materials[0] != MaterialId::none || materials[1] != MaterialId::none; }
};

/// For one step, in place of a contact's own friction and restitution; see ContactResponse.
struct ContactTraits {
    Vec3 surface_velocity = {};
    float friction = 0, restitution = 0, restitution_threshold = least_bounce_speed;
    /// Metres: the most torque against rolling, over the load.
    float rolling_lever = 0;
    /// 0 for those of a contact that has none.
    float is_given = 1;
};

/// A soft constraint: a damped spring, integrated implicitly over one substep. With error C, its rate v, effective
/// mass m and accumulated impulse p, one iteration adds -mass_scale m (v + bias_rate C) - impulse_scale p.
/// The default is rigid, and corrects no error.
struct Softness {
    float bias_rate = 0, mass_scale = 1, impulse_scale = 0;

    /// The error at which it holds a steady load, for each unit of p / m.
    float compliance() const { return impulse_scale / (mass_scale * bias_rate); }
};

/// How the islands of one level of refinement are stepped.
struct SubstepSettings {
    /// Seconds: h.
    float substep = 0;
    std::uint32_t substeps = 0, iterations = 0;
    float linear_decay = 1, angular_decay = 1;
    /// A contact with something that cannot give way is stiffer, so that nothing is pressed through the ground.
    Softness contact, ground_contact, joint;

    bool elliptical_friction = false;
};

/// The solver's bodies.
struct SolverBodies {
    Motion* motions;
    Dynamics* dynamics;
    JointedBody* jointed;
};

DRFT_INLINE void fetch_ahead(const void* start, std::size_t bytes) {
    if (start == nullptr) return;
    for (std::size_t at = 0; at < bytes; at += 64) __builtin_prefetch(static_cast<const char*>(start) + at);
}

/// Shortened to `limit` if it is longer, and zero if it is not finite.
DRFT_INLINE Vec3 limited(Vec3 v, float limit) {
    if (dot(v, v) <= limit * limit) [[likely]]
        return v;
    return is_finite(v) ? to_float(normalize(to_double(v)) * double{limit}) : Vec3{};
}

} // namespace drft::physics_detail
