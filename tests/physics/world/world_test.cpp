// Ids, sleep, events, filters, queries and bad input.

#include <drft/collide/collider_set.hpp>
#include <drft/collide/convex_queries.hpp>

#include "physics/stage.hpp"
#include "support/counting_allocator.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace drft::test {
namespace {

using Events = std::vector<ContactEvent>;

Events events_of(const Stage& stage) {
    Array<ContactEvent> events;
    must(stage.world.contact_events(events));
    return {events.begin(), events.end()};
}

TEST(Bodies, AnIdGoesStaleAndIsNeverMistakenForItsSuccessor) {
    Stage stage;
    const BodyId first = stage.add_cube({}), second = stage.add_cube({5, 0, 0});
    must(stage.world.remove_body(first));
    const BodyId third = stage.add_cube({9, 0, 0});
    EXPECT_EQ(third.index, first.index);
    EXPECT_FALSE(stage.world.holds(first));
    EXPECT_FALSE(stage.world.holds(BodyId{}));
    EXPECT_TRUE(fails(stage.world.remove_body(first), ErrorCode::not_found, "removed"));
    EXPECT_TRUE(fails(stage.world.state(first), ErrorCode::not_found, "removed"));
    stage.run(1);
    EXPECT_EQ(stage.position(second).x, 5);
    EXPECT_EQ(stage.position(third).x, 9);
    EXPECT_EQ(stage.world.counts().bodies, 2U);
}

TEST(Bodies, BadInputIsNamedAndChangesNothing) {
    Stage stage;
    const BodyId floor = stage.add_floor(), cube = stage.add_cube({0, 0.5, 0});
    stage.run(100);
    const std::vector<std::byte> before = stage.saved();
    PhysicsWorld& world = stage.world;
    constexpr ErrorCode bad = ErrorCode::invalid_argument;
    const float nan = std::nanf("");
    const ConvexShape ball = ball_shape(1), sheet = must(ConvexShape::hull({{Vec3{}, Vec3{1, 0, 0}, Vec3{0, 1, 0}}}));
    const TriangleMesh mesh = flat_mesh(1, 1);
    for (const double seconds : {0.0, -1.0, double{nan}, HUGE_VAL})
        EXPECT_TRUE(fails(world.step(seconds), bad, "time step"));
    EXPECT_TRUE(fails(world.add_body(ball, {.pose = {{nan, 0, 0}}}), bad, "position"));
    EXPECT_TRUE(fails(world.add_body(ball, {.pose = {{}, {0, 0, 0, 0}}}), bad, "rotation"));
    EXPECT_TRUE(fails(world.add_body(ball, {.angular_velocity = {0, nan, 0}}), bad, "angular velocity"));
    EXPECT_TRUE(fails(world.add_body(ball, {.density = 0}), bad, "density"));
    EXPECT_TRUE(fails(world.add_body(ball, {.restitution = 2}), bad, "restitution"));
    EXPECT_TRUE(fails(world.add_body(sheet), bad, "no volume"));
    EXPECT_TRUE(fails(world.add_body(ConvexShape()), bad, "empty shape"));
    EXPECT_TRUE(fails(world.add_body(std::vector<ConvexShape>(257, ball)), ErrorCode::limit_exceeded, "257 parts"));
    EXPECT_TRUE(fails(world.set_pose(cube, {{1e300, 0, 0}}), bad, "position"));
    EXPECT_TRUE(fails(world.set_velocity(cube, {nan, 0, 0}), bad, "linear velocity"));
    EXPECT_TRUE(fails(world.set_velocity(floor, {1, 0, 0}), bad, "fixed body"));
    EXPECT_TRUE(fails(world.apply_force(cube, {0, nan, 0}), bad, "force"));
    EXPECT_TRUE(fails(world.apply_impulse(cube, {1, 0, 0}, DVec3{nan, 0, 0}), bad, "point"));
    EXPECT_TRUE(fails(world.set_gravity({nan, 0, 0}), bad, "gravity"));
    EXPECT_TRUE(fails(world.ignore_pair(cube, cube), bad, "twice"));
    EXPECT_TRUE(fails(world.remove_body(PhysicsWorld::set_body), bad, "attached set"));
    EXPECT_TRUE(fails(PhysicsWorld::create({.substeps = 0}), bad, "substeps"));
    EXPECT_EQ(stage.saved(), before);
}

TEST(Bodies, TheMostViolentInputStaysFinite) {
    Stage stage;
    stage.add_floor();
    const BodyId speck =
        stage.add(box_shape(1e-3F, 1e-3F, 0.1F), {.pose = {{0, 1, 0}}, .angular_velocity = {1e9F, 1e9F, 1e9F}});
    const BodyId cube = stage.add_cube({0, 0.5, 0});
    for (int i = 0; i < 20; ++i) {
        must(stage.world.apply_force(speck, {1e23F, -1e23F, 0}, DVec3{1e9, 0, 1e9}));
        must(stage.world.apply_impulse(cube, {0, -1e23F, 0}, DVec3{1e9, 0, 0}));
        must(stage.world.step(i % 2 == 0 ? 1 : 1e-6));
    }
    for (const BodyId body : {speck, cube}) {
        const BodyState state = stage.state(body);
        EXPECT_TRUE(is_finite(state.pose.position) && is_finite(state.pose.rotation) &&
                    is_finite(state.angular_velocity));
    }
    must(stage.world.restore(stage.saved()));
}

TEST(Sleep, AnIslandSleepsAndWakesAsOne) {
    Stage stage;
    stage.add_floor();
    const BodyId bottom = stage.add_cube({0, 0.5, 0}), top = stage.add_cube({0, 1.5, 0}),
                 apart = stage.add_cube({5, 0.5, 0});
    stage.run(59);
    EXPECT_EQ(stage.world.counts().awake_bodies, 3U);
    stage.run(10);
    EXPECT_EQ(stage.world.counts().awake_bodies, 0U);
    EXPECT_EQ(stage.world.counts().contacts, 0U);
    must(stage.world.apply_impulse(top, {1, 0, 0}));
    EXPECT_FALSE(stage.state(bottom).asleep);
    EXPECT_TRUE(stage.state(apart).asleep);
    stage.run(100);

    must(stage.world.remove_body(bottom));
    stage.add(ball_shape(0.3), {.pose = {{5, 2, 0}}});
    stage.run(30);
    EXPECT_FALSE(stage.state(apart).asleep);
    EXPECT_NEAR(stage.position(top).y, 0.5, 0.02);
}

TEST(Sleep, BodiesAddedAsleepStaySoUntilTheirGroundChanges) {
    ColliderSet set = must(ColliderSet::create());
    const ColliderGroup region = must(set.add(std::vector{Aabb{{20, -1, -5}, {30, 0, 5}}}));
    Stage stage;
    must(stage.world.attach(&set));
    const BodyId shelf = stage.add(box_shape(2, 0.5F, 2), {.kind = BodyKind::fixed, .pose = {{0, -0.5, 0}}});
    const ConvexShape cube = box_shape(0.5F, 0.5F, 0.5F);
    stage.add(cube, {.pose = {{0, 0.5, 0}}, .asleep = true});
    const BodyId upper = stage.add(cube, {.pose = {{0, 1.5, 0}}, .asleep = true});
    const BodyId on_set = stage.add(cube, {.pose = {{25, 0.5, 0}}, .asleep = true});
    stage.run(2);
    EXPECT_EQ(stage.world.counts().awake_bodies, 0U);
    EXPECT_EQ(events_of(stage).size(), 3U);

    must(stage.world.set_pose(shelf, {{0, -2.5, 0}}));
    must(set.remove(region));
    stage.run(90);
    EXPECT_NEAR(stage.position(upper).y, -0.5, 0.01);
    EXPECT_TRUE(stage.state(on_set).asleep);
    stage.world.wake_bodies({{20, -1, -5}, {30, 0, 5}});
    stage.run(30);
    EXPECT_LT(stage.position(on_set).y, -0.5);
}

TEST(Events, ABallFallsThroughASensorUntouched) {
    Stage stage, without;
    const BodyId sensor = stage.add(box_shape(1, 1, 1), {.kind = BodyKind::fixed, .sensor = true});
    const BodyId ball = stage.add(ball_shape(0.5), {.pose = {{0, 3, 0}}});
    without.add(ball_shape(0.5), {.pose = {{0, 3, 0}}});
    std::string story;
    for (int i = 0; i < 90; ++i) {
        stage.run(1);
        for (const ContactEvent event : events_of(stage)) {
            EXPECT_TRUE(event.a == ball && event.b == sensor);
            story += "<=>"[static_cast<int>(event.phase)];
        }
    }
    without.run(90);
    ASSERT_GT(story.size(), 10U);
    EXPECT_EQ(story, '<' + std::string(story.size() - 2, '=') + '>');
    EXPECT_EQ(stage.position(ball), without.position({1, 1}));
}

TEST(Events, AreOrderedByKeyGoOnInSleepAndSurviveRemovals) {
    Stage stage;
    const BodyId floor = stage.add_floor();
    const ConvexShape cube = box_shape(0.5F, 0.5F, 0.5F);
    const BodyId late = stage.add(cube, {.pose = {{0, 0.5, 0}}, .key = 9});
    const BodyId early = stage.add(cube, {.pose = {{3, 0.5, 0}}, .key = 1});
    const BodyId middle = stage.add(cube, {.pose = {{6, 0.5, 0}}, .key = 5});
    stage.run(1);
    using enum ContactPhase;
    EXPECT_EQ(events_of(stage), (Events{{enter, early, floor}, {enter, middle, floor}, {enter, late, floor}}));
    stage.run(100);
    EXPECT_TRUE(stage.world.contact_changes().empty());
    must(stage.world.remove_body(middle));
    const BodyId sensor = stage.add(cube, {.kind = BodyKind::fixed, .pose = {{0, 1, 0}}, .sensor = true});
    stage.run(1);
    EXPECT_EQ(events_of(stage),
              (Events{{stay, early, floor}, {exit, middle, floor}, {stay, late, floor}, {enter, late, sensor}}));
    EXPECT_EQ(stage.world.contact_changes().size(), 2U);
    EXPECT_EQ(stage.world.counts().awake_bodies, 0U);
}

TEST(Events, NameExactlyThePairsThatTouchThroughAnyChurn) {
    scenes::Random random(1);
    Stage stage;
    std::vector<std::pair<BodyId, ConvexShape>> bodies = {{stage.add_floor(), box_shape(100, 1, 100)}};
    const auto name = [](BodyId a, BodyId b) {
        return std::set{std::pair(a.index, a.generation), std::pair(b.index, b.generation)};
    };
    std::set<decltype(name({}, {}))> touching;
    for (std::uint32_t turn = 0; turn < 300; ++turn) {
        const ConvexShape shape = assorted_parts(turn % 5, random)[0].shape;
        const Pose pose = {random.in_cube(1.5) + DVec3{0, 2, 0}, to_float(random.rotation())};
        if (turn % 3 == 0) bodies.emplace_back(stage.add(shape, {.pose = pose, .sensor = turn % 21 == 0}), shape);
        const auto chosen = bodies.begin() + 1 + random.below(bodies.size() - 1);
        if (turn % 7 == 6) must(stage.world.set_pose(chosen->first, pose));
        if (turn % 5 == 4) {
            must(stage.world.remove_body(chosen->first));
            bodies.erase(chosen);
        }
        std::vector<Pose> poses;
        poses.reserve(bodies.size());
        for (const auto& body : bodies) poses.push_back(stage.state(body.first).pose);
        stage.run(1);
        for (const ContactEvent event : stage.world.contact_changes())
            ASSERT_TRUE(event.phase == ContactPhase::enter ? touching.insert(name(event.a, event.b)).second
                                                           : touching.erase(name(event.a, event.b)) == 1);
        for (std::size_t a = 0; a < bodies.size(); ++a) {
            for (std::size_t b = 0; b < a; ++b) {
                const auto near = closest_points(bodies[a].second, poses[a], bodies[b].second, poses[b], 0.051);
                if (near && near->distance > 0.029) continue;
                // Those that meet in the course of the step touch too.
                const auto travel = [&](std::size_t i) {
                    return length(stage.position(bodies[i].first) - poses[i].position) + 0.05;
                };
                if (!near &&
                    closest_points(bodies[a].second, poses[a], bodies[b].second, poses[b], travel(a) + travel(b)))
                    continue;
                ASSERT_EQ(touching.contains(name(bodies[a].first, bodies[b].first)), near.has_value()) << turn;
            }
        }
    }
}

TEST(Filters, LayersAndExclusionsLetBodiesPass) {
    Stage stage;
    const BodyId floor = stage.add_floor();
    const ConvexShape ball = ball_shape(0.5);
    const BodyId masked = stage.add(ball, {.pose = {{0, 0.5, 0}}, .mask = 2});
    const BodyId ignored = stage.add(ball, {.pose = {{3, 9, 0}}}), allowed = stage.add(ball, {.pose = {{6, 9, 0}}});
    const BodyId relayered = stage.add(ball, {.pose = {{9, 0.5, 0}}});
    must(stage.world.ignore_pair(floor, ignored));
    must(stage.world.ignore_pair(allowed, floor));
    stage.run(20);
    must(stage.world.allow_pair(floor, allowed));
    stage.run(100);
    EXPECT_TRUE(stage.world.pair_ignored(ignored, floor));
    EXPECT_FALSE(stage.world.pair_ignored(allowed, floor));
    EXPECT_LT(stage.position(masked).y, -5);
    EXPECT_LT(stage.position(ignored).y, -5);
    EXPECT_NEAR(stage.position(allowed).y, 0.5, 0.01);
    must(stage.world.set_layers(relayered, 0, 0));
    stage.run(30);
    EXPECT_LT(stage.position(relayered).y, 0);
    must(stage.world.remove_body(ignored));
    EXPECT_FALSE(stage.world.pair_ignored(stage.add(ball, {}), floor));
}

TEST(Queries, AgreeWithAPlainListOfParts) {
    scenes::Random random(2);
    Stage stage({.gravity = {}});
    std::vector<std::pair<BodyId, std::vector<BodyPart>>> bodies;
    for (std::uint32_t i = 0; i < 300; ++i) {
        const std::vector<BodyPart> parts = assorted_parts(i, random);
        BodyOptions options = {.kind = static_cast<BodyKind>(i % 7 % 3),
                               .pose = {random.in_cube(6), to_float(random.rotation())},
                               .layer = 1U << i % 2,
                               .key = i};
        if (options.kind != BodyKind::fixed) options.linear_velocity = to_float(random.in_cube(5));
        bodies.emplace_back(stage.add(parts, options), parts);
    }
    stage.run(20);
    int hits = 0;
    for (std::uint32_t round = 0; round < 100; ++round) {
        const ConvexShape probe = assorted_parts(round % 5, random)[0].shape;
        const Pose pose = {random.in_cube(6), to_float(random.rotation())};
        const DVec3 delta = round % 4 == 0 ? DVec3{0, -9, 0} : random.in_cube(9);
        const BodyFilter filter = {.mask = round % 3 + 1};
        double ray = 2, sweep = 2;
        std::set<std::uint32_t> touched;
        for (const auto& [id, parts] : bodies) {
            const BodyState body = stage.state(id);
            for (const BodyPart& part : parts) {
                if ((body.layer & filter.mask) == 0) break;
                const Pose at = {body.pose.position + rotate(to_double(body.pose.rotation), part.pose.position),
                                 body.pose.rotation};
                ray = std::min(ray, cast_ray(part.shape, at, {pose.position, delta}).value_or(Hit{2}).fraction);
                sweep = std::min(sweep, cast_shape(probe, pose, delta, part.shape, at).value_or(Hit{2}).fraction);
                if (overlaps(probe, pose, part.shape, at)) touched.insert(id.index);
            }
        }
        hits += ray <= 1 ? 1 : 0;
        EXPECT_NEAR(stage.world.cast_ray({pose.position, delta}, filter).value_or(BodyHit{{2}}).fraction, ray, 1e-6);
        EXPECT_NEAR(stage.world.cast_shape(probe, pose, delta, filter).value_or(BodyHit{{2}}).fraction, sweep, 1e-6);
        BodyId found[16];
        ASSERT_EQ(stage.world.find_overlaps(probe, pose, found, filter), touched.size());
        for (const BodyId body : std::span(found, touched.size())) EXPECT_TRUE(touched.contains(body.index));
    }
    EXPECT_GT(hits, 15);
}

TEST(Queries, SeeTheSetAndGoByKeyAndFilter) {
    const ColliderSet set = must(ColliderSet::create({{Collider(), Collider(Aabb{{-5, -1, -5}, {5, 0, 5}})}}));
    Stage stage;
    must(stage.world.attach(&set));
    const ConvexShape cube = box_shape(0.5F, 0.5F, 0.5F);
    const BodyId second = stage.add(cube, {.pose = {{0, 2, 0}}, .key = 2});
    const BodyId first = stage.add(cube, {.pose = {{0, 2, 0}}, .sensor = true, .key = 1});
    const Ray down = {{0, 10, 0}, {0, -20, 0}};
    EXPECT_EQ(stage.world.cast_ray(down).value().body, first);
    EXPECT_EQ(stage.world.cast_ray(down, {.sensors = false}).value().body, second);
    const BodyHit ground = stage.world.cast_ray(down, {.ignore = second, .sensors = false}).value();
    EXPECT_TRUE(ground.body == PhysicsWorld::set_body && ground.part == 1 && ground.fraction == 0.5);

    BodyId room[1];
    EXPECT_EQ(stage.world.find_overlaps(ball_shape(3), {}, room), 3U);
    EXPECT_EQ(room[0], first);
    BodyManifold manifolds[4];
    ASSERT_EQ(stage.world.find_contacts(ball_shape(0.75), {{0, 0.7, 0}}, 0.1F, manifolds, {.sensors = false}), 2U);
    EXPECT_TRUE(manifolds[0].body == PhysicsWorld::set_body && manifolds[1].body == second);
    EXPECT_NEAR(manifolds[1].points[0].separation, 0.05, 1e-6);
}

/// A heap with a joint in it, on a mesh.
std::vector<BodyId> add_heap(Stage& stage, const TriangleMesh& ground) {
    scenes::Random random(3);
    std::vector<BodyId> bodies = {stage.add(Surface(ground), {.kind = BodyKind::fixed})};
    for (std::uint32_t i = 0; i < 12; ++i) {
        const Pose pose = {random.in_cube(0.8) + DVec3{0, 1.3, 0}};
        bodies.push_back(stage.add(assorted_parts(i, random), {.pose = pose}));
    }
    must(stage.world.add_joint({.kind = JointKind::spherical, .body_a = bodies[1], .body_b = bodies[2]}));
    return bodies;
}

TEST(Memory, AWarmStepAllocatesNothingAndAllIsGivenBack) {
    CountingAllocator allocator;
    const TriangleMesh ground = flat_mesh(8, 30);
    {
        Stage stage({.allow_sleep = false, .allocator = &allocator});
        const std::vector<BodyId> first = add_heap(stage, ground);
        stage.run(260);
        for (const BodyId body : first) must(stage.world.remove_body(body));
        stage.run(1);
        add_heap(stage, ground);
        const std::size_t warm = allocator.allocations;
        stage.run(260);
        EXPECT_EQ(allocator.allocations, warm);
    }
    EXPECT_EQ(allocator.live_bytes, 0U);
}

TEST(Memory, AStepThatRunsOutCanBeTakenAgain) {
    const TriangleMesh ground = flat_mesh(8, 30);
    Stage plain;
    add_heap(plain, ground);
    CountingAllocator allocator;
    Stage starved({.allocator = &allocator});
    add_heap(starved, ground);
    int failures = 0;
    for (int i = 0; i < 60; ++i) {
        const std::uint64_t before = starved.world.fingerprint();
        // Each attempt gets one allocation further.
        for (allocator.fail_from = allocator.allocations; !starved.world.step(tick);
             allocator.fail_from = allocator.allocations + 1) {
            ASSERT_LT(++failures, 1000);
            ASSERT_EQ(starved.world.fingerprint(), before);
        }
        plain.run(1);
        ASSERT_EQ(starved.world.fingerprint(), plain.world.fingerprint()) << i;
        ASSERT_TRUE(std::ranges::equal(starved.world.contact_changes(), plain.world.contact_changes()));
    }
    EXPECT_GT(failures, 20);

    const std::vector<std::byte> saved = plain.saved();
    starved.world = must([&] {
        allocator.fail_from = SIZE_MAX;
        return PhysicsWorld::create({.allocator = &allocator});
    }());
    const auto find_ground = [&](std::uint64_t, std::uint64_t) { return std::optional<Surface>(ground); };
    for (std::size_t spare = 0;; ++spare) {
        allocator.fail_from = allocator.allocations + spare;
        const Status restored = starved.world.restore(saved, {find_ground});
        if (restored) break;
        ASSERT_EQ(restored.error().code(), ErrorCode::out_of_memory);
        ASSERT_EQ(starved.world.counts().bodies, 0U);
    }
    EXPECT_EQ(starved.world.fingerprint(), plain.world.fingerprint());
}

} // namespace
} // namespace drft::test
