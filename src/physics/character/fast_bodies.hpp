#pragma once

#include "physics/character/capsule_moves.hpp"

namespace drft::physics_detail {

/// Where the fast kinematic or heavier bodies of the world's last step have pushed a character, whose ground has just
/// `carried` it.
DVec3 struck_by_fast_bodies(const CharacterData& character, const CapsuleMoves& moves, const PhysicsWorld& physics,
                            DVec3 carried, double seconds);

} // namespace drft::physics_detail
