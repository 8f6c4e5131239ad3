#include <drft/collide/collider_set.hpp>
#include <drft/collide/heightfield.hpp>

#include "physics/stage.hpp"
#include "support/near.hpp"

#include <cmath>

namespace drft::test {
namespace {

/// Turns a grid to face up, with its rows toward +Z.
const Quat laid_flat = axis_angle({1, 0, 0}, -1.5707963F);

std::vector<DVec3> points_of(const Stage& stage, ClothId cloth) {
    const ClothState state = must(stage.world.state(cloth));
    std::vector<Vec3> offsets(state.vertex_count);
    must(stage.world.read_cloth(cloth, offsets));
    std::vector<DVec3> points;
    points.reserve(offsets.size());
    for (const Vec3 offset : offsets) points.push_back(state.origin + to_double(offset));
    return points;
}

std::vector<ClothPin> top_row(std::uint32_t columns, BodyId body = {}, std::uint32_t joint = ClothPin::no_joint) {
    std::vector<ClothPin> pins;
    for (std::uint32_t i = 0; i < columns; ++i) pins.push_back({i, body, joint});
    return pins;
}

TEST(Cloth, AStripHangsInACatenaryAtEveryStepRate) {
    for (const int rate : {30, 60, 240}) {
        Stage stage;
        const BodyId end = stage.add(ball_shape(0.01), {.kind = BodyKind::kinematic, .pose = {{2, 0, 0}}, .mask = 0});
        const std::vector<ClothPin> pins = {{0}, {41}, {40, end}, {81, end}};
        const ClothId strip =
            must(stage.world.add_cloth(ClothGrid{2, 0.05F, 41, 2}, {.pose = {{}, laid_flat}, .pins = pins}));
        // y = a cosh(x / a) with a = 0.5 is 2 m long over this span.
        const double half_span = 0.5 * std::asinh(2.0);
        must(stage.world.move_to(end, {{2 * half_span, 0, 0}}, 2));
        for (int i = 0; i < 10 * rate; ++i) must(stage.world.step(1.0 / rate));
        for (const DVec3 point : points_of(stage, strip)) {
            // That is also the secant of its slope, which turns a difference in height into a distance.
            const double rise = std::cosh((point.x - half_span) / 0.5);
            ASSERT_NEAR((point.y - 0.5 * (rise - std::sqrt(5.0))) / rise, 0, 0.015) << rate;
        }
        EXPECT_TRUE(must(stage.world.state(strip)).asleep) << rate;
    }
}

TEST(Cloth, AnElasticOneStretchesByItsWeightWhateverTheStep) {
    for (const int rate : {30, 120}) {
        Stage stage({.allow_sleep = false});
        const std::vector<ClothPin> pins = top_row(2);
        const ClothId strip =
            must(stage.world.add_cloth(ClothGrid{0.1F, 1, 2, 11}, {.pins = pins, .fabric = {.stretchiness = 0.02F}}));
        for (int i = 0; i < 6 * rate; ++i) must(stage.world.step(1.0 / rate));
        EXPECT_NEAR(-points_of(stage, strip).back().y - 1, 0.02 * 0.2 * 9.81 / 2, 0.003) << rate;
    }
}

TEST(Cloth, AStiffOneStandsOutAsABeamDoes) {
    Stage stage;
    const std::vector<ClothPin> pins = top_row(8);
    const ClothId strip = must(stage.world.add_cloth(
        ClothGrid{0.15F, 0.3F, 4, 7}, {.pose = {{}, laid_flat}, .pins = pins, .fabric = {.bending_length = 0.25F}}));
    stage.run(400);
    // w l^4 / 8 B, from halfway between its clamped rows.
    EXPECT_NEAR(-points_of(stage, strip).back().y, std::pow(0.275, 4) / (8 * std::pow(0.25, 3)), 0.015);
}

TEST(Cloth, ItDrapesOverABallOnEveryKindOfGroundAndSleeps) {
    const TriangleMesh mesh = flat_mesh(7, 9);
    const Heightfield field = must(
        Heightfield::create(std::vector(100, 0.0F), {.width = 10, .depth = 10, .spacing = 1, .origin = {-4, 0, -4}}));
    ColliderSet set = must(ColliderSet::create());
    must(set.add(std::vector{Aabb{{-4, -1, -4}, {0, 0, 4}}, Aabb{{0, -1, -4}, {4, 0, 4}}}));
    for (int ground = 0; ground < 4; ++ground) {
        Stage stage;
        if (ground == 0) stage.add_floor();
        if (ground == 1) must(stage.world.attach(&set));
        if (ground > 1) stage.add(ground == 2 ? Surface(mesh) : Surface(field), {});
        const BodyId ball = stage.add(ball_shape(0.3), {.kind = BodyKind::fixed, .pose = {{0, 0.3, 0}}});
        const ClothId sheet = must(stage.world.add_cloth(ClothGrid{2, 2, 21, 21}, {.pose = {{-1, 1, -1}, laid_flat}}));
        for (int i = 0; i < 600 && !must(stage.world.state(sheet)).asleep; ++i) stage.run(1);
        const std::vector<DVec3> points = points_of(stage, sheet);
        for (std::size_t i = 0; i < points.size(); ++i) {
            ASSERT_TRUE(points[i].y > 0.009 && length(points[i] - DVec3{0, 0.3, 0}) > 0.309) << ground;
            ASSERT_TRUE(i % 21 == 0 || length(points[i] - points[i - 1]) < 0.102) << ground;
        }
        EXPECT_NEAR(points[220].y, 0.61, 0.01);
        EXPECT_TRUE(must(stage.world.state(sheet)).asleep) << ground;
        must(stage.world.remove_body(ball));
        stage.run(120);
        EXPECT_LT(points_of(stage, sheet)[220].y, 0.2);
    }
}

TEST(Cloth, AHammockBearsABallUntilItIsCutDown) {
    Stage stage;
    const BodyId frame = stage.add(ball_shape(0.01), {.kind = BodyKind::fixed, .mask = 0});
    const std::vector<ClothPin> pins = {{0, frame}, {15, frame}, {240, frame}, {255, frame}};
    must(stage.world.add_cloth(ClothGrid{2, 2}, {.pose = {{-1, 0, -1}, laid_flat}, .pins = pins}));
    const BodyId ball = stage.add(ball_shape(0.3), {.pose = {{0, 0.8, 0}}, .custom_mass = {10.0F}});
    for (int i = 0; i < 1200 && !stage.state(ball).asleep; ++i) stage.run(1);
    EXPECT_TRUE(is_near(stage.position(ball), {0, 0, 0}, 0.3));
    EXPECT_TRUE(stage.state(ball).asleep);
    must(stage.world.remove_body(frame));
    stage.run(120);
    EXPECT_LT(stage.position(ball).y, -3);
}

TEST(Cloth, ABarOfAnyWeightHangsStillFromABannerAndFallsWithIt) {
    for (const float mass : {0.05F, 1.0F, 80.0F}) {
        Stage stage;
        const BodyId rail =
            stage.add(box_shape(0.5F, 0.02F, 0.02F), {.kind = BodyKind::fixed, .pose = {{0.5, 0.05, 0}}});
        const BodyId bar = stage.add(box_shape(0.5F, 0.02F, 0.02F), {.pose = {{0.5, -1.05, 0}}, .custom_mass = {mass}});
        std::vector<ClothPin> pins = top_row(16, rail);
        for (std::uint32_t i = 0; i < 16; ++i) pins.push_back({240 + i, bar});
        must(stage.world.add_cloth(ClothGrid{}, {.pins = pins}));
        for (int i = 0; i < 300; ++i) {
            stage.run(1);
            ASSERT_TRUE(is_near(stage.position(bar), {0.5, -1.05, 0}, 0.01)) << mass << ' ' << i;
        }
        EXPECT_TRUE(stage.state(bar).asleep) << mass;
        must(stage.world.remove_body(rail));
        stage.run(60);
        EXPECT_LT(stage.position(bar).y, -2) << mass;
    }
}

TEST(Cloth, ACurtainLetsGoOfWhatRunsThroughIt) {
    Stage stage;
    stage.add_floor();
    const ClothId curtain =
        must(stage.world.add_cloth(ClothGrid{2, 2.2F, 24, 24}, {.pose = {{-1, 2.3, 0}}, .pins = top_row(24)}));
    stage.add(must(ConvexShape::capsule(0.3, 0.6)),
              {.kind = BodyKind::kinematic, .pose = {{0, 0.95, -1}}, .linear_velocity = {0, 0, 15}});
    for (int i = 0; i < 60; ++i) {
        stage.run(1);
        ASSERT_LT(must(stage.world.state(curtain)).bounds.max.z, 2.8) << i;
    }
}

TEST(Cloth, AFlagFliesDownwindAndPullsOnItsPole) {
    Stage stage;
    const BodyId pole = stage.add(box_shape(0.02F, 1, 0.02F), {.pose = {{-0.05, -0.5, 0}}, .custom_mass = {50.0F}});
    const JointId base = must(stage.world.add_joint({.body_b = pole}));
    const std::vector<ClothPin> pins = {{0, pole}, {240, pole}};
    const ClothId flag = must(stage.world.add_cloth(ClothGrid{1.5F, 1}, {.pins = pins}));
    stage.run(45);
    must(stage.world.set_wind(flag, {{0, 0, 10}}));
    stage.run(120);
    DVec3 tip;
    Vec3 pull;
    for (int i = 0; i < 240; ++i) {
        stage.run(1);
        tip += points_of(stage, flag)[143] / 240.0;
        pull -= must(stage.world.state(base)).force / 240.0F;
    }
    EXPECT_TRUE(tip.z > 1.2 && tip.y > -1.1) << tip.z << ' ' << tip.y;
    EXPECT_TRUE(pull.z > 3 && pull.z < 40) << pull.z;
    EXPECT_NEAR(pull.y + 50 * 9.81, -0.3 * 9.81, 2);
}

TEST(Cloth, PinsFollowAJointAndABodyThatIsTeleported) {
    Stage stage;
    const BodyId wearer = stage.add(ball_shape(0.1), {.kind = BodyKind::kinematic, .pose = {{0, 3, 0}}});
    const std::vector<ClothPin> pins = top_row(4, wearer, 1);
    const ClothId cape = must(stage.world.add_cloth(ClothGrid{1, 1, 4, 4}, {.pins = pins}));
    stage.run(120);
    must(stage.world.pose_cloth(cape, std::vector{Mat4(), compose(Vec3{0, 0.2F, 0}, Quat{}, Vec3{1, 1, 1})}));
    must(stage.world.set_pose(wearer, {{1e5, 3, 0}}));
    stage.run(120);
    EXPECT_TRUE(is_near(points_of(stage, cape)[0], {1e5, 0.2, 0}, 1e-3));
    EXPECT_TRUE(is_near(points_of(stage, cape)[15], {1e5 + 1, -0.8, 0}, 0.02));
    EXPECT_TRUE(fails(stage.world.pose_cloth(cape, std::vector{Mat4()}), ErrorCode::invalid_argument, "joint 1"));
}

TEST(Cloth, AMeshsSeamsAreSewnAndWhatIsDegenerateIsNamed) {
    Stage stage;
    const std::vector<Vec3> vertices = {{0, 0, 0}, {0, -1, 0}, {1, 0, 0}, {1, 0, 0}, {0, -1, 0}, {1, -1, 0}, {5, 5, 5}};
    const std::vector<std::uint32_t> indices = {0, 1, 2, 3, 4, 5, 0, 0, 6};
    const std::vector<ClothPin> pins = {{0}, {2}};
    const ClothId cloth = must(stage.world.add_cloth(vertices, indices, {.pins = pins}));
    stage.run(60);
    std::vector<Vec3> positions(7), normals(7);
    must(stage.world.read_cloth(cloth, positions, normals));
    EXPECT_TRUE(is_near(positions[5], {1, -1, 0}, 0.01));
    EXPECT_TRUE(is_near(normals[5], {0, 0, 1}));

    constexpr ErrorCode bad = ErrorCode::invalid_argument;
    EXPECT_TRUE(fails(stage.world.add_cloth(vertices, std::span(indices).last(3)), bad, "area"));
    EXPECT_TRUE(fails(stage.world.add_cloth(std::span(vertices).first(3), indices), bad, "under its 3 vertices"));
    EXPECT_TRUE(fails(stage.world.add_cloth(vertices, indices, {.pins = std::vector{ClothPin{6}}}), bad, "vertex 6"));
    EXPECT_TRUE(fails(stage.world.add_cloth(ClothGrid{.columns = 1}), bad, "columns"));
    EXPECT_TRUE(fails(stage.world.add_cloth(ClothGrid{}, {.fabric = {.density = 0}}), bad, "density"));
    must(stage.world.remove_cloth(cloth));
    EXPECT_TRUE(fails(stage.world.state(cloth), ErrorCode::not_found, "cloth 0"));
}

} // namespace
} // namespace drft::test
