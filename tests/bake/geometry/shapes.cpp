#include "shapes.hpp"

#include <drft/import/import.hpp>

#include "base/internal/elementary.hpp"
#include "support/check.hpp"
#include "support/folders.hpp"

namespace drft::test {

void Shape::add_quad(Vec3 a, Vec3 b, Vec3 c, Vec3 d) {
    add({{a, b, c, d}, {0, 1, 2, 0, 2, 3}});
}

void Shape::add(const Shape& other) {
    for (const std::uint32_t index : other.indices)
        indices.push_back(static_cast<std::uint32_t>(positions.size()) + index);
    positions.insert(positions.end(), other.positions.begin(), other.positions.end());
}

Shape Shape::rotated(Quat rotation) const {
    Shape shape = *this;
    for (Vec3& position : shape.positions) position = rotate(rotation, position);
    return shape;
}

double Shape::volume() const {
    double sum = 0;
    for (std::size_t i = 0; i < indices.size(); i += 3)
        sum += dot(positions[indices[i]], cross(positions[indices[i + 1]], positions[indices[i + 2]]));
    return sum / 6;
}

Shape box_shape(Vec3 low, Vec3 high) {
    const auto corner = [&](int i) {
        return Vec3{i & 1 ? high.x : low.x, i & 2 ? high.y : low.y, i & 4 ? high.z : low.z};
    };
    constexpr int faces[6][4] = {{0, 4, 6, 2}, {1, 3, 7, 5}, {0, 2, 3, 1}, {4, 5, 7, 6}, {0, 1, 5, 4}, {2, 6, 7, 3}};
    Shape shape;
    for (const auto& face : faces) shape.add_quad(corner(face[0]), corner(face[1]), corner(face[2]), corner(face[3]));
    return shape;
}

Shape lathe(const std::vector<Vec2>& profile, int sides) {
    const auto at = [&](std::size_t point, int side) {
        const SineCosine turn = sine_cosine(2 * pi * (side % sides) / sides);
        const Vec2 p = profile[point % profile.size()];
        return to_float(DVec3{p.x * turn.cosine, p.y, p.x * turn.sine});
    };
    Shape shape;
    for (std::size_t i = 0; i < profile.size(); ++i)
        for (int side = 0; side < sides; ++side)
            shape.add_quad(at(i, side), at(i + 1, side), at(i + 1, side + 1), at(i, side + 1));
    return shape;
}

Shape torus_shape(float major, float minor, int sides) {
    std::vector<Vec2> profile;
    for (int i = 0; i < sides / 2; ++i) {
        const SineCosine turn = sine_cosine(4 * pi * i / sides);
        profile.push_back({major + minor * static_cast<float>(turn.cosine), minor * static_cast<float>(turn.sine)});
    }
    return lathe(profile, sides);
}

Shape l_beam() {
    constexpr Vec2 rim[] = {{0, 0}, {2, 0}, {2, 0.7F}, {0.7F, 0.7F}, {0.7F, 2}, {0, 2}};
    const auto at = [&](int i, float z) { return Vec3{rim[i % 6].x, rim[i % 6].y, z}; };
    Shape shape;
    for (int i = 0; i < 6; ++i) shape.add_quad(at(i, 0), at(i + 1, 0), at(i + 1, 1), at(i, 1));
    for (const int i : {0, 3}) {
        shape.add_quad(at(i, 1), at(i + 1, 1), at(i + 2, 1), at(i + 3, 1));
        shape.add_quad(at(i + 3, 0), at(i + 2, 0), at(i + 1, 0), at(i, 0));
    }
    return shape;
}

Shape model_shape(const std::string& name) {
    const Scene scene = must(import_scene(data_path("models/" + name)));
    const std::vector<DMat4> world = world_transforms(scene);
    Shape shape;
    for (std::size_t i = 0; i < scene.nodes.size(); ++i) {
        if (scene.nodes[i].mesh < 0) continue;
        for (const ScenePrimitive& primitive : scene.meshes[static_cast<std::size_t>(scene.nodes[i].mesh)].primitives) {
            Shape part = {primitive.positions, primitive.indices};
            for (Vec3& position : part.positions) position = to_float(transform_point(world[i], to_double(position)));
            shape.add(part);
        }
    }
    return shape;
}

} // namespace drft::test
