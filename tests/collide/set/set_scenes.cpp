#include "set_scenes.hpp"

#include "scenes/terrain.hpp"

namespace drft::test {

ConvexShape random_shape(scenes::Random& random) {
    const DVec3 size = {random.between(0.1, 1), random.between(0.1, 1), random.between(0.1, 1)};
    switch (random.below(5)) {
    case 0: return must(ConvexShape::sphere(size.x));
    case 1: return must(ConvexShape::capsule(size.x / 2, size.y));
    case 2: return must(ConvexShape::cylinder(size.x, size.y));
    case 3: return must(ConvexShape::box(to_float(size)));
    default: break;
    }
    std::vector<Vec3> points(10);
    for (Vec3& point : points) point = to_float(random.direction() * size);
    return must(ConvexShape::hull(points));
}

std::vector<Collider> random_colliders(scenes::Random& random, std::size_t count, double half_side) {
    std::vector<Collider> colliders;
    while (colliders.size() < count) {
        const DVec3 middle = random.in_cube(half_side), half = abs(random.in_cube(1)) + DVec3{0.1, 0.1, 0.1};
        const Pose pose = {middle, to_float(random.rotation())};
        const std::uint32_t kind = random.below(4);
        colliders.push_back(kind == 0   ? Collider(aabb_from_centre(middle, half))
                            : kind == 1 ? must(box_collider(middle, half))
                                        : Collider(random_shape(random), pose));
    }
    return colliders;
}

TriangleMesh ground_mesh(std::uint32_t cells, double (*height)(double x, double z)) {
    std::vector<Vec3> positions;
    for (std::uint32_t z = 0; z <= cells; ++z)
        for (std::uint32_t x = 0; x <= cells; ++x) positions.push_back(to_float(DVec3{1.0 * x, height(x, z), 1.0 * z}));
    return must(TriangleMesh::build(positions, scenes::grid_indices(cells)));
}

TriangleMesh box_mesh(std::initializer_list<Aabb> boxes) {
    scenes::Triangles mesh;
    for (const Aabb& box : boxes) scenes::add_box(mesh, box);
    return must(TriangleMesh::build(mesh.positions, mesh.indices));
}

} // namespace drft::test
