// The body that stands in for a character while the world steps: a capsule of its mass that neither turns nor falls.
//
// Each move puts it where the character is. It has the velocity of the ground and of any blow, but not that of walking:
// the move has dealt with what lies ahead, and a step that is to be climbed must not be rammed. So whatever changes its
// velocity came at it, and the character takes that change in its next move.

#include "physics/character/character_body.hpp"

#include "base/internal/try.hpp"
#include "physics/character/capsule_moves.hpp"
#include "physics/world/world.hpp"

namespace drft::physics_detail {

namespace {

/// Metres a second; less is the solver's noise, and would keep the body awake.
constexpr double least_blow = 1e-3;
/// And from which an upward one is more than the ground's own jolt.
constexpr double lifting_blow = 1.5;

float mass_of(const CharacterData& character) {
    return static_cast<float>(std::max(character.options.mass, 1e-3));
}

} // namespace

Result<BodyId> add_character_body(const CharacterData& character, PhysicsWorld& world,
                                  const CharacterBodyOptions& options) {
    DRFT_TRY_ASSIGN(const BodyId body, world.add_body(character.shape(), {.pose = character.pose(),
                                                                          .friction = 0,
                                                                          .gravity_scale = 0,
                                                                          .layer = options.layer,
                                                                          .mask = options.mask,
                                                                          .key = options.key,
                                                                          .user_data = options.user_data,
                                                                          .custom_mass = {mass_of(character)},
                                                                          .linear_damping = 0.0F,
                                                                          .locked_rotation = {true, true, true}}));
    WorldAccess::of(world).bodies[body.index].is_character = true;
    return body;
}

bool is_character_body(const PhysicsWorld& world, BodyId body) {
    return world.holds(body) && WorldAccess::of(world).bodies[body.index].is_character;
}

bool meets(const CharacterData& character, const PhysicsWorld& world, BodyId other) {
    if (!is_character_body(world, character.body)) return true;
    const Body &own = WorldAccess::of(world).bodies[character.body.index],
               &theirs = WorldAccess::of(world).bodies[other.index];
    return other != character.body && (own.layer & theirs.mask) != 0 && (theirs.layer & own.mask) != 0 &&
           !world.pair_ignored(character.body, other);
}

void take_blows(CharacterData& character, const PhysicsWorld& world) {
    if (!is_character_body(world, character.body)) return;
    const DVec3 now = to_double(WorldAccess::of(world).bodies[character.body.index].linear_velocity);
    DVec3 blow = now - character.body_velocity;
    if (character.is_grounded() && dot(blow, character.up) < lifting_blow) blow = character.flattened(blow);
    if (length(blow) < least_blow) return;
    character.blow_direction = normalize(blow);
    // One that already runs that way as fast is not sped up.
    const double lag = dot(now - character.whole_velocity(), character.blow_direction);
    character.velocity += character.blow_direction * std::clamp(lag, 0.0, length(blow));
}

void place_body(CharacterData& character, PhysicsWorld& world) {
    if (!is_character_body(world, character.body)) return;
    const Body& body = WorldAccess::of(world).bodies[character.body.index];
    const Children& parts = body.geometry.parts;
    // Without memory, these are tried again after the next move.
    if (parts.size() != 1 || parts[0].shape.bounds() != character.shape().bounds())
        static_cast<void>(world.set_shape(character.body, character.shape()));
    if (body.geometry.mass != mass_of(character))
        static_cast<void>(world.set_mass(character.body, {mass_of(character)}));

    const double yielding = dot(character.velocity, character.blow_direction);
    if (yielding <= 0) character.blow_direction = {};
    const DVec3 velocity = character.drift + character.belt + character.blow_direction * yielding;
    // A load may press it through the skin. Leaving it there lets both sleep.
    const Pose pose = character.pose();
    const bool is_in_place = length(body.pose.position - pose.position) < 4 * character_skin &&
                             length(to_double(rotate(body.pose.rotation, Vec3{0, 1, 0})) - character.up) < 1e-4;
    if (!is_in_place) static_cast<void>(world.set_pose(character.body, pose));
    if (length(to_double(body.linear_velocity) - velocity) > 10 * least_blow)
        static_cast<void>(world.set_velocity(character.body, to_float(velocity)));
    character.body_velocity = to_double(body.linear_velocity);
}

} // namespace drft::physics_detail
