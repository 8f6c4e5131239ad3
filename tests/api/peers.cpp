#include "expect.hpp"

#include <drft/base/function_ref.hpp>
#include <drft/physics/physics_world.hpp>

namespace {

std::uint64_t fingerprint_of_balls(std::uint64_t first, std::uint64_t second) {
    drft::PhysicsWorld world = must(drft::PhysicsWorld::create());
    const drft::ConvexShape ball = must(drft::ConvexShape::sphere(0.5F));
    for (const std::uint64_t key : {first, second})
        must(world.add_body(ball, {.pose = {{2.0 * static_cast<double>(key), 0, 0}}, .key = key}));
    return world.content_fingerprint();
}

} // namespace

int main() {
    using Fingerprint = drft::FunctionRef<std::uint64_t(std::uint64_t, std::uint64_t)>;
    const Fingerprint by_name = fingerprint_of_balls, by_address = &fingerprint_of_balls;
    EXPECT(by_name(1, 2) == by_address(2, 1));
    EXPECT(by_name(1, 2) != by_name(1, 3));
    EXPECT(!Fingerprint(static_cast<decltype(&fingerprint_of_balls)>(nullptr)));
}
