#include <drft/collide/collider_set_queries.hpp>
#include <drft/collide/convex_queries.hpp>
#include <drft/collide/heightfield.hpp>
#include <drft/collide/mass.hpp>
#include <drft/collide/surface_queries.hpp>
#include <drft/collide/sweep.hpp>
#include <drft/collide/triangle_mesh.hpp>

#include "expect.hpp"

using namespace drft;

// Every obstacle has its top at y = 0 round the origin, and the ball has a radius of 1.
constexpr Ray down = {.origin = {0, 4, 0}, .delta = {0, -8, 0}};
constexpr Pose above = {down.origin}, resting = {{0, 0.9, 0}}, sunk = {{0, -1, 0}};
constexpr Vec3 corners[] = {{-9, 0, -9}, {0, 0, 9}, {9, 0, -9}, {0, -1, 0}};

bool lands(const Hit& hit, double fraction) {
    return near(hit.fraction, fraction) && near(hit.position.y, 0) && near(hit.normal.y, 1);
}

bool rests(const Manifold& manifold) {
    const ContactPoint& point = manifold.points[0];
    return manifold.origin == resting.position && near(manifold.normal.y, -1) &&
           manifold.point_count <= Manifold::max_points && near(point.offset.y, -0.95) &&
           near(point.separation, -0.1) && std::is_same_v<decltype(point.id), std::uint32_t>;
}

bool is_three_apart(const ClosestPoints& closest) {
    return near(closest.distance, 3) && near(closest.on_a.y, 3) && near(closest.on_b.y, 0) &&
           near(closest.normal.y, -1);
}

void shapes(const ConvexShape& ball, const ConvexShape& cube) {
    EXPECT(ball.kind() == ConvexKind::sphere && cube.kind() == ConvexKind::box && !ConvexShape());
    EXPECT(must(ConvexShape::capsule(1, 2, nullptr)).kind() == ConvexKind::capsule);
    EXPECT(must(ConvexShape::cylinder(1, 2, 0.1, nullptr)).kind() == ConvexKind::cylinder);
    EXPECT(must(ConvexShape::cylinder_between({}, {1, 0, 0}, 2, 0.5, nullptr)).side_radius() == 2);
    EXPECT(must(ConvexShape::hull(corners, 0.5, nullptr)).kind() == ConvexKind::hull &&
           !ConvexShape::sphere(2 * ConvexShape::max_size));
    EXPECT(ConvexShape(cube).identity() == cube.identity() && cube.points().size() == 8 && cube.bytes() > 0);
    EXPECT(cube.face_count() == 6 && cube.face_plane(0).distance == 1 && cube.face_loop(0).size() == 4);
    EXPECT(cube.face_normals().size() == 3 && cube.edge_directions().size() == 3 && ball.radius() == 1);
    EXPECT(near(ball.bounding_radius(), 1) && near(ball.bounds().max.y, 1) && near(ball.bounds(above).max.y, 5));
    const ReducedHull reduced = must(reduce_to_hull(
        corners, HullReductionOptions{
                     .max_points = ConvexShape::max_points, .tolerance = 0, .radius = 0, .allocator = nullptr}));
    EXPECT(reduced.shape && near(reduced.error, 0));

    const MassProperties parts[] = {mass_properties(cube, 3), transform_mass(mass_properties(cube, 3), above)};
    const MassProperties both = combine_mass(parts);
    EXPECT(near(both.volume, 16) && near(both.mass, 48) && near(both.centre.y, 2) && near(both.inertia.yy, 32));
    EXPECT(near(inverse(InertiaTensor{.xx = 2, .yy = 2, .zz = 2, .xy = 0, .xz = 0, .yz = 0}).zz, 0.5));

    EXPECT(lands(*cast_ray(cube, sunk, down), 0.5) && cast_ray(cube, sunk, down)->triangle == no_triangle);
    EXPECT(lands(*cast_shape(ball, above, down.delta, cube, sunk), 0.375) && overlaps(ball, resting, cube, sunk));
    EXPECT(is_three_apart(*closest_points(ball, above, cube, sunk, 4)) &&
           rests(*find_contacts(ball, resting, cube, sunk, 0.1F)));
}

void surface_queries(const ConvexShape& ball, Surface surface) {
    EXPECT(lands(*cast_ray(surface, {}, down), 0.5) && ray_hits(surface, {}, down) &&
           overlaps(ball, resting, surface, {}));
    EXPECT(lands(*cast_shape(ball, above, down.delta, surface, {}), 0.375) &&
           is_three_apart(*closest_points(ball, above, surface, {}, 4)));
    Manifold manifolds[8];
    EXPECT(find_contacts(ball, resting, surface, {}, 0, manifolds) == 1 && rests(manifolds[0]) &&
           manifolds[0].triangle < 2);
    EXPECT(surface.visit_triangles(surface.bounds(),
                                   [](const Triangle& triangle) { return plane_of(triangle).normal.y == 1; }));
    EXPECT(Collider(surface, {}).surface() == surface && Collider(surface).kind() == ColliderKind::surface);
}

