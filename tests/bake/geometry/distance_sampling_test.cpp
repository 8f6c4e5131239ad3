#include "bake/geometry/distance_sampling.hpp"
#include "bake/geometry/grid.hpp"
#include "bake/geometry/shapes.hpp"
#include "collide/internal/closest_point.hpp"
#include "support/check.hpp"

#include <algorithm>
#include <cmath>

namespace drft::test {
namespace {

using namespace bake_detail;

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
            nearest = std::min(
                nearest, length(point - collide_detail::PreparedTriangle({corner(i), corner(i + 1), corner(i + 2)})
                                            .closest_point(point)));
        EXPECT_NEAR(std::abs(value), nearest, nearest < 0.38 ? 1e-5 : 0.002);
        const double smooth = std::hypot(std::hypot(point.x, point.z) - 1, point.y) - 0.35;
        EXPECT_TRUE(std::abs(smooth) < 0.06 || (value < 0) == (smooth < 0));
    });
}

TEST(DistanceField, ASheetHasNoInsideAndABoxWithNoLidHasOne) {
    Shape sheet;
    sheet.add_quad({0, 0, 0}, {0, 1, 0}, {0, 1, 1}, {0, 0, 1});
    for_each_sample(must(sample_distances(sheet.rotated(askew), 0.1, nullptr)),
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

TEST(DistanceField, ThreadsChangeNothing) {
    ThreadPool pool = must(ThreadPool::create(3));
    const Shape coarse = torus_shape(1, 0.4F, 12).rotated(askew);
    EXPECT_EQ(must(sample_distances(coarse, 0.1, nullptr)).samples, must(sample_distances(coarse, 0.1, &pool)).samples);
}

TEST(DistanceField, MatchesASlantingPipeOfSlivers) {
    const Shape pipe = lathe({{0.2F, 0}, {0.5F, 0}, {0.5F, 3}, {0.2F, 3}}, 600).rotated(askew);
    const DVec3 axis = to_double(rotate(askew, {0, 1, 0}));
    for_each_sample(must(sample_distances(pipe, 0.15, nullptr)), [&](DVec3 point, float value) {
        const double out = std::abs(length(cross(point, axis)) - 0.35) - 0.15,
                     beyond = std::abs(dot(point, axis) - 1.5) - 1.5;
        EXPECT_NEAR(value, std::hypot(std::max(out, 0.0), std::max(beyond, 0.0)) + std::min(std::max(out, beyond), 0.0),
                    0.0016);
    });
}

TEST(DistanceField, SolidsThatOverlapAreInsideAndACavityIsNot) {
    const std::pair<Vec3, Vec3> boxes[] = {{{0, 0, 0}, {2, 1, 2}},
                                           {{0.5F, 0.5F, 0.5F}, {1, 2, 1}},
                                           {{0.5F, 0.5F, 0.5F}, {1, 2, 1}},
                                           {{1.2F, 0.2F, 0.2F}, {1.8F, 0.8F, 0.8F}}},
                                cavity = {{0.2F, 0.2F, 1.2F}, {1.8F, 0.8F, 1.8F}};
    Shape shape = box_shape(cavity.first, cavity.second);
    std::ranges::reverse(shape.indices);
    for (const auto& [low, high] : boxes) shape.add(box_shape(low, high));
    for_each_sample(must(sample_distances(shape, 0.11, nullptr)), [&](DVec3 point, float value) {
        const auto holds = [&](const std::pair<Vec3, Vec3>& box) {
            return distance_to_box(point - to_double(box.first), to_double(box.second - box.first)) < 0;
        };
        EXPECT_TRUE(std::abs(value) < 1e-4 || (value < 0) == (std::ranges::any_of(boxes, holds) && !holds(cavity)));
    });
}

TEST(DistanceField, InstancesGiveWhatTheirCopiesWould) {
    const Shape torus = torus_shape(1, 0.35F, 12), floor = box_shape({-2, -1, -2}, {3, 0, 2});
    InstancedTriangles rings = {torus, {}};
    Shape expanded = floor;
    for (int i = 0; i < 6; ++i) {
        const DMat4 placement = compose(DVec3{0.4 * i - 0.5, 0.2 * i, 0.1}, normalize(DQuat{0.3 * i, 0.1, 0.2, 1}),
                                        DVec3{1, 1, 1} * (0.9 - 0.1 * i));
        rings.placements.push_back(placement);
        Shape copy = torus;
        for (Vec3& point : copy.positions) point = to_float(transform_point(placement, to_double(point)));
        expanded.add(copy);
    }
    const SampledField shared = must(sample_distances(floor, 0.17, nullptr, {&rings, 1})),
                       copied = must(sample_distances(expanded, 0.17, nullptr));
    ASSERT_EQ(shared.dims, copied.dims);
    for (std::size_t i = 0; i < shared.samples.size(); ++i) ASSERT_NEAR(shared.samples[i], copied.samples[i], 0.0017);
}

} // namespace
} // namespace drft::test
