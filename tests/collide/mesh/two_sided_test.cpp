#include <drft/collide/collider_set_queries.hpp>
#include <drft/collide/sweep.hpp>

#include "collide/mesh/mesh_verify.hpp"
#include "samples.hpp"
#include "support/check.hpp"
#include "support/folders.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace drft::test {
namespace {

TriangleMesh two_sided_mesh_of(const Triangles& triangles) {
    return mesh_of(triangles, {.two_sided = std::vector<std::uint8_t>(triangles.indices.size() / 3, 1)});
}

/// With about half of the triangles turned over, or all.
Triangles turned_over(Triangles triangles, Random* random = nullptr) {
    for (std::size_t i = 0; i < triangles.indices.size(); i += 3)
        if (random == nullptr || random->below(2) == 0) std::swap(triangles.indices[i + 1], triangles.indices[i + 2]);
    return triangles;
}

std::vector<Manifold> manifolds_on(Surface surface, const ConvexShape& shape, const Pose& pose) {
    std::vector<Manifold> found(24);
    found.resize(find_contacts(shape, pose, surface, {}, 0.04F, found));
    return found;
}

TEST(TwoSidedMesh, EachSideHasTheEdgesOfAOneSidedMeshThatFacesItsWay) {
    Random random(1);
    const Triangles ground = triangles_of(rough_field(random));
    const TriangleMesh above = mesh_of(ground), below = mesh_of(turned_over(ground));
    const TriangleMesh both = two_sided_mesh_of(turned_over(ground, &random));
    for (std::uint32_t i = 0; i < both.triangle_count(); ++i) {
        const Triangle given = both.triangle(i), upper = plane_of(given).normal.y > 0 ? given : back_of(given);
        ASSERT_TRUE(given.two_sided);
        ASSERT_EQ(upper.convex_edges, above.triangle(i).convex_edges) << i;
        ASSERT_EQ(back_of(upper).convex_edges, below.triangle(i).convex_edges) << i;
    }
}

TEST(TwoSidedMesh, RoughGroundHoldsAShapeAtItsTrueDistanceFromEitherSide) {
    Random random(2);
    const Triangles ground = triangles_of(rough_field(random));
    const TriangleMesh mesh = two_sided_mesh_of(turned_over(ground, &random));
    for (const ConvexShape& shape : every_shape()) {
        for (int round = 0; round < 200; ++round) {
            const double side = round % 2 == 0 ? 1 : -1;
            Pose pose = {DVec3{6, 5 * side, 4.5} + random.in_cube(3), to_float(random.rotation())};
            const double lift = random.between(0.001, 0.03);
            pose.position.y +=
                side * (lift - 10 * cast_shape(shape, pose, {0, -10 * side, 0}, mesh, {}).value().fraction);
            float nearest = INFINITY;
            for (const Manifold& manifold : manifolds_on(mesh, shape, pose))
                for (const ContactPoint& point : std::span(manifold.points, manifold.point_count))
                    nearest = std::min(nearest, point.separation);
            ASSERT_NEAR(nearest, closest_points(shape, pose, mesh, {}).value().distance, 3e-3)
                << static_cast<int>(shape.kind()) << " " << round;
        }
    }
}

TEST(TwoSidedMesh, NeitherSideHasGhostEdges) {
    Random random(3);
    Triangles floor, box;
    add_floor(floor, -4, 0, -2, 2);
    for (const float z : {-2.0F, -1.0F, 0.0F, 1.0F}) add_floor(floor, 0, 4, z, z + 1);
    // Two flush rooms, whose walls meet the floor only from below.
    scenes::add_box(box, {{-4, -3, -2}, {0, 0, 2}});
    scenes::add_box(box, {{0, -3, -2}, {4, 0, 2}});
    for (const auto& [triangles, side] : {std::pair{floor, 1.0F}, {floor, -1.0F}, {box, 1.0F}}) {
        const TriangleMesh mesh = two_sided_mesh_of(turned_over(triangles, &random));
        for (const ConvexShape& shape : every_shape()) {
            for (const double gap : {-0.004, 0.02}) {
                const double height = side > 0 ? gap - shape.bounds().min.y : -gap - shape.bounds().max.y;
                for (int step = -30; step <= 30; ++step) {
                    SCOPED_TRACE(testing::Message()
                                 << side << " " << static_cast<int>(shape.kind()) << " " << gap << " " << step);
                    const std::vector<Manifold> found = manifolds_on(mesh, shape, {{step * 0.0201, height, 0.07}});
                    ASSERT_FALSE(found.empty());
                    for (const Manifold& manifold : found) ASSERT_LT(manifold.normal.y * side, -0.999999F);
                }
            }
        }
    }
}

TEST(TwoSidedMesh, OnlyTheMarkedTrianglesHoldASweptBodyFromBehind) {
    Triangles floors;
    add_floor(floors, -4, 0, -2, 2);
    add_floor(floors, 0, 4, -2, 2);
    floors = turned_over(floors);
    const std::uint8_t marks[] = {1, 1, 0, 0};
    const TriangleMesh mesh = mesh_of(floors, {.two_sided = marks}), plain = mesh_of(floors);
    const auto set_of = [](Surface surface) {
        ColliderSet set = must(ColliderSet::create());
        must(set.add(std::vector{Collider(surface)}));
        return set;
    };
    const ColliderSet set = set_of(mesh);
    EXPECT_NE(set.content_fingerprint(), set_of(plain).content_fingerprint());
    const auto moved = [&](DVec3 from, double delta) {
        SweptBody body = {.position = from, .half_extents = {0.3, 0.5, 0.3}};
        must(move_axis(body, set, Axis::y, delta));
        return body;
    };
    SweptBody standing = moved({-2, 2, 0}, -5);
    EXPECT_NEAR(standing.position.y, 0.501, 1e-6);
    EXPECT_TRUE(standing.contact_support);
    EXPECT_EQ(must(move_axis(standing, set, Axis::z, 1)), 1);
    EXPECT_NEAR(moved({-2, -2, 0}, 5).position.y, -0.501, 1e-6);
    EXPECT_EQ(moved({-4.2, 2, 0}, -5).contact_rim, (Vec3{-1, 0, 0}));
    EXPECT_EQ(moved({2, 2, 0}, -5).position.y, -3);
    const ConvexShape ball = must(ConvexShape::sphere(0.5));
    EXPECT_EQ(manifolds_on(mesh, ball, {{-2, 0.5, 0}}).size(), 1U);
    EXPECT_EQ(manifolds_on(mesh, ball, {{2, 0.5, 0}}).size(), 0U);
}

/// A grid of 3 x 3 cells whose height is x * z / 8, with every third triangle one-sided.
TriangleMesh saddle() {
    Triangles grid = {{}, scenes::grid_indices(3)};
    for (int z = 0; z <= 3; ++z)
        for (int x = 0; x <= 3; ++x) grid.positions.push_back(to_float(DVec3{1.0 * x, x * z / 8.0, 1.0 * z}));
    std::vector<std::uint16_t> materials;
    std::vector<std::uint8_t> marks;
    for (std::uint16_t i = 0; i < 18; ++i) {
        materials.push_back(i);
        marks.push_back(i % 3 == 0 ? 0 : 1);
    }
    return mesh_of(grid, {.materials = materials, .two_sided = marks});
}

TEST(TwoSidedMesh, AMeshWithNoMarkKeepsItsBytes) {
    Random random(4);
    const Triangles soup = random_soup(random, 50);
    EXPECT_TRUE(
        std::ranges::equal(mesh_of(soup).bytes(), mesh_of(soup, {.two_sided = std::vector<std::uint8_t>(50)}).bytes()));
    EXPECT_TRUE(fails(TriangleMesh::build(soup.positions, soup.indices, {.two_sided = std::vector<std::uint8_t>(49)}),
                      ErrorCode::invalid_argument, "sides"));
}

TEST(TwoSidedMesh, TheSecondVersionOfTheStoredMeshOpensWithItsSides) {
    const TriangleMesh built = saddle();
    const std::string file = read_file(source_path("tests/fixtures/xCOL-2.bin"));
    std::vector<std::uint32_t> words(file.size() / 4);
    std::memcpy(words.data(), file.data(), file.size());
    const Bytes bytes = std::as_bytes(std::span(words));
    const auto expect_the_saddle = [&](const TriangleMesh& mesh) {
        ASSERT_EQ(mesh.triangle_count(), 18U);
        for (std::uint32_t i = 0; i < 18; ++i) {
            const Triangle triangle = mesh.triangle(i), wanted = built.triangle(i);
            EXPECT_TRUE(std::ranges::equal(triangle.corners, wanted.corners));
            EXPECT_EQ(triangle.two_sided, i % 3 != 0);
            EXPECT_EQ(triangle.convex_edges, wanted.convex_edges);
            EXPECT_EQ(triangle.back_convex_edges, wanted.back_convex_edges);
            EXPECT_EQ(mesh.material(i), i);
        }
    };
    expect_the_saddle(must(TriangleMesh::open(bytes)));
    EXPECT_TRUE(fails(TriangleMesh::open(bytes.first(bytes.size() - 4)), ErrorCode::malformed, "cut short"));
    words.back() ^= 8;
    EXPECT_TRUE(fails(TriangleMesh::open(bytes), ErrorCode::malformed, "checksum"));
    words.back() ^= 8;

    // A tree that has to be rebuilt keeps them too.
    using collide_detail::MeshHeader;
    words[offsetof(MeshHeader, tree_layout) / 4] = 77;
    words[offsetof(MeshHeader, checksum) / 4] =
        collide_detail::scalar::mesh_checksum(collide_detail::MeshView(words.data()));
    expect_the_saddle(must(TriangleMesh::open(bytes)));
}

} // namespace
} // namespace drft::test
