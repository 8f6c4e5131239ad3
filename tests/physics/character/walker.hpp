#pragma once

#include <drft/physics/character.hpp>

#include "support/check.hpp"

namespace drft::test {

inline constexpr double tick_seconds = 1.0 / 60;
/// Of the default character's centre above level ground.
inline constexpr double standing_height = 0.951;

/// A world and a character in it.
struct Walker {
    explicit Walker(DVec3 start = {0, standing_height, 0}, const CharacterOptions& options = {})
        : character(must(Character::create(start, options))) {}

    BodyId add_box(const DAabb& box, BodyOptions options = {.kind = BodyKind::fixed}) {
        options.pose.position = centre(box);
        return must(world.add_body(must(ConvexShape::box(to_float(extent(box) * 0.5))), options));
    }
    BodyId add_floor() { return add_box({{-50, -1, -50}, {50, 0, 50}}); }
    /// A slab whose top passes through `foot` and rises toward +X.
    BodyId add_slope(double degrees, DVec3 foot = {}) {
        const Quat turn = axis_angle({0, 0, 1}, static_cast<float>(degrees * 3.14159265358979 / 180));
        const Pose pose = {foot + rotate(to_double(turn), DVec3{0, -1, 0}), turn};
        return must(world.add_body(must(ConvexShape::box({40, 1, 40})), {.kind = BodyKind::fixed, .pose = pose}));
    }

    void run(int ticks, const CharacterInput& input = {}) {
        for (int tick = 0; tick < ticks; ++tick) {
            must(world.step(tick_seconds));
            must(character.move(world, tick_seconds, input));
        }
    }
    DVec3 at() const { return character.position(); }
    bool is_grounded() const { return character.state() == CharacterState::grounded; }

    PhysicsWorld world = must(PhysicsWorld::create());
    Character character;
};

} // namespace drft::test
