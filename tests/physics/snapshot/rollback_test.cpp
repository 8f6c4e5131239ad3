#include "physics/chaos.hpp"
#include "physics/snapshot/saved_state.hpp"

#include <cmath>

namespace drft::test {
namespace {

using physics_detail::SavedHeader;

/// Makes the header true of the rest again.
void reseal(std::vector<std::byte>& bytes, std::uint32_t caches = physics_detail::cache_version) {
    const Bytes payload = Bytes(bytes).subspan(sizeof(SavedHeader));
    const SavedHeader header = {
        .caches = caches, .size = payload.size(), .checksum = physics_detail::saved_checksum(payload)};
    std::memcpy(bytes.data(), &header, sizeof header);
}

TEST(Rollback, TheFutureIsTheSameInThisWorldAndInANewOne) {
    Chaos chaos(48);
    const auto find_ground = [&](std::uint64_t, std::uint64_t) { return std::optional<Surface>(chaos.left); };
    for (int round = 0; round < 12; ++round) {
        const std::vector<std::byte> past = chaos.stage.saved();
        chaos.run(15);
        const std::vector<std::byte> future = chaos.stage.saved();

        Stage other;
        must(other.world.attach(&chaos.set));
        must(other.world.restore(past, {find_ground}));
        ASSERT_TRUE(other.saved() == past) << round;
        for (int i = 0; i < 15; ++i) chaos.advance(other);
        ASSERT_TRUE(other.saved() == future) << round;
        if (round % 4 != 3) continue;
        must(chaos.stage.world.restore(past));
        chaos.run(15);
        ASSERT_TRUE(chaos.stage.saved() == future) << round;
    }
}

TEST(Rollback, SleepersStayAsleepAndWakeAlike) {
    Stage stage, other;
    stage.add_floor();
    for (int i = 0; i < 3; ++i) stage.add_cube({0.1 * i, 0.5 + i, 0});
    stage.run(120);
    stage.add(ball_shape(0.4), {.pose = {{-4, 2.5, 0}}, .linear_velocity = {12, 0, 0}});
    must(other.world.restore(stage.saved()));
    EXPECT_EQ(other.world.counts().awake_bodies, 1U);
    stage.run(60);
    other.run(60);
    EXPECT_EQ(other.world.counts().awake_bodies, 4U);
    EXPECT_TRUE(other.saved() == stage.saved());
}

TEST(Rollback, AnotherSolversCachesArePassedOver) {
    Stage stage, other;
    stage.add_floor();
    const BodyId cube = stage.add_cube({0, 0.5, 0});
    stage.run(20);
    std::vector<std::byte> bytes = stage.saved();
    bytes.resize(bytes.size() + 100, std::byte{0xAB});
    reseal(bytes, 77);
    must(other.world.restore(bytes));
    EXPECT_EQ(other.world.fingerprint(), stage.world.fingerprint());
    other.run(1);
    EXPECT_TRUE(other.world.contact_changes().empty());
    other.run(20);
    EXPECT_NEAR(other.position(cube).y, 0.5, 1e-3);
}

TEST(Rollback, DamagedBytesAreRefusedOrHarmless) {
    const TriangleMesh ground = flat_mesh(2, 10);
    Stage stage;
    stage.add(Surface(ground), {.kind = BodyKind::fixed, .key = 7});
    const BodyId cube = stage.add_cube({0, 0.5, 0}),
                 drum = stage.add(must(ConvexShape::cylinder(0.3, 0.3)), {.pose = {{0, 1.3, 0}}});
    must(stage.world.add_joint({.kind = JointKind::revolute, .body_a = cube, .body_b = drum}));
    stage.run(3);
    const std::vector<std::byte> good = stage.saved();
    EXPECT_TRUE(fails(Stage().world.restore(good), ErrorCode::not_found, "key 7"));
    EXPECT_TRUE(fails(stage.world.restore({}), ErrorCode::malformed, "header"));
    std::vector<std::byte> bytes = good;
    bytes[8] = std::byte{3};
    EXPECT_TRUE(fails(stage.world.restore(bytes), ErrorCode::unsupported, "version 3"));

    for (std::size_t at = sizeof(SavedHeader); at < good.size(); ++at) {
        bytes = std::vector(good.data(), good.data() + at);
        reseal(bytes);
        ASSERT_TRUE(fails(stage.world.restore(bytes), ErrorCode::malformed, "")) << at;
        bytes = good;
        bytes[at] ^= std::byte{1};
        ASSERT_TRUE(fails(stage.world.restore(bytes), ErrorCode::malformed, "checksum")) << at;
    }
    ASSERT_TRUE(stage.saved() == good);

    const auto find_ground = [&](std::uint64_t, std::uint64_t) { return std::optional<Surface>(ground); };
    for (std::size_t at = sizeof(SavedHeader); at < good.size(); ++at) {
        for (const int value : {0, 0x7F, 0xFF, static_cast<int>(good[at]) + 1}) {
            bytes = good;
            bytes[at] = static_cast<std::byte>(value & 0xFF);
            reseal(bytes);
            if (!stage.world.restore(bytes, {find_ground})) continue;
            stage.run(2);
            const Result<BodyState> state = stage.world.state(cube);
            ASSERT_TRUE(!state || (is_finite(state->pose.position) && is_finite(state->pose.rotation))) << at;
        }
    }
}

} // namespace
} // namespace drft::test
