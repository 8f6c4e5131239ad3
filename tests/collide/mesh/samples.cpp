#include "samples.hpp"

#include "support/check.hpp"

namespace drft::test {

TriangleMesh mesh_of(const Triangles& triangles, const TriangleMeshOptions& options) {
    return must(TriangleMesh::build(triangles.positions, triangles.indices, options));
}

Triangles random_soup(Random& random, std::size_t count, DVec3 middle) {
    Triangles soup;
    for (std::size_t i = 0; i < count; ++i) {
        const DVec3 near = middle + random.in_cube(10);
        const double size = random.below(20) == 0 ? 8 : random.between(0.05, 2);
        for (int corner = 0; corner < 3; ++corner) {
            soup.indices.push_back(static_cast<std::uint32_t>(soup.positions.size()));
            soup.positions.push_back(to_float(near + random.in_cube(size)));
        }
    }
    return soup;
}

void add_quad(Triangles& triangles, Vec3 a, Vec3 b, Vec3 c, Vec3 d) {
    const auto first = static_cast<std::uint32_t>(triangles.positions.size());
    triangles.positions.insert(triangles.positions.end(), {a, b, c, d});
    triangles.indices.insert(triangles.indices.end(), {first, first + 1, first + 2, first, first + 2, first + 3});
}

void add_floor(Triangles& triangles, float x0, float x1, float z0, float z1, float y) {
    add_quad(triangles, {x0, y, z0}, {x0, y, z1}, {x1, y, z1}, {x1, y, z0});
}

Heightfield rough_field(Random& random, Vec3 origin) {
    std::vector<float> heights(17 * 13);
    for (float& height : heights) height = random.below(3) == 0 ? 0 : static_cast<float>(random.between(-0.4, 0.4));
    return must(Heightfield::create(heights, {.width = 17, .depth = 13, .spacing = 0.75F, .origin = origin}));
}

Triangles triangles_of(const Heightfield& field) {
    Triangles triangles;
    for (std::uint32_t index = 0; index < field.triangle_count(); ++index) {
        const Triangle triangle = field.triangle(index);
        for (const Vec3& corner : triangle.corners) {
            triangles.indices.push_back(static_cast<std::uint32_t>(triangles.positions.size()));
            triangles.positions.push_back(corner);
        }
    }
    return triangles;
}

std::vector<ConvexShape> every_shape() {
    const Vec3 wedge[] = {{-0.5F, -0.3F, -0.4F}, {0.5F, -0.3F, -0.4F}, {0.4F, -0.3F, 0.4F},
                          {-0.5F, -0.3F, 0.3F},  {0.1F, 0.4F, 0},      {-0.2F, 0.3F, 0.1F}};
    return {must(ConvexShape::sphere(0.5)),
            must(ConvexShape::capsule(0.3, 0.4)),
            must(ConvexShape::box({0.4F, 0.2F, 0.4F})),
            must(ConvexShape::cylinder(0.4, 0.3)),
            must(ConvexShape::hull(wedge)),
            must(ConvexShape::hull(wedge, 0.1))};
}

} // namespace drft::test
