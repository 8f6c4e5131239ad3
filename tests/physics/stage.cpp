#include "physics/stage.hpp"

#include "scenes/terrain.hpp"

namespace drft::test {

ConvexShape box_shape(float x, float y, float z) {
    return must(ConvexShape::box({x, y, z}));
}

ConvexShape ball_shape(double radius) {
    return must(ConvexShape::sphere(radius));
}

TriangleMesh flat_mesh(std::uint32_t cells, float size) {
    const auto at = [&](std::uint32_t i) { return size * (static_cast<float>(i) / static_cast<float>(cells) - 0.5F); };
    std::vector<Vec3> positions;
    for (std::uint32_t j = 0; j <= cells; ++j)
        for (std::uint32_t i = 0; i <= cells; ++i) positions.push_back({at(i), 0, at(j)});
    return must(TriangleMesh::build(positions, scenes::grid_indices(cells)));
}

BodyId Stage::add_floor(float friction) {
    return add(box_shape(100, 1, 100), {.kind = BodyKind::fixed, .pose = {{0, -1, 0}}, .friction = friction});
}

void Stage::run(int ticks) {
    for (int i = 0; i < ticks; ++i) must(world.step(tick));
}

std::vector<std::byte> Stage::saved() const {
    Array<std::byte> bytes;
    must(world.save(bytes));
    return {bytes.begin(), bytes.end()};
}

std::vector<BodyPart> assorted_parts(std::uint32_t turn, scenes::Random& random) {
    std::vector<Vec3> points;
    switch (turn % 6) {
    case 0: return {{ball_shape(0.35)}};
    case 1: return {{box_shape(0.4F, 0.3F, 0.25F)}};
    case 2: return {{must(ConvexShape::capsule(0.2, 0.3))}};
    case 3: return {{must(ConvexShape::cylinder(0.35, 0.2, turn % 12 == 3 ? 0 : 0.05))}};
    case 4:
        for (int i = 0; i < 6; ++i) {
            points.push_back(to_float(random.direction() * 0.45));
            points.push_back(-points.back());
        }
        return {{must(ConvexShape::hull(points))}};
    default: return {{box_shape(0.4F, 0.1F, 0.1F)}, {ball_shape(0.2), {{0.3, 0.2, 0}}}};
    }
}

} // namespace drft::test
