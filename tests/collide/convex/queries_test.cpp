#include <drft/collide/convex_queries.hpp>

#include "collide/internal/narrow_phase.hpp"
#include "samples.hpp"
#include "support/check.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace drft::test {
namespace {

constexpr std::uint32_t rounds_each = 12;

struct Scene {
    ConvexShape a, b;
    Pose pose_a, pose_b;

    /// The true signed distance is the greatest of these.
    double separation(DVec3 normal) const { return -reach_along(a, pose_a, normal) - reach_along(b, pose_b, -normal); }
    double distance() const { return closest_points(a, pose_a, b, pose_b)->distance; }
    Scene moved(DVec3 by) const { return {a, b, {pose_a.position + by, pose_a.rotation}, pose_b}; }
};

/// Calls `check` with random scenes of every pair of kinds.
template <class Check>
void for_all_pairs(std::uint64_t seed, std::uint32_t rounds, double spread, Check check) {
    for (std::uint32_t i = 0; i < rounds * shape_kinds * shape_kinds && !testing::Test::HasFailure(); ++i) {
        SCOPED_TRACE(testing::Message() << "case " << i << ", kinds " << i % shape_kinds << " and "
                                        << i / shape_kinds % shape_kinds);
        scenes::Random random(seed << 32 | i);
        check(Scene{random_shape(i % shape_kinds, random), random_shape(i / shape_kinds % shape_kinds, random),
                    random_pose(random, spread), random_pose(random, spread)},
              random);
    }
}

/// The best separation that a random search over directions finds.
double searched_separation(const Scene& scene, scenes::Random& random) {
    DVec3 best_normal;
    double best = -1e300;
    for (int i = 0; i < 600; ++i) {
        const double step = i < 300 ? 1e6 : 0.3 * std::pow(0.98, i - 300);
        const DVec3 normal = normalize(best_normal + random.direction() * step);
        if (const double separation = scene.separation(normal); separation > best) {
            best = separation;
            best_normal = normal;
        }
    }
    return best;
}

double distance_to(const ConvexShape& shape, const Pose& pose, DVec3 point) {
    static const ConvexShape dot_shape = must(ConvexShape::hull({{Vec3{}}}));
    return closest_points(shape, pose, dot_shape, {point})->distance;
}

/// The least distance along a move, which is a convex function of the fraction.
double least_distance(const Scene& scene, DVec3 delta) {
    double low = 0, high = 1;
    for (int i = 0; i < 30; ++i) {
        const double left = (2 * low + high) / 3, right = (low + 2 * high) / 3;
        if (scene.moved(delta * left).distance() < scene.moved(delta * right).distance())
            high = right;
        else
            low = left;
    }
    return scene.moved(delta * low).distance();
}

TEST(ClosestPoints, NoDirectionPartsTheShapesMore) {
    for_all_pairs(1, rounds_each, 0.6, [](const Scene& scene, scenes::Random& random) {
        const ClosestPoints found = *closest_points(scene.a, scene.pose_a, scene.b, scene.pose_b);
        const DVec3 normal = to_double(found.normal);
        EXPECT_NEAR(length(normal), 1, 1e-6);
        EXPECT_NEAR(scene.separation(normal), found.distance, 1e-5);
        EXPECT_LE(searched_separation(scene, random), found.distance + 1e-4) << found.distance;
        EXPECT_LE(length(found.on_b - found.on_a - normal * found.distance), 2e-4) << found.distance;
        EXPECT_NEAR(distance_to(scene.a, scene.pose_a, found.on_a), 0, 1e-5);
        EXPECT_NEAR(distance_to(scene.b, scene.pose_b, found.on_b), 0, 1e-5);
        if (std::abs(found.distance) < 1e-5) return;
        EXPECT_EQ(overlaps(scene.a, scene.pose_a, scene.b, scene.pose_b), found.distance < 0);
        EXPECT_FALSE(closest_points(scene.a, scene.pose_a, scene.b, scene.pose_b, found.distance - 1e-5));
    });
}

TEST(CastShape, StopsAtTheFirstTouchOrStaysClear) {
    int hits = 0, misses = 0;
    for_all_pairs(2, rounds_each, 2, [&](const Scene& scene, scenes::Random& random) {
        const DVec3 delta = (scene.pose_b.position + random.in_cube(1) - scene.pose_a.position) * 1.5;
        if (scene.distance() < 1e-5) return;
        const std::optional<Hit> hit = cast_shape(scene.a, scene.pose_a, delta, scene.b, scene.pose_b);
        ++(hit ? hits : misses);
        if (!hit) {
            EXPECT_GT(least_distance(scene, delta), -1e-6);
            return;
        }
        const Scene then = scene.moved(delta * hit->fraction);
        EXPECT_NEAR(then.distance(), 0, 2e-6);
        EXPECT_NEAR(then.separation(-to_double(hit->normal)), 0, 1e-5);
        EXPECT_LT(dot(delta, to_double(hit->normal)), 1e-3);
        EXPECT_NEAR(distance_to(scene.b, scene.pose_b, hit->position), 0, 1e-5);
        EXPECT_NEAR(distance_to(then.a, then.pose_a, hit->position), 0, 1e-5);
    });
    EXPECT_GT(hits, 300);
    EXPECT_GT(misses, 100);
}

TEST(CastShape, AGrazeOfTenMicrometresHits) {
    for_all_pairs(3, rounds_each, 2, [](const Scene& scene, scenes::Random& random) {
        const ClosestPoints near = *closest_points(scene.a, scene.pose_a, scene.b, scene.pose_b);
        // Sharp tips and flat shapes can slip behind each other.
        if (near.distance < 0.01 || scene.moved(to_double(near.normal) * (near.distance + 1e-5)).distance() > -1e-6)
            return;
        const DVec3 normal = to_double(near.normal), delta = normalize(cross(normal, random.direction())) * 10.0;
        const Scene inside = scene.moved(normal * (near.distance + 1e-5) - delta / 2);
        const Scene outside = scene.moved(normal * (near.distance - 1e-5) - delta / 2);
        EXPECT_TRUE(cast_shape(scene.a, inside.pose_a, delta, scene.b, scene.pose_b));
        EXPECT_FALSE(cast_shape(scene.a, outside.pose_a, delta, scene.b, scene.pose_b));
    });
}

TEST(CastShape, ASurfaceTouchedAtTheStartCountsOnlyOnTheWayIn) {
    const ConvexShape floor = must(ConvexShape::box({500, 1, 500}));
    scenes::Random random(4);
    for (std::uint32_t kind = 0; kind < shape_kinds; ++kind) {
        const ConvexShape shape = random_shape(kind, random);
        for (const double depth : {0.0, 0.01}) {
            const Pose pose = {{3, 1 + reach_along(shape, {}, {0, -1, 0}) - depth, 7}};
            EXPECT_FALSE(cast_shape(shape, pose, {5, 0, 1}, floor, {})) << kind;
            EXPECT_FALSE(cast_shape(shape, pose, {0, 1, 0}, floor, {})) << kind;
            EXPECT_FALSE(cast_shape(shape, pose, {}, floor, {})) << kind;
            const Hit hit = cast_shape(shape, pose, {1, -0.01, 0}, floor, {}).value();
            EXPECT_EQ(hit.fraction, 0);
            EXPECT_NEAR(hit.normal.y, 1, 1e-6);
        }
    }
}

TEST(NarrowPhase, ACastStopsAtItsGapFromTrianglesAndPlainBoxes) {
    using namespace collide_detail;
    scenes::Random random(5);
    for (std::uint32_t i = 0; i < 100 * shape_kinds; ++i) {
        const ConvexShape shape = random_shape(i % shape_kinds, random);
        const Pose pose = {random.in_cube(1) + DVec3{0, 3, 0}, to_float(random.rotation())};
        const ConvexView ground = i % 2 == 0 ? box_view({{-700, -3, -90}, {400, 0.25F, 800}})
                                             : triangle_view({-90, 0.25F, -50}, {0, 0.25F, 70}, {80, 0.25F, -60});
        const Impact impact = cast(view_of(shape, pose, {}), {0.5, -4, 0}, ground, 0.001F).value();
        EXPECT_NEAR(-reach_along(shape, pose, {0, -1, 0}) - 4 * impact.fraction, 0.251, 1e-6) << i;
        EXPECT_NEAR(impact.normal.y, 1, 1e-6);
    }
}

TEST(CastRay, AgreesWithTheDistanceToTheShape) {
    int hits = 0, starts_inside = 0;
    for_all_pairs(6, rounds_each, 1, [&](Scene scene, scenes::Random& random) {
        scene.a = must(ConvexShape::hull({{Vec3{}}}));
        const Ray ray = {scene.pose_a.position,
                         (scene.pose_b.position + random.in_cube(0.7) - scene.pose_a.position) * 2.0};
        const std::optional<Hit> hit = cast_ray(scene.b, scene.pose_b, ray);
        const ClosestPoints start = *closest_points(scene.b, scene.pose_b, scene.a, scene.pose_a);
        if (start.distance < -1e-5) {
            ++starts_inside;
            EXPECT_EQ(hit.value().fraction, 0);
            EXPECT_NEAR(scene.separation(-to_double(hit->normal)), start.distance, 1e-5);
        } else if (hit && start.distance > 1e-5) {
            ++hits;
            // A ray meets a face's plane, which its corners may be 0.1 mm from.
            EXPECT_NEAR(distance_to(scene.b, scene.pose_b, hit->position), 0, 1e-4);
            EXPECT_NEAR(scene.moved(ray.delta * hit->fraction).separation(-to_double(hit->normal)), 0, 1e-4);
            EXPECT_LT(dot(ray.delta, to_double(hit->normal)), 1e-3);
        } else if (!hit) {
            EXPECT_GT(least_distance(scene, ray.delta), -1e-6);
        }
    });
    EXPECT_GT(hits, 200);
    EXPECT_GT(starts_inside, 10);
}

TEST(FindContacts, HoldTheDeepestPointAndLieBetweenTheSurfaces) {
    for_all_pairs(7, rounds_each, 1, [](Scene scene, scenes::Random& random) {
        const ClosestPoints near = *closest_points(scene.a, scene.pose_a, scene.b, scene.pose_b);
        scene = scene.moved(to_double(near.normal) * (near.distance - random.between(-0.05, 0.05)));
        const double distance = scene.distance();
        const std::optional<Manifold> manifold = find_contacts(scene.a, scene.pose_a, scene.b, scene.pose_b, 0.04F);
        if (std::abs(distance - 0.04) < 1e-3) return;
        ASSERT_EQ(manifold.has_value(), distance < 0.04);
        if (!manifold) return;
        const DVec3 normal = to_double(manifold->normal);
        EXPECT_NEAR(scene.separation(normal), distance, 1e-3);
        std::set<std::uint32_t> ids;
        float deepest = 1;
        for (const ContactPoint& point : std::span(manifold->points, manifold->point_count)) {
            EXPECT_TRUE(ids.insert(point.id).second);
            EXPECT_LE(point.separation, 0.04F);
            deepest = std::min(deepest, point.separation);
            const DVec3 middle = manifold->origin + to_double(point.offset), half = normal * (point.separation / 2.0);
            EXPECT_LE(distance_to(scene.a, scene.pose_a, middle - half), 2e-3);
            EXPECT_LE(distance_to(scene.b, scene.pose_b, middle + half), 2e-3);
        }
        EXPECT_NEAR(deepest, distance, 1.5e-3);
    });
}

TEST(FindContacts, ARestingShapeKeepsItsPointsAndIdsAsItShifts) {
    const Quat lying = axis_angle({0, 0, 1}, 1.57079633F);
    const Vec3 wedge[] = {{-0.5F, -0.5F, -0.5F}, {0.5F, -0.5F, -0.5F}, {0, -0.5F, 0.5F}, {0, 0.3F, 0}};
    const struct {
        ConvexShape shape;
        Quat rotation;
        std::uint32_t points;
    } resters[] = {{must(ConvexShape::sphere(0.5)), {}, 1},
                   {must(ConvexShape::capsule(0.5, 0.4)), lying, 2},
                   {must(ConvexShape::cylinder(0.5, 0.4)), lying, 2},
                   {must(ConvexShape::cylinder(0.4, 0.5)), {}, 4},
                   {must(ConvexShape::cylinder(0.4, 0.5, 0.1)), {}, 4},
                   {must(ConvexShape::hull(wedge)), {}, 3},
                   {must(ConvexShape::box({0.5F, 0.5F, 0.5F})), {}, 4},
                   {must(ConvexShape::box({3, 0.5F, 0.25F})), {}, 4}};
    const Vec3 table[] = {{-3, 1, -3}, {3, 1, -3}, {0, 1, 4}, {0, -1, 0}};
    scenes::Random random(8);
    for (const ConvexShape& floor :
         {must(ConvexShape::box({2, 1, 2})), must(ConvexShape::cylinder(2, 1)), must(ConvexShape::hull(table))}) {
        for (const auto& [shape, rotation, points] : resters) {
            std::set<std::uint32_t> ids;
            for (int i = 0; i < 20; ++i) {
                const DVec3 far = {1e5, 0, -1e5};
                const Quat wobble = axis_angle(to_float(random.direction()), 2e-6F);
                const Pose pose = {far + DVec3{0.1, 1.498, 0.05} + random.in_cube(1e-3), wobble * rotation};
                const Manifold manifold = find_contacts(floor, {far}, shape, pose, 0.02F).value();
                ASSERT_EQ(manifold.point_count, points) << int(floor.kind()) << ' ' << int(shape.kind());
                EXPECT_NEAR(manifold.normal.y, 1, 1e-6);
                for (const ContactPoint& point : std::span(manifold.points, points)) {
                    EXPECT_NEAR(point.separation, pose.position.y - 1.5, 2e-5);
                    ids.insert(point.id);
                }
            }
            EXPECT_EQ(ids.size(), points) << int(floor.kind()) << ' ' << int(shape.kind());
        }
    }
}

TEST(FindContacts, ParallelCapsulesTouchAlongALine) {
    const ConvexShape capsule = must(ConvexShape::capsule(0.25, 1));
    const Manifold manifold = find_contacts(capsule, {}, capsule, {{0.49, 0.5, 0}}).value();
    ASSERT_EQ(manifold.point_count, 2U);
    EXPECT_NEAR(std::abs(manifold.points[0].offset.y - manifold.points[1].offset.y), 1.5, 1e-6);
}

TEST(NarrowPhase, ACachedAxisGivesTheSameDepth) {
    using namespace collide_detail;
    for_all_pairs(9, 3, 0.7, [](Scene scene, scenes::Random& random) {
        const ClosestPoints near = *closest_points(scene.a, scene.pose_a, scene.b, scene.pose_b);
        scene = scene.moved(to_double(near.normal) * (near.distance + 0.005));
        const Quat turn = axis_angle(to_float(random.direction()), 0.003F);
        AxisCache cache;
        for (int tick = 0; tick < 10; ++tick) {
            scene.pose_b.rotation = turn * scene.pose_b.rotation;
            Manifold manifold;
            ASSERT_TRUE(collide(view_of(scene.a, scene.pose_a, {}), view_of(scene.b, scene.pose_b, {}), 0.1F, manifold,
                                &cache));
            EXPECT_NEAR(scene.separation(to_double(manifold.normal)), scene.distance(), 2e-3);
        }
    });
}

TEST(ConvexQueries, BadInputFindsNothing) {
    const ConvexShape box = must(ConvexShape::box({1, 1, 1}));
    const double nan = std::nan(""), huge = 1e300;
    for (const Pose& pose : {Pose{{nan, 0, 0}}, Pose{{}, {0, std::nanf(""), 0, 1}}, Pose{{huge, 0, 0}}}) {
        EXPECT_FALSE(cast_ray(box, pose, {{}, {1, 0, 0}}));
        EXPECT_FALSE(cast_shape(box, pose, {1, 0, 0}, box, {}));
        EXPECT_FALSE(overlaps(box, pose, box, {}));
        EXPECT_FALSE(closest_points(box, {}, box, pose));
        EXPECT_FALSE(find_contacts(box, {}, box, pose));
    }
    for (const DVec3 delta : {DVec3{}, DVec3{nan, 0, 0}, DVec3{huge * huge, 0, 0}}) {
        EXPECT_FALSE(cast_ray(box, {}, {{}, delta}));
        EXPECT_FALSE(cast_shape(box, {}, delta, box, {{1, 0, 0}}));
    }
    EXPECT_FALSE(overlaps({}, {}, box, {}));
    EXPECT_FALSE(find_contacts(box, {}, box, {}, std::nanf("")));
}

TEST(ConvexQueries, ALongWayOffLosesNothing) {
    const ConvexShape ball = must(ConvexShape::sphere(0.01));
    const Hit ray = cast_ray(ball, {{1e6, 0, 0}}, {{0, 0.006, 0}, {2e6, 0, 0}}).value();
    EXPECT_NEAR(ray.position.x, 1e6 - 0.008, 1e-8);
    const Hit sweep = cast_shape(ball, {{0, 0.012, 0}}, {2e6, 0, 0}, ball, {{1e6, 0, 0}}).value();
    EXPECT_NEAR(sweep.fraction * 2e6, 1e6 - 0.016, 1e-6);
}

} // namespace
} // namespace drft::test
