// The world's step does not know of characters, so a wall that moves farther in it than a capsule is wide could pass
// right through one. Each such body is therefore swept back over its last step, and takes the character with it from
// where they met.

#include "physics/character/fast_bodies.hpp"

#include "physics/world/world.hpp"

namespace drft::physics_detail {

namespace {

/// Metres in a step.
constexpr double farthest_travel = 2.5;

} // namespace

DVec3 struck_by_fast_bodies(const CharacterData& character, const CapsuleMoves& moves, const PhysicsWorld& physics,
                            DVec3 carried, double seconds) {
    const World& world = WorldAccess::of(physics);
    const CharacterOptions& options = character.options;
    const DVec3 position = character.position;
    const Quat rotation = moves.rotation();
    std::uint32_t striker = no_index;
    DVec3 push;
    const DAabb reach = grown(DAabb{position, position}, character.height() + farthest_travel);
    visit_around(world.moving_tree, rounded_out(reach), [&](std::uint32_t slot) {
        const Body& body = world.bodies[slot];
        const bool may_have_jumped = body.fresh && body.seconds_to_target == 0;
        if (!body.is_awake() || body.is_character || may_have_jumped ||
            (body.is_dynamic() && body.geometry.mass < options.mass))
            return;
        const DVec3 velocity =
            to_double(body.linear_velocity) + cross(to_double(body.angular_velocity), position - body.centre);
        const DVec3 travel = velocity * seconds - carried;
        // A slower one leaves the capsule nearest to the side that it came in by.
        if (length(travel) < options.radius / 2 || length(travel) > farthest_travel ||
            !overlaps(to_double(body.bounds), grown(reach, length(travel) - farthest_travel)))
            return;
        const std::optional<BodyHit> hit =
            physics.cast_shape(character.shape(), {position + travel, rotation}, -travel, options.filter,
                               [&](BodyId any) { return any.index == slot && moves.is_in_the_way(any); });
        if (!hit || world.id_of(slot) == character.footing.body) return;
        const DVec3 normal = to_double(hit->normal);
        const DVec3 own = normal * (dot(normal, travel) * (1 - hit->fraction) + character_skin);
        if (striker == no_index || length(own) > length(push) ||
            (length(own) == length(push) && body.order < world.bodies[striker].order))
            striker = slot, push = own;
    });
    if (striker == no_index) return position;
    const std::optional<BodyHit> wall =
        physics.cast_shape(character.shape(), {position, rotation}, push, options.filter,
                           [&](BodyId any) { return any.index != striker && moves.is_in_the_way(any); });
    return position + push * (wall ? std::max(wall->fraction - character_skin / length(push), 0.0) : 1);
}

} // namespace drft::physics_detail
