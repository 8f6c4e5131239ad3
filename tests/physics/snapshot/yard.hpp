#pragma once

#include <drft/collide/collider_set.hpp>
#include <drft/collide/heightfield.hpp>
#include <drft/physics/character.hpp>

#include "physics/stage.hpp"

namespace drft::test {

/// The scene of the frozen saved states: every kind of shape, body and joint, and no option at its default. The
/// fixtures hold it as it stood after `play`, so nothing that is here may change.
struct Yard {
    Yard();
    /// Forty steps; then a removal and a force that no step has seen yet.
    void play();

    TriangleMesh mesh;
    Heightfield field;
    ColliderSet set;
    Stage stage;
    Character character;
    std::vector<BodyId> bodies;
    /// One of each JointKind, in order, each holding `hung[i]` to the world; and one that breaks.
    std::vector<JointId> joints;
    std::vector<BodyId> hung;
    BodyId platform, sleeper, pushed, removed;
};

} // namespace drft::test
