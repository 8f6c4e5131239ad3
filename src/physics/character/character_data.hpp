#pragma once

#include <drft/physics/character.hpp>

namespace drft::physics_detail {

/// What is underfoot.
struct Footing {
    CharacterState state = CharacterState::airborne;
    /// Of the surface, and from the contact to the capsule. They differ on the edge of a step.
    DVec3 normal = {0, 1, 0}, contact_normal = {0, 1, 0};
    DVec3 point = {};
    BodyId body = {};
};

struct CharacterData {
    CharacterOptions options;
    ConvexShape capsule;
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

    bool is_grounded() const { return footing.state == CharacterState::grounded; }
    DVec3 flattened(DVec3 v) const { return v - up * dot(v, up); }
    bool can_stand_on(DVec3 normal) const { return dot(normal, up) >= options.slope_cos - 1e-6; }

    void leave_ground() {
        velocity += drift - flattened(drift);
        drift = flattened(drift);
        footing = {};
    }
};

/// False of a NaN too.
inline bool is_within(DVec3 v, double limit) {
    return is_finite(v) && max_component(abs(v)) <= limit;
}

Status check_options(const CharacterOptions& options);

/// One move, whose arguments are sound.
void tick(CharacterData& character, PhysicsWorld& world, double seconds, const CharacterInput& input);

} // namespace drft::physics_detail
