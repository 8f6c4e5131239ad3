#include <drft/collide/convex_queries.hpp>

#include "bake/geometry/decompose.hpp"
#include "bake/geometry/distance_field.hpp"
#include "bake/geometry/grid.hpp"
#include "bake/geometry/outline.hpp"
#include "collide/internal/narrow_phase.hpp"
#include "shapes.hpp"
#include "support/check.hpp"
#include "support/folders.hpp"

#include <algorithm>
#include <cmath>

namespace drft::test {
namespace {

using namespace bake_detail;

const Quat askew = normalize(Quat{0.3F, 0.5F, 0.1F, 0.8F});

Outline outline_of(const Shape& shape, unsigned cells, Tasks* tasks = nullptr) {
    const OutlineSource source = {.surface = shape};
    return build_outline({&source, 1}, cells, SIZE_MAX, tasks).value();
}

TEST(Outline, IsAClosedSkinSunkInsideTheSurface) {
    const Shape torus = torus_shape(1, 0.4F, 160);
    const Outline outline = outline_of(torus, 40);
    for (std::size_t i = 0; i < outline.positions.size(); ++i) {
        const Vec3 point = outline.positions[i], from_core = point - normalize(Vec3{point.x, 0, point.z});
        ASSERT_LT(length(from_core), 0.4F);
        ASSERT_GT(length(from_core), 0.4F - 2 * 0.07F);
        ASSERT_GT(dot(outline.normals[i], normalize(from_core)), 0.95F);
    }
    const double volume = Shape{outline.positions, outline.indices}.volume();
    EXPECT_GT(volume, 0.8 * torus.volume());
    EXPECT_LT(volume, torus.volume());
}

TEST(Outline, LargeTrianglesLeaveNoHoleForTheAirToEnter) {
    const Outline outline = outline_of(box_shape({0, 0, 0}, {1, 1, 1}), 10);
    EXPECT_EQ(outline.indices.size(), 6 * 10 * 10 * 6U);
    const Outline turned = outline_of(box_shape({0, 0, 0}, {1, 1, 1}).turned(askew), 40);
    EXPECT_NEAR(Shape({turned.positions, turned.indices}).volume(), 0.95, 0.1);
}

TEST(Outline, ASheetHasOneThatLiesBehindIt) {
    Shape floor;
    floor.add_quad({0, 5, 0}, {0, 5, 8}, {8, 5, 8}, {8, 5, 0});
    const Outline outline = outline_of(floor, 8);
    EXPECT_EQ(outline.indices.size(), (2 * 64 + 4 * 8) * 6U);
    for (const Vec3 point : outline.positions) ASSERT_NEAR(point.y, 4.7, 1e-5);
}

TEST(Outline, TakesColoursAndCoversEveryPlacement) {
    const Shape box = box_shape({0, 0, 0}, {1, 1, 1});
    const Vec3 red[] = {{1, 0, 0}};
    const float glow[] = {0.5F};
    const Mat4 placements[] = {compose<float>({-5, 0, 0}, {}, {1, 1, 1}), compose<float>({-2, 0, 0}, {}, {-1, 1, 1})};
    const std::vector<OutlineSource> sources = {{box, red, glow, placements}, {box, box.positions}};
    const Outline outline = build_outline(sources, 48, SIZE_MAX, nullptr).value();
    int far = 0, mirrored = 0;
    for (std::size_t i = 0; i < outline.positions.size(); ++i) {
        const Vec3 point = outline.positions[i];
        far += point.x < -3.5F;
        if (point.x > -3.5F && point.x < -1) mirrored += dot(outline.normals[i], point - Vec3{-2.5F, 0.5F, 0.5F}) > 0;
        ASSERT_LT(length(outline.colors[i] - (point.x < -1 ? red[0] : point)), point.x < -1 ? 1e-5 : 0.15);
        ASSERT_NEAR(outline.emissive[i], point.x < -1 ? 0.5 : 0, 1e-5);
    }
    EXPECT_GT(far, 300);
    EXPECT_GT(mirrored, 300);
}

TEST(Outline, IsLeftOutPastItsBudgetOrWithNothingToShow) {
    const Shape box = box_shape({0, 0, 0}, {1, 1, 1}), dot = box_shape({1, 1, 1}, {1, 1, 1});
    const OutlineSource source = {.surface = box}, point = {.surface = dot};
    EXPECT_TRUE(build_outline({&source, 1}, 4, 192, nullptr));
    EXPECT_FALSE(build_outline({&source, 1}, 4, 191, nullptr));
    EXPECT_FALSE(build_outline({&point, 1}, 4, 1000, nullptr));
    EXPECT_FALSE(build_outline({}, 4, 1000, nullptr));
}

template <class Check>
void for_each_sample(const SampledField& field, const Check& check) {
    const double step = double{extent(field.bounds).x} / (field.dims[0] - 1);
    const Grid grid = {{}, 1, {field.dims[0], field.dims[1], field.dims[2]}};
    ASSERT_EQ(field.samples.size(), grid.count());
    for (std::size_t i = 0; i < grid.count() && !testing::Test::HasFailure(); ++i)
        check(to_double(field.bounds.min) + (grid.centre_of(i) - DVec3{0.5, 0.5, 0.5}) * step, field.samples[i]);
}

double distance_to_box(DVec3 point, DVec3 size) {
    const DVec3 beyond = abs(point - size * 0.5) - size * 0.5;
    return length(max(beyond, {})) + std::min(max_component(beyond), 0.0);
}

TEST(DistanceField, MatchesABoxWhoseEdgesLieOnTheSamples) {
    Shape box = box_shape({0, 0, 0}, {2, 1, 1});
    for (const bool reversed : {false, true}) {
        if (reversed) std::reverse(box.indices.begin(), box.indices.begin() + 18);
        const SampledField field = must(sample_distances(box, 0.125, nullptr));
        EXPECT_EQ(field.dims, (std::array<std::uint32_t, 3>{21, 13, 13}));
        EXPECT_EQ(field.bounds, (Aabb{{-0.25F, -0.25F, -0.25F}, {2.25F, 1.25F, 1.25F}}));
        for_each_sample(field, [](DVec3 point, float value) {
            EXPECT_NEAR(value, distance_to_box(point, {2, 1, 1}), 0.00125);
        });
    }
}

TEST(DistanceField, AgreesWithABruteForceSearch) {
    const Shape torus = torus_shape(1, 0.35F, 16);
    for_each_sample(must(sample_distances(torus, 0.2, nullptr)), [&](DVec3 point, float value) {
        double nearest = 1e9;
        const auto corner = [&](std::size_t i) { return to_double(torus.positions[torus.indices[i]]); };
        for (std::size_t i = 0; i < torus.indices.size(); i += 3)
            nearest = std::min(nearest, length(point - collide_detail::closest_on_triangle(
                                                           point, corner(i), corner(i + 1), corner(i + 2))));
        EXPECT_NEAR(std::abs(value), nearest, nearest < 0.38 ? 1e-5 : 0.002);
        const double smooth = std::hypot(std::hypot(point.x, point.z) - 1, point.y) - 0.35;
        EXPECT_TRUE(std::abs(smooth) < 0.06 || (value < 0) == (smooth < 0));
    });
}

TEST(DistanceField, ASheetHasNoInsideAndABoxWithNoLidHasOne) {
    Shape sheet;
    sheet.add_quad({0, 0, 0}, {0, 1, 0}, {0, 1, 1}, {0, 0, 1});
    for_each_sample(must(sample_distances(sheet.turned(askew), 0.1, nullptr)),
                    [](DVec3, float value) { EXPECT_GE(value, 0); });
    Shape open = box_shape({0, 0, 0}, {1, 1, 1});
    open.indices.resize(30);
    for_each_sample(must(sample_distances(open, 0.1, nullptr)), [](DVec3 point, float value) {
        const double closed = distance_to_box(point, {1, 1, 1});
        EXPECT_TRUE(std::abs(closed) < 0.01 || (value < 0) == (closed < 0));
    });
}

TEST(DistanceField, RefusesWhatItCannotSample) {
    const Shape box = box_shape({0, 0, 0}, {1, 1, 1});
    EXPECT_TRUE(fails(sample_distances(box, 1e-300, nullptr), ErrorCode::limit_exceeded, "would do"));
    EXPECT_TRUE(fails(sample_distances(box, 0, nullptr), ErrorCode::invalid_argument, "above 0"));
    EXPECT_TRUE(fails(sample_distances({}, 1, nullptr), ErrorCode::invalid_argument, "extent"));
}

bool blocks(const Decomposition& result, DVec3 from, DVec3 to, double radius) {
    const ConvexShape ball = must(ConvexShape::sphere(radius));
    return std::ranges::any_of(result.parts, [&](const ConvexPart& part) {
        const ConvexShape hull = must(ConvexShape::hull(part.points));
        return overlaps(ball, {from}, hull, {}) || cast_shape(ball, {from}, to - from, hull, {});
    });
}

/// The excess is over the shape's true volume, which is stricter than over its cells'.
Decomposition expect_fit(const Shape& shape, unsigned resolution, std::size_t most_parts, double most_excess) {
    Decomposition result = must(decompose_convex(shape, {.resolution = resolution}));
    EXPECT_LE(result.parts.size(), most_parts);
    EXPECT_LE(result.hull_volume / shape.volume() - 1, most_excess);
    EXPECT_LE(result.bloat, most_excess);
    EXPECT_GE(result.coverage, 0.99);
    for (const ConvexPart& part : result.parts) EXPECT_LE(part.points.size(), 50U);
    return result;
}

TEST(Decomposition, APrismIsOneHullAndAnLBeamTwo) {
    for (const unsigned resolution : {32U, 64U, 96U}) {
        expect_fit(lathe({{0, 0}, {1, 0}, {1, 2}, {0, 2}}, 24), resolution, 1, 1e-4);
        expect_fit(l_beam(), resolution, 2, 0.002);
    }
    expect_fit(l_beam().turned(askew), 64, 2, 0.002);
}

TEST(Decomposition, ACupStaysHollow) {
    const Shape cup = lathe({{0, 0}, {1, 0}, {1, 2}, {0.8F, 2}, {0.8F, 0.2F}, {0, 0.2F}}, 32);
    for (const unsigned resolution : {32U, 96U}) {
        const Decomposition result = expect_fit(cup, resolution, 16, 0.2);
        EXPECT_LE(result.bloat, 0.1);
        EXPECT_FALSE(blocks(result, {0, 3, 0}, {0, 0.95, 0}, 0.6));
        EXPECT_TRUE(blocks(result, {0, 3, 0}, {0, 0.1, 0}, 0.01));
    }
}

TEST(Decomposition, ATorusKeepsItsHole) {
    for (const unsigned resolution : {32U, 96U}) {
        const Decomposition result = must(decompose_convex(torus_shape(1, 0.35F, 32), {.resolution = resolution}));
        EXPECT_LE(result.parts.size(), 16U);
        EXPECT_NEAR(result.hull_volume / torus_shape(1, 0.35F, 32).volume(), 1, 0.1);
        EXPECT_GE(result.coverage, 0.95);
        EXPECT_LT(result.error, 0.15);
        EXPECT_FALSE(blocks(result, {0, 2, 0}, {0, -2, 0}, 0.5));
    }
}

TEST(Decomposition, ABoxIsItsOwnCornersOpenOrNot) {
    Shape box = box_shape({-1, 2, 3}, {4, 2.5F, 5});
    for (const std::size_t indices : {36U, 30U}) {
        box.indices.resize(indices);
        const Decomposition result = must(decompose_convex(box));
        ASSERT_EQ(result.parts.size(), 1U);
        ASSERT_EQ(result.parts[0].points.size(), 8U);
        for (const Vec3 point : result.parts[0].points) EXPECT_GT(std::ranges::count(box.positions, point), 0);
    }
    EXPECT_EQ(must(decompose_convex(box.turned(askew))).parts.size(), 1U);
}

TEST(Decomposition, AQuadIsOneCellThickBehindItsFront) {
    Shape floor;
    floor.add_quad({0, 0, 0}, {0, 0, 64}, {64, 0, 64}, {64, 0, 0});
    const Decomposition result = must(decompose_convex(floor));
    ASSERT_EQ(result.parts.size(), 1U);
    for (const Vec3 point : result.parts[0].points) EXPECT_LT(std::min(std::abs(point.y), std::abs(point.y + 1)), 1e-5);
    EXPECT_NEAR(result.hull_volume, 64 * 64, 0.1);
    EXPECT_EQ(must(decompose_convex(floor.turned(askew))).parts.size(), 1U);
}

TEST(Decomposition, ASmallDoorInALargeWallStaysOpen) {
    Shape wall = box_shape({0, 0, 0}, {9, 6, 0.3F});
    wall.add(box_shape({9, 2, 0}, {10.6F, 6, 0.3F}));
    wall.add(box_shape({10.6F, 0, 0}, {16, 6, 0.3F}));
    const Decomposition result = must(decompose_convex(wall));
    EXPECT_EQ(result.parts.size(), 3U);
    EXPECT_FALSE(blocks(result, {9.8, 1, -2}, {9.8, 1, 2}, 0.7));
    const Decomposition single = must(decompose_convex(wall, {.max_hulls = 1}));
    EXPECT_EQ(single.parts.size(), 1U);
    EXPECT_NEAR(single.error, 0.8, single.cell_size);
}

TEST(Decomposition, TheShellAloneLeavesTheInsideEmpty) {
    const Decomposition result =
        must(decompose_convex(box_shape({0, 0, 0}, {1, 1, 1}), {.resolution = 24, .fill = false}));
    EXPECT_FALSE(blocks(result, {0.5, 0.5, 0.5}, {0.5, 0.5, 0.51}, 0.3));
    EXPECT_TRUE(blocks(result, {0.5, 0.5, 0.5}, {0.5, 0.5, 2}, 0.01));
}

TEST(Decomposition, RealOpeningsStayOpen) {
    DRFT_NEEDS_TEST_DATA();
    const Decomposition portal = must(decompose_convex(model_shape("gltf/portal.glb")));
    EXPECT_FALSE(blocks(portal, {0, 170, -100}, {0, 170, 100}, 70));
    const Decomposition riser = must(decompose_convex(model_shape("stl/idler_riser.STL")));
    EXPECT_FALSE(blocks(riser, {1.25, 1.703, -2}, {1.25, 1.703, 2}, 0.45));
}

TEST(Decomposition, RefusesBadOptionsAndEmptySurfaces) {
    const Shape box = box_shape({0, 0, 0}, {1, 1, 1});
    EXPECT_TRUE(fails(decompose_convex(box, {.resolution = 3}), ErrorCode::invalid_argument, "resolution"));
    EXPECT_TRUE(fails(decompose_convex(box, {.max_hulls = 33}), ErrorCode::invalid_argument, "max_hulls"));
    EXPECT_TRUE(fails(decompose_convex(box, {.concavity = 1}), ErrorCode::invalid_argument, "concavity"));
    EXPECT_TRUE(fails(decompose_convex({box.positions, std::span(box.indices).first(4)}), ErrorCode::invalid_argument,
                      "whole"));
    EXPECT_TRUE(fails(decompose_convex(box_shape({}, {})), ErrorCode::invalid_argument, "extent"));
    EXPECT_TRUE(fails(decompose_convex(box_shape({}, {1, 0, 0})), ErrorCode::invalid_argument, "extent"));
}

TEST(Geometry, ThreadsChangeNothing) {
    ThreadPool pool = must(ThreadPool::create(3));
    const Shape fine = torus_shape(1, 0.4F, 300).turned(askew), coarse = torus_shape(1, 0.4F, 12).turned(askew);
    EXPECT_EQ(outline_of(fine, 20).positions, outline_of(fine, 20, &pool).positions);
    EXPECT_EQ(must(sample_distances(coarse, 0.1, nullptr)).samples, must(sample_distances(coarse, 0.1, &pool)).samples);
    const Decomposition one = must(decompose_convex(coarse, {.resolution = 24, .max_hulls = 4}));
    const Decomposition many = must(decompose_convex(coarse, {.resolution = 24, .max_hulls = 4, .tasks = &pool}));
    EXPECT_TRUE(std::ranges::equal(one.parts, many.parts, {}, &ConvexPart::points, &ConvexPart::points));
}

} // namespace
} // namespace drft::test
