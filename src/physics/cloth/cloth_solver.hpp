#pragma once

#include "base/internal/dispatch.hpp"
#include "physics/cloth/cloth.hpp"

// A cloth for the length of a step. Particles are moved by how far they have come since it began, which keeps its
// precision however short the substeps are.

namespace drft::physics_detail {

struct alignas(16) ParticleMove {
    Vec3 move;
    float weight;
};

/// A vector for each of eight lanes.
struct alignas(32) WideVec3 {
    float x[batch_width], y[batch_width], z[batch_width];

    void set(std::size_t lane, Vec3 v) { x[lane] = v.x, y[lane] = v.y, z[lane] = v.z; }
    Vec3 get(std::size_t lane) const { return {x[lane], y[lane], z[lane]}; }
};

/// Eight particles in a row.
struct ParticleBlock {
    /// Its move as the substep began.
    WideVec3 before;
    WideVec3 velocity, normal, wind;
    /// From its tether's pin as the step begins; that pin's velocity; and how far the tether has pulled it.
    WideVec3 from_pin, pin_velocity, pulled;
    float tether[batch_width];
};

/// A body, or all that does not move, as a cloth meets it.
struct ClothCollider {
    std::uint32_t slot;
    Dynamics dynamics;
    Vec3 linear_velocity, angular_velocity;
    /// Since the step began.
    Vec3 translation = {}, rotation = {}, impulse = {}, angular_impulse = {};
};

/// A plane that a particle stays in front of.
struct ClothContact {
    Vec3 normal;
    float separation;
    /// From its collider's centre.
    Vec3 arm;
    float friction;
    std::uint32_t particle, collider;
};

/// One end of a link: a pin. Its move is `drift` times the share of the step that has passed, plus its collider's.
struct ClothAnchor {
    Vec3 drift;
    /// From its collider's centre.
    Vec3 arm;
    /// 0 unless the cloth can move its body.
    std::uint32_t collider;
};

/// A tether or a rope whose pin yields. It keeps a particle, or another pin, within `length` of that.
struct ClothLink {
    /// From the pin, as the step begins.
    Vec3 away;
    float length;
    std::uint32_t pin, other;
};

/// What a cloth did to a body in a step.
struct ClothReaction {
    std::uint32_t cloth, number, slot;
    Vec3 impulse, angular_impulse;
    bool wakes;
};

/// One thread's.
struct ClothWork {
    /// For each particle, the nearest plane that faces most along each axis, each way.
    static constexpr std::size_t planes = 6;

    explicit ClothWork(Allocator* allocator)
        : moves(allocator), blocks(allocator), bases(allocator), normals(allocator), pin_moves(allocator),
          reaches(allocator), colliders(allocator), contacts(allocator), nearest(allocator), found(allocator),
          near_bodies(allocator), anchors(allocator), links(allocator), ropes(allocator), reactions(allocator) {}

    /// A whole number of blocks, with at least one particle to spare.
    Array<ParticleMove> moves;
    Array<ParticleBlock> blocks;
    /// Each batch's sum as the step begins.
    Array<WideVec3> bases;
    Array<Vec3> normals;
    /// Where each pin is as the step begins, and its velocity.
    Array<Particle> pin_moves;
    /// Metres within which each particle looks for planes; negative for one that is pinned.
    Array<float> reaches;
    /// The first is all that does not move.
    Array<ClothCollider> colliders;
    Array<ClothContact> contacts, nearest;
    Array<std::uint8_t> found;
    Array<std::uint32_t> near_bodies;
    /// By pin.
    Array<ClothAnchor> anchors;
    /// To particles, and to pins.
    Array<ClothLink> links, ropes;
    Array<ClothReaction> reactions;
};

struct ClothSettings {
    Vec3 gravity;
    float substep;
    std::uint32_t substeps;
};

/// `moves` holds the particles' positions, and is left with how far they went.
DRFT_DECLARE_KERNEL(void run_cloth(const ClothDefinition& cloth, const ClothSettings& settings, ClothWork& work));

struct World;
// cloth_contacts.cpp
ClothCollider collider_of(const World& world, std::uint32_t slot);
/// Fills in the colliders and contacts, of the bodies in `near_bodies`.
[[nodiscard]] bool find_cloth_contacts(const World& world, const Cloth& cloth, ClothWork& work);

} // namespace drft::physics_detail
