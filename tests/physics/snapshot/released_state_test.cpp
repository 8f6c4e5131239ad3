// Saved states that earlier releases wrote open whole. A simulation's bits may differ between releases, so what is
// checked is all that the state holds, and that it goes on as it should.

#include "physics/snapshot/yard.hpp"
#include "support/folders.hpp"

#include <algorithm>
#include <tuple>

namespace drft::test {
namespace {

class SavedState1 : public testing::Test {
protected:
    void SetUp() override {
        must(restored.world.attach(&yard.set));
        const auto find = [&](std::uint64_t key, std::uint64_t) {
            return std::optional<Surface>(key == 100 ? Surface(yard.mesh) : Surface(yard.field));
        };
        must(restored.world.restore(bytes_of(read_file(source_path("tests/fixtures/world-state-1.bin"))), {find}));
    }

    /// As it was built, before any step.
    Yard yard;
    Stage restored;
};

TEST_F(SavedState1, HoldsItsOptionsAndEveryPoseAndVelocity) {
    const auto fields = [](const PhysicsOptions& o) {
        return std::tuple(o.gravity, o.substeps, o.iterations, o.speculative_margin, o.contact_hertz, o.contact_damping,
                          o.joint_hertz, o.joint_damping, o.linear_damping, o.angular_damping, o.friction_model);
    };
    EXPECT_TRUE(fields(restored.world.options()) == fields(yard.stage.world.options()));
    EXPECT_EQ(restored.world.fingerprint(), 0xE8C6ABB3EA9CB7D3U);
    const PhysicsCounts counts = restored.world.counts();
    EXPECT_EQ(counts.steps, 40U);
    EXPECT_EQ(counts.bodies, yard.bodies.size());
    EXPECT_EQ(counts.joints, 8U);
    EXPECT_TRUE(restored.state(yard.sleeper).asleep);
    EXPECT_FALSE(restored.world.holds(yard.removed));
    EXPECT_TRUE(restored.world.pair_ignored(yard.pushed, yard.platform));
    EXPECT_EQ(restored.state(PhysicsWorld::set_body).friction, 0.7F);
}

TEST_F(SavedState1, HoldsEachBodyWithItsShape) {
    const auto fields = [](const BodyState& s) {
        return std::tuple(s.kind, s.density, s.mass, s.friction, s.restitution, s.gravity_scale, s.layer, s.mask,
                          s.sensor, s.key, s.user_data);
    };
    scenes::Random random(1);
    for (const BodyId body : yard.bodies) {
        EXPECT_TRUE(fields(restored.state(body)) == fields(yard.stage.state(body))) << body.index;
        // Alone and at one pose, the two bodies must meet rays alike.
        const Pose pose = {{0, 1000.0 * body.index, 0}};
        must(restored.world.set_pose(body, pose));
        must(yard.stage.world.set_pose(body, pose));
        int hits = 0;
        for (int i = 0; i < 50; ++i) {
            const DVec3 way = random.direction() * 10.0;
            const Ray ray = {pose.position + DVec3{0.1, 0, 0.1} + random.in_cube(0.1) - way, way * 2.0};
            const std::optional<BodyHit> found = restored.world.cast_ray(ray), wanted = yard.stage.world.cast_ray(ray);
            ASSERT_EQ(found.has_value(), wanted.has_value()) << body.index;
            if (!found) continue;
            ++hits;
            EXPECT_EQ(found->position, wanted->position) << body.index;
        }
        EXPECT_GT(hits, 10) << body.index;
    }
}

TEST_F(SavedState1, GoesOnWithItsJointsForcesAndEvents) {
    const float positions[] = {1.000052F, 0.290354F, 0.289056F, 0.500040F, 0, 0, 0, 3.087911F};
    for (std::size_t i = 0; i < yard.joints.size(); ++i) {
        const JointState joint = must(restored.world.state(yard.joints[i]));
        EXPECT_EQ(joint.broken, i == 7);
        EXPECT_NEAR(joint.position, positions[i], 1e-5) << i;
    }
    restored.run(1);
    EXPECT_NEAR(restored.state(yard.pushed).linear_velocity.z, 1, 1e-3);
    const ContactEvent exit = {ContactPhase::exit, yard.removed, yard.bodies[0]};
    EXPECT_EQ(std::ranges::count(restored.world.contact_changes(), exit), 1);

    restored.run(120);
    for (std::size_t i = 0; i < 7; ++i) {
        const DVec3 from_anchor = restored.position(yard.hung[i]) - DVec3{3.0 * static_cast<double>(i) - 10, 8, -6};
        // The prismatic joint has slid to its limit, and the last has dropped to its own.
        const double expected = i == 3 ? length(DVec3{0, 1, 0.5}) : i == 6 ? 1.5 : 1;
        EXPECT_NEAR(length(from_anchor), expected, 5e-3) << i;
    }
    // Those on the mesh, the heightfield and the set are still on them.
    for (std::size_t i = 4; i < 16; ++i) EXPECT_GT(restored.position(yard.bodies[i]).y, -0.01) << i;
}

TEST_F(SavedState1, TheCharacterRidesOnWithItsPlatform) {
    Character character = must(Character::create({}));
    must(character.restore(bytes_of(read_file(source_path("tests/fixtures/character-state-1.bin")))));
    const auto fields = [](const CharacterOptions& o) {
        return std::tuple(o.radius, o.half_height, o.step_height, o.max_speed, o.jump_speed, o.coyote_ticks, o.mass,
                          o.filter.layer);
    };
    EXPECT_TRUE(fields(character.options()) == fields(yard.character.options()));
    const DVec3 start = {-19.366666666666699, 1.0010000665120866, 0.27500001434236765};
    EXPECT_EQ(character.position(), start);
    EXPECT_EQ(character.velocity(), (Vec3{1, 0, 0.5F}));
    EXPECT_EQ(character.state(), CharacterState::grounded);
    EXPECT_EQ(character.ground_body(), yard.platform);
    for (int i = 0; i < 60; ++i) {
        restored.run(1);
        must(character.move(restored.world, tick, {.velocity = {1, 0, 0}}));
    }
    EXPECT_LT(length(character.position() - (start + DVec3{1, 0, 0.5})), 1e-3);
}

} // namespace
} // namespace drft::test
