#include <drft/collide/convex_queries.hpp>

#include "collide/mesh/contact_gatherer.hpp"
#include "samples.hpp"
#include "support/check.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace drft::test {
namespace {

std::vector<Manifold> contacts(const ConvexShape& shape, const Pose& pose, Surface surface, float margin = 0.1F) {
    std::vector<Manifold> found(16);
    found.resize(find_contacts(shape, pose, surface, {}, margin, found));
    return found;
}

float separation_of(const Manifold& manifold) {
    return std::ranges::min(std::span(manifold.points, manifold.point_count), {}, &ContactPoint::separation).separation;
}

Pose random_pose(Random& random, DVec3 middle, double half) {
    return {middle + random.in_cube(half), to_float(random.rotation())};
}

/// Each triangle as a convex shape of its own, which is queried with no tree and no short cuts.
std::vector<ConvexShape> flat_hulls(const Triangles& soup) {
    std::vector<ConvexShape> hulls;
    for (std::size_t i = 0; i < soup.positions.size(); i += 3)
        hulls.push_back(must(ConvexShape::hull({&soup.positions[i], 3})));
    return hulls;
}

TEST(SurfaceShapes, CastsAndDistancesAgreeWithEachTriangleTakenAlone) {
    Random random(1);
    const Triangles soup = random_soup(random, 120);
    const TriangleMesh mesh = mesh_of(soup);
    const std::vector<ConvexShape> hulls = flat_hulls(soup);
    const Pose place = {{1e5, 20, -3e5}, to_float(random.rotation())};
    int hits = 0, overlapping = 0;
    for (const ConvexShape& shape : every_shape()) {
        for (int round = 0; round < 80; ++round) {
            const Pose pose = random_pose(random, place.position, 11);
            const DVec3 delta = random.in_cube(12);
            double distance = INFINITY, fraction = 2;
            for (const ConvexShape& hull : hulls) {
                distance = std::min(distance, closest_points(shape, pose, hull, place).value().distance);
                if (const auto hit = cast_shape(shape, pose, delta, hull, place))
                    fraction = std::min(fraction, hit->fraction);
            }
            ASSERT_NEAR(closest_points(shape, pose, mesh, place).value().distance, distance, 2e-4);
            ASSERT_EQ(closest_points(shape, pose, mesh, place, 1).has_value(), distance <= 1);
            ASSERT_EQ(overlaps(shape, pose, mesh, place), distance <= 0);
            overlapping += distance <= 0 ? 1 : 0;
            if (distance <= 0) continue;

            const std::optional<Hit> hit = cast_shape(shape, pose, delta, mesh, place);
            ASSERT_NEAR(hit ? hit->fraction : 2, fraction, 1e-4);
            if (!hit) continue;
            ++hits;
            const Pose stopped = {pose.position + delta * hit->fraction, pose.rotation};
            const ConvexShape dot_there = must(ConvexShape::sphere(2e-3));
            EXPECT_NEAR(closest_points(shape, stopped, hulls[hit->triangle], place).value().distance, 0, 1e-4);
            EXPECT_TRUE(overlaps(shape, stopped, dot_there, {hit->position}));
            EXPECT_LT(dot(to_double(hit->normal), delta), 0);
        }
    }
    EXPECT_GT(hits, 80);
    EXPECT_GT(overlapping, 10);
}

TEST(SurfaceShapes, ACastFromTenKilometresAwayIsAsExactAsAShortOne) {
    Triangles cube;
    scenes::add_box(cube, {{-1, -1, -1}, {1, 1, 1}});
    const TriangleMesh mesh = mesh_of(cube);
    const double radius = 0.05, depth = 2e-4;
    const ConvexShape ball = must(ConvexShape::sphere(radius));
    Random random(7);
    for (int round = 0; round < 50; ++round) {
        const DVec3 heading = normalize(DVec3{1, random.between(0.3, 1.5), 0}), aside = {-heading.y, heading.x, 0};
        const double range = random.between(9000, 11000);
        // How far beyond `target` the ball's centre stops.
        const auto overshoot = [&](DVec3 target) {
            const auto hit = cast_shape(ball, {target - heading * range}, heading * (2 * range), mesh, {});
            return hit ? (2 * hit->fraction - 1) * range : 99;
        };
        const DVec3 edge = {-1, 1, 0.3};
        EXPECT_NEAR(overshoot({-1 - radius, 0.2, 0.3}), 0, 1e-5) << round;
        EXPECT_NEAR(overshoot(edge + aside * (radius - depth)), -std::sqrt(depth * (2 * radius - depth)), 2e-5)
            << round;
        EXPECT_EQ(overshoot(edge + aside * (radius + depth)), 99) << round;
    }
}

TEST(SurfaceShapes, AShapeThatStartsSunkBesideADiagonalIsStoppedByTheFace) {
    Triangles floor;
    add_floor(floor, -9, 9, -9, 9);
    const TriangleMesh mesh = mesh_of(floor);
    const ConvexShape capsule = must(ConvexShape::capsule(0.25, 0.5));
    for (const double height : {0.4, 0.749}) {
        for (const double z : {-0.11, -0.09, -0.05, 0.05, 0.09, 0.11}) {
            SCOPED_TRACE(testing::Message() << height << " " << z);
            const std::optional<Hit> hit = cast_shape(capsule, {{0.1, height, z}}, {0, -9, 0}, mesh, {});
            EXPECT_TRUE(hit && hit->fraction == 0 && hit->normal.y > 0.99999F);
            EXPECT_FALSE(cast_shape(capsule, {{0.1, height, z}}, {0, 9, 0}, mesh, {}));
        }
    }
}

TEST(SurfaceShapes, AHeightfieldAnswersAsItsMeshDoes) {
    Random random(2);
    const Heightfield field = rough_field(random, {-6, 3, 100});
    const TriangleMesh mesh = mesh_of(triangles_of(field));
    for (std::uint32_t i = 0; i < field.triangle_count(); ++i)
        ASSERT_EQ(field.triangle(i).convex_edges, mesh.triangle(i).convex_edges) << i;
    const auto fields_of = [](const std::optional<Hit>& hit) {
        return hit ? std::tuple(hit->fraction, hit->triangle, hit->normal.x) : std::tuple(2.0, no_triangle, 0.0F);
    };
    std::size_t touching = 0;
    for (const ConvexShape& shape : every_shape()) {
        for (int round = 0; round < 150; ++round) {
            Pose pose = random_pose(random, {0, 3, 104}, 7);
            DVec3 delta = random.in_cube(9);
            if (round % 5 == 0) delta.x = delta.z = 0;
            ASSERT_EQ(fields_of(cast_ray(field, {}, {pose.position, delta})),
                      fields_of(cast_ray(mesh, {}, {pose.position, delta})));
            ASSERT_EQ(fields_of(cast_shape(shape, pose, delta, field, {})),
                      fields_of(cast_shape(shape, pose, delta, mesh, {})));
            ASSERT_EQ(closest_points(shape, pose, field, {}).value().distance,
                      closest_points(shape, pose, mesh, {}).value().distance);

            pose.position.y = random.between(3.2, 3.8);
            const std::vector<Manifold> ours = contacts(shape, pose, field), theirs = contacts(shape, pose, mesh);
            ASSERT_EQ(ours.size(), theirs.size());
            for (std::size_t i = 0; i < ours.size(); ++i) {
                EXPECT_EQ(ours[i].normal, theirs[i].normal);
                EXPECT_EQ(separation_of(ours[i]), separation_of(theirs[i]));
            }
            touching += ours.size();
        }
    }
    EXPECT_GT(touching, 300U);
}

TEST(SurfaceContacts, TheNearestIsTheTrueDistanceOnRoughGround) {
    Random random(3);
    const Heightfield field = rough_field(random);
    for (const ConvexShape& shape : every_shape()) {
        for (int round = 0; round < 200; ++round) {
            Pose pose = random_pose(random, {6, 5, 4.5}, 3);
            const double lift = random.between(0.001, 0.03);
            pose.position.y += lift - 10 * cast_shape(shape, pose, {0, -10, 0}, field, {}).value().fraction;
            const std::vector<Manifold> found = contacts(shape, pose, field, 0.05F);
            ASSERT_FALSE(found.empty());
            const double distance = closest_points(shape, pose, field, {}).value().distance;
            float nearest = INFINITY;
            for (const Manifold& manifold : found) nearest = std::min(nearest, separation_of(manifold));
            ASSERT_NEAR(nearest, distance, 3e-3) << static_cast<int>(shape.kind()) << " " << round;
        }
    }
}

/// Floors at y = 0 from x = -4 to 4, each with a different kind of seam at x = 0.
std::vector<Triangles> seamed_floors() {
    std::vector<Triangles> floors(6);
    add_floor(floors[0], -4, 0, -2, 2); // Split vertices.
    add_floor(floors[0], 0, 4, -2, 2);
    add_floor(floors[1], -4, 0, -2, 2); // T-junctions.
    for (const float z : {-2.0F, -1.0F, 0.0F, 1.0F}) add_floor(floors[1], 0, 4, z, z + 1);
    add_floor(floors[2], -4, 0.005F, -2, 2); // An overlap.
    add_floor(floors[2], -0.005F, 4, -2, 2);
    scenes::add_box(floors[3], {{-4, -1, -2}, {0, 0, 2}}); // Flush solids.
    scenes::add_box(floors[3], {{0, -1, -2}, {4, 0, 2}});
    scenes::add_box(floors[4], {{-4, -1, -2}, {0.01F, 0, 2}}); // Overlapping solids.
    scenes::add_box(floors[4], {{-0.01F, -1, -2}, {4, 0, 2}});
    add_floor(floors[5], -4, 0, -2, 2); // A hidden side that has a corner, but no edge, on the seam.
    add_floor(floors[5], 0, 4, -2, 2);
    for (const float z : {-0.8F, -0.4F, 0.0F, 0.4F}) {
        const auto first = static_cast<std::uint32_t>(floors[5].positions.size());
        floors[5].positions.insert(floors[5].positions.end(),
                                   {{0, 0, z}, {0, -1, z}, {0, -1, z + 0.4F}, {0, 0, z + 0.4F}});
        floors[5].indices.insert(floors[5].indices.end(), {first, first + 1, first + 2, first, first + 2, first + 3});
    }
    return floors;
}

/// Slides each shape over x = 0 at several heights, and expects nothing but the floor to push it.
template <class Contacts>
void expect_no_ghosts(Contacts contacts_at) {
    for (const ConvexShape& shape : every_shape()) {
        for (const Quat rotation : {Quat{}, axis_angle({0, 1, 0}, 0.6F), axis_angle({1, 0, 0}, 1.5707964F)}) {
            for (const double gap : {-0.004, 0.0, 0.03}) {
                const double height = gap - shape.bounds({{}, rotation}).min.y;
                for (int step = -60; step <= 60; ++step) {
                    const std::vector<Manifold> found =
                        contacts_at(shape, Pose{{step * 0.0101, height, 0.07}, rotation});
                    SCOPED_TRACE(testing::Message() << static_cast<int>(shape.kind()) << " gap " << gap << " step "
                                                    << step << " turn " << rotation.x << " " << rotation.y);
                    ASSERT_FALSE(found.empty());
                    ASSERT_NEAR(separation_of(found[0]), gap, 1e-4);
                    for (const Manifold& manifold : found) {
                        ASSERT_LT(manifold.normal.y, -0.999999F);
                        ASSERT_GT(separation_of(manifold), gap - 1e-4);
                    }
                }
            }
        }
    }
}

TEST(GhostEdges, NoneAtASeamInOneMesh) {
    for (const Triangles& floor : seamed_floors()) {
        const TriangleMesh mesh = mesh_of(floor);
        ASSERT_NO_FATAL_FAILURE(
            expect_no_ghosts([&](const ConvexShape& shape, const Pose& pose) { return contacts(shape, pose, mesh); }));
    }
}

TEST(GhostEdges, NoneBetweenTwoMeshesOrAMeshAndABox) {
    Triangles tile;
    add_floor(tile, -4, 0, -2, 2);
    const TriangleMesh mesh = mesh_of(tile);
    for (const bool with_box : {false, true}) {
        ASSERT_NO_FATAL_FAILURE(expect_no_ghosts([&](const ConvexShape& shape, const Pose& pose) {
            collide_detail::ContactGatherer gatherer(shape, pose, 0.1F);
            gatherer.add(0, mesh, {});
            if (with_box)
                gatherer.add(1, collide_detail::box_view({to_float(DVec3{0, -1, -2} - pose.position),
                                                          to_float(DVec3{4, 0, 2} - pose.position)}));
            else
                gatherer.add(1, mesh, {{4, 0, 0}});
            std::vector<Manifold> found(gatherer.finish());
            for (std::size_t i = 0; i < found.size(); ++i) found[i] = gatherer[i].manifold;
            return found;
        }));
    }
}

TEST(GhostEdges, ACastSlidesOverEverySeamAndStopsAtAStep) {
    for (Triangles floor : seamed_floors()) {
        scenes::add_box(floor, {{3, 0, -2}, {4, 0.02F, 2}});
        const TriangleMesh mesh = mesh_of(floor);
        for (const ConvexShape& shape : every_shape()) {
            for (const double gap : {-0.003, 0.0, 0.001}) {
                const Pose pose = {{-2, gap - shape.bounds().min.y, 0.07}};
                EXPECT_FALSE(cast_shape(shape, pose, {4, 0, 0.3}, mesh, {}));
                EXPECT_NEAR(cast_shape(shape, pose, {6, 0, 0}, mesh, {}).value().position.x, 3, 1e-3);
                EXPECT_FALSE(cast_shape(shape, pose, {0, 1, 0}, mesh, {}));
                EXPECT_NEAR(cast_shape(shape, pose, {0, -1, 0}, mesh, {}).value().fraction, std::max(gap, 0.0), 1e-5);
            }
        }
    }
}

TEST(EdgeFlags, OnlyTheOutlineOfASeamedFloorIsConvex) {
    for (const Triangles& floor : seamed_floors()) {
        const TriangleMesh mesh = mesh_of(floor);
        for (std::uint32_t index = 0; index < mesh.triangle_count(); ++index) {
            const Triangle triangle = mesh.triangle(index);
            if (plane_of(triangle).normal.y < 1) continue;
            for (unsigned edge = 0; edge < 3; ++edge) {
                const Vec3 middle = abs(triangle.corners[edge] + triangle.corners[(edge + 1) % 3]) * 0.5F;
                EXPECT_EQ((triangle.convex_edges >> edge & 1) != 0, middle.x == 4 || middle.z == 2)
                    << index << " " << edge;
            }
        }
    }
}

TEST(EdgeFlags, RidgesAreConvexAndValleysAreNot) {
    const auto shared_edge = [](float rise, bool folded_back = false) {
        const Triangles pair = {{{0, 0, 1}, {0, 0, 0}, {-1, 0, 0}, {folded_back ? -1.0F : 1.0F, rise, 0}},
                                {0, 1, 2, 1, 0, 3}};
        const TriangleMesh mesh = mesh_of(pair);
        return std::array{mesh.triangle(0).convex_edges, mesh.triangle(1).convex_edges};
    };
    using Flags = std::array<std::uint8_t, 2>;
    EXPECT_EQ(shared_edge(0), (Flags{6, 6}));
    EXPECT_EQ(shared_edge(0.5F), (Flags{6, 6}));
    EXPECT_EQ(shared_edge(-5e-6F), (Flags{6, 6}));
    EXPECT_EQ(shared_edge(-2e-5F), (Flags{7, 7}));
    EXPECT_EQ(shared_edge(-3), (Flags{7, 7}));
    EXPECT_EQ(shared_edge(0, true), (Flags{7, 7}));
}

TEST(SurfaceContacts, ALedgeKeepsItsOwnNormalAndHoldsNothingUpBeyondIt) {
    Triangles ledge;
    for (int strip = 0; strip < 10; ++strip)
        add_floor(ledge, -0.02F * static_cast<float>(strip + 1), -0.02F * static_cast<float>(strip), -1, 1);
    const TriangleMesh mesh = mesh_of(ledge);
    const std::vector<Manifold> found = contacts(must(ConvexShape::sphere(0.5)), {{0.3, 0.4, 0.1}}, mesh);
    ASSERT_EQ(found.size(), 1U);
    EXPECT_LT(length(found[0].normal - Vec3{-0.6F, -0.8F, 0}), 1e-5);
    EXPECT_NEAR(separation_of(found[0]), 0, 1e-5);
}

TEST(SurfaceContacts, ATallBoxPressedToALedgeIsNotLiftedOntoIt) {
    Triangles ledge = {{}, scenes::grid_indices(8)};
    for (int row = 0; row <= 8; ++row)
        for (int column = 0; column <= 8; ++column)
            ledge.positions.push_back(to_float(DVec3{column * 0.25, 0, row * 0.25}));
    add_quad(ledge, {0, 0, 0}, {0, -1, 0}, {0, -1, 2}, {0, 0, 2});
    const TriangleMesh mesh = mesh_of(ledge);
    const std::vector<Manifold> found = contacts(must(ConvexShape::box({0.4F, 1, 0.4F})), {{-0.397, 0.7, 1}}, mesh);
    ASSERT_EQ(found.size(), 1U);
    EXPECT_NEAR(found[0].normal.x, 1, 1e-6);
    EXPECT_NEAR(separation_of(found[0]), -0.003, 1e-5);
}

TEST(SurfaceContacts, ACornerGivesEachWallAndABackGivesNothing) {
    Triangles room;
    for (int x = 0; x < 40; ++x)
        for (int z = 0; z < 40; ++z) {
            const auto at = [](int cell) { return 0.05F * static_cast<float>(cell); };
            add_floor(room, at(x), at(x + 1), at(z), at(z + 1));
        }
    add_quad(room, {0, 0, 0}, {0, 2, 0}, {0, 2, 2}, {0, 0, 2});
    add_quad(room, {0, 0, 0}, {2, 0, 0}, {2, 2, 0}, {0, 2, 0});
    const TriangleMesh mesh = mesh_of(room);
    const ConvexShape box = must(ConvexShape::box({0.5F, 0.5F, 0.5F}));

    const std::vector<Manifold> found = contacts(box, {{0.499, 0.498, 0.497}}, mesh, 0.02F);
    ASSERT_EQ(found.size(), 3U);
    for (std::size_t i = 0; i < 3; ++i) {
        EXPECT_NEAR(found[i].normal[2 - i], -1, 1e-6);
        ASSERT_EQ(found[i].point_count, 4U);
        Aabb spread;
        for (const ContactPoint& point : found[i].points) spread = merge(spread, point.offset);
        EXPECT_GT(length(extent(spread)), 1.3F);
    }
    EXPECT_TRUE(contacts(box, {{1, -0.49, 1}}, mesh).empty());
}

TEST(SurfaceContacts, IdsHoldWhileAShapeSettles) {
    const TriangleMesh mesh = mesh_of(seamed_floors()[0]);
    for (const ConvexShape& shape : every_shape()) {
        const auto ids_at = [&](double shift) {
            const Manifold manifold = contacts(shape, {{-3 + shift, shift - shape.bounds().min.y, 1}}, mesh).at(0);
            std::vector<std::uint32_t> ids;
            for (std::uint32_t i = 0; i < manifold.point_count; ++i) ids.push_back(manifold.points[i].id);
            std::ranges::sort(ids);
            EXPECT_EQ(std::ranges::adjacent_find(ids), ids.end());
            return ids;
        };
        EXPECT_EQ(ids_at(0.001), ids_at(-0.002));
    }
}

} // namespace
} // namespace drft::test
