#include "tests/world/lockstep_scene.hpp"

#include "base/internal/hash.hpp"

#include <algorithm>

namespace drft::test {

std::uint64_t play_in_lockstep(RangeSource& source, const PagerOptions& paging) {
    constexpr double tick = 1.0 / 30;
    StreamedWorldOptions options = {.paging = paging, .lockstep = true};
    options.paging.ground_lookahead = 3;
    StreamedWorld world = must(StreamedWorld::create(source, options));
    std::vector<BodyId> balls(6);
    for (double z = 4; BodyId & ball : balls)
        ball = must(world.physics().add_body(must(ConvexShape::sphere(0.4)),
                                             {.pose = {{10, 2, z += 2}}, .linear_velocity = {7, 0, 3}}));
    Character walkers[] = {must(Character::create({5, 1.5, 5}, {.max_speed = 12})),
                           must(Character::create({40, 1.2, 60}, {.max_speed = 12}))};
    const DVec3 goals[] = {{45, 0, 45}, {10, 0, 10}};

    Fnv1a hash;
    Array<DVec3> path;
    for (int ticks = 0; ticks < 120;) {
        const Focus foci[] = {{walkers[0].position(), 6}, {walkers[1].position(), 6}};
        must(world.update(foci));
        if (!must(world.step(tick))) continue;
        ++ticks;
        for (std::size_t i = 0; i < 2; ++i) {
            hash.add_value(must(world.navigation().find_path(walkers[i].position(), goals[i], path)));
            const DVec3 way =
                normalize((path[std::min<std::size_t>(1, path.size() - 1)] - walkers[i].position()) * DVec3{1, 0, 1});
            EXPECT_TRUE(must(world.move(walkers[i], tick, {.velocity = to_float(way * 12.0)})));
            hash.add_value(walkers[i].position());
            // It reaches far past the radius, so it shows whatever else the world might hold.
            const std::optional<BodyHit> seen =
                world.physics().cast_ray({walkers[i].position(), way * 60.0 - DVec3{0, 2, 0}});
            hash.add_value(seen ? seen->fraction : -1);
        }
        for (const BodyId ball : balls) hash.add_value(must(world.physics().state(ball)).pose.position);
    }
    EXPECT_GT(walkers[0].position().x, 30);
    return hash.value();
}

} // namespace drft::test
