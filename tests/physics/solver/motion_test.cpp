// How bodies move: against closed forms, and in the scenarios that the format's own engine is held to.

#include <drft/collide/collider_set.hpp>
#include <drft/collide/heightfield.hpp>
#include <drft/collide/mass.hpp>

#include "base/internal/elementary.hpp"
#include "physics/stage.hpp"

#include <algorithm>
#include <cmath>

namespace drft::test {
namespace {

constexpr PhysicsOptions in_space = {.gravity = {}, .angular_damping = 0, .allow_sleep = false};
const Quat on_its_side = axis_angle({1, 0, 0}, 1.57079633F);

/// About the world's origin.
DVec3 angular_momentum(const BodyState& body, const ConvexShape& shape) {
    const InertiaTensor i = transform_mass(mass_properties(shape, body.density), body.pose).inertia;
    const DVec3 w = to_double(body.angular_velocity);
    return DVec3{dot({i.xx, i.xy, i.xz}, w), dot({i.xy, i.yy, i.yz}, w), dot({i.xz, i.yz, i.zz}, w)} +
           cross(body.centre_of_mass, to_double(body.linear_velocity * body.mass));
}

TEST(Motion, FreeFallFollowsTheParabola) {
    Stage stage;
    const BodyId ball = stage.add(ball_shape(0.5), {.linear_velocity = {3, 0, 0}});
    const BodyId feather = stage.add(ball_shape(0.5), {.pose = {{0, 0, 5}}, .gravity_scale = 0.5F});
    stage.run(120);
    // Each substep moves at the speed that it ends with, which is half a substep ahead.
    EXPECT_NEAR(stage.position(ball).y, -9.81 / 2 * 2 * (2 + tick / 4), 1e-3);
    EXPECT_NEAR(stage.position(ball).x, 6, 1e-5);
    EXPECT_NEAR(stage.state(feather).linear_velocity.y, -9.81, 1e-3);
}

TEST(Motion, DampingDividesVelocityEachSubstep) {
    Stage stage({.gravity = {}, .linear_damping = 2, .angular_damping = 1});
    const BodyId ball = stage.add(ball_shape(1), {.linear_velocity = {5, 0, 0}, .angular_velocity = {0, 5, 0}});
    stage.run(60);
    EXPECT_NEAR(stage.state(ball).linear_velocity.x, 5 * std::pow(1 + 2.0 / 240, -240), 1e-4);
    EXPECT_NEAR(stage.state(ball).angular_velocity.y, 5 * std::pow(1 + 1.0 / 240, -240), 1e-4);
}

TEST(Motion, ForcesLastOneStepAndImpulsesActAtOnce) {
    Stage stage(in_space);
    const BodyId cube = stage.add_cube({});
    must(stage.world.apply_force(cube, {30000, 0, 0}));
    must(stage.world.apply_torque(cube, {0, 5000, 0}));
    stage.run(2);
    EXPECT_NEAR(stage.state(cube).linear_velocity.x, 1, 1e-5);
    EXPECT_NEAR(stage.state(cube).angular_velocity.y, 1, 1e-5);
    must(stage.world.apply_impulse(cube, {-500, 0, 0}, stage.position(cube) + DVec3{0, 0, 1.0 / 6}));
    EXPECT_NEAR(length(stage.state(cube).linear_velocity) + length(stage.state(cube).angular_velocity), 0, 1e-5);
}

TEST(Motion, ATumblingBodyTurnsAboutItsCentreAndKeepsItsAngularMomentum) {
    Stage stage(in_space);
    std::vector<Vec3> corners;
    const ConvexShape brick = box_shape(0.2F, 0.5F, 1);
    for (const Vec3 point : brick.points()) corners.push_back(point + Vec3{3, 0, 0});
    const ConvexShape shape = must(ConvexShape::hull(corners));
    const BodyId body = stage.add(shape, {.angular_velocity = {0.1F, 4, 0.1F}});
    const DVec3 before = angular_momentum(stage.state(body), shape);
    double lowest_up = 1;
    for (int i = 0; i < 600; ++i) {
        stage.run(1);
        lowest_up = std::min<double>(lowest_up, rotate(stage.state(body).pose.rotation, Vec3{0, 1, 0}).y);
    }
    EXPECT_LT(length(stage.state(body).centre_of_mass - DVec3{3, 0, 0}), 1e-9);
    EXPECT_LT(length(angular_momentum(stage.state(body), shape) - before), 2e-3 * length(before));
    EXPECT_LT(lowest_up, -0.9) << "a spin about the middle axis flips over";
}

TEST(Motion, ACollisionKeepsMomentumAndAngularMomentum) {
    Stage stage(in_space);
    const ConvexShape shapes[2] = {box_shape(0.5F, 0.3F, 0.8F), must(ConvexShape::capsule(0.3, 0.6))};
    const BodyId bodies[2] = {
        stage.add(shapes[0], {.pose = {{-2, 1.3, 0.2}}, .linear_velocity = {4, 0, 0}, .restitution = 0.4F}),
        stage.add(shapes[1], {.pose = {{1, 0.8, 0.7}}, .linear_velocity = {-1, 0, 0}})};
    const auto momenta = [&] {
        const BodyState a = stage.state(bodies[0]), b = stage.state(bodies[1]);
        return std::pair(a.linear_velocity * a.mass + b.linear_velocity * b.mass,
                         angular_momentum(a, shapes[0]) + angular_momentum(b, shapes[1]));
    };
    const auto before = momenta();
    stage.run(90);
    EXPECT_GT(length(stage.state(bodies[1]).angular_velocity), 1);
    EXPECT_LT(length(momenta().first - before.first), 1e-5 * length(before.first));
    EXPECT_LT(length(momenta().second - before.second), 1e-2 * length(before.second));
}

double slide_distance(FrictionModel model, double heading) {
    Stage stage({.friction_model = model});
    stage.add_floor(0.8F);
    const BodyId box =
        stage.add(box_shape(0.5F, 0.5F, 0.5F), {.pose = {{0, 0.5, 0}}, .density = 500, .friction = 0.8F});
    stage.run(10);
    must(stage.world.set_velocity(box, to_float(DVec3{std::cos(heading), 0, std::sin(heading)} * 4.0)));
    stage.run(120);
    return std::hypot(stage.position(box).x, stage.position(box).z);
}

TEST(Friction, ASlideIsAsLongAsTheModelSays) {
    const double ideal = 4 * 4 / (2 * 0.8 * 9.81);
    for (int eighth = 0; eighth < 8; ++eighth) {
        EXPECT_NEAR(slide_distance(FrictionModel::box, eighth * pi / 4), eighth % 2 == 0 ? ideal : ideal / std::sqrt(2),
                    0.03)
            << eighth;
        EXPECT_NEAR(slide_distance(FrictionModel::elliptical, eighth * pi / 4), ideal, 0.015) << eighth;
    }
}

TEST(Friction, HoldsOnASlopeUpToItsAngleAndStopsASpin) {
    for (const float slope : {0.45F, 0.55F}) {
        Stage stage({.gravity = {9.81F * slope, -9.81F, 0}, .allow_sleep = false});
        stage.add_floor();
        const BodyId box = stage.add_cube({0, 0.5, 0});
        stage.run(120);
        EXPECT_NEAR(stage.position(box).x, std::max(slope - 0.5, 0.0) * 9.81 * 2, slope < 0.5 ? 2e-3 : 0.02);
    }
    Stage stage;
    stage.add_floor();
    const BodyId top = stage.add(box_shape(0.5F, 0.5F, 0.5F), {.pose = {{0, 0.5, 0}}, .angular_velocity = {0, 5, 0}});
    stage.run(6);
    EXPECT_NEAR(stage.state(top).angular_velocity.y, 5 - 0.5 * 9.81 * std::sqrt(0.5) * 6 * 0.1, 0.1);
}

TEST(Friction, ASlidingBallEndsRollingAtFiveSevenths) {
    Stage stage({.angular_damping = 0});
    stage.add_floor();
    const BodyId ball = stage.add(ball_shape(0.5), {.pose = {{0, 0.5, 0}}, .linear_velocity = {7, 0, 0}});
    stage.run(300);
    EXPECT_NEAR(stage.state(ball).linear_velocity.x, 5, 0.01);
}

TEST(Resting, ABoxKeepsItsHeightWithAnySubstepsAndDoesNotCreep) {
    double heights[2];
    for (const std::uint32_t substeps : {4U, 8U}) {
        Stage stage({.substeps = substeps, .allow_sleep = false});
        stage.add_floor();
        const BodyId box = stage.add_cube({0, 0.6, 0});
        stage.run(120);
        const DVec3 settled = stage.position(box);
        stage.run(1200);
        EXPECT_LT(length(stage.position(box) - settled), 1e-4);
        EXPECT_NEAR(heights[substeps / 8] = settled.y, 0.5, 1e-3);
    }
    EXPECT_NEAR(heights[0], heights[1], 1e-4);
}

TEST(Resting, TenBoxesStandAsWellAHundredKilometresOut) {
    DVec3 tops[2];
    for (const int far : {0, 1}) {
        const DVec3 origin = DVec3{1e5, 2e4, -1e5} * static_cast<double>(far);
        Stage stage({.allow_sleep = false});
        stage.add(box_shape(20, 1, 20), {.kind = BodyKind::fixed, .pose = {origin - DVec3{0, 1, 0}}});
        BodyId top;
        for (int i = 0; i < 10; ++i) top = stage.add_cube(origin + DVec3{0, 0.51 + 1.02 * i, 0});
        stage.run(600);
        tops[far] = stage.position(top) - origin;
    }
    EXPECT_LT(length(tops[0] - DVec3{0, 9.5, 0}), 0.04);
    EXPECT_LT(length(tops[0] - tops[1]), 1e-3);
}

TEST(Resting, ShapesSettleOnAMeshAHeightfieldAndASet) {
    const TriangleMesh mesh = flat_mesh(16, 20);
    const Heightfield field =
        must(Heightfield::create(std::vector<float>(21 * 21), {.width = 21, .depth = 21, .origin = {-10, 0, -10}}));
    const ColliderSet set = must(ColliderSet::create({{Collider(Aabb{{-10, -1, -10}, {10, 0, 10}})}}));
    for (int ground = 0; ground < 3; ++ground) {
        Stage stage;
        if (ground < 2) stage.add(ground == 0 ? Surface(mesh) : Surface(field), {.kind = BodyKind::fixed});
        if (ground == 2) must(stage.world.attach(&set));
        const BodyId box = stage.add_cube({-3, 2, 0.1}), ball = stage.add(ball_shape(0.4), {.pose = {{0, 2, 0}}});
        const BodyId drum = stage.add(must(ConvexShape::cylinder(0.5, 0.6)), {.pose = {{3, 2, 0.3}}});
        stage.run(240);
        EXPECT_NEAR(stage.position(box).y, 0.5, 1e-3) << ground;
        EXPECT_NEAR(stage.position(ball).y, 0.4, 1e-3) << ground;
        EXPECT_NEAR(stage.position(drum).y, 0.6, 1e-3) << ground;
        EXPECT_EQ(stage.world.counts().awake_bodies, 0U) << ground;
    }
}

TEST(Resting, ACompoundStandsOnItsLegs) {
    Stage stage;
    stage.add_floor();
    std::vector<BodyPart> table = {{box_shape(1, 0.05F, 1), {{0, 1, 0}}}};
    for (const double x : {-0.9, 0.9})
        for (const double z : {-0.9, 0.9}) table.push_back({box_shape(0.05F, 0.5F, 0.05F), {{x, 0.5, z}}});
    const BodyId body = stage.add(table, {.pose = {{0, 0.7, 0}, axis_angle({1, 0, 0}, 0.1F)}});
    const BodyId under = stage.add(ball_shape(0.3), {.pose = {{0, 0.3, 0}}});
    const BodyId above = stage.add_cube({0, 3, 0});
    stage.run(300);
    EXPECT_NEAR(stage.state(body).mass, 440, 0.01);
    EXPECT_NEAR(stage.position(body).y, 0, 2e-3);
    EXPECT_LT(length(stage.position(under) - DVec3{0, 0.3, 0}), 1e-3);
    EXPECT_NEAR(stage.position(above).y, 1.55, 3e-3);
}

TEST(Resting, AThousandToOneAndBodiesInsideEachOtherSettle) {
    Stage stage;
    stage.add_floor();
    const BodyId light = stage.add(box_shape(0.5F, 0.5F, 0.5F), {.pose = {{10, 0.5, 0}}, .density = 10});
    const BodyId heavy = stage.add(box_shape(0.5F, 0.5F, 0.5F), {.pose = {{10, 1.5, 0}}, .density = 10000});
    std::vector<BodyId> crowd(8);
    for (BodyId& body : crowd) body = stage.add_cube({0, 0.5, 0});
    float fastest = 0;
    for (int i = 0; i < 900; ++i) {
        stage.run(1);
        for (const BodyId body : crowd) fastest = std::max(fastest, length(stage.state(body).linear_velocity));
    }
    EXPECT_EQ(stage.world.counts().awake_bodies, 0U);
    EXPECT_LT(fastest, 12);
    EXPECT_GT(stage.position(light).y, 0.4);
    EXPECT_GT(stage.position(heavy).y, 1.1);
    for (const BodyId a : crowd)
        for (const BodyId b : crowd) EXPECT_TRUE(a == b || length(stage.position(a) - stage.position(b)) > 0.98);
}

TEST(Seams, ABoxSlidesOverTrianglesAndOverSeparateBodies) {
    const TriangleMesh mesh = flat_mesh(16, 20);
    for (const bool tiles : {false, true}) {
        Stage stage;
        if (!tiles) stage.add(Surface(mesh), {.kind = BodyKind::fixed, .friction = 0.05F});
        for (int i = -10; i < 10 && tiles; ++i)
            stage.add(box_shape(0.5F, 0.5F, 3),
                      {.kind = BodyKind::fixed, .pose = {{1.0 * i, -0.5, 0}}, .friction = 0.05F});
        const BodyId box = stage.add(box_shape(0.4F, 0.2F, 0.4F),
                                     {.pose = {{-8, 0.2, 0.3}}, .linear_velocity = {6, 0, 0}, .friction = 0.05F});
        for (int i = 0; i < 120; ++i) {
            stage.run(1);
            ASSERT_NEAR(stage.position(box).y, 0.2, 1e-3) << i;
        }
        EXPECT_NEAR(stage.state(box).linear_velocity.x, 6 - 0.05 * 9.81 * 2, 0.01);
    }
}

TEST(Seams, ACylinderRollsWithoutBobbing) {
    const TriangleMesh mesh = flat_mesh(16, 40);
    for (const bool on_mesh : {false, true}) {
        Stage stage;
        on_mesh ? stage.add(Surface(mesh), {.kind = BodyKind::fixed, .friction = 1}) : stage.add_floor(1);
        const BodyId wheel = stage.add(must(ConvexShape::cylinder(1, 0.3)), {.pose = {{-8, 1, 0.1}, on_its_side},
                                                                             .linear_velocity = {6, 0, 0},
                                                                             .angular_velocity = {0, 0, -6},
                                                                             .friction = 1});
        for (int i = 0; i < 120; ++i) {
            stage.run(1);
            ASSERT_NEAR(stage.position(wheel).y, 1, 1e-3) << i;
        }
        EXPECT_GT(stage.position(wheel).x, 3.5);
        EXPECT_NEAR(stage.position(wheel).z, 0.1, 0.01);
    }
}

TEST(Restitution, ABallAndAFlatBoxReboundByItsSquare) {
    for (const ConvexShape& shape : {ball_shape(0.5), box_shape(0.5F, 0.5F, 0.5F)}) {
        Stage stage;
        stage.add_floor();
        const BodyId body = stage.add(shape, {.pose = {{0, 3, 0}}, .restitution = 0.6F});
        stage.run(50);
        double peak = 0;
        for (int i = 0; i < 40; ++i) {
            stage.run(1);
            peak = std::max(peak, stage.position(body).y);
        }
        EXPECT_NEAR(peak, 0.5 + 0.36 * 2.5, 0.1);
        EXPECT_LT(length(stage.state(body).angular_velocity), 0.05);
        stage.run(400);
        EXPECT_TRUE(stage.state(body).asleep);
    }
}

TEST(Landing, ABoxThatLandsFlatStaysWhereItLands) {
    for (const Vec3 half : {Vec3{0.5F, 1.5F, 0.5F}, Vec3{0.5F, 0.5F, 0.5F}, Vec3{1, 0.1F, 0.4F}}) {
        for (int i = 0; i < 5; ++i) {
            Stage stage;
            stage.add_floor();
            const BodyId box = stage.add(box_shape(half.x, half.y, half.z), {.pose = {{0, 3 + 0.7 * i, 0}}});
            for (int step = 0; step < 90; ++step) {
                stage.run(1);
                const Vec3 velocity = stage.state(box).linear_velocity;
                ASSERT_LT(length(Vec3{velocity.x, 0, velocity.z}), 0.1F) << half.y << ' ' << i;
            }
        }
    }
}

TEST(Kinematic, MovesByItsVelocityAndCarriesItsLoad) {
    Stage stage;
    const BodyId platform = stage.add(box_shape(3, 0.5F, 3), {.kind = BodyKind::kinematic, .pose = {{0, -0.5, 0}}});
    const BodyId load = stage.add_cube({0, 0.5, 0});
    stage.run(100);
    ASSERT_EQ(stage.world.counts().awake_bodies, 0U);
    must(stage.world.set_velocity(platform, {0.02F, 0.03F, 0}));
    stage.run(600);
    EXPECT_LT(length(stage.position(platform) - DVec3{0.2, -0.2, 0}), 1e-6);
    EXPECT_LT(length(stage.position(load) - DVec3{0.2, 0.8, 0}), 2e-3);
    EXPECT_EQ(stage.state(platform).mass, 0);
}

} // namespace
} // namespace drft::test
