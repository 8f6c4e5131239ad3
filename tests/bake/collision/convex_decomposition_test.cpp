#include <drft/collide/convex_queries.hpp>

#include "bake/collision/convex_decomposition.hpp"
#include "bake/geometry/shapes.hpp"
#include "support/check.hpp"
#include "support/folders.hpp"

#include <algorithm>
#include <cmath>

namespace drft::test {
namespace {

using namespace bake_detail;

bool blocks(const Decomposition& result, DVec3 from, DVec3 to, double radius) {
    const ConvexShape ball = must(ConvexShape::sphere(radius));
    return std::ranges::any_of(result.hulls, [&](const DecomposedHull& stored) {
        const ConvexShape hull = must(ConvexShape::hull(stored.points));
        return overlaps(ball, {from}, hull, {}) || cast_shape(ball, {from}, to - from, hull, {});
    });
}

/// The excess is over the shape's true volume, which is stricter than over its cells'.
Decomposition expect_fit(const Shape& shape, unsigned resolution, std::size_t most_hulls, double most_excess) {
    Decomposition result = must(decompose_convex(shape, {.resolution = resolution}));
    EXPECT_LE(result.hulls.size(), most_hulls);
    EXPECT_LE(result.hull_volume / shape.volume() - 1, most_excess);
    EXPECT_LE(result.hull_volume / result.source_volume - 1, most_excess);
    EXPECT_GE(result.coverage, 0.99);
    for (const DecomposedHull& stored : result.hulls) EXPECT_LE(stored.points.size(), 50U);
    return result;
}

TEST(Decomposition, APrismIsOneHullAndAnLBeamTwo) {
    for (const unsigned resolution : {32U, 64U, 96U}) {
        expect_fit(lathe({{0, 0}, {1, 0}, {1, 2}, {0, 2}}, 24), resolution, 1, 1e-4);
        expect_fit(l_beam(), resolution, 2, 0.002);
    }
    expect_fit(l_beam().rotated(askew), 64, 2, 0.002);
}

TEST(Decomposition, ACupStaysHollow) {
    const Shape cup = lathe({{0, 0}, {1, 0}, {1, 2}, {0.8F, 2}, {0.8F, 0.2F}, {0, 0.2F}}, 32);
    for (const unsigned resolution : {32U, 96U}) {
        const Decomposition result = expect_fit(cup, resolution, 16, 0.2);
        EXPECT_LE(result.hull_volume / result.source_volume - 1, 0.1);
        EXPECT_FALSE(blocks(result, {0, 3, 0}, {0, 0.95, 0}, 0.6));
        EXPECT_TRUE(blocks(result, {0, 3, 0}, {0, 0.1, 0}, 0.01));
    }
}

TEST(Decomposition, ATorusKeepsItsHole) {
    for (const unsigned resolution : {32U, 96U}) {
        const Decomposition result = must(decompose_convex(torus_shape(1, 0.35F, 32), {.resolution = resolution}));
        EXPECT_LE(result.hulls.size(), 16U);
        EXPECT_NEAR(result.hull_volume / torus_shape(1, 0.35F, 32).volume(), 1, 0.1);
        EXPECT_GE(result.coverage, 0.95);
        EXPECT_LT(result.error, 0.15);
        EXPECT_FALSE(blocks(result, {0, 2, 0}, {0, -2, 0}, 0.5));
    }
}

TEST(Decomposition, ABoxIsItsOwnCornersWithOrWithoutItsBase) {
    Shape box = box_shape({-1, 2, 3}, {4, 2.5F, 5});
    EXPECT_EQ(must(decompose_convex(box.rotated(askew))).hulls.size(), 1U);
    for (const bool has_base : {true, false}) {
        if (!has_base) box.indices.erase(box.indices.begin() + 24, box.indices.begin() + 30);
        const Decomposition result = must(decompose_convex(box));
        ASSERT_EQ(result.hulls.size(), 1U);
        ASSERT_EQ(result.hulls[0].points.size(), 8U);
        for (const Vec3 point : result.hulls[0].points) EXPECT_GT(std::ranges::count(box.positions, point), 0);
    }
}

TEST(Decomposition, ThingsFallIntoContainersOfOneSheet) {
    Shape bin = box_shape({-0.5F, 0, -0.5F}, {0.5F, 1, 0.5F}), cup = lathe({{0, 0}, {0.5F, 0}, {0.5F, 1}}, 24);
    bin.indices.resize(30);
    cup.indices.resize(cup.indices.size() / 3 * 2); // Without the cone that joins the profile's ends.
    for (const Shape& container : {bin, cup}) {
        const Decomposition result = must(decompose_convex(container, {.resolution = 32}));
        EXPECT_FALSE(blocks(result, {0, 2, 0}, {0, 0.4, 0}, 0.3));
        EXPECT_TRUE(blocks(result, {0, 2, 0}, {0, -1, 0}, 0.01));
        EXPECT_TRUE(blocks(result, {0, 0.5, 0}, {1, 0.5, 0.3}, 0.01));
        EXPECT_GE(result.coverage, 0.95);
    }
}

TEST(Decomposition, AShedWithNoFloorIsEnteredByItsOpenSide) {
    Shape shed = box_shape({0, 0, 0}, {4, 1, 2});
    shed.indices.erase(shed.indices.begin() + 24, shed.indices.begin() + 30);
    shed.indices.erase(shed.indices.begin(), shed.indices.begin() + 6);
    const Decomposition result = must(decompose_convex(shed, {.resolution = 32}));
    EXPECT_FALSE(blocks(result, {-1, 0.4, 1}, {3.3, 0.4, 1}, 0.3));
    EXPECT_TRUE(blocks(result, {-1, 0.4, 1}, {5, 0.4, 1}, 0.01));
}

TEST(Decomposition, AQuadIsOneCellThickBehindItsFront) {
    Shape floor;
    floor.add_quad({0, 0, 0}, {0, 0, 64}, {64, 0, 64}, {64, 0, 0});
    const Decomposition result = must(decompose_convex(floor));
    ASSERT_EQ(result.hulls.size(), 1U);
    for (const Vec3 point : result.hulls[0].points) EXPECT_LT(std::min(std::abs(point.y), std::abs(point.y + 1)), 1e-5);
    EXPECT_NEAR(result.hull_volume, 64 * 64, 0.1);
    EXPECT_EQ(must(decompose_convex(floor.rotated(askew))).hulls.size(), 1U);
}

TEST(Decomposition, ASmallDoorInALargeWallStaysOpen) {
    Shape wall = box_shape({0, 0, 0}, {9, 6, 0.3F});
    wall.add(box_shape({9, 2, 0}, {10.6F, 6, 0.3F}));
    wall.add(box_shape({10.6F, 0, 0}, {16, 6, 0.3F}));
    const Decomposition result = must(decompose_convex(wall));
    EXPECT_EQ(result.hulls.size(), 3U);
    EXPECT_FALSE(blocks(result, {9.8, 1, -2}, {9.8, 1, 2}, 0.7));
    const Decomposition single = must(decompose_convex(wall, {.max_hulls = 1}));
    EXPECT_EQ(single.hulls.size(), 1U);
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

TEST(Decomposition, ThreadsChangeNothing) {
    ThreadPool pool = must(ThreadPool::create(3));
    const Shape coarse = torus_shape(1, 0.4F, 12).rotated(askew);
    const Decomposition one = must(decompose_convex(coarse, {.resolution = 24, .max_hulls = 4}));
    const Decomposition many = must(decompose_convex(coarse, {.resolution = 24, .max_hulls = 4, .tasks = &pool}));
    EXPECT_TRUE(std::ranges::equal(one.hulls, many.hulls, {}, &DecomposedHull::points, &DecomposedHull::points));
}

} // namespace
} // namespace drft::test
