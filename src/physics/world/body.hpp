#pragma once

#include <drft/collide/surface.hpp>
#include <drft/physics/body.hpp>

#include "collide/internal/view.hpp"
#include "physics/broadphase/adjacency.hpp"
#include "physics/solver/refinement.hpp"
#include "physics/world/children.hpp"
#include "physics/world/containers.hpp"

#include <compare>
#include <optional>

namespace drft::physics_detail {

/// The one order of bodies, which neither ids nor the order of loading decide when keys differ.
struct Order {
    /// Or a mesh that moves. Two such never meet, so the first of a pair has convex parts.
    bool fixed = false;
    std::uint64_t key = 0, serial = 0;
    friend auto operator<=>(const Order&, const Order&) = default;
};

/// What a body is made of.
struct Geometry {
    /// For a body that moves: the farthest reaches from the centre, and the least thickness of any part.
    float reach = 0, core_reach = 0, thickness = std::numeric_limits<float>::infinity();
    /// The least of its parts'.
    float lookahead = std::numeric_limits<float>::infinity();
    /// Of a slender body, such as a log: how far its core reaches from the centre along its own axes. Otherwise zero.
    Vec3 slender_extents;
    Children parts;
    std::optional<Surface> surface;
    /// A mesh's hash once it has been needed, and 0 before. Readers of the world fill it in, atomically.
    mutable std::uint64_t mesh_hash = 0;
    /// In the body's frame; zero for a fixed body.
    DVec3 centre_of_mass;
    /// For dynamic bodies. The tensors are in the body's frame.
    float mass = 0, inverse_mass = 0;
    Mat3 inertia = {{}, {}, {}}, inverse_inertia = {{}, {}, {}};
    /// 2 reach^2 / trace(I). The fastest point of a spin w moves at about the root of this times w.Iw.
    float spin_lever = 0;
    /// Whether it spins alike about every axis, and so has no gyroscopic term.
    bool isotropic = true;
    /// Whether it has a round part that is off its centre, and so can rock on that like a weighted ball.
    bool is_rocker = false;
    /// Whether it is one part, whose middle is the centre.
    bool is_centred = false;
    /// Null unless any was given.
    Shared<BodyMass> custom_mass;
};

/// How a body has moved since it was last far from where it is.
struct Rocking {
    Vec3 translation, rotation;
    /// Seconds for which it has touched something meanwhile, and metres that its farthest point has covered.
    float time = 0, distance = 0;
};

/// What is asked most often comes first: by a pair that stays idle, by a ray that misses it, and by a pair that is
/// collided.
struct alignas(64) Body {
    static constexpr std::size_t bytes_for_idle_pairs = 128, bytes_for_misses = 256, bytes_for_pairs = 448;

