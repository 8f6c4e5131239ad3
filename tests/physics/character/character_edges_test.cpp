// Onto and off edges that are square, sloped, rounded and thin.

#include <drft/collide/triangle_mesh.hpp>

#include "walker.hpp"

#include <cmath>
#include <vector>

namespace drft::test {
namespace {

/// A section through the ground, from west to east.
using Profile = std::vector<Vec3>;

TriangleMesh extruded(const Profile& profile) {
    std::vector<Vec3> positions;
    std::vector<std::uint32_t> indices;
    for (const Vec3 point : profile)
        for (const float z : {-60.0F, 60.0F}) positions.push_back({point.x, point.y, z});
    for (std::uint32_t first = 0; first + 2 < positions.size(); first += 2)
        for (const std::uint32_t corner : {0U, 1U, 3U, 0U, 3U, 2U}) indices.push_back(first + corner);
    return must(TriangleMesh::build(positions, indices));
}

Profile kerb(float height, double degrees) {
    const auto run = static_cast<float>(height / std::tan(degrees * M_PI / 180));
    return {{-30, 0, 0}, {2, 0, 0}, {2 + run, height, 0}, {30, height, 0}};
}

Profile rounded_step(float height) {
    const float nose = 0.05F;
    Profile profile = {{-30, 0, 0}, {2, 0, 0}};
    for (int facet = 0; facet <= 4; ++facet) {
        const float angle = static_cast<float>(facet * M_PI / 8);
        profile.push_back({2 + nose - nose * std::cos(angle), height - nose + nose * std::sin(angle), 0});
    }
    profile.push_back({30, height, 0});
    return profile;
}

Profile board(float height) {
    return {{-30, 0, 0}, {2, 0, 0}, {2, height, 0}, {2.005F, height, 0}, {2.005F, 0, 0}, {30, 0, 0}};
}

/// Walks west off a ledge at x = 2, and checks on which moves after the last grounded one it can jump.
void expect_coyote_time(const auto& add_ledge, double height) {
    for (const float speed : {0.5F, 2.0F, 5.0F}) {
        for (int phase = 0; phase < 4; ++phase) {
            Walker walker({2.5 + phase * 0.021, height + standing_height, 0});
            add_ledge(walker);
            const Vec3 west = {-speed, 0, 0};
            Array<std::byte> last_grounded;
            walker.run(1);
            ASSERT_TRUE(walker.is_grounded());
            for (int tick = 0; walker.is_grounded(); ++tick) {
                ASSERT_LT(tick, 200);
                last_grounded.clear();
                must(walker.character.save(last_grounded));
                walker.run(1, {.velocity = west});
            }
            for (int late = 1; late <= 8; ++late) {
                must(walker.character.restore(last_grounded));
                walker.run(late - 1, {.velocity = west});
                walker.run(1, {.velocity = west, .jump = true});
                ASSERT_EQ(walker.character.velocity().y > 5, late <= 6) << speed << ' ' << phase << ' ' << late;
            }
        }
    }
}

TEST(CharacterEdges, CoyoteTimeFollowsAWalkOffABox) {
    expect_coyote_time([](Walker& walker) { walker.add_box({{2, -9, -3}, {9, 0, 3}}); }, 0);
}

TEST(CharacterEdges, CoyoteTimeFollowsAWalkOffASquareOrRoundedRimOfAMesh) {
    for (const Profile& profile : {kerb(9, 90), rounded_step(9)}) {
        const TriangleMesh mesh = extruded(profile);
        expect_coyote_time([&](Walker& walker) { must(walker.world.add_body(mesh)); }, 9);
    }
}

TEST(CharacterEdges, ASteepSlopeEndsCoyoteTime) {
    Walker walker({-0.2, standing_height, 0});
    const BodyId floor = walker.add_floor();
    walker.add_slope(50);
    walker.run(10, {.velocity = {5, 0, 0}});
    ASSERT_TRUE(walker.is_grounded());
    must(walker.world.remove_body(floor));
    walker.run(1);
    EXPECT_EQ(walker.character.state(), CharacterState::sliding);
    walker.run(1, {.jump = true});
    EXPECT_LT(walker.character.velocity().y, 0);
}

/// Walks 4 m east, straight and aslant, at several speeds and phases, and never off its feet.
void expect_walk(const Profile& profile, bool passes) {
    const TriangleMesh mesh = extruded(profile);
    for (const Vec3 velocity : {Vec3{0.5F, 0, 0}, Vec3{1, 0, 0}, Vec3{2, 0, 0}, Vec3{5, 0, 0}, Vec3{2, 0, 4}}) {
        for (int phase = 0; phase < 4; ++phase) {
            SCOPED_TRACE(testing::Message() << "to " << profile[2].x << ", " << profile[2].y << " at " << velocity.x
                                            << ", " << velocity.z << ", phase " << phase);
            Walker walker({phase * 0.021, standing_height, 0});
            must(walker.world.add_body(mesh));
            for (int tick = 0; tick * tick_seconds * velocity.x < 4; ++tick) {
                const DVec3 before = walker.at();
                walker.run(1, {.velocity = velocity});
                ASSERT_TRUE(walker.is_grounded()) << walker.at().x;
                ASSERT_LT(walker.at().x - before.x, velocity.x * tick_seconds + 0.351);
            }
            ASSERT_TRUE(passes ? walker.at().x > 3 : walker.at().x < 2) << walker.at().x;
            ASSERT_NEAR(walker.at().y, standing_height + (passes ? profile.back().y : 0), 0.002);
        }
    }
}

TEST(CharacterEdges, ClimbsAKerbWithASteepFace) {
    expect_walk(kerb(0.2F, 55), true);
    expect_walk(kerb(0.15F, 50), true);
    for (const double degrees : {47.0, 60.0, 75.0}) expect_walk(kerb(0.35F, degrees), true);
}

TEST(CharacterEdges, ClimbsAStepWithARoundedNose) {
    expect_walk(rounded_step(0.3F), true);
}

TEST(CharacterEdges, CrossesAThinBoard) {
    expect_walk(board(0.2F), true);
    expect_walk(board(0.35F), true);
}

TEST(CharacterEdges, ClimbsNoneOfThemAboveItsStepHeight) {
    for (const double degrees : {47.0, 55.0, 70.0, 85.0})
        for (const float height : {0.36F, 0.5F, 3.0F}) expect_walk(kerb(height, degrees), false);
    expect_walk(rounded_step(0.4F), false);
    expect_walk(board(0.36F), false);
}

} // namespace
} // namespace drft::test
