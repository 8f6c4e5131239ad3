#pragma once

#include <drft/physics/character.hpp>

#include <algorithm>

#include <array>

namespace drft::physics_detail {

/// What is underfoot.
struct Footing {
    CharacterState state = CharacterState::airborne;
    /// Of the surface, and from the contact to the capsule. They differ on the edge of a step.
    DVec3 normal = {0, 1, 0}, contact_normal = {0, 1, 0};
    DVec3 point = {};
    BodyId body = {};
    MaterialId material = MaterialId::none;
};

struct CharacterData {
    CharacterOptions options;
    /// Standing, and crouching.
    std::array<ConvexShape, 2> capsules;
    DVec3 position = {};
    /// Its own, and what its ground gives it or last gave it. The second has nothing along up once it has left.
    DVec3 velocity = {}, drift = {};
    DVec3 up = {0, 1, 0};
    /// The way it falls; zero to follow up.
    DVec3 down = {};
    Footing footing = {};
    /// Of the footing's body, when the character last stood on it.
    Pose ground_pose = {};
    std::uint32_t coyote_left = 0, buffer_left = 0;
    bool jump_held = false, can_cut_jump = false;
    /// The dynamic body that it last pressed on, and with how many newtons.
    BodyId loaded_body = {};
    double load = 0;
    /// A moving body that it is inside because it had nowhere to go, and the way that it was pushed.
    BodyId crusher = {};
    DVec3 crush_direction = {};
    bool crouching = false;
    /// The level velocity of its ground's surface.
    DVec3 belt = {};
    /// Its own body, the velocity that this was left with, and the way of a blow that it still yields to.
    BodyId body = {};
    DVec3 body_velocity = {}, blow_direction = {};

    const ConvexShape& shape() const { return capsules[crouching ? 1 : 0]; }
    Pose pose() const;
    double half_height(bool crouched) const {
        return crouched ? std::min(options.half_height, options.crouch_half_height) : options.half_height;
    }
    /// From its centre to its foot.
    double height() const { return half_height(crouching) + options.radius; }
    DVec3 whole_velocity() const { return velocity + drift + belt; }
    bool is_grounded() const { return footing.state == CharacterState::grounded; }
    DVec3 flattened(DVec3 v) const { return v - up * dot(v, up); }
    bool can_stand_on(DVec3 normal) const { return dot(normal, up) >= options.slope_cos - 1e-6; }

    void leave_ground() {
        velocity += drift - flattened(drift);
        drift = flattened(drift) + std::exchange(belt, {});
        footing = {};
    }
};

/// False of a NaN too.
inline bool is_within(DVec3 v, double limit) {
    return is_finite(v) && max_component(abs(v)) <= limit;
}

Status check_options(const CharacterOptions& options);
/// For its options. Those that it has are kept if they fit, so that a rollback allocates nothing.
Status make_capsules(CharacterData& character, const CharacterOptions& of_present_ones);

/// One move, whose arguments are sound.
void tick(CharacterData& character, PhysicsWorld& world, double seconds, const CharacterInput& input);

} // namespace drft::physics_detail
