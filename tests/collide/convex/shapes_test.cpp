#include <drft/collide/convex_queries.hpp>
#include <drft/collide/mass.hpp>

#include "base/internal/elementary.hpp"
#include "samples.hpp"
#include "support/check.hpp"
#include "support/counting_allocator.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace drft::test {
namespace {

/// Closed, of genus 0, and with every point behind every face.
void expect_sound(const ConvexShape& shape, double tolerance) {
    std::set<std::pair<int, int>> sides;
    std::set<int> corners;
    for (std::size_t face = 0; face < shape.face_count(); ++face) {
        const Plane plane = shape.face_plane(face);
        const std::span<const std::uint8_t> loop = shape.face_loop(face);
        ASSERT_GE(loop.size(), 3U);
        for (const Vec3 point : shape.points()) ASSERT_LE(dot(plane.normal, point) - plane.distance, tolerance);
        for (std::size_t i = 0; i < loop.size(); ++i) {
            ASSERT_NEAR(dot(plane.normal, shape.points()[loop[i]]), plane.distance, tolerance);
            ASSERT_TRUE(sides.emplace(loop[i], loop[(i + 1) % loop.size()]).second);
            corners.insert(loop[i]);
        }
    }
    for (const auto& [from, to] : sides) ASSERT_TRUE(sides.contains({to, from}));
    ASSERT_EQ(corners.size() + shape.face_count(), sides.size() / 2 + 2);
}

TEST(Hull, SurvivesLatticesWithAnyAmountOfNoise) {
    scenes::Random random(1);
    for (int round = 0; round < 1600 && !HasFailure(); ++round) {
        SCOPED_TRACE(round);
        const double noise = round % 8 == 0 ? 0 : std::pow(10.0, -(round % 8));
        const DQuat turn = round % 3 == 0 ? DQuat{} : random.rotation();
        const std::uint32_t layers = 1 + random.below(4);
        std::vector<Vec3> points;
        for (std::uint32_t count = 5 + random.below(60); count > 0; --count) {
            const DVec3 cell = {1.0 * random.below(4), 1.0 * random.below(layers), 1.0 * random.below(3)};
            points.push_back(to_float(rotate(turn, cell + random.in_cube(noise))));
        }
        const ConvexShape shape = must(ConvexShape::hull(points));
        if (shape.face_count() > 0) expect_sound(shape, 5e-4);
        const ConvexShape probe = must(ConvexShape::hull({{Vec3{}}}));
        for (const Vec3 point : points) EXPECT_LE(closest_points(shape, {}, probe, {to_double(point)})->distance, 1e-3);
    }
}

TEST(Hull, PointsInTheMiddleOfFacesAndEdgesJoinNoLoop) {
    scenes::Random random(2);
    for (int round = 0; round < 50; ++round) {
        const DQuat turn = random.rotation();
        std::vector<Vec3> points;
        for (const double x : {0, -1, 1})
            for (const double y : {0, -1, 1})
                for (const double z : {0, -1, 1}) points.push_back(to_float(rotate(turn, DVec3{x, y, z})));
        const ConvexShape cube = must(ConvexShape::hull(points));
        ASSERT_EQ(cube.face_count(), 6U);
        for (std::size_t face = 0; face < 6; ++face) EXPECT_EQ(cube.face_loop(face).size(), 4U);
        EXPECT_EQ(cube.edge_directions().size(), 3U);
    }
}

TEST(ReduceToHull, ReportsTheTrueError) {
    scenes::Random random(3);
    const ConvexShape probe = must(ConvexShape::hull({{Vec3{}}}));
    for (const Vec3 scale : {Vec3{1, 1, 1}, Vec3{3, 0.1F, 1}, Vec3{1, 0, 2}, Vec3{0, 0, 2}, Vec3{}}) {
        std::vector<Vec3> cloud(3000);
        for (Vec3& point : cloud) point = to_float(random.direction()) * scale + Vec3{5, 6, 7};
        for (const std::size_t limit : {4U, 20U, 64U}) {
            const ReducedHull reduced = must(reduce_to_hull(cloud, {.max_points = limit}));
            EXPECT_LE(reduced.shape.points().size(), limit);
            double error = 0;
            for (const Vec3 point : cloud)
                error = std::max(error, closest_points(reduced.shape, {}, probe, {to_double(point)})->distance);
            EXPECT_NEAR(reduced.error, error, 1e-5);
            EXPECT_LT(error, limit == 64 ? 0.07 : 2);
        }
    }
}

TEST(ReduceToHull, KeepsOnlyWhatIsNeeded) {
    scenes::Random random(4);
    std::vector<Vec3> cloud(100'000);
    for (Vec3& point : cloud) point = to_float(min(max(random.in_cube(2), DVec3{-1, -1, -1}), DVec3{1, 1, 1}));
    const ReducedHull cube = must(reduce_to_hull(cloud));
    EXPECT_EQ(cube.shape.kind(), ConvexKind::box);
    EXPECT_EQ(cube.error, 0);
    for (Vec3& point : cloud) point = to_float(random.direction());
    const ReducedHull ball = must(reduce_to_hull(cloud, {.tolerance = 0.2}));
    EXPECT_LT(ball.shape.points().size(), 32U);
    EXPECT_LT(ball.error, 0.25);
}

TEST(ConvexShape, RefusesBadInputByName) {
    constexpr ErrorCode bad = ErrorCode::invalid_argument;
    const float nan = std::nanf("");
    EXPECT_TRUE(fails(ConvexShape::box({1, 0, 1}), bad, "half extent in y is 0"));
    EXPECT_TRUE(fails(ConvexShape::box({1, 1, nan}), bad, "half extent in z"));
    EXPECT_TRUE(fails(ConvexShape::sphere(-1), bad, "radius is -1"));
    EXPECT_TRUE(fails(ConvexShape::sphere(1e300), bad, "at most 1e+09"));
    EXPECT_TRUE(fails(ConvexShape::cylinder(1, 0.5, 0.5), bad, "rim radius"));
    EXPECT_TRUE(fails(ConvexShape::cylinder_between({1, 2, 3}, {1, 2, 3}, 1), bad, "same point"));
    EXPECT_TRUE(fails(ConvexShape::hull({{Vec3{}, Vec3{0, nan, 0}}}), bad, "point 1"));
    EXPECT_TRUE(fails(ConvexShape::hull({{Vec3{}}}, -0.5), bad, "radius"));
    EXPECT_TRUE(fails(reduce_to_hull({}), bad, "at least one point"));
    EXPECT_TRUE(fails(reduce_to_hull({{Vec3{}}}, {.max_points = 65}), bad, "max_points"));
    EXPECT_TRUE(fails(reduce_to_hull({{Vec3{}}}, {.tolerance = nan}), bad, "tolerance"));
    scenes::Random random(5);
    std::vector<Vec3> cloud(65);
    for (Vec3& point : cloud) point = to_float(random.direction());
    EXPECT_TRUE(fails(ConvexShape::hull(cloud), ErrorCode::limit_exceeded, "reduce_to_hull"));
    for (const std::size_t fail_from : {0U, 1U}) {
        CountingAllocator allocator;
        allocator.fail_from = fail_from;
        EXPECT_TRUE(fails(reduce_to_hull(cloud, {.allocator = &allocator}), ErrorCode::out_of_memory, "out of memory"));
        EXPECT_EQ(allocator.live_bytes, 0U);
    }
}

TEST(ConvexShape, CopiesShareOneBlock) {
    CountingAllocator allocator;
    ConvexShape copy;
    {
        const ConvexShape box = must(ConvexShape::box({1, 2, 3}, &allocator));
        copy = box;
        EXPECT_EQ(copy.identity(), box.identity());
    }
    EXPECT_EQ(allocator.allocations, 1U);
    EXPECT_EQ(allocator.live_bytes, copy.bytes());
    EXPECT_EQ(copy.points()[7], (Vec3{1, 2, 3}));
    copy = {};
    EXPECT_EQ(allocator.live_bytes, 0U);
    EXPECT_TRUE(copy.points().empty());
}

TEST(ConvexShape, PosedBoundsAreTight) {
    scenes::Random random(6);
    for (std::uint32_t i = 0; i < 10 * shape_kinds; ++i) {
        const ConvexShape shape = random_shape(i % shape_kinds, random);
        const Pose pose = random_pose(random, 100);
        for (std::size_t axis = 0; axis < 3; ++axis) {
            DVec3 along;
            along[axis] = 1;
            EXPECT_NEAR(shape.bounds(pose).max[axis], reach_along(shape, pose, along), 1e-9);
            EXPECT_NEAR(shape.bounds(pose).min[axis], -reach_along(shape, pose, -along), 1e-9);
        }
    }
}

void expect_near(const MassProperties& found, const MassProperties& expected, double share) {
    EXPECT_NEAR(found.mass, expected.mass, share * expected.mass);
    EXPECT_LE(length(found.centre - expected.centre), share);
    for (const auto element : {&InertiaTensor::xx, &InertiaTensor::yy, &InertiaTensor::zz, &InertiaTensor::xy,
                               &InertiaTensor::xz, &InertiaTensor::yz})
        EXPECT_NEAR(found.inertia.*element, expected.inertia.*element,
                    share * (expected.inertia.xx + expected.inertia.yy) / 2);
}

TEST(Mass, MatchesTheTextbook) {
    expect_near(mass_properties(must(ConvexShape::box({1, 2, 3})), 1), {48, 48, {}, {208, 160, 80}}, 1e-12);
    const double ball = 32 * pi / 3, drum = 24 * pi;
    expect_near(mass_properties(must(ConvexShape::sphere(2)), 1),
                {ball, ball, {}, {1.6 * ball, 1.6 * ball, 1.6 * ball}}, 1e-12);
    expect_near(mass_properties(must(ConvexShape::cylinder_between({1, 1, 1}, {7, 1, 1}, 2)), 1),
                {drum, drum, {4, 1, 1}, {2 * drum, 4 * drum, 4 * drum}}, 1e-12);
    EXPECT_EQ(mass_properties(must(ConvexShape::hull({{Vec3{}, Vec3{1, 0, 0}, Vec3{0, 1, 1}}}))).mass, 0);
}

TEST(Mass, MatchesASumOfColumnsForEveryKind) {
    scenes::Random random(7);
    for (std::uint32_t kind = 0; kind < shape_kinds; ++kind) {
        SCOPED_TRACE(kind);
        ConvexShape shape = random_shape(kind, random);
        if (kind >= 7) shape = must(ConvexShape::hull(shape.points(), 0.3));
        const Pose pose = {random.in_cube(1), to_float(random.rotation())};
        const DAabb box = shape.bounds(pose);
        constexpr int steps = 120;
        const DVec3 size = extent(box), cell = size / steps;
        std::vector<MassProperties> columns;
        for (int i = 0; i < steps; ++i) {
            for (int j = 0; j < steps; ++j) {
                const DVec3 foot = box.min + cell * DVec3{i + 0.5, j + 0.5, -1}, rise = {0, 0, 2 * size.z};
                const std::optional<Hit> low = cast_ray(shape, pose, {foot, rise});
                const std::optional<Hit> high = cast_ray(shape, pose, {foot + rise, -rise});
                if (!low || !high) continue;
                const double height = high->position.z - low->position.z, mass = height * cell.x * cell.y;
                const double spread = mass * height * height / 12;
                columns.push_back({mass, mass, (low->position + high->position) / 2, {spread, spread}});
            }
        }
        expect_near(transform_mass(mass_properties(shape, 1), pose), combine_mass(columns), 1e-3);
    }
}

TEST(Mass, InverseUndoesATensorAndIsZeroForASingularOne) {
    const InertiaTensor tensor = {5, 6, 7, 1, -2, 0.5}, back = inverse(inverse(tensor));
    expect_near({1, 1, {}, back}, {1, 1, {}, tensor}, 1e-14);
    EXPECT_EQ(inverse(InertiaTensor{1, 1, 2, -1, 0, 0}).zz, 0);
    EXPECT_EQ(inverse(InertiaTensor{}).xx, 0);
}

} // namespace
} // namespace drft::test
