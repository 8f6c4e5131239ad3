#include <drft/collide/convex_queries.hpp>
#include <drft/collide/heightfield.hpp>
#include <drft/collide/surface_queries.hpp>

#include "scenes/terrain.hpp"
#include "set_scenes.hpp"

#include <algorithm>
#include <cmath>

namespace drft::test {
namespace {

double flat(double, double) {
    return 0;
}

double move(SweptBody& body, const ColliderSet& set, Axis axis, double delta) {
    return must(move_axis(body, set, axis, delta));
}

/// The nominal box, and shapes as tall.
std::vector<ConvexShape> walker_shapes() {
    return {{},
            must(ConvexShape::capsule(0.35, 0.5)),
            must(ConvexShape::cylinder(0.35, 0.85)),
            must(ConvexShape::sphere(0.85))};
}

Collider as_hull(const Aabb& box) {
    const ConvexShape across = must(
        ConvexShape::box(extent(Aabb{{box.min.z, box.min.y, box.min.x}, {box.max.z, box.max.y, box.max.x}}) * 0.5F));
    return {across, {to_double(centre(box)), {0, 1, 0, 1}}};
}

std::optional<ClosestPoints> nearest(const ConvexShape& shape, const Pose& pose, const Collider& collider) {
    if (collider.surface()) return closest_points(shape, pose, *collider.surface(), collider.pose(), 0.1);
    if (collider.shape()) return closest_points(shape, pose, collider.shape(), collider.pose(), 0.1);
    const DAabb box = to_double(collider.box());
    return closest_points(shape, pose, must(ConvexShape::box(to_float(extent(box) * 0.5))), {centre(box)}, 0.1);
}

double clearance(const ConvexShape& shape, DVec3 position, std::span<const Collider> colliders) {
    double least = 0.1;
    for (const Collider& collider : colliders)
        if (const auto near = nearest(shape, {position}, collider)) least = std::min(least, near->distance);
    return least;
}

TEST(Sweep, NothingIsPassedThroughAndEveryStopIsAtTheSkin) {
    scenes::Random random(11);
    const TriangleMesh crates = box_mesh({{{-9, -5, -9}, {9, -4, 9}}, {{0, -4, 0}, {1, 2, 1}}});
    std::vector<Collider> colliders = random_colliders(random, 40, 4);
    colliders.emplace_back(crates, Pose{{}, axis_angle({0, 0, 1}, 0.2F)});
    const ColliderSet set = must(ColliderSet::create(colliders));
    int stops = 0;
    for (int round = 0; round < 60; ++round) {
        SweptBody body = walker(random.in_cube(3) + DVec3{0, 9, 0}, random_shape(random));
        for (int step = 0; step < 12; ++step) {
            const auto axis = step % 3 == 0 ? Axis::y : static_cast<Axis>(random.below(3));
            const double delta = step % 3 == 0 ? -9 : random.between(-3, 3);
            const DVec3 start = body.position;
            const double moved = move(body, set, axis, delta);
            ASSERT_TRUE(moved / delta >= 0 && moved / delta <= 1);
            for (int sample = 1; sample <= 8; ++sample)
                ASSERT_GE(clearance(body.shape, start + (body.position - start) * (sample / 8.0), colliders), -0.00105);
            if (moved == delta) continue;
            const double gap = clearance(body.shape, body.position, colliders);
            ASSERT_LE(gap, sweep_skin + 1e-5) << round << ' ' << step;
            ASSERT_LT(body.contact_normal[static_cast<std::size_t>(axis)] * delta, 0);
            ASSERT_LT(std::abs(move(body, set, axis, delta)), 1e-4) << round << ' ' << step;
            stops += gap > sweep_skin - 1e-5 ? 1 : 0;
        }
    }
    EXPECT_GT(stops, 200);
}

TEST(Sweep, EveryBodyCrossesEveryKindOfFlushSeam) {
    const Aabb left = {{-8, -1, 0}, {0, 0, 8}}, right = {{0, -1, 0}, {8, 0, 8}};
    const TriangleMesh sheet = ground_mesh(8, flat), slab = box_mesh({left});
    const Heightfield field = must(Heightfield::create(std::vector(81, 0.0F), {.width = 9, .depth = 9}));
    const Collider lefts[] = {left, as_hull(left), Collider(slab), Collider(sheet, {{-8, 0, 0}})};
    const Collider rights[] = {right, must(box_collider({4, -0.5, 4}, {4, 0.5, 4})), as_hull(right), Collider(sheet),
                               Collider(field)};
    for (const Collider& first : lefts) {
        for (const Collider& second : rights) {
            const ColliderSet set = set_of({first, second});
            for (const ConvexShape& shape : walker_shapes()) {
                for (const double height : {0.851, 0.85, 0.8497}) {
                    SweptBody body = walker({-1, height, 3}, shape);
                    for (int step = 0; step < 40; ++step) {
                        SCOPED_TRACE(testing::Message()
                                     << &first - lefts << &second - rights << " at " << height << ", " << step);
                        ASSERT_EQ(move(body, set, Axis::x, step < 20 ? 0.1 : -0.1), step < 20 ? 0.1 : -0.1);
                        ASSERT_EQ(move(body, set, Axis::y, -0.02), 0);
                        ASSERT_TRUE(body.contact_support);
                        ASSERT_GT(body.contact_normal.y, 0.99999F);
                    }
                }
            }
        }
    }
}

TEST(Sweep, EveryDropAcrossAJoinFindsSupport) {
    const Aabb near = {{-10, -2, -10}, {10, 0, 0}}, far = {{-10, -2, 0}, {10, 0, 10}};
    for (const ColliderSet& set : {set_of({near, far}), set_of({as_hull(near), as_hull(far)})}) {
        for (int step = -200; step <= 200; ++step) {
            SweptBody body = walker({0, 2, step * 0.01});
            ASSERT_NEAR(move(body, set, Axis::y, -5), -1.149, 1e-5);
            ASSERT_TRUE(body.contact_support) << step;
        }
    }
}

TEST(Sweep, AMeshHasWallsLedgesAndOneSide) {
    const TriangleMesh room = box_mesh({{{-9, -1, -9}, {9, 0, 9}}, {{2, 0, -2}, {6, 1, 2}}}),
                       sheet = ground_mesh(2, flat);
    const ColliderSet set = set_of({Collider(room), Collider(sheet, {{-6, 2, 0}})});
    SweptBody body = walker({0, 0.851, 0});
    EXPECT_NEAR(move(body, set, Axis::x, 400), 1.649, 1e-5);
    EXPECT_EQ(body.contact_normal, (Vec3{-1, 0, 0}));

    body.position = {1.8, 3, 0.3};
    EXPECT_NEAR(move(body, set, Axis::y, -5), -1.149, 1e-5);
    EXPECT_FALSE(body.contact_support);
    EXPECT_LT(length(body.contact_rim - Vec3{-1, 0, 0}), 1e-4F);

    body.position = {-5, 0.851, 1};
    EXPECT_EQ(move(body, set, Axis::y, 3), 3) << "from behind";
    EXPECT_NEAR(move(body, set, Axis::y, -3), -1, 1e-5);
    body.position = {0, 2, 1};
    EXPECT_NEAR(move(body, set, Axis::x, -9), -3.649, 1e-5) << "the open edge";
    body.position = {-5, 2.8, 1};
    EXPECT_EQ(move(body, set, Axis::y, -1), 0) << "sunk 5 cm";
}

TEST(Sweep, RollingGroundBearsABodyEverywhere) {
    const TriangleMesh hills = ground_mesh(40, scenes::terrain_height);
    const ColliderSet set = set_of({Collider(hills)});
    scenes::Random random(12);
    for (const ConvexShape& shape : walker_shapes()) {
        int supported = 0;
        for (int drop = 0; drop < 200; ++drop) {
            SweptBody body = walker({random.between(2, 38), 40, random.between(2, 38)}, shape);
            ASSERT_GT(move(body, set, Axis::y, -50), -50);
            supported += body.contact_support ? 1 : 0;
        }
        EXPECT_EQ(supported, 200);
    }
}

TEST(Sweep, AHeightfieldsEditsTakeEffect) {
    Heightfield field = must(Heightfield::create(std::vector(9, 0.0F), {.width = 3, .depth = 3}));
    const ColliderSet set = set_of({Collider(field)});
    must(field.set_height(1, 1, 30));
    SweptBody body = walker({1, 32, 1});
    EXPECT_NEAR(move(body, set, Axis::y, -2), -1.149, 1e-4);
}

TEST(Sweep, AStampFarAwayBehavesAsAtTheCentre) {
    scenes::Random random(13);
    const ColliderSet prototype = must(ColliderSet::create(random_colliders(random, 60, 4)));
    const DVec3 offset = {100000.3, -7000.7, -99999.9};
    ColliderSet world = must(ColliderSet::create());
    must(world.stamp(prototype, offset));
    int blocked = 0;
    for (int round = 0; round < 300; ++round) {
        SweptBody here =
            walker(random.in_cube(4) + DVec3{0, 10, 0}, round % 2 == 0 ? ConvexShape() : random_shape(random));
        SweptBody there = here;
        there.position += offset;
        const double moved = move(here, prototype, Axis::y, -20);
        ASSERT_NEAR(move(there, world, Axis::y, -20), moved, 1e-5);
        blocked += moved != -20 ? 1 : 0;
    }
    EXPECT_GT(blocked, 200);
}

TEST(Sweep, AWallBehindThousandsOfCandidatesStillBlocks) {
    std::vector<Aabb> boxes(3000, {{0, -1, -1}, {2, 0.1501F, 1}});
    boxes.push_back({{1, 0, -1}, {1.01F, 2, 1}});
    ColliderSet set = must(ColliderSet::create());
    must(set.add(boxes));
    SweptBody body = walker({0, 1, 0});
    EXPECT_NEAR(move(body, set, Axis::x, 1.5), 0.649, 1e-9);
}

TEST(Sweep, ABodyInsideAWallLeavesOnlyByTheNearerSide) {
    const Aabb column = {{-1, 0, -1}, {1, 2, 1}};
    for (const ColliderSet& set : {set_of({column}), set_of({as_hull(column)})}) {
        SweptBody body = walker({-1.2, 1, 0});
        EXPECT_EQ(move(body, set, Axis::x, 0.1), 0);
        EXPECT_EQ(move(body, set, Axis::y, 0.1), 0.1);
        EXPECT_EQ(move(body, set, Axis::x, -1), -1);
    }
}

TEST(Sweep, TheFrameIsRightHanded) {
    const ColliderSet set = set_of({Aabb{{4.5, -5, -5}, {5.5, 5, 5}}});
    const SweptPart hand = {must(ConvexShape::box({0.1F, 0.1F, 0.1F})), {1, 0, 0}};
    for (const auto& [forward, room] : {std::pair{DVec3{0, 0, 2}, 3.399}, {{0, 0, -1}, 5.399}, {{0, 1, 0}, 3.399}}) {
        SweptBody body = {.half_extents = {1, 1, 1}, .forward = forward, .parts = {&hand, 1}};
        EXPECT_NEAR(move(body, set, Axis::x, 8), room, 1e-5);
    }
}

TEST(Sweep, NeitherACeilingNorABallGivesSupportOffARim) {
    const ColliderSet set = set_of({Aabb{{-2, -2, -2}, {2, 0, 2}}, Aabb{{-9, 1.8F, -9}, {9, 2, 9}},
                                    Collider(must(ConvexShape::sphere(0.2)), {{3, 0, 0}})});
    SweptBody body = walker({2.2, 0.9, 0});
    move(body, set, Axis::y, -1);
    EXPECT_FALSE(body.contact_support);
    move(body, set, Axis::y, 1);
    EXPECT_EQ(move(body, set, Axis::y, 1), 0);
    EXPECT_FALSE(body.contact_support) << "an upward move leaves it alone";

    const ColliderSet post = set_of({must(ConvexShape::cylinder(1, 1))});
    body.position = {0.8, 3, 0.8};
    move(body, post, Axis::y, -9);
    EXPECT_FALSE(body.contact_support);
    EXPECT_LT(length(body.contact_rim - normalize(Vec3{1, 0, 1})), 1e-3F);
}

TEST(Sweep, EjectionSeesShapes) {
    const Aabb column = {{-1, 0, -1}, {1, 10, 1}};
    for (const ColliderSet& set : {set_of({must(box_collider({0, 5, 0}, {1, 5, 1}))}), set_of({as_hull(column)})}) {
        SweptBody body = walker({0, 3, -0.8});
        EXPECT_TRUE(must(eject_from_solid(body, set)));
        EXPECT_LT(length(body.position - DVec3{0, 3, -1.35}), 1e-5);
        EXPECT_FALSE(must(eject_from_solid(body, set)));
    }
    SweptBody in_a_corner_of_the_bounds = walker({1.9, 0, 1.9});
    EXPECT_FALSE(must(eject_from_solid(in_a_corner_of_the_bounds, set_of({must(ConvexShape::sphere(2))}))));
}

TEST(Sweep, SegmentsSeeRoundShapesAndMeshes) {
    const TriangleMesh wall = box_mesh({{{8, -5, -5}, {9, 5, 5}}});
    const ColliderSet set = set_of({Collider(must(ConvexShape::sphere(1)), {{5, 0, 0}}), Collider(wall)});
    EXPECT_NEAR(must(segment_hit({0, 0.9, 0.9}, {10, 0, 0}, set)), 0.8, 1e-6);
    EXPECT_NEAR(must(segment_hit({0, 0.9, 0.9}, {10, 0, 0}, set, 0.25)), 0.775, 1e-6);
    EXPECT_NEAR(must(segment_hit({0, 0.9, 0}, {10, 0, 0}, set, 0.5)), 0.38, 1e-6);
    EXPECT_EQ(must(segment_hit({7.9, 0, 0}, {}, set, 0.25)), 0);
    EXPECT_EQ(must(segment_hit({7.9, 0, 0}, {}, set)), 1);
}

TEST(Sweep, BadInputIsNamedAndMovesNothing) {
    const ColliderSet set = set_of({});
    const SweptPart empty;
    const auto refuses = [&](SweptBody body, const char* words) {
        const DVec3 before = body.position;
        EXPECT_TRUE(fails(move_axis(body, set, Axis::x, 1), ErrorCode::invalid_argument, words));
        EXPECT_TRUE(fails(eject_from_solid(body, set), ErrorCode::invalid_argument, words));
        EXPECT_EQ(body.position, before);
    };
    refuses(walker({0, INFINITY, 0}), "position");
    refuses({.half_extents = {1, 0, 1}}, "half extents");
    refuses({.half_extents = {1, 1, 1}, .up = {}}, "up");
    refuses({.half_extents = {1, 1, 1}, .forward = {NAN, 0, 0}}, "forward");
    refuses({.half_extents = {1, 1, 1}, .pivot_y = INFINITY}, "pivot");
    refuses({.half_extents = {1, 1, 1}, .parts = {&empty, 1}}, "part 0");
    SweptBody body = walker({});
    EXPECT_TRUE(fails(move_axis(body, set, Axis::x, NAN), ErrorCode::invalid_argument, "move must be finite"));
    EXPECT_TRUE(fails(move_axis(body, set, static_cast<Axis>(3), 1), ErrorCode::invalid_argument, "axis"));
    EXPECT_TRUE(fails(segment_hit({}, {NAN, 0, 0}, set), ErrorCode::invalid_argument, "finite"));
    EXPECT_TRUE(fails(segment_hit({}, {}, set, -1), ErrorCode::invalid_argument, "radius"));
    EXPECT_EQ(body.position, DVec3{});
}

// Queries against a whole set.

/// The set's colliders one by one, with each plain box as a shape.
std::vector<Collider> as_shapes(std::vector<Collider> colliders) {
    for (Collider& collider : colliders) {
        const DAabb box = to_double(collider.box());
        if (collider.kind() == ColliderKind::plain) collider = must(box_collider(centre(box), extent(box) * 0.5));
    }
    return colliders;
}

TEST(SetQueries, MatchTheSameQueriesOnEachCollider) {
    scenes::Random random(21);
    const TriangleMesh hills = ground_mesh(12, scenes::terrain_height);
    std::vector<Collider> colliders = random_colliders(random, 300, 12);
    colliders.emplace_back(hills, Pose{{-6, -6, -6}, axis_angle({0, 1, 0}, 0.3F)});
    const DVec3 origin = {1e5, 0, -1e5};
    ColliderSet set = must(ColliderSet::create());
    must(set.add(colliders, {.origin = origin}));
    colliders = as_shapes(colliders);
    const auto unless_seventh = [](std::uint32_t slot) { return slot % 7 != 3; };
    int hits = 0;
    for (int round = 0; round < 200; ++round) {
        const ConvexShape shape = random_shape(random);
        const Pose pose = {random.in_cube(14), to_float(random.rotation())},
                   far_pose = {pose.position + origin, pose.rotation};
        DVec3 delta = random.in_cube(20);
        if (round % 4 == 0) delta = {0, 0, delta.z};
        double ray = 2, cast = 2;
        Slots touched;
        for (std::uint32_t slot = 0; slot < colliders.size(); ++slot) {
            const auto ask = [&](const auto& target, const Pose& at) {
                if (const auto hit = cast_ray(target, at, {pose.position, delta})) ray = std::min(ray, hit->fraction);
                if (const auto hit = cast_shape(shape, pose, delta, target, at)) cast = std::min(cast, hit->fraction);
                if (overlaps(shape, pose, target, at)) touched.push_back(slot);
            };
            const Collider& collider = colliders[slot];
            if (!unless_seventh(slot)) continue;
            collider.surface() ? ask(*collider.surface(), collider.pose()) : ask(collider.shape(), collider.pose());
        }
        const auto ray_hit = cast_ray(set, {far_pose.position, delta}, unless_seventh);
        ASSERT_NEAR(ray_hit ? ray_hit->fraction : 2, ray, 1e-5) << round;
        Slots found(32);
        found.resize(find_overlaps(shape, far_pose, set, found, unless_seventh));
        ASSERT_EQ(found, touched) << round;
        if (!touched.empty()) continue;
        const auto cast_hit = cast_shape(shape, far_pose, delta, set, unless_seventh);
        ASSERT_NEAR(cast_hit ? cast_hit->fraction : 2, cast, 1e-5) << round;
        hits += cast_hit ? 1 : 0;
    }
    EXPECT_GT(hits, 50);
}

TEST(SetQueries, TiesGoByKeyAndThenPosition) {
    const std::vector twins(2, Aabb{{-1, -1, -1}, {1, 0, 1}});
    ColliderSet set = must(ColliderSet::create());
    for (const std::uint64_t key : {5U, 2U, 9U}) must(set.add(twins, {.key = key}));
    const ConvexShape ball = must(ConvexShape::sphere(0.5));
    EXPECT_EQ(cast_ray(set, {{0, 1, 0}, {0, -2, 0}})->slot, 2U);
    EXPECT_EQ(cast_shape(ball, {{0, 1, 0}}, {0, -2, 0}, set)->slot, 2U);
    Slots first(3);
    EXPECT_EQ(find_overlaps(ball, {}, set, first), 6U);
    EXPECT_EQ(first, (Slots{2, 3, 0}));
    ColliderManifold manifolds[2];
    ASSERT_EQ(find_contacts(ball, {{0, 0.5, 0}}, set, 0.1F, manifolds), 2U);
    EXPECT_TRUE(manifolds[1].slot == 3 && manifolds[1].key == 2 && manifolds[1].position == 1);
}

TEST(SetQueries, FlushCollidersHaveNoGhostEdges) {
    const TriangleMesh sheet = ground_mesh(2, flat), slab = box_mesh({{{6, -1, 0}, {8, 0, 2}}});
    const ColliderSet set =
        set_of({Aabb{{0, -1, 0}, {2, 0, 2}}, Aabb{{2, -3, 0}, {4, 0, 2}}, Collider(sheet, {{4, 0, 0}}), Collider(slab),
                as_hull({{8, -1, 0}, {12, 0, 2}}), Aabb{{11, 0, 0}, {12, 2, 2}}});
    for (const ConvexShape& shape : {must(ConvexShape::sphere(0.4)), must(ConvexShape::box({0.4F, 0.4F, 0.4F})),
                                     must(ConvexShape::cylinder(0.4, 0.4))}) {
        for (const double height : {0.4, 0.398}) {
            const auto hit = cast_shape(shape, {{1, height, 1}}, {20, 0, 0}, set);
            ASSERT_TRUE(hit);
            EXPECT_EQ(hit->slot, 5U);
            EXPECT_NEAR(hit->fraction * 20, 9.6, 1e-4);
            for (int step = 1000; step < 10000; ++step) {
                ColliderManifold manifolds[8];
                const std::size_t count = find_contacts(shape, {{step * 0.001, height, 1}}, set, 0.04F, manifolds);
                ASSERT_GT(count, 0U);
                for (std::size_t i = 0; i < count; ++i)
                    ASSERT_LT(manifolds[i].normal.y, -0.99999F) << step << ' ' << height;
            }
        }
    }
}

TEST(SetQueries, ContactsAreFoundAmongMoreNeighboursThanOnePassTakes) {
    std::vector<Aabb> boxes(1200, {{0.9F, 0.9F, 0.9F}, {1, 1, 1}});
    boxes.push_back({{-1, -2, -1}, {1, -1, 1}});
    ColliderSet set = must(ColliderSet::create());
    must(set.add(boxes));
    ColliderManifold manifolds[4];
    ASSERT_EQ(find_contacts(must(ConvexShape::sphere(1)), {}, set, 0.01F, manifolds), 1U);
    EXPECT_EQ(manifolds[0].slot, 1200U);
}

} // namespace
} // namespace drft::test