void surfaces(const ConvexShape& ball) {
    const std::uint32_t indices[] = {0, 1, 2};
    const std::uint16_t materials[] = {9};
    const std::uint8_t edges[] = {5};
    const TriangleMesh built = must(TriangleMesh::build(
        corners, indices,
        TriangleMeshOptions{
            .materials = materials, .classify_edges = true, .convex_edges = edges, .allocator = nullptr}));
    const TriangleMesh mesh = must(TriangleMesh::open(built.bytes(), nullptr));
    const Triangle triangle = mesh.triangle(0);
    EXPECT(triangle.corners[1] == corners[1] && triangle.index == 0 && triangle.convex_edges == 5 &&
           mesh.material(0) == 9);
    EXPECT(mesh.triangle_count() < TriangleMesh::max_triangles && mesh.bounds().max.x < TriangleMesh::max_coordinate);
    surface_queries(ball, mesh);

    const float heights[] = {0, 0, 0, 0};
    Heightfield field = must(Heightfield::create(
        heights,
        HeightfieldOptions{.width = 2, .depth = 2, .spacing = 9, .origin = {-3, 0, -6}, .allocator = nullptr}));
    surface_queries(ball, field);
    must(field.set_height(1, 1, 2));
    EXPECT(field.heights()[3] == 2 && field.bounds().max.y == 2 &&
           field.triangle(field.triangle_count() - 1).index == 1);
}

void sets(const ConvexShape& cube) {
    const Aabb slab = aabb_from_centre(sunk.position, {9, 1, 9});
    const Collider colliders[] = {Collider(), Collider(slab), Collider(cube, sunk),
                                  must(box_collider({}, {1, 1, 1}, nullptr))};
    EXPECT(colliders[0].kind() == ColliderKind::absent && colliders[1].kind() == ColliderKind::plain &&
           colliders[1].box() == slab);
    EXPECT(colliders[2].kind() == ColliderKind::convex && colliders[2].shape() && colliders[2].pose().position.y == -1);

    const ColliderSet prototype = must(ColliderSet::create(colliders, {}));
    ColliderSet set = must(ColliderSet::create(ColliderSetOptions{.allocator = nullptr}));
    const ColliderGroup group = must(set.add(colliders, ColliderGroupOptions{.key = 5, .origin = {100, 0, 0}}));
    const std::uint32_t slot = set.slots(group)[1];
    const ColliderInfo info = set.info(slot);
    EXPECT(info.group == group && info.key == 5 && info.position == 1 && info.origin.x == 100 &&
           set.slots(group)[0] == no_slot);
    EXPECT(set.is_live(slot) && set.collider(slot).box() == slab && set.bounds(slot).max.x == 109 && set.count() == 3);
    std::uint32_t found[4] = {};
    std::size_t visited = 0;
    set.query(set.bounds(slot), [&](std::uint32_t) { ++visited; });
    EXPECT(set.query(set.bounds(slot), found) == 3 && visited == 3);
    must(set.remove(group));
    EXPECT(!set.holds(group) && prototype.holds(ColliderGroup::base) && set.revision() > 0);
    EXPECT(set.absorb(prototype, 1) && set.stamp(prototype, {0, 9, 0}, 2) && set.add(std::span(&slab, 1), {}));
    const ColliderSetBytes bytes = set.bytes();
    EXPECT(bytes.total >= bytes.slots + bytes.shapes + bytes.index && set.audit() == 0);
    EXPECT(set.fingerprint() != prototype.fingerprint() &&
           set.content_fingerprint() != prototype.content_fingerprint());
    EXPECT(set.capacity() < ColliderSet::max_group_size);
}

void set_queries(const ConvexShape& ball) {
    const Collider slab[] = {Aabb{{-9, -2, -9}, {9, 0, 9}}};
    const ColliderSet set = must(ColliderSet::create(slab));
    const auto first = [](std::uint32_t slot) { return slot == 0; };
    const ColliderFilter filter = first;
    const ColliderHit hit = *cast_ray(set, down, filter);
    EXPECT(lands(hit, 0.5) && hit.slot == 0 && lands(*cast_shape(ball, above, down.delta, set, filter), 0.375));
    std::uint32_t slots[1] = {};
    ColliderManifold manifolds[1];
    EXPECT(find_overlaps(ball, resting, set, slots, filter) == 1 &&
           find_contacts(ball, resting, set, 0, manifolds, filter) == 1);
    EXPECT(rests(manifolds[0]) && manifolds[0].slot == 0 && manifolds[0].position == 0 && manifolds[0].key == 0);

    const SweptPart parts[] = {{.shape = ball, .offset = {}}};
    SweptBody body = {.position = down.origin,
                      .half_extents = {1, 1, 1},
                      .up = {0, 1, 0},
                      .forward = {0, 0, 1},
                      .pivot_y = 0,
                      .shape = {},
                      .parts = parts};
    EXPECT(must(move_axis(body, set, Axis::x, 1)) == 1 && must(move_axis(body, set, Axis::z, 1)) == 1);
    EXPECT(near(must(move_axis(body, set, Axis::y, -8)), sweep_skin - 3));
    EXPECT(near(body.contact_normal.y, 1) && body.contact_support && body.contact_rim == Vec3{});
    body.position.y = -0.5;
    EXPECT(must(eject_from_solid(body, set)) && near(must(segment_hit(down.origin, down.delta, set, 1)), 0.375));
}

int main() {
    const ConvexShape ball = must(ConvexShape::sphere(1, nullptr)), cube = must(ConvexShape::box({1, 1, 1}, nullptr));
    shapes(ball, cube);
    surfaces(ball);
    sets(cube);
    set_queries(ball);
}
