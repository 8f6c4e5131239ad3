#include <drft/collide/collider_set.hpp>

#include "physics/stage.hpp"
#include "support/near.hpp"

#include <cmath>

namespace drft::test {
namespace {

/// The default car, on a plain.
struct Road : Stage {
    explicit Road(const CarOptions& options = {}, const PhysicsOptions& physics = {}, bool paved = true)
        : Stage(physics) {
        if (paved) ground = add(box_shape(3000, 1, 3000), {.kind = BodyKind::fixed, .pose = {{0, -1, 0}}});
        car = must(world.add_car(options));
        chassis = must(world.state(car)).chassis;
    }
    void drive(int ticks, const VehicleInput& input) {
        must(world.drive(car, input));
        run(ticks);
    }
    float speed() const { return must(world.state(car)).speed; }
    void reach(float wanted) {
        for (int i = 0; i < 3000 && speed() < wanted; ++i) drive(1, {.throttle = 1});
    }
    std::vector<WheelState> wheels() const {
        Array<WheelState> list;
        must(world.list_wheels(car, list));
        return {list.begin(), list.end()};
    }

    BodyId ground, chassis;
    VehicleId car;
};

TEST(Vehicles, ACarOfAnySizeRestsAtItsRideHeightAndSleeps) {
    for (const CarOptions& options : {CarOptions{}, CarOptions{.mass = 2, .length = 0.4F, .width = 0.2F},
                                      CarOptions{.mass = 20000, .length = 10, .width = 3.5F}}) {
        Road road(options);
        must(road.world.set_pose(road.chassis, {{0, options.length / 4, 0}}));
        road.run(360);
        EXPECT_NEAR(road.position(road.chassis).y, 0, 1e-3 * options.length);
        EXPECT_TRUE(road.state(road.chassis).asleep);
        for (const WheelState& wheel : road.wheels()) EXPECT_NEAR(wheel.load / options.mass, 9.81 / 4, 0.05);
    }
}

TEST(Vehicles, AnyNumberOfWheelsShareAnUnevenLoadAndLeaveItLevel) {
    Stage stage;
    stage.add_floor();
    std::vector<WheelOptions> wheels;
    for (const float z : {2.0F, -1.0F, -2.0F})
        for (const float x : {1.0F, -1.0F}) wheels.push_back({.position = {x, -0.45F, z}});
    const BodyId chassis =
        stage.add(box_shape(1, 0.3F, 3), {.pose = {{0, 0.9, 0}}, .custom_mass = {5000.0F, DVec3{0.2, 0, 0.4}}});
    must(stage.world.add_vehicle(chassis, wheels));
    stage.run(240);
    EXPECT_NEAR(stage.position(chassis).y, 0.8, 2e-3);
    EXPECT_TRUE(is_near(rotate(stage.state(chassis).pose.rotation, Vec3{0, 1, 0}), {0, 1, 0}, 2e-3));
}

TEST(Vehicles, ItShiftsUpRunsStraightAndReverses) {
    Road road;
    road.drive(600, {.throttle = 1});
    const VehicleState fast = must(road.world.state(road.car));
    EXPECT_TRUE(fast.speed > 28 && fast.gear >= 3) << fast.speed << ' ' << fast.gear;
    EXPECT_NEAR(fast.rpm,
                road.wheels()[2].spin * VehicleOptions{}.gears.at(static_cast<std::size_t>(fast.gear - 1)) * 9.549, 20);
    EXPECT_NEAR(road.position(road.chassis).x, 0, 0.3);
    road.drive(420, {.throttle = -1});
    EXPECT_TRUE(road.speed() < -5 && must(road.world.state(road.car)).gear == -1) << road.speed();
}

TEST(Vehicles, ItBrakesInTheDistanceThatItsGripGives) {
    for (const bool anti_lock : {true, false}) {
        // Wet ice, on which every brake can lock its wheel.
        Road road({.vehicle = {.air_drag = 0, .anti_lock = anti_lock}});
        road.reach(20);
        must(road.world.set_material(road.ground, must(road.world.add_material({.friction = 0.045F}))));
        const double speed = road.speed(), start = road.position(road.chassis).z;
        road.drive(720, {.brake = 1});
        const double grip = (0.3 + 0.3286) / 2, deceleration = 9.81 * (anti_lock ? 0.95 * grip : 0.75 * grip);
        EXPECT_NEAR((road.position(road.chassis).z - start) / (speed * speed / (2 * deceleration)), 1, 0.04)
            << anti_lock;
        EXPECT_TRUE(road.state(road.chassis).asleep);
    }
}

TEST(Vehicles, AtAWalkItTurnsOnItsSteeringCircle) {
    Road road;
    for (int i = 0; i < 360; ++i) road.drive(1, {.throttle = road.speed() < 2 ? 0.1F : 0, .steering = 1});
    EXPECT_NEAR(road.speed() / -road.state(road.chassis).angular_velocity.y, 0.62 * 4.2 / std::tan(0.55), 0.15);
}

TEST(Vehicles, ThrownAboutAtSpeedItNeitherRollsNorSpins) {
    Road road;
    road.reach(30);
    for (int i = 0; i < 480; ++i) {
        road.drive(1, {.throttle = 1, .steering = i / 60 % 2 == 0 ? 1.0F : -1.0F});
        const BodyState body = road.state(road.chassis);
        ASSERT_GT(rotate(body.pose.rotation, Vec3{0, 1, 0}).y, 0.98) << i;
        ASSERT_GT(road.speed(), 0.85 * length(body.linear_velocity)) << i;
    }
}

TEST(Vehicles, WithItsBrakesOnItStaysStillOnASlopeEvenUnderAPull) {
    Road road({}, {.gravity = {2, -9, 3}, .allow_sleep = false});
    const BodyId trailer = road.add(ball_shape(0.3), {.pose = {{0, 0.3, 5}}, .friction = 0});
    must(road.world.add_joint({.kind = JointKind::distance, .body_a = road.chassis, .body_b = trailer, .length = 5}));
    must(road.world.set_damping(trailer, 3.0F, 3.0F));
    road.drive(1500, {.brake = 1});
    const DVec3 parked = road.position(road.chassis);
    road.run(600);
    EXPECT_TRUE(is_near(road.position(road.chassis), parked, 1e-3));
    road.drive(120, {});
    EXPECT_GT(road.speed(), 4);
}

TEST(Vehicles, SeamsBetweenTilesAndTrianglesGiveNoKick) {
    const TriangleMesh mesh = flat_mesh(100, 100);
    ColliderSet set = must(ColliderSet::create());
    for (int z = 50; z < 250; ++z) {
        const auto near = static_cast<float>(z);
        must(set.add(std::vector{Aabb{{-20, -1, near}, {20, 0, near + 1}}}));
    }
    Road road({}, {}, false);
    road.add(Surface(mesh), {});
    must(road.world.attach(&set));
    road.reach(15);
    road.drive(120, {.gear = 0});
    for (int i = 0; i < 240; ++i) {
        road.run(1);
        for (const WheelState& wheel : road.wheels()) ASSERT_NEAR(wheel.load / (300 * 9.81), 1, 0.02) << i;
    }
    EXPECT_GT(road.position(road.chassis).z, 80);
}

TEST(Vehicles, AKerbLiftsItByAboutItsHeightAtAnySpeed) {
    for (const float speed : {8.0F, 14.0F, 30.0F}) {
        for (int phase = 0; phase < 10; ++phase) {
            Road road;
            road.add(box_shape(10, 0.06F, 100),
                     {.kind = BodyKind::fixed, .pose = {{0, 0.06, 105 + speed * tick * phase / 10}}});
            must(road.world.set_velocity(road.chassis, {0, 0, speed}));
            for (int i = 0; i < 90; ++i) {
                road.run(1);
                ASSERT_LT(road.position(road.chassis).y, 0.25) << speed << ' ' << phase;
            }
        }
    }
}

TEST(Vehicles, ATrailerRidesAtOneHeightWhateverTheStep) {
    std::vector<float> heights;
    for (const int rate : {30, 240}) {
        Road road;
        const BodyId body = road.add(box_shape(0.8F, 0.2F, 1.5F), {.pose = {{0, 0.6, -5}}, .custom_mass = {700}});
        const WheelOptions axle[] = {{.position = {0.9F, -0.25F, -1.5F}}, {.position = {-0.9F, -0.25F, -1.5F}}};
        const VehicleId trailer = must(road.world.add_vehicle(body, axle));
        must(road.world.add_joint(
            {.kind = JointKind::spherical, .body_a = road.chassis, .body_b = body, .anchor_a = DVec3{0, 0.5, -2.3}}));
        for (int i = 0; i < 4 * rate; ++i) must(road.world.step(1.0 / rate));
        Array<WheelState> wheels;
        must(road.world.list_wheels(trailer, wheels));
        heights.push_back(wheels[0].compression);
    }
    EXPECT_NEAR(heights[0], heights[1], 0.005);
}

TEST(Vehicles, ItWeighsOnAPlatformAndDrivesItBackward) {
    Road road({}, {}, false);
    const BodyId deck = road.add(box_shape(3, 0.1F, 30), {.pose = {{0, -0.1, 0}}, .custom_mass = {2400.0F}});
    const JointId rail = must(road.world.add_joint({.kind = JointKind::prismatic, .body_b = deck, .axis = {0, 0, 1}}));
    road.run(50);
    EXPECT_NEAR(must(road.world.state(rail)).force.y, 3600 * 9.81, 50);
    road.run(100);
    road.drive(90, {.throttle = 1});
    EXPECT_GT(road.speed(), 3);
    EXPECT_NEAR(road.state(deck).linear_velocity.z, -road.state(road.chassis).linear_velocity.z / 2, 0.05);
}

TEST(Vehicles, ASleepingOneRidesALiftAndFallsWhenThatGoes) {
    Road road({}, {}, false);
    const BodyId lift = road.add(box_shape(3, 0.1F, 3), {.kind = BodyKind::kinematic, .pose = {{0, -0.1, 0}}});
    road.drive(120, {.handbrake = 1});
    ASSERT_TRUE(road.state(road.chassis).asleep);
    must(road.world.move_to(lift, {{0, 0.9, 1}}, 4));
    road.run(480);
    EXPECT_TRUE(is_near(road.position(road.chassis), {0, 1, 1}, 0.02));
    must(road.world.remove_body(lift));
    road.run(60);
    EXPECT_LT(road.position(road.chassis).y, -3);
}

TEST(Vehicles, BadInputIsNamedAndChangesNothing) {
    Road road;
    const std::vector<std::byte> before = road.saved();
    constexpr ErrorCode bad = ErrorCode::invalid_argument;
    const std::vector<WheelOptions> wheels = {{}, {.radius = 0}};
    EXPECT_TRUE(fails(road.world.add_vehicle(road.chassis, {}), bad, "0 wheels"));
    EXPECT_TRUE(fails(road.world.add_vehicle(road.chassis, wheels), bad, "wheel 1: radius"));
    EXPECT_TRUE(fails(road.world.add_vehicle(road.ground, wheels), bad, "must be dynamic"));
    EXPECT_TRUE(fails(road.world.add_car({.vehicle = {.gears = {}}}), bad, "gear"));
    EXPECT_TRUE(fails(road.world.drive(road.car, {.throttle = NAN}), bad, "throttle"));
    EXPECT_TRUE(fails(road.world.drive(road.car, {.gear = 6}), bad, "gear"));
    EXPECT_TRUE(road.saved() == before);
    must(road.world.remove_body(road.chassis));
    EXPECT_TRUE(fails(road.world.state(road.car), ErrorCode::not_found, "chassis"));
}

} // namespace
} // namespace drft::test
