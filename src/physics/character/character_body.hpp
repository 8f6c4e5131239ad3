#pragma once

#include "physics/character/character_data.hpp"

namespace drft::physics_detail {

Result<BodyId> add_character_body(const CharacterData& character, PhysicsWorld& world,
                                  const CharacterBodyOptions& options);
bool is_character_body(const PhysicsWorld& world, BodyId body);
/// Whether its body, if it has one, may meet another, by their layers and exclusions.
bool meets(const CharacterData& character, const PhysicsWorld& world, BodyId other);

/// Before a move, gives a character what has struck its body since the last.
void take_blows(CharacterData& character, const PhysicsWorld& world);
/// After a move.
void place_body(CharacterData& character, PhysicsWorld& world);

} // namespace drft::physics_detail
