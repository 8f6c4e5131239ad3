#include <drft/collide/convex_queries.hpp>
#include <drft/collide/mass.hpp>

#include "base/internal/hash.hpp"
#include "samples.hpp"

#include <gtest/gtest.h>

namespace drft::test {
namespace {

void add_hit(Fnv1a& hash, const std::optional<Hit>& hit) {
    hash.add_value(hit.value_or(Hit{}));
}

TEST(ConvexDeterminism, ShapesArePinned) {
    scenes::Random random(1);
    Fnv1a hash;
    for (std::uint32_t i = 0; i < 10 * shape_kinds; ++i) {
        const ConvexShape shape = random_shape(i % shape_kinds, random);
        for (std::size_t face = 0; face < shape.face_count(); ++face) {
            hash.add_value(shape.face_plane(face));
            hash.add(std::as_bytes(shape.face_loop(face)));
        }
        hash.add_value(mass_properties(shape));
    }
    std::vector<Vec3> cloud(2000);
    for (Vec3& point : cloud) point = to_float(random.direction());
    const ReducedHull reduced = *reduce_to_hull(cloud);
    hash.add(std::as_bytes(reduced.shape.points()));
    hash.add_value(reduced.error);
    EXPECT_EQ(hash.value(), 0x96005886664AB7C6U);
}

TEST(ConvexDeterminism, QueriesArePinned) {
    scenes::Random random(2);
    Fnv1a hash;
    for (std::uint32_t i = 0; i < 8 * shape_kinds * shape_kinds; ++i) {
        const ConvexShape a = random_shape(i % shape_kinds, random);
        const ConvexShape b = random_shape(i / shape_kinds % shape_kinds, random);
        const Pose pose_a = random_pose(random, 0.8), pose_b = random_pose(random, 0.8);
        const DVec3 delta = pose_b.position - pose_a.position + random.in_cube(0.5);
        add_hit(hash, cast_ray(b, pose_b, {pose_a.position, delta}));
        add_hit(hash, cast_shape(a, pose_a, delta, b, pose_b));
        const ClosestPoints near = *closest_points(a, pose_a, b, pose_b);
        hash.add_value(near.distance);
        hash.add_value(near.on_a);
        hash.add_value(near.normal);
        const Manifold manifold = find_contacts(a, pose_a, b, pose_b, 0.1F).value_or(Manifold{});
        hash.add_value(manifold.normal);
        hash.add(std::as_bytes(std::span(manifold.points, manifold.point_count)));
    }
    EXPECT_EQ(hash.value(), 0x859873C2AB5669E5U);
}

} // namespace
} // namespace drft::test