    /// Grown by half the margin, so that bodies within the margin have bounds that touch.
    Aabb bounds;
    /// Those all along its path.
    Aabb swept_bounds;
    /// Its place among the awake bodies; `no_index` if it is fixed or asleep.
    std::uint32_t rank = no_index;
    BodyKind kind = BodyKind::fixed;
    bool sensor = false;
    /// It is awake, but sits this step out, as if it were fixed.
    bool waiting = false;
    bool being_swept = false;
    /// Metres within which it touches things, and the radius of a ball about its centre that holds it and half of that.
    float margin = 0, bounding_radius = 0;
    /// Of the geometry's centre of mass, in the world.
    DVec3 centre;
    /// Its path through the step, the farthest that this takes any of its points, and the rotation's part in that. All
    /// are zero between steps.
    Vec3 translation, rotation;
    float travel = 0, turning = 0;
    std::uint32_t layer = 0, mask = 0;
    /// Of its first part, seen from its centre, and whether there are no others. They are set with `bounds`.
    collide_detail::ConvexView first_view;
    bool has_one_part = false;
    bool enabled = true;
    MaterialId material = MaterialId::none;
    float friction = 0, restitution = 0;
    /// Its box in the broad phase, which holds `swept_bounds` and a margin to move in. It depends on history.
    Aabb fat_bounds;
    NeighborList pairs;
    /// See crowds.cpp. A power of two.
    std::uint32_t thinning = 1, crowd_place = 0;
    /// Its fat bounds are new, and may hold bodies that it has no pair with.
    bool in_move_buffer = false;
    /// Its predicted path meets something.
    bool expects_impact = false;
    /// When it is first expected to meet something that changes that path.
    float deflection_time = 1;
    /// Kilograms behind what is expected to push it; 0 if nothing is.
    float pushing_mass = 0;
    Order order;
    Pose pose;
    Geometry geometry;
    LinkList joints;
    /// It was added, moved or changed since the last step, so its pairs are collided even if all are asleep.
    bool fresh = false;
    /// As the last event of its sleep had it.
    bool was_awake = false;
    /// See character_body.cpp.
    bool is_character = false;
    AxisLocks locks;
    Vec3 linear_velocity, angular_velocity, force, torque;
    /// Seconds for which it has been at rest; how it has moved in that time, and the most that this came to early on.
    float rest_time = 0;
    Vec3 rest_translation, rest_rotation;
    float early_drift = 0;
    Rocking rocking;
    /// In this step, from its centre: the axis that a joint makes it turn about.
    Vec3 pivot;
    Refinement refinement;
    /// As the solver last reported them.
    float energy_debt = 0, island_mass = 0;
    bool stalled = false;
    float density = 0, gravity_scale = 0;
    std::optional<float> linear_damping, angular_damping;
    /// Of a kinematic body: above 0 while it moves to a target, and below once it has arrived.
    double seconds_to_target = 0;
    /// Of its origin.
    DVec3 target;
    Shared<Array<MaterialId>> triangle_materials;
    std::uint64_t user_data = 0;

    bool is_awake() const { return rank != no_index; }
    bool is_dynamic() const { return kind == BodyKind::dynamic; }
    bool is_fixed() const { return kind == BodyKind::fixed; }
    bool is_movable() const { return is_dynamic() && is_awake() && !waiting; }
    /// Its number in the solver, where 0 is all that does not move.
    std::uint32_t solver_index() const { return rank + 1; }

    DVec3 world_point(DVec3 local) const {
        return pose.position + collide_detail::rotation_matrix(to_double(pose.rotation)) * local;
    }
    DVec3 local_point(DVec3 point) const {
        return unrotate(collide_detail::rotation_matrix(to_double(pose.rotation)), point - pose.position);
    }
    DVec3 local_direction(DVec3 direction) const {
        return unrotate(collide_detail::rotation_matrix(to_double(pose.rotation)), direction);
    }
    /// In its frame, round a box of the world.
    DAabb local_box(const DAabb& box) const;
    Pose pose_of(const ChildShape& part) const {
        return part.at_origin ? pose : Pose{world_point(part.pose.position), pose.rotation * part.pose.rotation};
    }
    collide_detail::ConvexView view_of(const ChildShape& part, DVec3 origin) const {
        return collide_detail::view_of(part.shape, pose_of(part), origin);
    }
    /// At least the distance that a rotation about its centre moves any point of its core.
    float turning_by(Vec3 angles) const {
        const float as_a_ball = length(angles) * geometry.core_reach;
        if (geometry.slender_extents == Vec3{}) return as_a_ball;
        const Vec3 a = abs(rotate(conjugate(pose.rotation), angles)), e = geometry.slender_extents;
        return std::min(as_a_ball, length(Vec3{a.y * e.z + a.z * e.y, a.z * e.x + a.x * e.z, a.x * e.y + a.y * e.x}));
    }
    /// The inverse of its inertia along the world's axes, and of its mass.
    Dynamics dynamics() const;
};

/// For a body with those options, from parts whose poses have been checked.
Result<Geometry> make_geometry(Array<ChildShape> parts, const BodyOptions& options);

/// Takes out of its velocities what its locks forbid.
void apply_locks(Body& body);

/// Sets the bounds and `first_view` from the pose, with no path.
void find_bounds(Body& body);

/// The option's margin, or for a small body its share of it, so that a heap of dice has no more pairs than one of
/// crates.
float margin_for(const Body& body, float speculative_margin);
inline float margin_between(const Body& a, const Body& b) {
    return std::min(a.margin, b.margin);
}
/// Radians a second.
float max_angular_speed(const Body& body, float seconds);

} // namespace drft::physics_detail
