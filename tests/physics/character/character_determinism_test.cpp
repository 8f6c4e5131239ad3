#include "base/internal/hash.hpp"
#include "scenes/random.hpp"
#include "walker.hpp"

namespace drft::test {
namespace {

constexpr std::uint64_t pinned = 0x38FC9879E8A9510D;

/// A pen with a slope, steps, a turntable and loose crates.
void build_pen(Walker& walker) {
    walker.add_floor();
    walker.add_slope(30, {3, 0, 0});
    walker.add_slope(-70, {-4, 0, 0});
    for (const double z : {-4.0, 3.0}) walker.add_box({{-9, 0, z}, {9, 9, z + 1}});
    for (const double height : {0.2, 0.4}) walker.add_box({{-4, 0, -3}, {-1 - 3 * height, height, 0}});
    walker.add_box({{0, 0, 0}, {2, 0.2, 2}}, {.kind = BodyKind::kinematic, .angular_velocity = {0, 1, 0}});
    for (int crate = 0; crate < 8; ++crate) {
        const DVec3 low = {crate * 0.7 - 3, 1, crate % 3 - 2.0};
        walker.add_box({low, low + DVec3{0.6, 0.6, 0.6}}, {.density = 100 * static_cast<float>(1 + crate)});
    }
}

std::uint64_t roam(Walker& walker, std::uint64_t seed, int legs) {
    scenes::Random random(seed);
    Fnv1a hash;
    for (int leg = 0; leg < legs; ++leg) {
        walker.run(23, {.velocity = to_float(random.direction() * 6.0), .jump = leg % 3 == 2});
        hash.add_value(walker.at());
        hash.add_value(walker.character.state());
        hash.add_value(walker.world.fingerprint());
    }
    return hash.value();
}

TEST(CharacterDeterminism, TheFutureIsPinnedAndTheSameAfterARollback) {
    Walker walker({0, 3, 2});
    build_pen(walker);
    Fnv1a hash;
    for (std::uint64_t round = 0; round < 6; ++round) {
        Array<std::byte> world, character;
        must(walker.world.save(world));
        must(walker.character.save(character));
        const std::uint64_t future = roam(walker, round, 3);
        hash.add_value(future);

        Walker other({}, {.radius = 1});
        for (Walker* restored : {&walker, &other}) {
            must(restored->world.restore(world));
            must(restored->character.restore(character));
            ASSERT_EQ(roam(*restored, round, 3), future) << round;
        }
    }
    const std::uint64_t here = hash.value();
    EXPECT_EQ(here, pinned);
}

} // namespace
} // namespace drft::test
