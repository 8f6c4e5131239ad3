#include <drft/collide/collider_set.hpp>

#include "physics/stage.hpp"
#include "support/near.hpp"

namespace drft::test {
namespace {

std::vector<BodyContact> contacts_of(const Stage& stage, BodyId body, BodyId other = {}) {
    Array<BodyContact> contacts;
    must(stage.world.list_contacts(body, contacts, other));
    return {contacts.begin(), contacts.end()};
}

TEST(ContactData, AStackAtRestGivesItsCornersAndTheWeightOnThem) {
    Stage stage;
    const BodyId floor = stage.add_floor(), lower = stage.add_cube({0, 0.5, 0}), upper = stage.add_cube({0, 1.5, 0});
    stage.run(120);
    ASSERT_TRUE(stage.state(lower).asleep);
    EXPECT_EQ(contacts_of(stage, lower).size(), 2U);
    EXPECT_NEAR(contacts_of(stage, lower, upper).at(0).impulse, 500 * 9.81 * tick, 1);
    const BodyContact base = contacts_of(stage, floor).at(0);
    EXPECT_TRUE(base.a.body == lower && base.b.body == floor);
    EXPECT_TRUE(is_near(base.normal, {0, -1, 0}, 1e-3));
    EXPECT_NEAR(base.impulse, 1000 * 9.81 * tick, 2);
    ASSERT_EQ(base.point_count, 4U);
    for (const BodyContact::Point& point : base.points) EXPECT_TRUE(is_near(abs(point.position), {0.5, 0, 0.5}, 0.01));
}

TEST(ContactData, AnImpactIsListedOnceWithItsSpeedAndImpulseHoweverFast) {
    for (const float speed : {3.0F, 30.0F, 300.0F}) {
        Stage stage({.gravity = {}});
        stage.add_floor();
        const BodyId ball = stage.add(ball_shape(0.1),
                                      {.pose = {{2, 0.93, 0}}, .linear_velocity = {0, -speed, 0}, .restitution = 0.5F});
        std::vector<BodyContact> heard;
        Array<BodyContact> impacts;
        for (int i = 0; i < 30; ++i) {
            stage.run(1);
            must(stage.world.list_impacts(1.01F * speed, impacts));
            EXPECT_TRUE(impacts.empty());
            must(stage.world.list_impacts(1, impacts));
            heard.insert(heard.end(), impacts.begin(), impacts.end());
        }
        ASSERT_EQ(heard.size(), 1U) << speed;
        EXPECT_NEAR(heard[0].approach_speed, speed, 0.01 * speed);
        EXPECT_NEAR(heard[0].impulse, 1.5 * speed * stage.state(ball).mass, 0.2 * speed);
        EXPECT_TRUE(is_near(heard[0].points[0].position, {2, 0, 0}, 0.06)) << speed;
    }
}

TEST(ContactData, EachSideNamesItsPartTriangleColliderAndMaterial) {
    struct BySlot final : ColliderMaterials {
        MaterialId material_of(std::uint32_t slot, std::uint32_t) const override { return MaterialId(slot + 1); }
    } by_slot;
    const TriangleMesh mesh = flat_mesh(1, 4);
    ColliderSet set = must(ColliderSet::create());
    must(set.add(std::vector{Aabb{{20, -1, -1}, {22, 0, 1}}, Aabb{{9, -1, -1}, {11, 0, 1}}}));
    Stage stage;
    const MaterialId first = must(stage.world.add_material({})), second = must(stage.world.add_material({}));
    must(stage.world.attach(&set, {.materials = &by_slot}));
    const BodyId ground = stage.add(Surface(mesh), {});
    must(stage.world.set_triangle_materials(ground, std::vector{first, second}));
    const std::vector<BodyPart> parts = {{ball_shape(0.2), {{0, 1, 0}}}, {box_shape(0.2F, 0.2F, 0.2F), {}, second}};
    for (const DVec3 place : {DVec3{1.5, 0.2, 0.3}, {-1.5, 0.2, 0.3}, {10, 0.2, 0}}) {
        const BodyHit below = stage.world.cast_ray({place, {0, -1, 0}}).value();
        const BodyId body = stage.add(parts, {.pose = {place}});
        stage.run(2);
        const BodyContact contact = contacts_of(stage, body).at(0);
        EXPECT_TRUE(contact.a.part == 1 && contact.a.material == second);
        EXPECT_TRUE(contact.b.body == below.body && contact.b.part == below.part);
        EXPECT_EQ(contact.b.triangle, below.triangle);
        EXPECT_EQ(contact.b.material, MaterialId((below.body == ground ? below.triangle : below.part) + 1));
        EXPECT_EQ(stage.world.material_at(below), contact.b.material);
    }
}

TEST(ContactHooks, AOneWayPlatformLetsABodyUpAndThenBearsIt) {
    for (const float speed : {7.0F, 25.0F}) {
        Stage stage;
        stage.add(box_shape(2, 0.05F, 2), {.kind = BodyKind::fixed, .pose = {{0, 1, 0}}});
        const BodyId ball = stage.add(ball_shape(0.2), {.linear_velocity = {0, speed, 0}});
        for (int i = 0; i < 400; ++i)
            must(stage.world.step(tick, {}, [&](const BodyContact& contact, ContactResponse& response) {
                response.enabled = contact.normal.y < 0 && stage.position(ball).y > 1.2;
            }));
        EXPECT_NEAR(stage.position(ball).y, 1.25, 0.005) << speed;
    }
}

TEST(ContactHooks, OneCannotChangeTheWorld) {
    Stage stage;
    stage.add_floor();
    const BodyId cube = stage.add_cube({0, 0.5, 0});
    Status removal;
    must(stage.world.step(tick, {},
                          [&](const BodyContact&, ContactResponse&) { removal = stage.world.remove_body(cube); }));
    EXPECT_TRUE(fails(removal, ErrorCode::invalid_argument, "after the step"));
    EXPECT_TRUE(stage.world.holds(cube));
}

TEST(ContactData, ALargeCrateLandsWithoutSinkingIn) {
    for (int i = 0; i < 20; ++i) {
        Stage stage;
        stage.add_floor();
        const BodyId cube = stage.add_cube({0, 1 + 0.25 * i, 0});
        for (int step = 0; step < 80; ++step) {
            stage.run(1);
            ASSERT_GT(stage.position(cube).y, 0.475) << i;
        }
    }
}

TEST(StepEvents, ARollbackListsWhatItPutsBack) {
    Stage stage({.gravity = {}});
    const BodyId cube = stage.add(ball_shape(1), {.asleep = true});
    stage.run(2);
    PhysicsSnapshot snapshot;
    must(stage.world.save_snapshot(snapshot));
    must(stage.world.set_velocity(cube, {5, 0, 0}));
    stage.run(9);
    must(stage.world.restore_snapshot(snapshot));
    Array<BodyPose> moved;
    must(stage.world.list_moved(moved));
    EXPECT_TRUE(moved.size() == 1 && moved[0].body == cube && moved[0].pose.position == DVec3{});
}

TEST(ContactHooks, OneCanTakeTheFrictionAway) {
    Stage stage;
    stage.add_floor();
    const BodyId cube = stage.add_cube({0, 0.5, 0});
    must(stage.world.set_velocity(cube, {3, 0, 0}));
    for (int i = 0; i < 60; ++i)
        must(stage.world.step(tick, {}, [](const BodyContact&, ContactResponse& response) { response.friction = 0; }));
    EXPECT_NEAR(stage.position(cube).x, 3, 1e-3);
}

TEST(StepEvents, BodiesAreListedWhileTheyMoveAndWhenTheySleepOrWake) {
    Stage stage;
    stage.add_floor();
    const BodyId cube = stage.add(box_shape(0.5F, 0.5F, 0.5F), {.pose = {{0, 1, 0}}, .user_data = 7});
    stage.run(1);
    Array<BodyPose> moved;
    for (int i = 0; i < 200 && stage.world.sleep_changes().empty(); ++i) {
        stage.run(1);
        must(stage.world.list_moved(moved));
        ASSERT_TRUE(moved.size() == 1 && moved[0].user_data == 7 && moved[0].pose.position == stage.position(cube));
    }
    EXPECT_TRUE(std::ranges::equal(stage.world.sleep_changes(), std::vector{SleepEvent{cube, true}}));
    stage.run(1);
    must(stage.world.list_moved(moved));
    EXPECT_TRUE(moved.empty() && stage.world.sleep_changes().empty());
    must(stage.world.wake(cube));
    stage.run(1);
    EXPECT_TRUE(std::ranges::equal(stage.world.sleep_changes(), std::vector{SleepEvent{cube, false}}));
}

TEST(StepEvents, AJointIsListedInTheStepThatBreaksIt) {
    Stage stage;
    const JointId joint = must(stage.world.add_joint({.body_b = stage.add_cube({}), .break_impulse = 10}));
    stage.run(1);
    EXPECT_TRUE(std::ranges::equal(stage.world.broken_joints(), std::vector{joint}));
    stage.run(1);
    EXPECT_TRUE(stage.world.broken_joints().empty());
}

} // namespace
} // namespace drft::test
