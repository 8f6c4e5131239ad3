#include "samples.hpp"
#include "support/check.hpp"

#include <drft/base/tasks.hpp>

#include <cmath>

namespace drft::test {
namespace {

/// Near and far, short and long, along the axes and off them, with a few that can hit nothing.
std::vector<Ray> assorted_rays(Random& random, std::size_t count, const Pose& pose, double half_side) {
    const double distances[] = {0.1, 1, 1, 3, 100, 1e6}, overshoots[] = {0.9, 2, 2, 2, 1e3, 1e20};
    std::vector<Ray> rays(count);
    for (Ray& ray : rays) {
        DVec3 back = random.in_cube(half_side * distances[random.below(6)]);
        if (random.below(4) == 0) back[random.below(3)] = 0;
        if (random.below(4) == 0) back[random.below(3)] = -0.0;
        const DVec3 target = pose.position + random.in_cube(half_side);
        ray = {target + back, back * -overshoots[random.below(6)]};
        const std::uint32_t fault = random.below(40);
        if (fault == 0) ray.delta = {};
        if (fault == 1) ray.origin.y = NAN;
        if (fault == 2) ray.delta.z = INFINITY;
    }
    return rays;
}

/// Returns how many hit.
std::size_t expect_as_one_by_one(Surface surface, const Pose& pose, std::span<const Ray> rays, Tasks* tasks = nullptr) {
    const Hit untouched = {.fraction = 7};
    std::vector<std::optional<Hit>> hits(rays.size() + 1, untouched);
    cast_rays(surface, pose, rays, hits, tasks);
    EXPECT_EQ(hits.back().value_or(Hit{}).fraction, untouched.fraction);
    std::size_t count = 0;
    for (std::size_t i = 0; i < rays.size(); ++i) {
        const std::optional<Hit> alone = cast_ray(surface, pose, rays[i]);
        EXPECT_EQ(hits[i].has_value(), alone.has_value()) << i;
        if (!hits[i] || !alone) continue;
        EXPECT_EQ(text_of(std::as_bytes(std::span(&*hits[i], 1))), text_of(std::as_bytes(std::span(&*alone, 1)))) << i;
        ++count;
    }
    return count;
}

TEST(ManyRays, GiveTheBitsOfOneAtATime) {
    Random random(1);
    for (const std::size_t triangles : {1U, 9U, 2000U}) {
        const TriangleMesh mesh = mesh_of(random_soup(random, triangles));
        for (const Pose& pose : {Pose{}, Pose{{1e7, -3, 40}}, Pose{{5, 6, 7}, to_float(random.rotation())}}) {
            for (const std::size_t count : {0U, 1U, 7U, 8U, 31U, 32U, 33U})
                expect_as_one_by_one(mesh, pose, assorted_rays(random, count, pose, 10));
            const std::size_t hits = expect_as_one_by_one(mesh, pose, assorted_rays(random, 1100, pose, 10));
            EXPECT_GE(hits, triangles / 10);
        }
    }
}

TEST(ManyRays, AllMayBeUnfit) {
    Random random(2);
    const std::vector<Ray> rays(100, Ray{{0, NAN, 0}, {1, 0, 0}});
    const TriangleMesh mesh = mesh_of(random_soup(random, 50));
    EXPECT_EQ(expect_as_one_by_one(mesh, {}, rays), 0U);
}

TEST(ManyRays, ARayThatMeetsEveryBoxOutgrowsItsStackAndLosesNothing) {
    Random random(3);
    Triangles tangle;
    for (std::uint32_t i = 0; i < 3 * 40'000; ++i) {
        // Slivers from corner to corner, so that all their boxes are nearly the same.
        const double side = i % 3 == 0 ? -1 : 1;
        tangle.positions.push_back(to_float(DVec3{side, side, side} + random.in_cube(0.05)));
        tangle.indices.push_back(i);
    }
    std::vector<Ray> rays(12);
    for (Ray& ray : rays) {
        const DVec3 way = random.direction();
        ray = {random.in_cube(0.03) - way * 3.0, way * 6.0};
    }
    const TriangleMesh mesh = mesh_of(tangle, {.classify_edges = false});
    EXPECT_GT(expect_as_one_by_one(mesh, {}, rays), 0U);
}

TEST(ManyRays, ThreadsAndHeightfieldsChangeNothing) {
    Random random(4);
    ThreadPool pool = must(ThreadPool::create(2));
    const Heightfield field = rough_field(random);
    const std::vector<Ray> rays = assorted_rays(random, 3000, {{6, 0, 4}}, 4);
    const std::size_t hits = expect_as_one_by_one(field, {}, rays, &pool);
    EXPECT_GT(hits, 300U);
    const TriangleMesh mesh = mesh_of(triangles_of(field));
    EXPECT_EQ(expect_as_one_by_one(mesh, {}, rays, &pool), hits);
}

} // namespace
} // namespace drft::test
