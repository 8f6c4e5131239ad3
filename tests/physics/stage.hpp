#pragma once

#include <drft/collide/triangle_mesh.hpp>
#include <drft/physics/physics_world.hpp>

#include "scenes/random.hpp"
#include "support/check.hpp"

#include <vector>

namespace drft::test {

inline constexpr double tick = 1.0 / 60;

ConvexShape box_shape(float x, float y, float z);
ConvexShape ball_shape(double radius);
/// Level, at y = 0, and centred on the origin.
TriangleMesh flat_mesh(std::uint32_t cells, float size);

/// A world whose calls must succeed.
struct Stage {
    explicit Stage(const PhysicsOptions& options = {}) : world(must(PhysicsWorld::create(options))) {}

    /// A box whose top is at y = 0.
    BodyId add_floor(float friction = 0.5F);
    template <class Shape>
    BodyId add(const Shape& shape, const BodyOptions& options) {
        return must(world.add_body(shape, options));
    }
    /// A metre across.
    BodyId add_cube(DVec3 position) { return add(box_shape(0.5F, 0.5F, 0.5F), {.pose = {position}, .density = 500}); }
    void run(int ticks);
    BodyState state(BodyId body) const { return must(world.state(body)); }
    DVec3 position(BodyId body) const { return state(body).pose.position; }
    std::vector<std::byte> saved() const;

    PhysicsWorld world;
};

/// Every kind of shape, a compound among them, by turns. Each has a volume.
std::vector<BodyPart> assorted_parts(std::uint32_t turn, scenes::Random& random);

} // namespace drft::test
